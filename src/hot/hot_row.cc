#include "hot/hot_row.h"

#include <cstdlib>
#include <new>

#include "base/check.h"
#include "base/hash.h"

namespace weir {
namespace {

// Allocators hand out multiples of 16 bytes and keep 8 of them.
constexpr std::size_t kAllocatorBytes = 8;
constexpr std::size_t kAllocatorStep = 16;

constexpr std::size_t kMemberBytes = 40;      // A slot in a B-tree that is two thirds full.
constexpr std::size_t kCollectionBytes = 72;  // Its horizon and its first node.

std::size_t BytesAroundRow(std::size_t key_size, Role role) {
  return kAllocatorBytes + sizeof(HotRow) + key_size + (role == Role::kPlain ? 0 : sizeof(void*));
}

}  // namespace

HotRow* HotRow::New(std::string_view key, std::uint32_t hash, Role role, std::size_t capacity) {
  const std::size_t around = BytesAroundRow(key.size(), role);
  const std::size_t total = (around + capacity + kAllocatorStep - 1) & ~(kAllocatorStep - 1);
  void* memory = std::malloc(total - kAllocatorBytes);
  WEIR_CHECK(memory != nullptr);
  auto* entry = new (memory) HotRow{.hash = hash,
                                    .key_size = static_cast<std::uint32_t>(key.size()),
                                    .capacity = static_cast<std::uint32_t>(total - around),
                                    .role = role};
  std::memcpy(static_cast<char*>(memory) + sizeof(HotRow), key.data(), key.size());
  return entry;
}

void HotRow::Delete(HotRow* entry) { std::free(entry); }

std::size_t HotRow::footprint() const {
  const std::size_t own = BytesAroundRow(key_size, role) + capacity;
  if (role == Role::kPlain) return own;
  return own + (role == Role::kAnchor ? kCollectionBytes : kMemberBytes);
}

RowKey MemberKey(std::string_view bytes, std::size_t scope_size, std::uint32_t scope_hash) {
  return {.bytes = bytes,
          .hash = MixHashes(scope_hash, Hash64(bytes.substr(scope_size))),
          .role = Role::kMember,
          .scope_size = static_cast<std::uint32_t>(scope_size),
          .scope_hash = scope_hash};
}

}  // namespace weir
