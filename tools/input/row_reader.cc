#include "tools/input/row_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "tools/input/change_keys.h"
#include "tools/input/debezium.h"
#include "tools/input/json_fields.h"
#include "tools/input/look_ahead.h"

namespace weir::input {

class RowReader::Impl {
 public:
  Impl(ByteSources sources, const RowReaderOptions& options)
      : name_(NameOf(sources)),
        sources_(std::move(sources)),
        reading_{.options = options},
        times_(options.date_order) {
    for (const std::unique_ptr<ByteSource>& source : sources_) {
      const std::optional<std::uint64_t> size = source->progress().total_bytes;
      has_size_ = has_size_ && size;
      waiting_bytes_ += size.value_or(0);
    }
  }

  Status Start() {
    WEIR_ASSIGN_OR_RETURN(const bool has_file, OpenNextFile());
    if (!has_file) return Error(StatusCode::kInvalidArgument, "{}: the input is empty", name_);
    LookAhead ahead(*file_, std::span(sources_).subspan(opened_files_), reading_, columns_);
    ahead.FindFormatAndPaths();
    WEIR_RETURN_IF_ERROR(ahead.FindColumns(selected_));
    if (selected_.time) WEIR_RETURN_IF_ERROR(ahead.SampleTimes(*selected_.time, times_));
    first_layout_ = file_->layout;
    parser_.emplace(reading_, first_layout_, columns_);
    SkipToRows();
    position_.fingerprint = ExtendFingerprint(0, Hash64(first_layout_.header));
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
                     name_, target.rows);
      }
      WEIR_RETURN_IF_ERROR(next.status());
      if (*next == Record::kEnd) {
        return Error(StatusCode::kIncompatible,
                     "{} is another input: it has {} rows, but {} were read before", name_,
                     position_.rows, target.rows);
      }
      visit(row_);
    }
    return {};
  }

 private:
  friend class RowReader;

  // Returns whether there is one that is not empty. If not, the last one stays.
  Result<bool> OpenNextFile() {
    while (opened_files_ < sources_.size()) {
      std::unique_ptr<ByteSource> source = std::move(sources_[opened_files_++]);
      waiting_bytes_ -= source->progress().total_bytes.value_or(0);
      WEIR_ASSIGN_OR_RETURN(auto file, InputFile::Open(std::move(source), reading_.options));
      if (!file) continue;
      if (file_) finished_bytes_ += file_->source->progress().bytes_read;
      file_ = std::move(file);
      return true;
    }
    return false;
  }

  void SkipToRows() {
    file_->text.Consume(file_->layout.bytes_before_rows);
    parser_->notes().skipped_lines += file_->layout.title_lines;
  }

  // A header counts in the position as it does where the files are joined into one.
  Result<Record> NextFile() {
    WEIR_ASSIGN_OR_RETURN(const bool has_file, OpenNextFile());
    if (!has_file) return Record::kEnd;
    WEIR_RETURN_IF_ERROR(file_->StartOn(parser_->text_parser(), first_layout_.syntax));
    SkipToRows();
    if (file_->layout.header != first_layout_.header) Pass(file_->layout.header);
    return Record::kHeader;
  }

  Result<Record> Step(bool was_read_before) {
    Result<Record> record = NextEvent();
    Status status = record.status();
    if (status.ok() && *record == Record::kEnd) return NextFile();
    if (status.ok() && *record == Record::kRowOrHeader && !was_read_before) {
      status = Error(StatusCode::kInvalidArgument,
                     "{} could be a row, or a header with other columns; give joined files the "
                     "same column names, or if it is a row, rename the columns in the header",
                     Quote(row_.text));
    }
    if (status.ok() && *record != Record::kHeader) status = CompleteRow();
    if (!status.ok()) {
      return file_->text.AtLine(row_.line, status).WithContext(file_->source->name());
    }
    if (*record != Record::kHeader && HasNulls()) DropNullValues();
    position_.rows += *record == Record::kHeader ? 0 : 1;
    Pass(row_.text);
    return record;
  }

  void Pass(std::string_view text) {
    position_.fingerprint = ExtendFingerprint(position_.fingerprint, Hash64(text));
  }

  Result<Record> NextEvent() {
    while (true) {
      Result<Record> record = parser_->Next(file_->text, row_);
      if (!record.ok()) return record;
      if (*record == Record::kFormerRow) {
        change_keys_.NoteFormerRow(row_);
      } else if (*record != Record::kRow || !SkipsTombstone()) {
        return record;
      }
    }
  }

  bool SkipsTombstone() {
    const auto is_missing = [&](std::size_t column) { return IsMissing(row_.fields[column]); };
    if (row_.change != Change::kDelete || !IsKafka(reading_.format) ||
        std::ranges::none_of(selected_.key, is_missing)) {
      return false;
    }
    ++parser_->notes().skipped_lines;
    parser_->notes().warning =
        "tombstones have no payload that would show their key, and so were skipped; with --key "
        "key they delete it";
    return true;
  }

  Status Require(std::size_t column) const {
    if (!IsMissing(row_.fields[column])) return {};
    return Error(StatusCode::kInvalidArgument, "field {} is missing",
                 Quote(columns_.names()[column]));
  }

  Status CompleteRow() {
    if (reading_.format == Format::kDebezium) WEIR_RETURN_IF_ERROR(change_keys_.Complete(row_));
    if (row_.change == Change::kWrite) {
      for (const std::size_t column : selected_.key) WEIR_RETURN_IF_ERROR(Require(column));
    } else {
      row_.has_time = row_.has_time && selected_.time && !IsMissing(row_.fields[*selected_.time]);
    }
    if (!selected_.time || !row_.has_time) return {};
    WEIR_RETURN_IF_ERROR(Require(*selected_.time));
    const Result<Instant> time = times_.Parse(row_.fields[*selected_.time]);
    if (!time.ok()) {
      return time.status().WithContext("column " + Quote(columns_.names()[*selected_.time]));
    }
    row_.time = *time;
    return {};
  }

  // In plain JSON Lines null is text, as the rows that are stored already have it.
  bool HasNulls() const {
    return (IsKafka(reading_.format) || reading_.format == Format::kDebezium) &&
           std::ranges::any_of(row_.fields, IsNull);
  }

  // A key has no absent parts, and so keeps the word.
  void DropNullValues() {
    fields_.assign(row_.fields.begin(), row_.fields.end());
    std::ranges::replace_if(fields_, IsNull, std::string_view());
    for (const std::size_t column : selected_.key) fields_[column] = row_.fields[column];
    row_.fields = fields_;
  }

  const std::string name_;
  ByteSources sources_;  // Null once they are opened.
  std::size_t opened_files_ = 0;
  std::optional<InputFile> file_;
  Layout first_layout_;
  bool has_size_ = true;
  std::uint64_t finished_bytes_ = 0;
  std::uint64_t waiting_bytes_ = 0;

  Reading reading_;
  Columns columns_;
  ColumnSelection selected_{reading_, columns_};
  ChangeKeys change_keys_{columns_, selected_.key};
  TimeParser times_;
  std::optional<ParserChain> parser_;
  InputRow row_;
  std::vector<std::string_view> fields_;
  Position position_;
};

