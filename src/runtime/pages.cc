#include "runtime/pages.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "base/check.h"

namespace weir {
namespace {

constexpr std::size_t kMinBulkBytes = 256 << 10;

std::size_t PageBytes() { return static_cast<std::size_t>(getpagesize()); }

std::size_t RoundUp(std::size_t bytes, std::size_t step) { return (bytes + step - 1) & -step; }

char* Map(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

void Unmap(char* memory, std::size_t bytes) {
  if (bytes == 0) return;
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  // It fails if it would split a mapping and the process may have no more.
  if (munmap(memory, bytes) != 0) madvise(memory, bytes, MADV_DONTNEED);
}

// With small pages, each access at random would also miss the TLB.
char* MapHugePages(std::size_t bytes) {
  char* const memory = Map(bytes + kHugePageBytes);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(memory) % kHugePageBytes;
  Unmap(memory, lead);
  Unmap(memory + lead + bytes, kHugePageBytes - lead);
  madvise(memory + lead, bytes, MADV_HUGEPAGE);
  return memory + lead;
}

}  // namespace

Pages::Pages(std::size_t bytes) : size_(RoundUp(bytes, PageBytes())) {
  data_ = size_ >= kHugePageBytes ? MapHugePages(size_) : Map(size_);
}

Pages::~Pages() { Unmap(data_, size_); }

void Pages::NarrowTo(std::string_view bytes) {
  WEIR_CHECK(Holds(bytes.data()));
  const auto offset = static_cast<std::size_t>(bytes.data() - data_);
  const std::size_t begin = offset & -PageBytes();
  const std::size_t end = std::min(size_, RoundUp(offset + bytes.size(), PageBytes()));
  Unmap(data_, begin);
  Unmap(data_ + end, size_ - end);
  data_ += begin;
  size_ = end - begin;
}

void* AllocateBulk(std::size_t bytes) {
  if (bytes < kMinBulkBytes) return ::operator new(bytes);
  return bytes < kHugePageBytes ? Map(bytes) : MapHugePages(RoundUp(bytes, PageBytes()));
}

void FreeBulk(void* memory, std::size_t bytes) {
  if (bytes < kMinBulkBytes) return ::operator delete(memory);
  Unmap(static_cast<char*>(memory), bytes);
}

}  // namespace weir
