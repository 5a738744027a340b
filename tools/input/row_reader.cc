#include "tools/input/row_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "tools/input/decoding.h"
#include "tools/input/layout.h"
#include "tools/input/row_parser.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

// The layout and the unit of epoch times are decided from this many lines.
constexpr std::size_t kHeadLines = 100;
constexpr std::size_t kPipeLookAheadBytes = 8 << 20;

// The first whole lines of `text`, until either count is reached. Empty lines do not count. The
// result does not depend on how the stream is cut into reads.
Result<std::string_view> PeekLines(ReadBuffer& text, std::size_t lines, std::size_t bytes) {
  std::size_t size = 0;
  while (lines > 0 && size < bytes) {
    std::string_view rest = text.pending().substr(size);
    const std::string_view line = TakeLine(rest);
    if (line.size() > kMaxRowBytes) {
      if (size > 0) break;  // The parser reports it, with its line number.
      return Error(StatusCode::kLimitExceeded, "line 1 is longer than the limit of {} bytes",
                   kMaxRowBytes);
    }
    if (rest.empty() && !text.at_end()) {
      if (const Status filled = text.Fill(); !filled.ok()) return text.AtLine(1, filled);
      continue;
    }
    size = text.pending().size() - rest.size();
    if (rest.empty()) break;
    if (!line.empty()) --lines;
  }
  return text.pending().substr(0, size);
}

Result<std::vector<std::size_t>> FindAll(const Columns& columns,
                                         const std::vector<std::string>& names) {
  std::vector<std::size_t> indexes;
  for (const std::string& name : names) {
    WEIR_ASSIGN_OR_RETURN(const std::size_t index, columns.Find(name));
    if (std::ranges::count(indexes, index) > 0) {
      return Error(StatusCode::kInvalidArgument, "column {} is named twice", Quote(name));
    }
    indexes.push_back(index);
  }
  return indexes;
}

}  // namespace

class RowReader::Impl {
 public:
  Impl(const ByteSource& source, ReadBuffer text, const RowReaderOptions& options)
      : source_(source),
        encoding_(options.encoding),
        text_(std::move(text)),
        times_(options.date_order) {}

  Status Start(const RowReaderOptions& options) {
    std::vector<std::string> wanted = options.key_columns;
    wanted.insert(wanted.end(), options.content_columns.begin(), options.content_columns.end());
    if (options.time_column) wanted.push_back(*options.time_column);

    WEIR_ASSIGN_OR_RETURN(const auto lines, PeekLines(text_, kHeadLines, kMaxRowBytes));
    const std::string head(lines);  // Looking further ahead moves the buffer.
    WEIR_ASSIGN_OR_RETURN(layout_, DetectLayout(head, wanted));
    columns_ = layout_.columns;
    WEIR_RETURN_IF_ERROR(DiscoverColumns(head, wanted, options.find_all_columns));
    WEIR_ASSIGN_OR_RETURN(selected_.key, FindAll(columns_, options.key_columns));
    WEIR_ASSIGN_OR_RETURN(selected_.content, FindAll(columns_, options.content_columns));
    if (options.time_column) {
      WEIR_ASSIGN_OR_RETURN(selected_.time, columns_.Find(*options.time_column));
      WEIR_RETURN_IF_ERROR(SampleTimes(head));
    }
    text_.Consume(layout_.bytes_before_rows);
    parser_ = MakeParser();
    position_.fingerprint = ExtendFingerprint(0, Hash64(layout_.header));
    return {};
  }

