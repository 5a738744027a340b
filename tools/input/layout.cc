#include "tools/input/layout.h"

#include <vector>

#include "base/error.h"
#include "tools/input/json_fields.h"
#include "tools/input/kafka.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

bool IsComment(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

// `head` from its first line that is neither blank nor passes the test.
std::string_view SkipLines(std::string_view head, bool (*is_skipped)(std::string_view)) {
  for (std::string_view rest = head; !rest.empty(); head = rest) {
    const std::string_view line = Trim(TakeLine(rest));
    if (!line.empty() && !is_skipped(line)) break;
  }
  return head;
}

// Python's quotes count, so that they are reported as bad JSON.
bool StartsLikeJson(std::string_view text) {
  text = Trim(text);
  return StartsJsonObject(text) || (SkipPrefix(text, "{") && Trim(text).starts_with('\''));
}

std::optional<Layout> DetectConsoleLayout(std::string_view head, const RowReaderOptions& options,
                                          bool is_certain) {
  const std::string separator = options.separator.value_or("\t");
  std::vector<std::string_view> lines;
  Layout layout = {.syntax = Syntax::kConsole};
  for (std::string_view rest = head; !rest.empty();) {
    const std::size_t offset = head.size() - rest.size();
    std::string_view line = TakeLine(rest);
    SkipPrefix(line, kByteOrderMark);
    // A key may start like a comment.
    const bool is_title =
        lines.empty() && IsComment(line) && line.find(separator) == std::string_view::npos;
    if (is_title || HoldsNoMessage(Trim(line))) continue;
    if (lines.empty()) layout.SkipTitle(head.substr(0, offset));
    lines.push_back(line);
  }
  std::optional<ConsoleDialect> dialect = ConsoleDialect::Of(lines, separator, is_certain);
  if (!dialect) return std::nullopt;
  layout.console = *std::move(dialect);
  return layout;
}

}  // namespace

void Layout::SkipTitle(std::string_view title) {
  bytes_before_rows += title.size();
  for (; !title.empty(); ++lines_before_rows) {
    if (TakeLine(title).find_first_not_of(" \t,;|") != std::string_view::npos) ++title_lines;
  }
}

bool IsEmptyInput(std::string_view text) { return SkipLines(text, IsConsumerRemark).empty(); }

Result<Layout> DetectLayout(std::string_view head, const RowReaderOptions& options) {
  if (IsEmptyInput(head)) return Error(StatusCode::kInvalidArgument, "the input is empty");
  const std::optional<Format> format = options.format;
  if (format == Format::kCsv) return DetectCsvLayout(head, options);
  const std::string_view body = SkipLines(
      head, [](std::string_view line) { return IsComment(line) || HoldsNoMessage(line); });
  if (std::string_view array = Trim(body); SkipPrefix(array, "[") && StartsLikeJson(array)) {
    return Error(StatusCode::kInvalidArgument,
                 "this is a JSON array, not JSON Lines; pipe it through jq -c '.[]'");
  }
  const bool must_be_json = format == Format::kJsonLines || format == Format::kKcat;
  const bool is_json = StartsLikeJson(body) || SkipLines(head, HoldsNoMessage).empty();
  std::optional<Layout> layout;
  if (!must_be_json && (format || options.detects_kafka || !options.header.empty())) {
    layout = DetectConsoleLayout(head, options, format == Format::kConsole || (format && !is_json));
  }
  if (!options.header.empty()) {
    if (layout || !StartsLikeJson(body)) return DetectCsvLayout(head, options);
    return Error(StatusCode::kInvalidArgument,
                 "this is JSON, which names its own fields; --columns is for CSV with no header");
  }
  if (layout) return *std::move(layout);
  if (!is_json && !must_be_json) return DetectCsvLayout(head, options);
  layout = Layout{.syntax = Syntax::kJson};
  layout->SkipTitle(head.substr(0, head.size() - body.size()));
  return *std::move(layout);
}

}  // namespace weir::input
