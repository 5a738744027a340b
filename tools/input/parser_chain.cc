#include "tools/input/parser_chain.h"

#include "tools/input/debezium.h"
#include "tools/input/kafka.h"

namespace weir::input {
namespace {

std::unique_ptr<TextParser> MakeTextParser(const Layout& layout, Columns& columns,
                                           ParserNotes& notes) {
  if (layout.syntax == Syntax::kCsv) return MakeCsvParser(layout, columns, notes);
  if (layout.syntax == Syntax::kJson) return MakeJsonParser(layout, columns, notes);
  return MakeConsoleParser(layout, columns, notes);
}

}  // namespace

void Reading::FindPaths(const Columns& flat_columns) {
  paths.whole = options.key_columns;
  paths.whole.insert(paths.whole.end(), options.other_columns.begin(), options.other_columns.end());
  if (options.time_column) paths.whole.push_back(*options.time_column);

  std::vector<std::string> names = options.RequiredColumns();
  names.insert(names.end(), options.other_columns.begin(), options.other_columns.end());
  const std::string in_payload = std::string(kPayload) + '.';
  if (IsKafka(format)) paths.opening.push_back(in_payload);
  for (const std::string& name : names) {
    if (flat_columns.Find(name).ok()) continue;
    if (name.find('.') != std::string::npos) paths.opening.push_back(name);
    if (IsKafka(format)) paths.opening.push_back(in_payload + name);
  }
}

ParserChain::ParserChain(const Reading& reading, const Layout& layout, Columns& columns) {
  Columns& flat = reading.opens_paths() ? flat_columns_ : columns;
  const bool is_debezium = reading.format == Format::kDebezium;
  text_parser_ = MakeTextParser(layout, is_debezium ? line_columns_ : flat, notes_);
  last_ = text_parser_.get();
  const auto add = [this](std::unique_ptr<RowParser> parser) {
    last_ = others_.emplace_back(std::move(parser)).get();
  };
  if (is_debezium) add(MakeDebeziumParser(*last_, line_columns_, reading.options, flat, notes_));
  if (IsKafka(reading.format)) add(MakeKafkaParser(*last_, flat));
  if (reading.opens_paths()) add(MakePathParser(*last_, flat, reading.paths, columns, notes_));
}

}  // namespace weir::input
