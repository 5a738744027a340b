#include "tools/replay/time_filter.h"

#include <algorithm>

namespace weir::tool {

std::int64_t FilterTimeOf(const Event& event) {
  constexpr std::int64_t kFinestMilliseconds = 8'900'000'000'000;
  const std::int64_t near = std::clamp(event.time, -kFinestMilliseconds, kFinestMilliseconds);
  const std::int64_t nanoseconds = near * input::Instant::kNanosecondsPerMillisecond;
  if (near == event.time && near < kFinestMilliseconds) return nanoseconds + event.nanoseconds;
  return nanoseconds + (event.time - near) * 1000 + event.nanoseconds / 1000;
}

std::optional<std::int64_t> DecodeFilterTime(std::optional<std::string_view> stored) {
  std::int64_t time = 0;
  return stored && Decode(*stored, time) ? std::optional(time) : std::nullopt;
}

EarlierTimes::EarlierTimes(const PipelineContext& context, const RowCodec& codec)
    : in_milliseconds_(!context.bookmark.only_nanoseconds),
      column_(*context.reader.selected().time),
      parser_(context.reader.time_parser()),
      decoder_(codec) {}

Result<bool> EarlierTimes::ClockMakesStale(const RawValueState& latest, const Event& event) const {
  if (!in_milliseconds_) return false;
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> accepted, latest.FilterTime(0));
  return accepted && event.time <= *accepted;
}

bool EarlierTimes::RowMakesStale(std::string_view stored, const Event& event) {
  // An imported row may hold any text there.
  const Result<input::Instant> time = parser_.Parse(decoder_.Decode(event.key, stored)[column_]);
  return time.ok() && input::Instant{event.time, event.nanoseconds} <= *time;
}

Result<std::optional<std::int64_t>> EarlierTimes::Latest(const RawValueState& latest,
                                                         std::string_view key,
                                                         std::string_view stored) {
  WEIR_ASSIGN_OR_RETURN(std::optional<std::int64_t> result, latest.FilterTime(kFilterClock));
  const auto include = [&](std::int64_t milliseconds, std::int32_t nanoseconds) {
    const std::int64_t time = FilterTimeOf({.time = milliseconds, .nanoseconds = nanoseconds});
    result = std::max(result.value_or(time), time);
  };
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> accepted, latest.FilterTime(0));
  if (in_milliseconds_ && accepted) {
    include(*accepted, input::Instant::kNanosecondsPerMillisecond - 1);
  }
  const Result<input::Instant> time = parser_.Parse(decoder_.Decode(key, stored)[column_]);
  if (time.ok()) include(time->milliseconds, time->nanoseconds);
  return result;
}

}  // namespace weir::tool
