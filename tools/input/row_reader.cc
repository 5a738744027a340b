#include "tools/input/row_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "tools/input/decoding.h"
#include "tools/input/layout.h"
#include "tools/input/row_parser.h"
#include "tools/input/text.h"
#include "weir/function_ref.h"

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
      WEIR_RETURN_IF_ERROR(text.Fill());
      continue;
    }
    size = text.pending().size() - rest.size();
    if (rest.empty()) break;
    if (!line.empty()) --lines;
  }
  return text.pending().substr(0, size);
}

// Stored in snapshots: a change would make them refuse their input.
std::uint64_t ExtendFingerprint(std::uint64_t fingerprint, std::string_view text) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  return fingerprint * kOddMultiplier + Hash64(text);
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
      : source_(source), text_(std::move(text)), times_(options.date_order) {}

  Status Start(const RowReaderOptions& options) {
    std::vector<std::string> wanted = options.key_columns;
    wanted.insert(wanted.end(), options.content_columns.begin(), options.content_columns.end());
    if (options.time_column) wanted.push_back(*options.time_column);

    WEIR_ASSIGN_OR_RETURN(const auto lines, PeekLines(text_, kHeadLines, kMaxRowBytes));
    const std::string head(lines);  // Looking further ahead moves the buffer.
    WEIR_ASSIGN_OR_RETURN(layout_, DetectLayout(head, wanted));
    columns_ = layout_.columns;
    if (layout_.is_json || layout_.header_fields > columns_.size()) {
      WEIR_RETURN_IF_ERROR(DiscoverColumns(head, wanted, options.find_all_columns));
    }
    WEIR_ASSIGN_OR_RETURN(selected_.key, FindAll(columns_, options.key_columns));
    WEIR_ASSIGN_OR_RETURN(selected_.content, FindAll(columns_, options.content_columns));
    if (options.time_column) {
      WEIR_ASSIGN_OR_RETURN(selected_.time, columns_.Find(*options.time_column));
      WEIR_RETURN_IF_ERROR(SampleTimes(head));
    }
    text_.Consume(layout_.bytes_before_rows);
    parser_ = MakeParser();
    position_.fingerprint = ExtendFingerprint(0, layout_.header);
    return {};
  }

  Result<const Row*> Next() {
    const Result<bool> found = parser_->Next(text_, row_);
    if (!found.ok()) return AtLine(row_.line, found.status());
    if (!*found) return nullptr;
    if (const Status status = CompleteRow(); !status.ok()) return AtLine(row_.line, status);
    position_ = {position_.rows + 1, ExtendFingerprint(position_.fingerprint, row_.text)};
    return &row_;
  }

  Status AtLine(std::uint64_t line, const Status& failure) const {
    return failure.WithContext(fmt::format("{}: line {}", source_.name(), line));
  }

 private:
  friend class RowReader;

  // Returns whether it wants more rows.
  using RowVisitor = FunctionRef<bool(const Row&)>;

  std::unique_ptr<RowParser> MakeParser() {
    return layout_.is_json ? MakeJsonParser(layout_, columns_) : MakeCsvParser(layout_, columns_);
  }

  // Visits the rows of a second copy of the input, and returns the failure that stopped it, if any.
  // That may come from the copy being cut short; Next finds the real ones in their turn.
  Status Preview(std::unique_ptr<ByteSource> copy, RowVisitor visit) {
    WEIR_ASSIGN_OR_RETURN(ReadBuffer text, OpenText(std::move(copy)));
    WEIR_RETURN_IF_ERROR(text.FillTo(layout_.bytes_before_rows));
    text.Consume(std::min(layout_.bytes_before_rows, text.pending().size()));
    const std::unique_ptr<RowParser> parser = MakeParser();
    Row row;
    while (true) {
      const Result<bool> found = parser->Next(text, row);
      if (!found.ok()) return found.status().WithContext(fmt::format("line {}", row.line));
      if (!*found || !visit(row)) return {};
    }
  }

  Result<std::unique_ptr<ByteSource>> LongestCopy() {
    if (std::unique_ptr<ByteSource> file = source_.Reopen()) return file;
    WEIR_ASSIGN_OR_RETURN(const auto lines, PeekLines(text_, SIZE_MAX, kPipeLookAheadBytes));
    return StringSource(std::string(lines));
  }

  Status DiscoverColumns(const std::string& head, const std::vector<std::string>& wanted,
                         bool find_all) {
    std::size_t checked_columns = 0;
    bool has_wanted = wanted.empty();
    const auto needs_more = [&](const Row&) {
      if (!has_wanted && std::exchange(checked_columns, columns_.size()) != columns_.size()) {
        has_wanted = std::ranges::all_of(
            wanted, [&](const std::string& name) { return columns_.Find(name).ok(); });
      }
      return find_all || !has_wanted;
    };
    Status stop = Preview(StringSource(head), [](const Row&) { return true; });
    if (needs_more({})) {
      WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> copy, LongestCopy());
      stop = Preview(std::move(copy), needs_more);
    }
    // A bad line may be the reason why a column was not found.
    return has_wanted || !layout_.is_json ? Status() : stop;
  }

  Status SampleTimes(const std::string& head) {
    std::ignore = Preview(StringSource(head), [&](const Row& row) {
      times_.Observe(row.fields[*selected_.time]);
      return true;
    });
    if (!times_.needs_date_order()) return {};
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> copy, LongestCopy());
    std::ignore = Preview(std::move(copy), [&](const Row& row) {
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
    const Result<std::int64_t> time = times_.Parse(row_.fields[*selected_.time]);
    if (!time.ok()) {
      return time.status().WithContext("column " + Quote(columns_.names()[*selected_.time]));
    }
    row_.time = *time;
    return {};
  }

  const ByteSource& source_;  // Owned by text_.
  ReadBuffer text_;
  Layout layout_;
  Columns columns_;
  SelectedColumns selected_;
  TimeParser times_;
  std::unique_ptr<RowParser> parser_;
  Row row_;
  Position position_;
};

Result<RowReader> RowReader::Open(std::unique_ptr<ByteSource> source,
                                  const RowReaderOptions& options) {
  const ByteSource& origin = *source;
  const std::string name = origin.name();
  Result<ReadBuffer> text = OpenText(std::move(source));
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

Result<const Row*> RowReader::Next() { return impl_->Next(); }
const Columns& RowReader::columns() const { return impl_->columns_; }
const SelectedColumns& RowReader::selected() const { return impl_->selected_; }
bool RowReader::is_json() const { return impl_->layout_.is_json; }
Position RowReader::position() const { return impl_->position_; }
Progress RowReader::progress() const { return impl_->source_.progress(); }

Status RowReader::SkipTo(const Position& target) {
  while (position().rows < target.rows) {
    WEIR_ASSIGN_OR_RETURN(const Row* const row, Next());
    if (row == nullptr) {
      return Error(StatusCode::kIncompatible,
                   "{} is another input: it has {} rows, but {} were read before",
                   impl_->source_.name(), position().rows, target.rows);
    }
  }
  if (position() == target) return {};
  return Error(StatusCode::kIncompatible,
               "{} is another input: its header or first {} rows are not those read before",
               impl_->source_.name(), target.rows);
}

Status RowReader::AtLine(std::uint64_t line, const Status& failure) const {
  return impl_->AtLine(line, failure);
}

std::uint64_t RowReader::skipped_lines() const {
  return impl_->layout_.title_lines + impl_->parser_->repeated_headers();
}

}  // namespace weir::input
