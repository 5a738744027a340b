#pragma once

// Memory straight from the kernel, and straight back. What malloc() has once handed out tends to
// stay resident, where no budget can reach it. Like `new`, all here throws std::bad_alloc.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

// Whole pages that start out as zeros.
class Pages {
 public:
  Pages() = default;
  // For memory that will all be used, and at random.
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Pages& operator=(Pages other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  char* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool Holds(const char* address) const { return address >= data_ && address < data_ + size_; }

  // Gives back the pages that hold none of these bytes. REQUIRES: Holds(bytes.data())
  void NarrowTo(std::string_view bytes);

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

void* AllocateBulk(std::size_t bytes);
void FreeBulk(void* memory, std::size_t bytes);

// For containers that may grow large. While they are small, it is the usual allocator.
template <typename T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <typename Other>
  explicit BulkAllocator(const BulkAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(AllocateBulk(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { FreeBulk(memory, count * sizeof(T)); }

  friend bool operator==(BulkAllocator, BulkAllocator) = default;
};

template <typename T>
using BulkVector = std::vector<T, BulkAllocator<T>>;
using BulkString = std::basic_string<char, std::char_traits<char>, BulkAllocator<char>>;

}  // namespace weir