  Result<const InputRow*> Next() {
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const Record record, Step(/*was_read_before=*/false));
      if (record != Record::kHeader) return record == Record::kEnd ? nullptr : &row_;
    }
  }

  // The fingerprint alone decides, as a position of format 1 counts later headers among its rows.
  Status SkipTo(const Position& target, FunctionRef<void(const InputRow&)> visit) {
    while (position_.fingerprint != target.fingerprint) {
      const bool has_all_rows = position_.rows >= target.rows;
      const Result<Record> next = Step(/*was_read_before=*/true);
      if (next.ok() && *next == Record::kHeader) continue;  // It may follow the last row.
      if (has_all_rows) {
        return Error(StatusCode::kIncompatible,
                     "{} is another input, or in another --encoding: its header or first {} rows "
                     "are not those read before",
                     source_.name(), target.rows);
      }
      WEIR_RETURN_IF_ERROR(next.status());
      if (*next == Record::kEnd) {
        return Error(StatusCode::kIncompatible,
                     "{} is another input: it has {} rows, but {} were read before", source_.name(),
                     position_.rows, target.rows);
      }
      visit(row_);
    }
    return {};
  }

 private:
  friend class RowReader;

  struct Copy {
    std::unique_ptr<ByteSource> bytes;
    TextEncoding encoding;
  };

  // Returns whether it wants more rows.
  using RowVisitor = FunctionRef<bool(const InputRow&)>;

  std::unique_ptr<RowParser> MakeParser() {
    return layout_.is_json ? MakeJsonParser(layout_, columns_) : MakeCsvParser(layout_, columns_);
  }

  Result<Record> Step(bool was_read_before) {
    Result<Record> record = parser_->Next(text_, row_);
    Status status = record.status();
    if (status.ok() && *record == Record::kEnd) return record;
    if (status.ok() && *record == Record::kRowOrHeader && !was_read_before) {
      status = Error(StatusCode::kInvalidArgument,
                     "{} could be a row, or a header with other columns; give joined files the "
                     "same column names, or if it is a row, rename the columns in the header",
                     Quote(row_.text));
    }
    if (status.ok() && *record != Record::kHeader) status = CompleteRow();
    if (!status.ok()) return text_.AtLine(row_.line, status).WithContext(source_.name());
    position_.rows += *record == Record::kHeader ? 0 : 1;
    position_.fingerprint = ExtendFingerprint(position_.fingerprint, Hash64(row_.text));
    return record;
  }

  // Visits the rows of a second copy of the input, and returns the failure that stopped it, if any.
  // That may come from the copy being cut short; Next finds the real ones in their turn.
  Status Preview(Copy copy, RowVisitor visit) {
    WEIR_ASSIGN_OR_RETURN(ReadBuffer text, OpenText(std::move(copy.bytes), copy.encoding));
    WEIR_RETURN_IF_ERROR(text.FillTo(layout_.bytes_before_rows));
    text.Consume(std::min(layout_.bytes_before_rows, text.pending().size()));
    const std::unique_ptr<RowParser> parser = MakeParser();
    InputRow row;
    while (true) {
      const Result<Record> record = parser->Next(text, row);
      if (!record.ok()) return text.AtLine(row.line, record.status());
      if (*record == Record::kEnd || (*record != Record::kHeader && !visit(row))) return {};
    }
  }

  Result<Copy> LongestCopy() {
    if (std::unique_ptr<ByteSource> file = source_.Reopen())
      return Copy{std::move(file), encoding_};
    WEIR_ASSIGN_OR_RETURN(const auto lines, PeekLines(text_, SIZE_MAX, kPipeLookAheadBytes));
    return Copy{StringSource(std::string(lines))};
  }

  Status DiscoverColumns(const std::string& head, const std::vector<std::string>& wanted,
                         bool find_all) {
    std::size_t checked_columns = 0;
    bool has_wanted = wanted.empty();
    const auto needs_more = [&](const InputRow&) {
      if (!has_wanted && std::exchange(checked_columns, columns_.size()) != columns_.size()) {
        has_wanted = std::ranges::all_of(
            wanted, [&](const std::string& name) { return columns_.Find(name).ok(); });
      }
      return find_all || !has_wanted;
    };
    Status stop = Preview({StringSource(head)}, [](const InputRow&) { return true; });
    const bool rows_add_columns = layout_.is_json || layout_.header_fields > layout_.columns.size();
    if (rows_add_columns && needs_more({})) {
      WEIR_ASSIGN_OR_RETURN(Copy copy, LongestCopy());
      stop = Preview(std::move(copy), needs_more);
    }
    // A bad line may be the reason why a column was not found.
    return has_wanted || !layout_.is_json ? Status() : stop;
  }

  Status SampleTimes(const std::string& head) {
    std::ignore = Preview({StringSource(head)}, [&](const InputRow& row) {
      times_.Observe(row.fields[*selected_.time]);
      return true;
    });
    if (!times_.needs_date_order()) return {};
    WEIR_ASSIGN_OR_RETURN(Copy copy, LongestCopy());
    std::ignore = Preview(std::move(copy), [&](const InputRow& row) {
      times_.Observe(row.fields[*selected_.time]);
      return times_.needs_date_order();
    });
    return {};
  }

  Status Require(std::size_t column) const {
    if (!IsMissing(row_.fields[column])) return {};
    return Error(StatusCode::kInvalidArgument, "field {} is missing",
                 Quote(columns_.names()[column]));
  }

  Status CompleteRow() {
    for (const std::size_t column : selected_.key) WEIR_RETURN_IF_ERROR(Require(column));
    if (!selected_.time) return {};
    WEIR_RETURN_IF_ERROR(Require(*selected_.time));
    const Result<Instant> time = times_.Parse(row_.fields[*selected_.time]);
    if (!time.ok()) {
      return time.status().WithContext("column " + Quote(columns_.names()[*selected_.time]));
    }
    row_.time = *time;
    return {};
  }

  const ByteSource& source_;  // Owned by text_.
  const TextEncoding encoding_;
  ReadBuffer text_;
  Layout layout_;
  Columns columns_;
  SelectedColumns selected_;
  TimeParser times_;
  std::unique_ptr<RowParser> parser_;
  InputRow row_;
  Position position_;
};

Result<RowReader> RowReader::Open(std::unique_ptr<ByteSource> source,
                                  const RowReaderOptions& options) {
  const ByteSource& origin = *source;
  const std::string name = origin.name();
  Result<ReadBuffer> text = OpenText(std::move(source), options.encoding);
  if (!text.ok()) return text.status().WithContext(name);
  auto impl = std::make_unique<Impl>(origin, *std::move(text), options);
  WEIR_RETURN_IF_ERROR(impl->Start(options).WithContext(name));
  return RowReader(std::move(impl));
}

Result<RowReader> RowReader::Open(const std::string& path, const RowReaderOptions& options) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenSource(path));
  return Open(std::move(source), options);
}

RowReader::RowReader(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RowReader::RowReader(RowReader&&) noexcept = default;
RowReader& RowReader::operator=(RowReader&&) noexcept = default;
RowReader::~RowReader() = default;

Result<const InputRow*> RowReader::Next() { return impl_->Next(); }
const Columns& RowReader::columns() const { return impl_->columns_; }
const SelectedColumns& RowReader::selected() const { return impl_->selected_; }
bool RowReader::is_json() const { return impl_->layout_.is_json; }
Position RowReader::position() const { return impl_->position_; }
const TimeParser& RowReader::time_parser() const { return impl_->times_; }
ReadProgress RowReader::progress() const { return impl_->source_.progress(); }

Status RowReader::SkipTo(const Position& target, FunctionRef<void(const InputRow&)> visit) {
  return impl_->SkipTo(target, visit);
}

std::uint64_t RowReader::skipped_lines() const {
  return impl_->layout_.title_lines + impl_->parser_->repeated_headers();
}

}  // namespace weir::input
