#include "tools/replay/filter_report.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/error.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/input/arguments.h"

namespace weir::tool {
namespace {

// As one word of a shell, since users will paste it.
std::string SpellColumns(const std::vector<std::string>& names) {
  std::string list = input::SpellColumnList(names);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == ',';
  };
  if (std::ranges::all_of(list, is_plain)) return list;
  std::string quoted = "'";
  for (const char c : Printable(list)) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::string FormatVolatileColumns(const Measurement& run, const ReplayOptions& options) {
  if (run.volatile_columns.empty()) return "";
  TextTable table("lrr");
  table.Add({"Columns that defeat the filter", "change in",
             run.volatile_columns.size() == 1 ? "skipped without it"
                                              : "skipped without it and those above"});
  std::vector<std::string> advised = options.ignore;
  bool saves = false;
  for (const VolatileColumn& column : run.volatile_columns) {
    table.Add({"  " + column.name, FormatShare(column.changes, column.compared),
               FormatShare(column.unchanged_without, run.events)});
    if (!saves) advised.push_back(column.name);
    saves = 100 * (column.unchanged_without - run.skipped_unchanged) >= column.compared;
  }
  return fmt::format("\n{}Leave out what is no content of a row, as in --ignore {}\n",
                     table.ToString(), SpellColumns(advised));
}

void WriteVolatileColumns(const Measurement& run, JsonWriter& json) {
  json.Key("volatile_columns").BeginArray();
  for (const VolatileColumn& column : run.volatile_columns) {
    json.BeginObject().Key("column").String(column.name);
    json.Key("changes").Number(column.changes).Key("compared").Number(column.compared);
    json.Key("skipped_without").Number(column.unchanged_without).EndObject();
  }
  json.EndArray();
}

}  // namespace weir::tool
