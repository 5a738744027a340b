// The syntaxes that have one row on each line.

#include "tools/input/json_fields.h"
#include "tools/input/kafka.h"
#include "tools/input/line_reader.h"
#include "tools/input/row_parser.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

class LineParser : public TextParser {
 public:
  LineParser(const Layout& layout, ParserNotes& notes)
      : line_(layout.lines_before_rows), notes_(notes) {}

  Result<Record> Next(ReadBuffer& text, InputRow& row) final {
    while (true) {
      row.line = ++line_;
      WEIR_ASSIGN_OR_RETURN(const bool found, ReadLine(text, kMaxRowBytes, row.text));
      if (!found) return Record::kEnd;
      SkipPrefix(row.text, kByteOrderMark);  // Left by joining files.
      const std::string_view trimmed = Trim(row.text);
      if (trimmed.empty()) continue;
      if (trimmed.starts_with('{') || !HoldsNoMessage(trimmed)) break;
      ++notes_.skipped_lines;
    }
    WEIR_RETURN_IF_ERROR(Split(row));
    return Record::kRow;
  }

  Status StartFile(const Layout& layout) override {
    line_ = layout.lines_before_rows;
    return {};
  }

 private:
  virtual Status Split(InputRow& row) = 0;

  std::uint64_t line_;
  ParserNotes& notes_;
};

class JsonParser final : public LineParser {
 public:
  JsonParser(const Layout& layout, Columns& columns, ParserNotes& notes)
      : LineParser(layout, notes), object_(columns) {}

  void AppendJson(std::string& out) const override { out += text_; }

 private:
  Status Split(InputRow& row) override {
    text_ = row.text;
    row.text = Trim(row.text);
    WEIR_RETURN_IF_ERROR(object_.ReadLine(row.text));
    row.fields = object_.fields();
    return {};
  }

  JsonFields object_;
  std::string_view text_;
};

class ConsoleParser final : public LineParser {
 public:
  ConsoleParser(const Layout& layout, Columns& columns, ParserNotes& notes)
      : LineParser(layout, notes), dialect_(layout.console), columns_(columns) {}

  Status StartFile(const Layout& layout) override {
    dialect_ = layout.console;
    return LineParser::StartFile(layout);
  }

  void AppendJson(std::string& out) const override { AppendJsonObject(columns_, fields_, out); }

 private:
  Status Split(InputRow& row) override {
    fields_.assign(columns_.size(), {});
    WEIR_RETURN_IF_ERROR(
        dialect_.Split(row.text, [this](std::string_view name, std::string_view text) -> Status {
          WEIR_ASSIGN_OR_RETURN(const std::size_t column, columns_.FindOrAdd(name));
          fields_.resize(columns_.size());
          fields_[column] = name == kPayload && SpellsNull(text) ? NullField() : text;
          return {};
        }));
    row.fields = fields_;
    return {};
  }

  ConsoleDialect dialect_;
  Columns& columns_;
  std::vector<std::string_view> fields_;
};

}  // namespace

std::unique_ptr<TextParser> MakeJsonParser(const Layout& layout, Columns& columns,
                                           ParserNotes& notes) {
  return std::make_unique<JsonParser>(layout, columns, notes);
}

std::unique_ptr<TextParser> MakeConsoleParser(const Layout& layout, Columns& columns,
                                              ParserNotes& notes) {
  return std::make_unique<ConsoleParser>(layout, columns, notes);
}

}  // namespace weir::input
