#include "base/error.h"
#include "tools/input/csv_scanner.h"
#include "tools/input/row_parser.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using Outcome = CsvScanner::Outcome;

Status RowTooLong() {
  return Error(StatusCode::kLimitExceeded,
               "the row is longer than the limit of {} bytes; is a closing quote missing?",
               kMaxRowBytes);
}

class CsvParser final : public RowParser {
 public:
  CsvParser(const Layout& layout, Columns& columns)
      : layout_(layout),
        columns_(columns),
        scanner_(layout.dialect),
        next_line_(layout.lines_before_rows + 1) {}

  Result<bool> Next(ReadBuffer& text, Row& row) override {
    do {
      row.line = next_line_;
      WEIR_RETURN_IF_ERROR(ScanRecord(text));
      if (scanner_.bytes() == 0) return false;
      text.Consume(scanner_.bytes());
      next_line_ += scanner_.lines();
    } while (scanner_.is_blank() || SkipRepeatedHeader());

    row.text = scanner_.text();
    row.fields = scanner_.fields();
    if (row.fields.size() != columns_.size()) WEIR_RETURN_IF_ERROR(FitToColumns(row));
    return true;
  }

  std::uint64_t repeated_headers() const override { return repeated_headers_; }

 private:
  Status ScanRecord(ReadBuffer& text) {
    while (true) {
      if (text.pending().starts_with(kByteOrderMark)) text.Consume(kByteOrderMark.size());
      switch (scanner_.Scan(text.pending(), text.at_end())) {
        case Outcome::kRecord:
          return scanner_.text().size() > kMaxRowBytes ? RowTooLong() : Status();
        case Outcome::kNeedsMore:
          if (text.pending().size() > kMaxRowBytes + 1) return RowTooLong();
          WEIR_RETURN_IF_ERROR(text.Fill());
          break;
        case Outcome::kUnclosedQuote:
          if (text.pending().size() > kMaxRowBytes + 1) return RowTooLong();
          return Error(StatusCode::kInvalidArgument, "the quote that opens field {} never closes",
                       scanner_.fields().size() + 1);
        case Outcome::kTextAfterQuote:
          return Error(StatusCode::kInvalidArgument,
                       "field {} goes on after its closing quote; write a quote in a field as \"\"",
                       scanner_.fields().size() + 1);
        case Outcome::kTooManyFields:
          return TooManyColumns();
      }
    }
  }

  // Joining files repeats their header. With one column, that could as well be a value.
  bool SkipRepeatedHeader() {
    if (scanner_.text() != layout_.header || layout_.columns.size() == 1) return false;
    ++repeated_headers_;
    return true;
  }

  // Separators at the end of the header or of a row mean nothing until a value stands there.
  Status FitToColumns(Row& row) {
    const std::size_t used = scanner_.used_fields();
    if (row.fields.size() < layout_.columns.size() || used > layout_.header_fields) {
      return Error(StatusCode::kInvalidArgument, "the row has {} field{} but the header has {}: {}",
                   row.fields.size(), row.fields.size() == 1 ? "" : "s", layout_.columns.size(),
                   Quote(row.text));
    }
    while (columns_.size() < used) columns_.AddUnnamed();
    fitted_.assign(row.fields.begin(), row.fields.end());
    fitted_.resize(columns_.size(), "");
    row.fields = fitted_;
    return {};
  }

  const Layout& layout_;
  Columns& columns_;
  CsvScanner scanner_;
  std::vector<std::string_view> fitted_;
  std::uint64_t next_line_;
  std::uint64_t repeated_headers_ = 0;
};

}  // namespace

std::unique_ptr<RowParser> MakeCsvParser(const Layout& layout, Columns& columns) {
  return std::make_unique<CsvParser>(layout, columns);
}

}  // namespace weir::input
