#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tools/input/byte_source.h"
#include "tools/input/column_selection.h"
#include "tools/input/columns.h"
#include "tools/input/input_row.h"
#include "tools/input/reader_options.h"
#include "tools/input/time_parser.h"
#include "weir/function_ref.h"

namespace weir::input {

// A place between two rows. It stays valid when the input grows, also by further files, is
// compressed or is renamed.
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

// Streams the rows of one file after another, on one thread; docs/input.md has the rules. Failures
// name the file and the line. After one, the reader must not be moved on.
class RowReader {
 public:
  // REQUIRES: !sources.empty()
  static Result<RowReader> Open(ByteSources sources, const RowReaderOptions& options);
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
  const ColumnSelection& selected() const;

  Format format() const;

  // Whether any row can lack any field, as opposed to having an empty one.
  bool may_lack_fields() const;

  // Whether any row can be another change than a write.
  bool may_delete() const;

  // The objects whose fields have become columns in the rows so far.
  const std::set<std::string>& opened() const;

  // The last row as a line of JSON Lines, without the line end. That is its own text if it has one.
  void AppendJson(std::string& out) const;

  // Where the last row is: "line 7", after the file's name if there are several.
  std::string Whereabouts() const;

  // The place after the last row that Next returned.
  Position position() const;

  // Reads on to a position of an earlier run, and visits the rows on the way. Fails with
  // kIncompatible if they differ from those of that run.
  Status SkipTo(const Position& target, FunctionRef<void(const InputRow&)> visit);

  // Reads the text of the time column as the rows so far were read.
  const TimeParser& time_parser() const;

  // Titles, later headers and other lines that are no event. Blank lines are not counted.
  std::uint64_t skipped_lines() const;

  // What the user should know of the rows so far, if anything. Safe to print.
  std::string warning() const;

  ReadProgress progress() const;

 private:
  class Impl;
  explicit RowReader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::input
