#include "timed_store.h"

#include <algorithm>

#include "segment_scan.h"
#include "store_options.h"
#include "timed_coding.h"

namespace weir::kafka {
namespace {

// A row is written at its own time, and so expires once the clock has passed that.
Result<RawMapState> DeclareExpiring(Backend& backend, std::string_view name) {
  return RawMapState::Declare(
      backend,
      {.name = std::string(name), .ttl = Ttl{.duration = 1, .domain = TimeDomain::kEventTime}});
}

// To a backend, the highest time is the end of all time.
std::int64_t Finite(std::int64_t time) { return std::clamp<std::int64_t>(time, 0, INT64_MAX - 1); }

}  // namespace

Result<TimedStore> TimedStore::Open(Backend& backend, const TimedLayout& layout) {
  if (layout.period <= 0 || layout.segment <= 0) {
    return Status(StatusCode::kInvalidArgument, "a period and a segment must be positive");
  }
  WEIR_ASSIGN_OR_RETURN(const auto entries, DeclareExpiring(backend, kEntries));
  WEIR_ASSIGN_OR_RETURN(const auto keys, DeclareExpiring(backend, "keys"));
  std::optional<RawMapState> times;
  if (layout.has_time_index) {
    WEIR_ASSIGN_OR_RETURN(times, DeclareExpiring(backend, "times"));
  }
  return TimedStore(backend, layout, entries, keys, times);
}

Status TimedStore::Enter(std::string_view key, std::int64_t time) const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey(key));
  return backend_->SetNamespace(TimeBytes(time / layout_.period).view());
}

Result<std::optional<std::string_view>> TimedStore::Get(const TimedKey& key) const {
  WEIR_RETURN_IF_ERROR(Enter(key.key, key.time));
  return entries_.Get(TimeBytes(key, layout_).view());
}

Status TimedStore::Put(const TimedKey& key, std::optional<std::string_view> value) const {
  const TimeBytes time(key, layout_);
  backend_->SetEventTime(Finite(key.time));
  WEIR_RETURN_IF_ERROR(Enter(key.key, key.time));
  WEIR_RETURN_IF_ERROR(value ? entries_.Put(time.view(), *value, skip_unchanged_).status()
                             : entries_.Remove(time.view()));
  if (key.time < 0) return {};  // No scan reaches it.

  WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
  if (times_) {
    const std::string row = time.Before(key.key);
    WEIR_RETURN_IF_ERROR(value ? times_->Put(row, {}, skip_unchanged_).status()
                               : times_->Remove(row));
  }
  return value ? IndexKey(key) : Status();
}

// The row outlives all of the key's entries in the segment.
Status TimedStore::IndexKey(const TimedKey& key) const {
  backend_->SetEventTime(Finite(EndOfInterval(key.time, layout_.segment)));
  return keys_.Put(TimeBytes(key.time / layout_.segment).Before(key.key), {}, skip_unchanged_)
      .status();
}

void TimedStore::ExpireBefore(std::int64_t time) const {
  backend_->AdvanceClock(TimeDomain::kEventTime, Finite(time));
}

Status TimedStore::Scan(const TimedQuery& query, Visitor visit) const {
  if (query.earliest > query.latest) return {};
  std::size_t left = query.limit;
  const auto visit_some = [&](const TimedKey& key, std::string_view value) {
    return visit(key, value) && --left > 0;
  };
  if (query.first_key && query.first_key == query.last_key) {
    if (!query.after) return ScanKey(*query.first_key, query, std::nullopt, visit_some);
    return ScanKey(*query.first_key, query, TimeBytes(*query.after, layout_).view(), visit_some);
  }
  if (query.order == TimedQuery::Order::kByTime) return ScanByTime(query, visit_some);
  return SegmentScan(*this, query, visit_some).Run();
}

// `after` is a place among the key's times and ranks.
Status TimedStore::ScanKey(std::string_view key, const TimedQuery& query,
                           std::optional<std::string_view> after, Visitor visit) const {
  Span span = SpanOfTimes(query);
  if (after) span.SkipTo(*after, query.backwards);
  bool more = true;
  const auto visit_entry = [&](std::string_view time_bytes, std::string_view value) {
    const TimedKey found = Decode(key, time_bytes);
    return more = found.rank > query.highest_rank || visit(found, value);
  };
  const std::int64_t first = query.earliest / layout_.period;
  const std::int64_t last = query.latest / layout_.period;
  for (std::int64_t i = 0; more && i <= last - first; ++i) {
    WEIR_RETURN_IF_ERROR(Enter(key, (query.backwards ? last - i : first + i) * layout_.period));
    WEIR_RETURN_IF_ERROR(span.Scan(entries_, query.backwards, visit_entry));
  }
  return {};
}

Status TimedStore::ScanByTime(const TimedQuery& query, Visitor visit) const {
  if (!times_) return {StatusCode::kInvalidArgument, "this store has no index by time"};
  Span span = SpanOfTimes(query);
  if (query.after) {
    span.SkipTo(TimeBytes(*query.after, layout_).Before(query.after->key), query.backwards);
  }
  const std::size_t time_size = TimeBytes::SizeIn(layout_);
  Status failure;
  WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
  WEIR_RETURN_IF_ERROR(span.Scan(*times_, query.backwards, [&](std::string_view row, auto) {
    const TimedKey key =
        Decode(row.substr(std::min(time_size, row.size())), row.substr(0, time_size));
    if (!Admits(query, key.key) || key.rank > query.highest_rank) return true;
    const auto value = Get(key);
    failure = value.status();
    return value.ok() && (!*value || visit(key, **value));
  }));
  return failure;
}

}  // namespace weir::kafka
