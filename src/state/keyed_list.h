#pragma once

#include <optional>
#include <string_view>

#include "state/keyed_state.h"

namespace weir {

// What a RawListState stands for: fragments, each with what was appended within one generation, up
// to a few kilobytes. So an append reads nothing, and no element is drained twice.
class KeyedList final : public KeyedState, private RowWrites::Target {
 public:
  using KeyedState::KeyedState;

 private:
  friend class RawListState;

  void Append(Locator& locator, const ListElement& element);
  Status Enqueue(std::string_view element);
  void Prefetch(const RowWrites::Write& write) const override;
  Status Apply(RowWrites::Write& write) override;
  // For both, `visit` takes a ListElement, and gives a Result<bool> that is false to stop.
  Status ForEach(Locator& locator, const auto& visit);
  Result<bool> VisitLive(const Row& row, const auto& visit);
  Status ForEachFragment(Locator& locator, const auto& visit);
  Status Refresh(Locator& locator);
  Status Clear(Locator& locator);
};

}  // namespace weir
