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
  if (layout.segment <= 0) {
    return Status(StatusCode::kInvalidArgument, "a segment must be positive");
  }
  WEIR_ASSIGN_OR_RETURN(const auto entries, DeclareExpiring(backend, kEntries));
  WEIR_ASSIGN_OR_RETURN(const auto keys, DeclareExpiring(backend, "keys"));
  std::optional<RawMapState> times;
  if (layout.has_time_index) {
    WEIR_ASSIGN_OR_RETURN(times, DeclareExpiring(backend, "times"));
  }
  return TimedStore(backend, layout, entries, keys, times);
}

Status TimedStore::EnterSegment(std::int64_t segment) const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
  return backend_->SetNamespace(TimeBytes(segment).view());
}

Result<std::optional<std::string_view>> TimedStore::Read(const TimedKey& key) const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey(key.key));
  return entries_.Get(TimeBytes(key, layout_).view());
}

Result<std::optional<std::string_view>> TimedStore::Get(const TimedKey& key) {
  WEIR_ASSIGN_OR_RETURN(const auto value, Read(key));
  if (value) NoteIndexed(key);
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
  return value ? IndexKey(key) : Status();
}

// These rows outlive all entries of the segment.
Status TimedStore::IndexKey(const TimedKey& key) {
  const std::int64_t segment = key.time / layout_.segment;
  if (segment == indexed_segment_ && key.key == indexed_key_) return {};
  backend_->SetEventTime(Finite(EndOfInterval(key.time, layout_.segment)));
  if (segment != listed_segment_) {
    WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
    WEIR_RETURN_IF_ERROR(keys_.Put(TimeBytes(segment).view(), {}));
    listed_segment_ = segment;
  }
  WEIR_RETURN_IF_ERROR(EnterSegment(segment));
  return keys_.Put(key.key, {});
}

// For a key that has an entry.
void TimedStore::NoteIndexed(const TimedKey& key) {
  constexpr std::size_t kMaxRememberedBytes = 256;
  if (key.time < 0 || key.key.size() > kMaxRememberedBytes) return;
  indexed_key_ = key.key;
  indexed_segment_ = key.time / layout_.segment;
}

void TimedStore::ExpireBefore(std::int64_t time) const {
  backend_->AdvanceClock(TimeDomain::kEventTime, Finite(time));
}

Status TimedStore::Scan(const TimedQuery& query, Visitor visit) {
  if (query.earliest > query.latest) return {};
  std::size_t left = query.limit;
  const auto visit_some = [&](const TimedKey& key, std::string_view value) {
    NoteIndexed(key);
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
