#include "timed_store.h"

#include <algorithm>
#include <string>

#include "segment_scan.h"
#include "store_options.h"
#include "timed_coding.h"

namespace weir::kafka {

Result<TimedStore> TimedStore::Open(Backend& backend, const TimedLayout& layout) {
  if (layout.segment <= 0) {
    return Status(StatusCode::kInvalidArgument, "a segment must be positive");
  }
  WEIR_ASSIGN_OR_RETURN(const auto entries, RawMapState::Declare(backend, ExpiringMap(kEntries)));
  WEIR_ASSIGN_OR_RETURN(auto keys, KeyIndex::Open(backend, layout.segment));
  std::optional<RawMapState> times;
  if (layout.has_time_index) {
    WEIR_ASSIGN_OR_RETURN(times, RawMapState::Declare(backend, ExpiringMap("times")));
  }
  return TimedStore(backend, layout, entries, std::move(keys), times);
}

Result<std::optional<std::string_view>> TimedStore::Read(const TimedKey& key) const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey(key.key));
  return entries_.Get(TimeBytes(key, layout_).view());
}

Result<std::optional<std::string_view>> TimedStore::Get(const TimedKey& key) {
  WEIR_ASSIGN_OR_RETURN(const auto value, Read(key));
  if (value) keys_.NoteEntry(key);
  return value;
}

Status TimedStore::Put(const TimedKey& key, std::optional<std::string_view> value) {
  const TimeBytes time(key, layout_);
  backend_->SetEventTime(Finite(key.time));
  WEIR_RETURN_IF_ERROR(backend_->SetKey(key.key));
  WEIR_RETURN_IF_ERROR(value ? entries_.Put(time.view(), *value) : entries_.Remove(time.view()));
  if (key.time < 0) return {};  // No scan reaches it.

  if (times_) {
    const std::string row = time.Before(key.key);
    WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
    WEIR_RETURN_IF_ERROR(value ? times_->Put(row, {}) : times_->Remove(row));
  }
  return value ? keys_.Add(key) : Status();
}

void TimedStore::ExpireBefore(std::int64_t time) const {
  backend_->AdvanceClock(TimeDomain::kEventTime, Finite(time));
}

Result<bool> TimedStore::PrepareSome(const TimedQuery& query) {
  const bool needs_keys = query.order == TimedQuery::Order::kBySegment && !query.has_one_key() &&
                          query.earliest <= query.latest;
  return needs_keys ? keys_.BuildSome() : true;
}

Status TimedStore::Scan(const TimedQuery& query, Visitor visit) {
  if (query.earliest > query.latest) return {};
  for (bool is_ready = false; !is_ready;) {
    WEIR_ASSIGN_OR_RETURN(is_ready, PrepareSome(query));
  }
  std::size_t left = query.limit;
  const auto visit_some = [&](const TimedKey& key, std::string_view value) {
    keys_.NoteEntry(key);
    return visit(key, value) && --left > 0;
  };
  if (query.has_one_key()) {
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
  WEIR_RETURN_IF_ERROR(backend_->SetKey(key));
  return span.Scan(entries_, query.backwards, [&](std::string_view time, std::string_view value) {
    const TimedKey found = Decode(key, time);
    return found.rank > query.highest_rank || visit(found, value);
  });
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
    const auto value = Read(key);
    failure = value.status();
    return value.ok() && (!*value || visit(key, **value));
  }));
  return failure;
}

}  // namespace weir::kafka
