#pragma once

#include "state/cell_state.h"

namespace weir {

// What a RawMapState stands for: one row for each entry.
class KeyedMap final : public CellState, private RowWrites::Target {
 public:
  using CellState::CellState;

 private:
  friend class RawMapState;

  // Under a TTL that Weir judges itself, a write must first read the entry's stamp.
  bool MayQueueChange(std::size_t bytes) const {
    const bool is_blind = !ttl() || context_.clocks.host_checks_expiry;
    return is_blind && !has_filter_times_ && FitsQueue(bytes);
  }
  Status Enqueue(RowChange::Kind kind, std::string_view map_key, std::string_view value);
  void Prefetch(const RowWrites::Write& write) const override;
  void PrefetchFurther(const RowWrites::Write& write) const override;
  Status Apply(RowWrites::Write& write) override;
  Status ForEach(std::string_view from, std::optional<std::string_view> to,
                 Storage::Direction direction, RawMapState::Visitor visit);
  Status CheckKey(std::string_view map_key) const {
    if (map_key.size() <= kMaxKeyBytes) return {};
    return InState(TooLarge("map key", map_key.size(), kMaxKeyBytes));
  }
  Cell cell(std::string_view map_key) { return context_.locator.Entry(id_, map_key); }
};

}  // namespace weir
