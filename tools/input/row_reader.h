#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/input/byte_source.h"
#include "tools/input/columns.h"
#include "tools/input/encoding.h"
#include "tools/input/input_row.h"
#include "tools/input/time_parser.h"
#include "weir/function_ref.h"

namespace weir::input {

// Every named column must exist. The names also tell the header from the titles above it.
struct RowReaderOptions {
  std::vector<std::string> key_columns;      // A JSON line that lacks one is an error.
  std::vector<std::string> content_columns;  // A JSON line may lack these.
  std::optional<std::string> time_column;    // Parsed into InputRow::time.
  std::optional<DateOrder> date_order;       // Found from the values if it is not given.
  TextEncoding encoding;

  // For a caller that must write a header. Where rows can bring new columns, Open reads ahead to
  // find them: through all of a file, or the first 8 MiB of a pipe. It does not seek out later
  // headers.
  bool find_all_columns = false;
};

// The options' columns as indexes into InputRow::fields, in the order given.
struct SelectedColumns {
  std::vector<std::size_t> key;
  std::vector<std::size_t> content;
  std::optional<std::size_t> time;
};

// A place between two rows. It stays valid when the input grows, is compressed or is renamed.
struct Position {
  std::uint64_t rows = 0;
  std::uint64_t fingerprint = 0;  // Of the headers and of those rows. Snapshots store it.

  friend bool operator==(const Position&, const Position&) = default;
};

// Stored in snapshots: a change would make them refuse their input.
constexpr std::uint64_t ExtendFingerprint(std::uint64_t fingerprint, std::uint64_t next) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  return fingerprint * kOddMultiplier + next;
}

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
  Result<const InputRow*> Next();

  // Next may add columns: a JSON field or a name in a later header that is new, or a value below an
  // empty end of the header. Earlier rows lack them. The same input always yields its columns in
  // the same order.
  const Columns& columns() const;
  const SelectedColumns& selected() const;

  // Whether any row can lack any field, as opposed to having an empty one.
  bool is_json() const;

  // The place after the last row that Next returned.
  Position position() const;

  // Reads on to a position of an earlier run, and visits the rows on the way. Fails with
  // kIncompatible if they differ from those of that run.
  Status SkipTo(const Position& target, FunctionRef<void(const InputRow&)> visit);

  // Reads the text of the time column as the rows so far were read.
  const TimeParser& time_parser() const;

  // Titles above the header and later headers. Blank lines are not counted.
  std::uint64_t skipped_lines() const;

  ReadProgress progress() const;

 private:
  class Impl;
  explicit RowReader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::input
