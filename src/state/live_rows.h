#pragma once

// Stored rows as their states mean them: without what is deleted or expired, and with true stamps.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lsm/row_cursor.h"
#include "state/clocks.h"
#include "state/descriptors.h"

namespace weir {

Status MalformedRow(const StateDescriptor& state, std::string_view key);

Result<KeyParts> ParseStoredKey(Family family, std::string_view stored_key);

// Reads the newest version of a row. The result has its true stamp and no lease, and is nullopt if
// the row is deleted or expired. A list's elements may still have expired one by one.
Result<std::optional<Row>> ReadLiveRow(const TableSet& tables, const StateDescriptor& state,
                                       const ClockTimes& clocks, const KeyParts& key,
                                       std::string_view bytes);

struct LiveRow {
  const StateDescriptor* state = nullptr;
  std::string_view stored_key;
  KeyParts key;
  Row row;  // As ReadLiveRow() gives it.
};

// Walks the live rows of some states in key order, side rows included. For one thread.
class LiveRows {
 public:
  // The tables and the states must outlive it. Without a family, it merges rows and timers.
  LiveRows(const TableSet& tables, std::span<const StoredState> states, const ClockTimes& clocks,
           std::optional<Family> only = std::nullopt);

  // Null at the end. The row is valid until the next call.
  Result<const LiveRow*> Next();

  // Goes forward to a stored key, or to the start of a scope or a StatePrefix().
  Status Seek(std::string_view stored_key);

 private:
  const StateDescriptor* FindState(std::string_view stored_key) const;

  const TableSet& tables_;
  std::multimap<StateId, const StoredState*> states_;
  ClockTimes clocks_;
  std::optional<RowCursor> rows_;
  enum class Position { kBeforeStart, kAtUnreadRow, kAtReadRow } position_ = Position::kBeforeStart;
  LiveRow live_;
};

}  // namespace weir
