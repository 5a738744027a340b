#include "state/cell_state.h"

#include <algorithm>

namespace weir {
namespace {

// A value this short is as cheap to write again as a side row.
constexpr std::size_t kShortValueBytes = 16;
constexpr std::size_t kClockBytes = 1 + kTimeBytes;

// Where the clock's time is in a side row's payload, or npos.
std::size_t FindClock(std::string_view clocks, std::uint8_t clock) {
  for (std::size_t at = 0; at + kClockBytes <= clocks.size(); at += kClockBytes) {
    if (static_cast<std::uint8_t>(clocks[at]) == clock) return at + 1;
  }
  return std::string_view::npos;
}

std::int64_t SaturatingAdd(std::int64_t time, std::int64_t duration) {
  return time > INT64_MAX - duration ? INT64_MAX : time + duration;
}

}  // namespace

Result<std::optional<CellState::Found>> CellState::Find(const Cell& cell) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row, ReadLive(cell.row()));
  if (!row) return std::nullopt;
  if (!row->leased()) return Found{*row, row->stamp};
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> side, ReadLive(cell.side()));
  if (!side) return std::nullopt;
  return Found{*row, side->stamp};
}

Result<std::optional<std::string_view>> CellState::ReadStamped(const Cell& cell) {
  WEIR_ASSIGN_OR_RETURN(std::optional<Found> found, Find(cell));
  if (found && RefreshesOnRead() && found->refreshed < Stamp()) {
    WEIR_RETURN_IF_ERROR(Refresh(cell, *found));
    WEIR_ASSIGN_OR_RETURN(found, Find(cell));  // The row may have moved.
  }
  if (!found) return std::nullopt;
  storage_.Lend(found->row.payload);
  return found->row.payload;
}

Status CellState::WriteStamped(const Cell& cell, std::string_view value) {
  std::int64_t stamp = Stamp();
  // An event that comes out of order must not shorten the entry's life. A host that checks expiry
  // goes by the time in the new value, so its write need not read the old one.
  if (ttl()->domain == TimeDomain::kEventTime && !context_.clocks.host_checks_expiry) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Found> found, Find(cell));
    if (found) stamp = std::max(stamp, found->refreshed);
  }
  PutStamped(cell.row(), Row::kStamped, stamp, value);
  return StampSide(cell, stamp, /*even_without_times=*/false);
}

Status CellState::Refresh(const Cell& cell, const Found& found) {
  const std::int64_t stamp = Stamp();
  if (stamp <= found.refreshed) return {};
  bool leased = found.row.leased() && stamp <= found.row.stamp;
  if (!leased) {
    leased = found.row.payload.size() > kShortValueBytes && !storage_.IsDirty(cell.row());
    PutStamped(cell.row(), leased ? Row::kStamped | Row::kLeased : Row::kStamped,
               leased ? SaturatingAdd(stamp, ttl()->duration) : stamp, found.row.payload);
  }
  return StampSide(cell, stamp, /*even_without_times=*/leased);
}

void CellState::PutStamped(const RowKey& key, std::uint8_t flags, std::int64_t stamp,
                           std::string_view payload) {
  const RowHeader header({.flags = flags, .stamp = stamp});
  storage_.Put(space_, key, RowPieces::Of(header.bytes(), payload));
}

// The times of a time filter live exactly as long as their value.
Status CellState::StampSide(const Cell& cell, std::int64_t stamp, bool even_without_times) {
  std::optional<Row> side;
  if (has_filter_times_) {
    WEIR_ASSIGN_OR_RETURN(side, ReadLive(cell.side()));
  }
  if (side ? side->stamp != stamp : even_without_times) {
    PutStamped(cell.side(), Row::kStamped, stamp, side ? side->payload : "");
  }
  return {};
}

Result<std::optional<std::int64_t>> CellState::ReadFilterTime(const Cell& cell,
                                                              std::uint8_t clock) {
  WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> side, ReadLive(cell.side()));
  const std::size_t at = side ? FindClock(side->payload, clock) : std::string_view::npos;
  if (at == std::string_view::npos) return std::nullopt;
  return LoadTime(&side->payload[at]);
}

Result<WriteOutcome> CellState::WriteJudged(const Cell& cell, std::string_view value,
                                            const RawWriteFilter& filter,
                                            std::optional<std::int64_t> event_time) {
  if (filter.clock && !event_time) {
    return InState({StatusCode::kInvalidArgument, "a filter with a clock needs an event time"});
  }
  WEIR_ASSIGN_OR_RETURN(const WriteOutcome outcome,
                        filter.clock ? WriteIfNewer(cell, value, filter, *event_time)
                                     : WriteIfChanged(cell, value, filter));
  return Count(outcome);
}

Result<WriteOutcome> CellState::WriteIfNewer(const Cell& cell, std::string_view value,
                                             const RawWriteFilter& filter,
                                             std::int64_t event_time) {
  has_filter_times_ = true;
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> side, ReadLive(cell.side()));
  std::string& clocks = context_.scratch;
  clocks = side ? side->payload : "";
  std::size_t at = FindClock(clocks, *filter.clock);
  if (at != std::string_view::npos && event_time <= LoadTime(&clocks[at])) {
    return WriteOutcome::kStale;
  }

  WEIR_ASSIGN_OR_RETURN(const WriteOutcome outcome, WriteIfChanged(cell, value, filter));
  if (outcome == WriteOutcome::kStale) return outcome;

  if (at == std::string_view::npos) {
    at = clocks.size() + 1;
    clocks.append(kClockBytes, static_cast<char>(*filter.clock));
  }
  StoreTime(event_time, &clocks[at]);
  if (ttl()) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Found> found, Find(cell));
    PutStamped(cell.side(), Row::kStamped, found ? found->refreshed : Stamp(), clocks);
  } else {
    storage_.Put(space_, cell.side(), RowPieces::Of(kPlainHeader, clocks));
  }
  return outcome;
}

Result<WriteOutcome> CellState::WriteIfChanged(const Cell& cell, std::string_view value,
                                               const RawWriteFilter& filter) {
  std::optional<Found> found;
  std::string_view in_memory;
  if (filter.only_in_memory) storage_.GetIfInMemory(cell.row(), in_memory);
  if (filter.judge || (filter.skip_equal_bytes && (!filter.only_in_memory || !in_memory.empty()))) {
    WEIR_ASSIGN_OR_RETURN(found, Find(cell));
  }
  WriteOutcome outcome = WriteOutcome::kWritten;
  if (found && filter.skip_equal_bytes && found->row.payload == value) {
    outcome = WriteOutcome::kUnchanged;
  } else if (found && filter.judge) {
    WEIR_ASSIGN_OR_RETURN(outcome, filter.judge(found->row.payload, value));
  }

  if (outcome == WriteOutcome::kWritten) {
    WEIR_RETURN_IF_ERROR(Write(cell, value));
  } else if (outcome == WriteOutcome::kUnchanged && ttl()) {
    WEIR_RETURN_IF_ERROR(Refresh(cell, *found));
  }
  return outcome;
}

}  // namespace weir
