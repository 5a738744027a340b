#include "hot/hot_row.h"

#include <new>

namespace weir {

static_assert(sizeof(HotRow) == 24);

HotRow* HotRow::New(Arena& arena, StateNumbers& states, const RowKey& key, std::size_t capacity) {
  // So each size fits in a byte.
  constexpr std::size_t kMaxShortBytes = 256;
  constexpr std::size_t kMaxShortKeyBytes = 128;
  static_assert(kStatePrefixBytes + kMaxShortKeyBytes <= KeyBuffer().size());

  const std::string_view rest = key.bytes.substr(kStatePrefixBytes);
  const std::size_t short_bytes = kShortHeaderBytes + rest.size() + capacity;
  const bool is_small =
      key.role == Role::kPlain && rest.size() <= kMaxShortKeyBytes && short_bytes <= kMaxShortBytes;
  if (const auto state = is_small ? states.NumberFor(StateOf(key.bytes)) : std::nullopt) {
    Block* const block = arena.Allocate(short_bytes, kShortRowBlock);
    block->marks = static_cast<std::uint8_t>(Role::kPlain);
    auto* const row = new (block)
        HotRow(*block, Short{static_cast<std::uint16_t>(GroupOf(key.bytes)), *state, 0});
    MoveBytes(rest, reinterpret_cast<char*>(row) + kShortHeaderBytes);
    return row;
  }
  Block* const block = arena.Allocate(sizeof(HotRow) + key.bytes.size() + capacity, kFullRowBlock);
  block->marks = static_cast<std::uint8_t>(key.role);
  auto* const row = new (block) HotRow(
      *block, Full{static_cast<std::uint32_t>(key.bytes.size()), 0, key.hash, key.scope_hash});
  MoveBytes(key.bytes, reinterpret_cast<char*>(row + 1));
  return row;
}

std::uint32_t HotRow::HashOfShortKey(const StateNumbers& states) const {
  ByteReader in(short_key());
  const std::string_view host_key = in.Sized();
  const std::string_view name_space = in.Sized();
  return HashOfPlainRow(states[short_.state], host_key, name_space,
                        static_cast<Tag>(in.rest().front()));
}

RowKey HotRow::row_key() const {
  if (role() != Role::kMember && role() != Role::kTail) return {key(), full_.hash, role()};
  return {key(), full_.hash, role(), static_cast<std::uint32_t>(ScopeSize(key())), scope_hash()};
}

RowKey HotRow::row_key(const StateNumbers& states, KeyBuffer& buffer) const {
  return is_short() ? RowKey{key(states, buffer), hash(states)} : row_key();
}

}  // namespace weir
