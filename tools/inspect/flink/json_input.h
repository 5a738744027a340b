#pragma once

// The parts of a value in JSON, as a dump shows them. What does not fit fails with
// kInvalidArgument.

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/data_type.h"
#include "tools/inspect/flink/value.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::flink {

using Json = simdjson::dom::element;

Status Expected(std::string_view what, Json json);

// Whether it has the form {"hex":"..."}.
bool IsHex(Json json);

Result<bool> BooleanOf(Json json);
// One that fits so many bytes, of which there are 1, 2, 4 or 8.
Result<std::int64_t> IntegerOf(Json json, std::int64_t length);
// Those of a float of 4 or 8 bytes.
Result<std::uint64_t> FloatBitsOf(Json json, std::int64_t length);
Result<std::string> TextOf(Json json);
Result<std::string> BytesOf(Json json);
// The digits of a decimal number, which is a string or an integer.
Result<std::string> DigitsOf(Json json);
// Those of a number with that precision and scale, in two's complement.
Result<std::string> UnscaledBytesOf(Json json, std::int32_t precision, std::int32_t scale);
Result<CivilTime> TimeOf(Json json, TimeForm form);
// A time as a number of `length` bytes. What is less than a tick goes to `more_nanos`, or must be
// zero if that is null.
Result<std::int64_t> TicksOf(Json json, Clock clock, std::int64_t length,
                             std::uint32_t* more_nanos = nullptr);
// The position of an enum's constant.
Result<std::size_t> OrdinalOf(Json json, const DataType& type);

Result<std::vector<Json>> ElementsOf(Json json);
Result<std::vector<Json>> ElementsOf(Json json, std::size_t count);

// The members of those names, in that order. The only other one may be `ignored`.
Result<std::vector<Json>> MembersOf(Json json, std::span<const std::string> names,
                                    std::optional<std::string_view> ignored = {});

// Visits the JSON of each child of the type, and names the field in a failure. The fields of a type
// with names may be an object, and those of any type an array.
Status ForEachField(const DataType& type, Json json, FunctionRef<Status(std::size_t, Json)> visit,
                    std::optional<std::string_view> ignored = {});
Status ForEachElement(std::span<const Json> elements, FunctionRef<Status(std::size_t, Json)> visit);

struct RowJson {
  RowTraits traits;
  Json fields;
};
// Takes apart either form of a kSqlRow.
Result<RowJson> RowOf(Json json, const DataType& type);

}  // namespace weir::flink
