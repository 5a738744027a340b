#include "hot/hot_row.h"

#include <new>

#include "base/hash.h"
#include "table/stored_key.h"

namespace weir {

static_assert(sizeof(HotRow) == 32);

HotRow* HotRow::New(Arena& arena, const RowKey& key, std::size_t capacity) {
  const std::size_t trailer = TrailerBytes(key.role);
  Block* const block =
      arena.Allocate(sizeof(HotRow) + key.bytes.size() + capacity + trailer, kRowBlock);
  const Block header = *block;
  auto* row =
      new (block) HotRow{header, key.hash, static_cast<std::uint32_t>(key.bytes.size()), key.role};
  MoveBytes(key.bytes, const_cast<char*>(row->bytes()));
  if (trailer > 0) std::memcpy(const_cast<char*>(row->end()) - trailer, &key.scope_hash, trailer);
  return row;
}

RowKey HotRow::row_key() const {
  if (TrailerBytes(role) == 0) return {key(), hash, role};
  return {key(), hash, role, static_cast<std::uint32_t>(ScopeSize(key())), scope_hash()};
}

RowKey MemberKey(std::string_view bytes, std::size_t scope_size, std::uint32_t scope_hash) {
  return {.bytes = bytes,
          .hash = MixHashes(scope_hash, Hash64(bytes.substr(scope_size))),
          .role = Role::kMember,
          .scope_size = static_cast<std::uint32_t>(scope_size),
          .scope_hash = scope_hash};
}

}  // namespace weir
