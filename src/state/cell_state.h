#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "state/keyed_state.h"
#include "weir/raw_state.h"

namespace weir {

// Reading, writing, filtering and expiry of single values, be they a state's only one or the
// entries of a map.
class CellState : public KeyedState {
 public:
  using KeyedState::KeyedState;

 protected:
  // A live value.
  struct Found {
    Row row;
    std::int64_t refreshed = 0;  // Its true stamp, which is not the row's under a lease.
  };

  Result<std::optional<Found>> Find(const Cell& cell);

  // The result may go to the host.
  Result<std::optional<std::string_view>> Read(const Cell& cell) {
    WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
    if (ttl()) return ReadStamped(cell);
    std::string_view row;
    WEIR_RETURN_IF_ERROR(storage_.Get(space_, cell.row(), row));
    return LendPayload(row);
  }

  // REQUIRES: there is no TTL.
  std::optional<std::string_view> LendPayload(std::string_view row) {
    if (row.empty()) return std::nullopt;
    storage_.Lend(row);
    return PlainPayload(row);
  }

  Status Write(const Cell& cell, std::string_view value) {
    if (ttl()) return WriteStamped(cell, value);
    storage_.Put(space_, cell.row(), RowPieces::Of(kPlainHeader, value));
    return {};
  }

  // All of a write that follows BeginWrite().
  Result<WriteOutcome> WriteFiltered(const Cell& cell, std::string_view value,
                                     const RawWriteFilter& filter,
                                     std::optional<std::int64_t> event_time) {
    if (ttl() || filter.clock || filter.judge) return WriteJudged(cell, value, filter, event_time);
    if (filter.skip_equal_bytes && filter.only_in_memory) {
      const bool changes = storage_.PutIfChanged(space_, cell.row(), value);
      return Count(changes ? WriteOutcome::kWritten : WriteOutcome::kUnchanged);
    }
    std::string_view row;
    if (filter.skip_equal_bytes) WEIR_RETURN_IF_ERROR(storage_.Get(space_, cell.row(), row));
    if (!row.empty() && PlainPayload(row) == value) return Count(WriteOutcome::kUnchanged);
    storage_.Put(space_, cell.row(), RowPieces::Of(kPlainHeader, value));
    return Count(WriteOutcome::kWritten);
  }

  Result<std::optional<std::int64_t>> ReadFilterTime(const Cell& cell, std::uint8_t clock);

  void Erase(const Cell& cell) {
    storage_.Erase(space_, cell.row());
    if (has_filter_times_) storage_.Erase(space_, cell.side());
  }

  Result<WriteOutcome> Count(WriteOutcome outcome) {
    if (outcome == WriteOutcome::kWritten) {
      WEIR_RETURN_IF_ERROR(EndWrite());
    } else {
      ++(outcome == WriteOutcome::kStale ? metrics_.skipped_stale : metrics_.skipped_unchanged);
      WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
    }
    return outcome;
  }

 private:
  Result<WriteOutcome> WriteJudged(const Cell& cell, std::string_view value,
                                   const RawWriteFilter& filter,
                                   std::optional<std::int64_t> event_time);
  Result<std::optional<std::string_view>> ReadStamped(const Cell& cell);
  Status WriteStamped(const Cell& cell, std::string_view value);
  Result<WriteOutcome> WriteIfNewer(const Cell& cell, std::string_view value,
                                    const RawWriteFilter& filter, std::int64_t event_time);
  Result<WriteOutcome> WriteIfChanged(const Cell& cell, std::string_view value,
                                      const RawWriteFilter& filter);
  Status Refresh(const Cell& cell, const Found& found);
  void PutStamped(const RowKey& key, std::uint8_t flags, std::int64_t stamp,
                  std::string_view payload);
  Status StampSide(const Cell& cell, std::int64_t stamp, bool even_without_times);
};

}  // namespace weir
