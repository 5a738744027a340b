#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/input/encoding.h"
#include "tools/input/time_parser.h"

namespace weir::input {

// Change events of Debezium may stand in JSON Lines, or in either dump of Kafka.
enum class Format { kCsv, kJsonLines, kKcat, kConsole, kDebezium };

// A column is named as in the header, or by a path into JSON such as "repo.id". The names also tell
// the header from the titles above it.
struct RowReaderOptions {
  // All these must exist.
  std::vector<std::string> key_columns;      // A JSON line that lacks one is an error.
  std::vector<std::string> content_columns;  // A JSON line may lack these.
  std::vector<std::string> ignored_columns;  // They are no content.
  std::optional<std::string> time_column;    // Parsed into InputRow::time.

  std::vector<std::string> other_columns;  // Those that the caller will look for.

  std::optional<DateOrder> date_order;  // Found from the values if it is not given.
  TextEncoding encoding;

  std::optional<Format> format;  // Found from the text if it is not given, except for Debezium.
  bool detects_kafka = true;
  std::optional<std::string> separator;
  std::vector<std::string> header;  // For CSV that has none.

  // For a caller that must write a header. Where rows can bring new columns, Open reads ahead to
  // find them: through all of each file, or the first 8 MiB of a pipe that comes first. It does not
  // seek out later headers within a file.
  bool find_all_columns = false;

  // Those that must exist.
  std::vector<std::string> RequiredColumns() const {
    std::vector<std::string> names = key_columns;
    names.insert(names.end(), content_columns.begin(), content_columns.end());
    names.insert(names.end(), ignored_columns.begin(), ignored_columns.end());
    if (time_column) names.push_back(*time_column);
    return names;
  }
};

}  // namespace weir::input
