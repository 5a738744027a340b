#include "tools/input/look_ahead.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "tools/input/debezium.h"
#include "tools/input/decoding.h"
#include "tools/input/kafka.h"

namespace weir::input {
namespace {

constexpr std::size_t kPipeLookAheadBytes = 8 << 20;

constexpr auto kWantMore = [](const InputRow&) { return true; };

// Returns whether `visit` wants more rows than the text has.
Result<bool> VisitRows(ReadBuffer& text, const Layout& layout, ParserChain& parser,
                       FunctionRef<bool(const InputRow&)> visit) {
  WEIR_RETURN_IF_ERROR(text.FillTo(layout.bytes_before_rows));
  text.Consume(std::min(layout.bytes_before_rows, text.pending().size()));
  InputRow row;
  while (true) {
    const Result<Record> record = parser.Next(text, row);
    if (!record.ok()) return text.AtLine(row.line, record.status());
    if (*record == Record::kEnd) return true;
    if (*record != Record::kHeader && *record != Record::kFormerRow && !visit(row)) return false;
  }
}

}  // namespace

void LookAhead::FindFormatAndPaths() {
  const RowReaderOptions& options = reading_.options;
  const Syntax syntax = first_.layout.syntax;
  reading_.format = options.format.value_or(syntax == Syntax::kCsv    ? Format::kCsv
                                            : syntax == Syntax::kJson ? Format::kJsonLines
                                                                      : Format::kConsole);
  std::ignore = VisitHead(kWantMore);
  const bool may_be_kcat = !options.format && options.detects_kafka && syntax == Syntax::kJson;
  if (may_be_kcat && AreFieldsOfKcat(columns_)) reading_.format = Format::kKcat;
  reading_.FindPaths(columns_);
  if (reading_.opens_paths()) columns_ = {};
}

Status LookAhead::FindColumns(ColumnSelection& selection) {
  const bool find_all = reading_.options.find_all_columns;
  const Layout& layout = first_.layout;
  std::optional<std::size_t> checked_columns;
  bool has_wanted = false;
  const auto needs_more = [&](const InputRow&) {
    if (!has_wanted && std::exchange(checked_columns, columns_.size()) != columns_.size()) {
      has_wanted = selection.Select().ok();
    }
    return find_all || !has_wanted;
  };
  Status stop = VisitHead(kWantMore);
  const bool has_fields = layout.syntax != Syntax::kCsv || reading_.opens_paths();
  if (needs_more({}) && (has_fields || layout.header_fields > layout.columns.size())) {
    WEIR_ASSIGN_OR_RETURN(ReadBuffer first, LongestCopyOfFirst());
    stop = VisitAll(std::move(first), needs_more);
  } else if (needs_more({})) {
    ParserChain parser(reading_, layout, columns_);
    for (const std::unique_ptr<ByteSource>& source : others_) {
      std::ignore = VisitOther(*source, parser, [](const InputRow&) { return false; });
    }
  }
  const Status selected = selection.Select();
  if (selected.ok()) return {};
  if (has_fields && !stop.ok()) return stop;  // A bad line may be why a column was not found.
  std::string hint;
  if (AreFieldsOfDebezium(columns_)) hint = "; --format debezium reads the rows of change events";
  if (!has_fields && !layout.has_named_column) hint = "; if it has no header, give --columns";
  return Error(selected.code(), "{}: {}{}", first_.source->name(), selected.message(), hint);
}

Status LookAhead::SampleTimes(std::size_t column, TimeParser& times) {
  const auto observe = [&](const InputRow& row) {
    if (row.has_time) times.Observe(row.fields[column]);
    return true;
  };
  std::ignore = VisitHead(observe);
  if (!times.needs_date_order()) return {};
  WEIR_ASSIGN_OR_RETURN(ReadBuffer first, LongestCopyOfFirst());
  std::ignore = VisitAll(std::move(first), [&](const InputRow& row) {
    return observe(row) && times.needs_date_order();
  });
  return {};
}

Status LookAhead::VisitHead(RowVisitor visit) {
  ParserChain parser(reading_, first_.layout, columns_);
  ReadBuffer text(StringSource(first_.head));
  return VisitRows(text, first_.layout, parser, visit).status().WithContext(first_.source->name());
}

Status LookAhead::VisitAll(ReadBuffer first, RowVisitor visit) {
  ParserChain parser(reading_, first_.layout, columns_);
  Result<bool> wants_more = VisitRows(first, first_.layout, parser, visit);
  if (!wants_more.ok()) return wants_more.status().WithContext(first_.source->name());
  for (const std::unique_ptr<ByteSource>& source : others_) {
    if (!*wants_more) break;
    wants_more = VisitOther(*source, parser, visit);
    WEIR_RETURN_IF_ERROR(wants_more.status());
  }
  return {};
}

Result<bool> LookAhead::VisitOther(const ByteSource& source, ParserChain& parser,
                                   RowVisitor visit) {
  std::unique_ptr<ByteSource> copy = source.Reopen();
  if (!copy) return true;
  WEIR_ASSIGN_OR_RETURN(auto file, InputFile::Open(std::move(copy), reading_.options));
  if (!file) return true;
  WEIR_RETURN_IF_ERROR(file->StartOn(parser.text_parser(), first_.layout.syntax));
  Result<bool> wants_more = VisitRows(file->text, file->layout, parser, visit);
  if (!wants_more.ok()) return wants_more.status().WithContext(source.name());
  return wants_more;
}

Result<ReadBuffer> LookAhead::LongestCopyOfFirst() {
  if (std::unique_ptr<ByteSource> file = first_.source->Reopen()) {
    return OpenText(std::move(file), reading_.options.encoding);
  }
  const Result<std::string_view> lines = PeekLines(first_.text, SIZE_MAX, kPipeLookAheadBytes);
  if (!lines.ok()) return lines.status().WithContext(first_.source->name());
  return ReadBuffer(StringSource(std::string(*lines)));
}

}  // namespace weir::input
