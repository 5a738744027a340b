#include "tools/inspect/query/filter_times.h"

#include <simdjson.h>

#include <map>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/scalar_text.h"
#include "state/live_rows.h"

namespace weir::query {

FilterTimesReader::FilterTimesReader(const Part& part, const TableSet& tables)
    : part_(part), tables_(tables) {
  const std::vector<Run>& runs = tables.runs(Family::kRows);
  if (part.holds_each_key_once && runs.size() > 1) {
    oldest_run_.emplace(std::vector(runs.back().begin(), runs.back().end()));
  }
}

Status FilterTimesReader::Read(const StateDescriptor& state, KeyParts key, std::string& json) {
  json.clear();
  key.tag = Tag::kSide;
  side_key_.clear();
  side_row_.clear();
  AppendKey(Family::kRows, key, side_key_);
  if (oldest_run_) WEIR_RETURN_IF_ERROR(oldest_run_->Get(side_key_, side_row_));
  if (side_row_.empty()) WEIR_RETURN_IF_ERROR(tables_.Get(side_key_, side_row_));
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> side,
                        ReadLiveRow(tables_, state, part_.clocks, key, side_row_));
  return side ? ShowFilterTimes(side->payload, json) : Status();
}

Status ShowFilterTimes(std::string_view payload, std::string& json) {
  if (payload.empty()) return {};
  std::map<unsigned, std::int64_t> times;  // They are stored in the order of their first use.
  ByteReader in(payload);
  while (!in.empty()) {
    const unsigned clock = in.BigEndian<std::uint8_t>();
    times.emplace(clock, in.Time());
  }
  if (!in.ok()) return {StatusCode::kCorruption, "the stored times of a filter are malformed"};
  for (const auto& [clock, time] : times) {
    json += fmt::format(R"({}"{}":{})", json.empty() ? '{' : ',', clock, JsonInteger(time));
  }
  json += '}';
  return {};
}

Result<std::string> EncodeFilterTimes(const Json& json) {
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) {
    return Error(StatusCode::kInvalidArgument, R"(expected times by clock, as {{"0":N}}, not {})",
                 Quote(simdjson::minify(json)));
  }
  std::map<std::string, std::string> times;  // A u8 and an i64 are encoded as the row has them.
  for (const auto [name, time] : object) {
    std::string clock;
    WEIR_RETURN_IF_ERROR(ParseScalar(TypeKind::kU8, name, clock).WithContext("clock"));
    if (times.contains(clock)) {
      return Error(StatusCode::kInvalidArgument, "clock {} is repeated", Quote(name));
    }
    WEIR_RETURN_IF_ERROR(EncodeFromJson({TypeKind::kI64}, time, times[clock]));
  }
  std::string payload;
  for (const auto& [clock, time] : times) payload.append(clock).append(time);
  return payload;
}

}  // namespace weir::query
