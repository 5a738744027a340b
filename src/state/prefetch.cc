// The Prefetch() of all handles.

#include "state/prefetch.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "state/keyed_list.h"
#include "state/keyed_map.h"
#include "state/keyed_value.h"

namespace weir {
namespace {

using Kind = StateRead::Kind;

StateAddress AsAddress(const StateAddress& address) { return address; }
StateAddress AsAddress(std::string_view key) { return {.key = key}; }

// Longer ones are not worth the copies.
bool IsShort(const StateAddress& address) {
  return address.key.size() + address.name_space.size() + address.map_key.value_or("").size() <=
         kLargeRowBytes;
}

std::optional<KeyGroup> GroupFor(const StateAddress& address, std::uint64_t key_hash,
                                 const KeyGrouping& grouping) {
  if (grouping.hash == KeyHash::kHost) return address.group;
  if (grouping.hash == KeyHash::kXxh3) return KeyGroupOfHash(key_hash, grouping.groups);
  return FlinkGroupOfEncodedKey(*grouping.flink_type, address.key, grouping.groups);
}

Kind KindOfRead(StateKind state, const StateAddress& address) {
  if (state == StateKind::kMap) return address.map_key ? Kind::kEntry : Kind::kMap;
  return state == StateKind::kList ? Kind::kList : Kind::kValue;
}

std::uint32_t HashOfAddress(const StateAddress& address, StateId state) {
  return HashOfValue(Hash64(address.key), HashOfNamespace(address.name_space), state);
}

}  // namespace

void StateRead::AddTo(Forecast& forecast, Locator& locator) const {
  if (kind == Kind::kValue || kind == Kind::kEntry) {
    const Cell cell = kind == Kind::kValue ? locator.Value(state) : locator.Entry(state, map_key);
    const bool every_version = with_side_row && kind == Kind::kValue;
    forecast.AddRow(cell.row(), every_version);
    if (with_side_row) forecast.AddRow(cell.side(), every_version);
  } else if (kind == Kind::kMap || !forecast.HasWholeList(locator.List(state))) {
    forecast.AddScan(locator.Member(state, Tag::kMember, {}));
  }
}

// `hash_of` gives that of the first entry in memory that the read of an address looks for.
template <typename Address>
void KeyedState::PrefetchAll(std::span<const Address> addresses, const auto& hash_of) {
  std::ignore = Call([&]() -> Status {
    if (!storage_.status().ok() || dropped_) return {};
    const HashIndex& index = storage_.index();
    std::array<std::uint32_t, 64> hashes;
    for (std::span<const Address> rest = addresses; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), hashes.size());
      for (std::size_t i = 0; i < count; ++i) index.PrefetchBucket(hashes[i] = hash_of(rest[i]));
      for (std::size_t i = 0; i < count; ++i) index.PrefetchEntry(hashes[i]);
      rest = rest.subspan(count);
    }
    if (!space_.spilled || !Forecast::IsWorthMaking(storage_, gauge_)) return {};
    return PrefetchFromFiles(addresses, hash_of);
  });
}

template <typename Address>
[[gnu::noinline]] Status KeyedState::PrefetchFromFiles(std::span<const Address> addresses,
                                                       const auto& hash_of) {
  Forecast forecast(storage_, gauge_);
  Locator& locator = context_.spare_locator;
  for (const Address& given : addresses) {
    const StateAddress& address = AsAddress(given);
    const StateRead read = {.state = id_,
                            .kind = KindOfRead(descriptor_.kind, address),
                            .map_key = address.map_key.value_or(""),
                            .with_side_row = has_filter_times_ || RefreshesOnRead()};
    // The hash is proof enough, and spares a value that is in memory the rest.
    if (read.kind == Kind::kValue && !read.with_side_row) {
      const std::uint32_t hash = hash_of(given);
      const auto has_it = [&](const HotRow* entry) {
        return storage_.index().HashOf(*entry) == hash;
      };
      if (storage_.index().FindIf(hash, has_it) != nullptr) continue;
    }
    const std::uint64_t key_hash = Hash64(address.key);
    const std::optional<KeyGroup> group = GroupFor(address, key_hash, context_.grouping);
    if (!group || !context_.groups.Contains(*group) || !IsShort(address)) continue;
    locator.SetKey(*group, address.key, key_hash);
    locator.SetNamespace(address.name_space);
    read.AddTo(forecast, locator);
  }
  return forecast.Start();
}

void RawValueState::Prefetch(std::span<const std::string_view> keys) const {
  state_->PrefetchAll(
      keys, [id = state_->id_](std::string_view key) { return HashOfValue(Hash64(key), 0, id); });
}

void RawValueState::Prefetch(std::span<const StateAddress> addresses) const {
  state_->PrefetchAll(addresses, [id = state_->id_](const StateAddress& address) {
    return HashOfAddress(address, id);
  });
}

void RawListState::Prefetch(std::span<const StateAddress> addresses) const {
  state_->PrefetchAll(addresses, [id = state_->id_](const StateAddress& address) {
    return HashOfAddress(address, id);
  });
}

void RawMapState::Prefetch(std::span<const StateAddress> addresses) const {
  state_->PrefetchAll(addresses, [&](const StateAddress& address) -> std::uint32_t {
    if (!IsShort(address)) return 0;
    Locator& locator = state_->context_.spare_locator;
    locator.Set(0, address.key, address.name_space);  // No hash depends on the group.
    const RowKey key = locator.Member(state_->id_, Tag::kMember, address.map_key.value_or(""));
    return address.map_key ? key.hash : key.scope_hash;
  });
}

}  // namespace weir
