#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/replay/pipeline.h"
#include "tools/replay/row_codec.h"
#include "weir/raw_state.h"

namespace weir::tool {

// The clock of the time filter, and what it counts: nanoseconds since 1970. Before 1688 and from
// 2252 on a step is a microsecond, so that dates such as 9999-12-31 keep their order.
inline constexpr std::uint8_t kFilterClock = 1;
std::int64_t FilterTimeOf(const Event& event);

// Such a time as a state keeps it, if it has one.
std::optional<std::int64_t> DecodeFilterTime(std::optional<std::string_view> stored);

// The times that a restored snapshot holds, and that this clock may not know.
class EarlierTimes {
 public:
  // `codec` must outlive this.
  EarlierTimes(const PipelineContext& context, const RowCodec& codec);

  // Whether a filter of format 1 accepted a row of the current key that is as new as the event.
  Result<bool> ClockMakesStale(const RawValueState& latest, const Event& event) const;

  // Whether the stored row is as new. It may be from a run with no time filter, or from an import.
  bool RowMakesStale(std::string_view stored, const Event& event);

  // The latest of all these times and the clock's own, as a time of the clock.
  Result<std::optional<std::int64_t>> Latest(const RawValueState& latest, std::string_view key,
                                             std::string_view stored);

 private:
  const bool in_milliseconds_;  // On clock 0, from format 1.
  const std::size_t column_;
  input::TimeParser parser_;
  RowCodec::Decoder decoder_;
};

}  // namespace weir::tool
