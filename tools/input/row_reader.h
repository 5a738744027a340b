#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/input/byte_source.h"
#include "tools/input/columns.h"
#include "tools/input/row.h"
#include "tools/input/time_parser.h"

namespace weir::input {

// Every named column must exist. The names also tell the header from the titles above it.
struct RowReaderOptions {
  std::vector<std::string> key_columns;      // A JSON line that lacks one is an error.
  std::vector<std::string> content_columns;  // A JSON line may lack these.
  std::optional<std::string> time_column;    // Parsed into Row::time.
  std::optional<DateOrder> date_order;       // Found from the values if it is not given.

  // For a caller that must write a header. Where rows can bring new columns, Open reads ahead to
  // find them: through all of a file, or the first 8 MiB of a pipe.
  bool find_all_columns = false;
};

// The options' columns as indexes into Row::fields, in the order given.
struct SelectedColumns {
  std::vector<std::size_t> key;
  std::vector<std::size_t> content;
  std::optional<std::size_t> time;
};

// A place between two rows. It stays valid when the input grows, is compressed or is renamed.
struct Position {
  std::uint64_t rows = 0;
  std::uint64_t fingerprint = 0;  // Of the header and of those rows. Snapshots store it.

  friend bool operator==(const Position&, const Position&) = default;
};

// Streams the rows of CSV, TSV or JSON Lines, on one thread; docs/input.md has the rules. Failures
// name the input and the line. After one, the reader must not be moved on.
class RowReader {
 public:
  static Result<RowReader> Open(std::unique_ptr<ByteSource> source,
                                const RowReaderOptions& options);

  // A file, or standard input for "-".
  static Result<RowReader> Open(const std::string& path, const RowReaderOptions& options);

  RowReader(RowReader&&) noexcept;
  RowReader& operator=(RowReader&&) noexcept;
  ~RowReader();

  // The next row, or null at the end. It is valid until the next call.
  Result<const Row*> Next();

  // Next may add columns: a JSON field that is new, or a value below an empty end of the header.
  // Earlier rows lack them. The same input always yields its columns in the same order.
  const Columns& columns() const;
  const SelectedColumns& selected() const;

  // Whether a row can lack a field, as opposed to having an empty one.
  bool is_json() const;

  // The place after the last row that Next returned.
  Position position() const;

  // Reads on to a position of an earlier run. Fails with kIncompatible if the rows before it
  // differ.
  Status SkipTo(const Position& target);

  // The failure with the name of the input and a line before its message.
  Status AtLine(std::uint64_t line, const Status& failure) const;

  // Titles above the header and repeats of the header. Blank lines are not counted.
  std::uint64_t skipped_lines() const;

  Progress progress() const;

 private:
  class Impl;
  explicit RowReader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::input
