#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lsm/row_cursor.h"
#include "state/clocks.h"
#include "state/descriptors.h"
#include "weir/cut.h"

namespace weir {

// Reads a row in the light of its state's TTL. The result has its true stamp and no lease, and is
// nullopt if the row is deleted or expired. A list's elements may still have expired one by one.
Result<std::optional<Row>> ResolveRow(const TableSet& tables, KeyParts key, std::string_view bytes,
                                      Cutoff cutoff);

// Turns the rows of a table set into the entries that the application would see.
class EntryReader {
 public:
  // Reads the entries of these `states` only, as they are at the time of the `clocks`.
  EntryReader(std::shared_ptr<const TableSet> tables, std::vector<StoredState> states,
              const ClockTimes& clocks);

  // Null at the end. The entry is valid until the next call.
  Result<const StateEntry*> Next();

  // Goes forward to a stored key, or to the start of a scope or a StatePrefix().
  Status Seek(std::string_view stored_key);

 private:
  const StoredState* FindState(std::string_view stored_key) const;
  Result<bool> ReadRow();
  Result<bool> NextElement();

  std::shared_ptr<const TableSet> tables_;
  std::vector<StoredState> states_;
  std::multimap<StateId, const StoredState*> by_id_;
  ClockTimes clocks_;
  std::optional<RowCursor> rows_;
  enum class Position { kBeforeStart, kAtUnreadRow, kAtReadRow } position_ = Position::kBeforeStart;
  ByteReader elements_{{}};  // What is left of the current list row.
  StateEntry entry_;
};

}  // namespace weir
