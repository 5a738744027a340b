#include "segment_scan.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace weir::kafka {

Status TimedStore::SegmentScan::Run() {
  const std::int64_t interval = store_.layout_.segment;
  std::int64_t low = query_.earliest / interval;
  std::int64_t high = query_.latest / interval;
  if (query_.after && query_.backwards) high = std::min(high, query_.after->time / interval);
  if (query_.after && !query_.backwards) low = std::max(low, query_.after->time / interval);
  while (more_ && low <= high) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> segment, FirstSegmentOf(low, high));
    if (!segment) break;
    WEIR_RETURN_IF_ERROR(ScanSegment(*segment));
    if (*segment == (query_.backwards ? low : high)) break;
    if (query_.backwards) {
      high = *segment - 1;
    } else {
      low = *segment + 1;
    }
  }
  return {};
}

Result<std::optional<std::int64_t>> TimedStore::SegmentScan::FirstSegmentOf(
    std::int64_t low, std::int64_t high) const {
  if (low == high) return std::optional(low);
  std::optional<std::int64_t> segment;
  const Span span = {TimeBytes(low).Before({}), TimeBytes::After(high).Before({})};
  WEIR_ASSIGN_OR_RETURN(const RawMapState segments, store_.keys_.Segments());
  WEIR_RETURN_IF_ERROR(span.Scan(segments, query_.backwards, [&](std::string_view row, auto) {
    segment = LoadTime(row);
    return false;
  }));
  return segment;
}

Status TimedStore::SegmentScan::ScanSegment(std::int64_t segment) {
  const TimedLayout& layout = store_.layout_;
  const std::int64_t start = segment * layout.segment;
  segment_ = segment;
  within_ = query_;
  within_.earliest = std::max(query_.earliest, start);
  within_.latest = std::min(query_.latest, EndOfInterval(start, layout.segment));
  delivered_.reset();

  Span span = {std::string(query_.first_key.value_or(""))};
  if (query_.last_key) span.to = std::string(*query_.last_key) + '\0';
  if (query_.after && query_.after->time / layout.segment == segment) {
    delivered_ = std::string(query_.after->key).append(TimeBytes(*query_.after, layout).view());
    span.SkipTo(*delivered_, query_.backwards);
    WEIR_RETURN_IF_ERROR(LoadPrefixesOf(*delivered_));
  }

  Status failure;
  WEIR_ASSIGN_OR_RETURN(const RawMapState keys, store_.keys_.KeysOf(segment));
  WEIR_RETURN_IF_ERROR(span.Scan(keys, query_.backwards, [&](std::string_view key, auto) {
    failure = TakeKey(key);
    return failure.ok() && more_;
  }));
  WEIR_RETURN_IF_ERROR(failure);
  return Deliver(std::nullopt);
}

// All places of a key sort after the key itself. Going backwards, its prefixes are still to come.
Status TimedStore::SegmentScan::TakeKey(std::string_view key) {
  if (query_.backwards) WEIR_RETURN_IF_ERROR(LoadPrefixesOf(key));
  WEIR_RETURN_IF_ERROR(Load(key));
  return Deliver(key);
}

// Adds the places of the key that are yet to be delivered, as far as this page can need them.
Status TimedStore::SegmentScan::Load(std::string_view key) {
  std::optional<std::string_view> after;
  if (delivered_ && delivered_->starts_with(key)) {
    after = std::string_view(*delivered_).substr(key.size());
  }
  std::size_t left = query_.limit;
  return store_.ScanKey(key, within_, after, [&](const TimedKey& found, std::string_view) {
    waiting_.insert(std::string(key).append(TimeBytes(found, store_.layout_).view()));
    return --left > 0;
  });
}

// Loads the keys that `bytes` start with, if they can have places after those. Times start with
// zeros, which text does not have, so most prefixes need no look-up.
Status TimedStore::SegmentScan::LoadPrefixesOf(std::string_view bytes) {
  const TimeBytes end = TimeBytes::After(within_.latest);
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    const std::string_view key = bytes.substr(0, size);
    if (bytes.substr(size) >= end.view() || !Admits(query_, key)) continue;
    if (query_.backwards && size == bytes.size()) continue;
    WEIR_ASSIGN_OR_RETURN(const RawMapState keys, store_.keys_.KeysOf(segment_));
    WEIR_ASSIGN_OR_RETURN(const auto indexed, keys.Get(key));
    if (indexed) WEIR_RETURN_IF_ERROR(Load(key));
  }
  return {};
}

Status TimedStore::SegmentScan::Deliver(std::optional<std::string_view> until) {
  while (more_ && !waiting_.empty()) {
    const auto next = query_.backwards ? std::prev(waiting_.end()) : waiting_.begin();
    if (until && (query_.backwards ? *next < *until : *next > *until)) break;
    delivered_ = std::move(waiting_.extract(next).value());
    const std::string_view place = *delivered_;
    const std::size_t key_size = place.size() - TimeBytes::SizeIn(store_.layout_);
    const TimedKey key = Decode(place.substr(0, key_size), place.substr(key_size));
    WEIR_ASSIGN_OR_RETURN(const auto value, store_.Read(key));
    more_ = !value || visit_(key, *value);
  }
  return {};
}

}  // namespace weir::kafka
