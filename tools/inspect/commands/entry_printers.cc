#include "tools/inspect/commands/entry_printers.h"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/text_table.h"
#include "tools/inspect/query/flat_rows.h"
#include "tools/inspect/query/json_parts.h"

namespace weir::tool {
namespace {

using Cells = std::span<const std::string_view>;

class LinePrinter final : public EntryPrinter {
 public:
  Status Begin(const DumpEntry& entry) override {
    text_.clear();
    if (entry.kind == EntryKind::kTimer || IsKafkas(entry.kind)) {
      AppendDumpLine(entry, text_);
      text_.resize(text_.size() - kDumpLineEnd.size());
      return {};
    }
    AppendDumpLineBeforeValue(entry, text_);
    return Continue(entry.value);
  }
  // A short line is printed in one call, and a long one is never held whole.
  Status Continue(std::string_view more) override {
    constexpr std::size_t kShortLine = 4 << 10;
    if (text_.size() + more.size() <= kShortLine) {
      text_ += more;
      return {};
    }
    WEIR_RETURN_IF_ERROR(Print(text_));
    text_.clear();
    return Print(more);
  }

 private:
  Status EndEntry() override { return Print(text_ += kDumpLineEnd); }

  std::string text_;
};

class CountPrinter final : public EntryPrinter {
 public:
  Status Begin(const DumpEntry& /*entry*/) override { return {}; }
  Status Continue(std::string_view /*more*/) override { return {}; }
  Status Finish(bool is_whole) override {
    return is_whole ? Print(fmt::format("{}\n", entries())) : Status();
  }

 private:
  Status EndEntry() override { return {}; }
};

class RowPrinter : public EntryPrinter {
 public:
  explicit RowPrinter(query::StateLayout layout) : rows_(std::move(layout)) {}

  Status Begin(const DumpEntry& entry) final { return rows_.Begin(entry, Adder{this}); }
  Status Continue(std::string_view more) final { return rows_.Continue(more, Adder{this}); }
  Status Finish(bool is_whole) final {
    if (is_whole) WEIR_RETURN_IF_ERROR(Start());
    return Flush();
  }

 protected:
  const std::vector<query::Column>& columns() const { return rows_.columns(); }

 private:
  struct Adder {
    Status operator()(Cells cells) const {
      WEIR_RETURN_IF_ERROR(printer->Start());
      return printer->AddRow(cells);
    }

    RowPrinter* printer;
  };

  virtual Status AddHeader() = 0;
  virtual Status AddRow(Cells cells) = 0;
  virtual Status Flush() { return {}; }

  // The header waits, so that a query that is refused prints nothing.
  Status Start() { return std::exchange(started_, true) ? Status() : AddHeader(); }
  Status EndEntry() final { return {}; }

  query::FlatRows rows_;
  bool started_ = false;
};

class CsvPrinter final : public RowPrinter {
 public:
  CsvPrinter(query::StateLayout layout, input::FormulaGuard guard)
      : RowPrinter(std::move(layout)), guard_(guard) {}

 private:
  Status AddHeader() override {
    for (const query::Column& column : columns()) AppendText(column.name);
    return EndRow();
  }

  // A null has no characters, and empty text is "".
  Status AddRow(Cells cells) override {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string_view json = cells[i];
      const bool is_string = json.starts_with('"');
      const std::string_view text = is_string ? query::Unescaped(json, scratch_) : json;
      if (json.empty() || (columns()[i].is_number && text == "-Infinity")) {
        line_.append(text).push_back(',');  // A guard would turn the column into text.
      } else {
        // No reader takes the bits of a NaN.
        AppendText(columns()[i].is_number && text.starts_with("NaN:") ? "NaN" : text);
      }
    }
    return EndRow();
  }

  void AppendText(std::string_view text) {
    std::string shown;
    if (on_terminal_) text = shown = Printable(text);
    input::AppendCsvRow({&text, 1}, line_, guard_);
    line_.back() = ',';
  }

  Status EndRow() {
    line_.back() = '\n';
    Status status = Print(line_);
    line_.clear();
    return status;
  }

  const input::FormulaGuard guard_;
  const bool on_terminal_ = isatty(STDOUT_FILENO) == 1;
  std::string line_;
  std::string scratch_;
};

// It prints a page at a time, and a later page only widens the columns.
class TablePrinter final : public RowPrinter {
 public:
  explicit TablePrinter(query::StateLayout layout)
      : RowPrinter(std::move(layout)), table_(AlignmentOf(columns()), kWidestColumn) {}

 private:
  static constexpr std::size_t kWidestColumn = 60;
  static constexpr std::size_t kPageBytes = 1 << 20;

  static std::string AlignmentOf(const std::vector<query::Column>& columns) {
    std::string alignment;
    for (const query::Column& column : columns) alignment += column.is_number ? 'r' : 'l';
    return alignment;
  }

  // Text keeps its quotes and escapes only where it could be misread without them.
  static std::string_view Shown(std::string_view json) {
    if (json.empty()) return "null";
    if (!json.starts_with('"')) return json;
    const std::string_view text = json.substr(1, json.size() - 2);
    const bool is_plain = !text.empty() && text != "null" && text.find('\\') == text.npos &&
                          !text.starts_with(' ') && !text.ends_with(' ');
    return is_plain ? text : json;
  }

  Status AddHeader() override {
    std::vector<std::string> names;
    for (const query::Column& column : columns()) names.push_back(column.name);
    table_.Add(std::move(names));
    return {};
  }

  Status AddRow(Cells cells) override {
    std::vector<std::string> row;
    row.reserve(cells.size());
    for (const std::string_view json : cells) {
      held_bytes_ += sizeof(std::string) + row.emplace_back(Shown(json)).size();
    }
    table_.Add(std::move(row));
    return held_bytes_ < kPageBytes ? Status() : Flush();
  }

  Status Flush() override {
    held_bytes_ = 0;
    return Print(table_.TakeRows());
  }

  TextTable table_;
  std::size_t held_bytes_ = 0;
};

}  // namespace

void EntryPrinter::Remark(const std::string& text) { PrintNote(text); }

std::unique_ptr<EntryPrinter> PrintJsonLines() { return std::make_unique<LinePrinter>(); }
std::unique_ptr<EntryPrinter> PrintCount() { return std::make_unique<CountPrinter>(); }

std::unique_ptr<EntryPrinter> PrintCsv(query::StateLayout layout, input::FormulaGuard guard) {
  return std::make_unique<CsvPrinter>(std::move(layout), guard);
}

std::unique_ptr<EntryPrinter> PrintTable(query::StateLayout layout) {
  return std::make_unique<TablePrinter>(std::move(layout));
}

}  // namespace weir::tool
