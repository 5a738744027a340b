#pragma once

// Messages of Kafka, as kcat -J or the console consumer prints them.

#include <memory>
#include <span>
#include <string_view>

#include "tools/input/columns.h"
#include "tools/input/row_parser.h"

namespace weir::input {

inline constexpr std::string_view kPayload = "payload";

// Whether these are the fields of kcat -J, and not of rows that merely share some of its names.
bool AreFieldsOfKcat(const Columns& columns);

// Whether this is how one of the tools prints null where it quotes nothing.
bool SpellsNull(std::string_view text);
bool IsBlankOrNull(std::string_view text);

// Whether the trimmed line is what either tool says of its progress.
bool IsConsumerRemark(std::string_view line);

// Whether the trimmed line is that, or a tombstone with no key.
bool HoldsNoMessage(std::string_view line);

// Fails if kcat could not decode the message, which it then prints as if it were null.
Status CheckDecoded(const Columns& columns, std::span<const std::string_view> fields);

// The rows of `messages`, which has these columns, where a tombstone is a delete.
std::unique_ptr<RowParser> MakeKafkaParser(RowParser& messages, const Columns& columns);

}  // namespace weir::input