Result<RowReader> RowReader::Open(ByteSources sources, const RowReaderOptions& options) {
  auto impl = std::make_unique<Impl>(std::move(sources), options);
  WEIR_RETURN_IF_ERROR(impl->Start());
  return RowReader(std::move(impl));
}

Result<RowReader> RowReader::Open(std::unique_ptr<ByteSource> source,
                                  const RowReaderOptions& options) {
  ByteSources sources;
  sources.push_back(std::move(source));
  return Open(std::move(sources), options);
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
const ColumnSelection& RowReader::selected() const { return impl_->selected_; }
Format RowReader::format() const { return impl_->reading_.format; }
bool RowReader::may_delete() const { return IsKafka(format()) || format() == Format::kDebezium; }
Position RowReader::position() const { return impl_->position_; }
const TimeParser& RowReader::time_parser() const { return impl_->times_; }
const std::set<std::string>& RowReader::opened() const { return impl_->parser_->notes().opened; }
std::uint64_t RowReader::skipped_lines() const { return impl_->parser_->notes().skipped_lines; }
void RowReader::AppendJson(std::string& out) const {
  impl_->parser_->text_parser().AppendJson(out);
}

bool RowReader::may_lack_fields() const {
  return format() != Format::kCsv || impl_->reading_.opens_paths();
}

std::string RowReader::Whereabouts() const {
  const std::string file = impl_->sources_.size() > 1 ? impl_->file_->source->name() + ": " : "";
  return fmt::format("{}line {}", file, impl_->row_.line);
}

Status RowReader::SkipTo(const Position& target, FunctionRef<void(const InputRow&)> visit) {
  return impl_->SkipTo(target, visit);
}

std::string RowReader::warning() const {
  if (!impl_->reading_.options.format && AreFieldsOfDebezium(columns())) {
    return "these look like change events, whose rows --format debezium reads";
  }
  return impl_->parser_->notes().warning;
}

ReadProgress RowReader::progress() const {
  const ReadProgress file = impl_->file_->source->progress();
  ReadProgress all = {.bytes_read = impl_->finished_bytes_ + file.bytes_read};
  if (impl_->has_size_) {
    all.total_bytes = impl_->finished_bytes_ + *file.total_bytes + impl_->waiting_bytes_;
  }
  return all;
}

}  // namespace weir::input
