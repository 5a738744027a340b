#include "tools/input/kafka.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tools/input/json_fields.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

constexpr std::array<std::string_view, 2> kErrorFields = {"key_error", "payload_error"};

class KafkaParser final : public RowParser {
 public:
  KafkaParser(RowParser& messages, const Columns& columns)
      : messages_(messages), columns_(columns) {}

  Result<Record> Next(ReadBuffer& text, InputRow& row) override {
    WEIR_ASSIGN_OR_RETURN(const Record record, messages_.Next(text, row));
    if (record != Record::kRow) return record;
    WEIR_RETURN_IF_ERROR(CheckDecoded(columns_, row.fields));
    const std::optional<std::size_t> payload = columns_.FindExact(kPayload);
    if (!payload || IsMissing(row.fields[*payload])) {
      return Error(StatusCode::kInvalidArgument, "the message has no {}", Quote(kPayload));
    }
    const bool deletes = IsNull(row.fields[*payload]);
    row.change = deletes ? Change::kDelete : Change::kWrite;
    row.has_time = true;
    if (deletes) {
      fields_.assign(row.fields.begin(), row.fields.end());
      fields_[*payload] = {};
      row.fields = fields_;
    }
    return record;
  }

 private:
  RowParser& messages_;
  const Columns& columns_;
  std::vector<std::string_view> fields_;
};

}  // namespace

bool AreFieldsOfKcat(const Columns& columns) {
  constexpr std::array<std::string_view, 5> kAlways = {"topic", "partition", "offset", "key",
                                                       kPayload};
  constexpr std::array<std::string_view, 6> kSometimes = {
      "tstype", "ts", "broker", "headers", "key_schema_id", "value_schema_id"};
  const auto count = [&](const auto& names) -> std::size_t {
    return std::ranges::count_if(
        names, [&](std::string_view name) { return columns.FindExact(name).has_value(); });
  };
  const std::size_t known = kAlways.size() + count(kSometimes) + count(kErrorFields);
  return count(kAlways) == kAlways.size() &&
         (known == columns.size() || columns.FindExact("tstype"));
}

bool SpellsNull(std::string_view text) { return text == "null" || text == "NULL"; }

bool IsBlankOrNull(std::string_view text) {
  text = Trim(text);
  return text.empty() || SpellsNull(text);
}

bool IsConsumerRemark(std::string_view line) {
  if (line.starts_with("% Reached end of topic ") || line.starts_with("% Auto-selecting ")) {
    return true;
  }
  return SkipPrefix(line, "Processed a total of ") && !TakeDigits(line).empty() &&
         line == " messages";
}

bool HoldsNoMessage(std::string_view line) { return IsBlankOrNull(line) || IsConsumerRemark(line); }

Status CheckDecoded(const Columns& columns, std::span<const std::string_view> fields) {
  for (const std::string_view name : kErrorFields) {
    const std::optional<std::size_t> column = columns.FindExact(name);
    if (!column || IsMissing(fields[*column])) continue;
    return Error(StatusCode::kInvalidArgument, "kcat could not decode the message: {}",
                 Quote(fields[*column]));
  }
  return {};
}

std::unique_ptr<RowParser> MakeKafkaParser(RowParser& messages, const Columns& columns) {
  return std::make_unique<KafkaParser>(messages, columns);
}

}  // namespace weir::input
