#include "base/error.h"
#include "tools/input/csv_header.h"
#include "tools/input/csv_scanner.h"
#include "tools/input/json_fields.h"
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

class CsvParser final : public TextParser {
 public:
  CsvParser(const Layout& layout, Columns& columns, ParserNotes& notes)
      : layout_(layout),
        columns_(columns),
        notes_(notes),
        header_(layout, columns),
        scanner_(layout.dialect),
        next_line_(layout.lines_before_rows + 1) {}

  Result<Record> Next(ReadBuffer& text, InputRow& row) override {
    while (true) {
      row.line = next_line_;
      WEIR_RETURN_IF_ERROR(ScanRecord(text));
      if (scanner_.bytes() == 0) return Record::kEnd;
      text.Consume(scanner_.bytes());
      next_line_ += scanner_.lines();
      if (scanner_.is_blank()) continue;
      // With one column, a repeat of the header could as well be a value.
      if (scanner_.text() != layout_.header || layout_.columns.size() == 1) break;
      WEIR_RETURN_IF_ERROR(AdoptHeader());
    }

    row.text = scanner_.text();
    const CsvHeader::Verdict verdict = header_.Judge(scanner_);
    if (verdict == CsvHeader::Verdict::kHeader) {
      WEIR_RETURN_IF_ERROR(AdoptHeader());
      return Record::kHeader;
    }
    WEIR_ASSIGN_OR_RETURN(fields_, header_.Arrange(scanner_));
    row.fields = fields_;
    return verdict == CsvHeader::Verdict::kRow ? Record::kRow : Record::kRowOrHeader;
  }

  Status StartFile(const Layout& layout) override {
    layout_ = layout;
    scanner_ = CsvScanner(layout.dialect);
    next_line_ = layout.lines_before_rows + 1;
    return header_.Adopt(layout.columns, layout.header_fields);
  }

  void AppendJson(std::string& out) const override { AppendJsonObject(columns_, fields_, out); }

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

  Status AdoptHeader() {
    ++notes_.skipped_lines;
    WEIR_RETURN_IF_ERROR(header_.Adopt(scanner_));
    scanner_ = CsvScanner(CsvDialect::Of(scanner_.text(), layout_.dialect.separator));
    return {};
  }

  Layout layout_;
  const Columns& columns_;
  ParserNotes& notes_;
  CsvHeader header_;
  CsvScanner scanner_;
  std::uint64_t next_line_;
  std::span<const std::string_view> fields_;
};

}  // namespace

std::unique_ptr<TextParser> MakeCsvParser(const Layout& layout, Columns& columns,
                                          ParserNotes& notes) {
  return std::make_unique<CsvParser>(layout, columns, notes);
}

}  // namespace weir::input
