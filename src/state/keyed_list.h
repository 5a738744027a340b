#pragma once

#include <optional>
#include <string_view>

#include "state/keyed_state.h"

namespace weir {

// What a RawListState stands for. The newest elements are in the head, which grows in place. A full
// head becomes a chunk and is not written again, so no append copies more than a few kilobytes.
class KeyedList final : public KeyedState, private RowWrites::Target {
 public:
  using KeyedState::KeyedState;

 private:
  friend class RawListState;

  Result<std::optional<Row>> ReadHead(Locator& locator);
  Status Append(Locator& locator, const ListElement& element);
  Status Enqueue(std::string_view element);
  void Prefetch(const RowWrites::Write& write) const override;
  Status Apply(RowWrites::Write& write) override;
  // For both, `visit` takes a ListElement, and gives a Result<bool> that is false to stop.
  Status ForEach(Locator& locator, const auto& visit);
  Result<bool> VisitLive(const Row& row, const auto& visit);
  Status EraseIfExpired(const RowKey& chunk);
  Status Refresh(Locator& locator);
  Status RefreshRow(const RowKey& key, Row row);
  Status Clear(Locator& locator);
};

}  // namespace weir
