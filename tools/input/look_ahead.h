#pragma once

#include <memory>
#include <span>

#include "tools/input/column_selection.h"
#include "tools/input/input_file.h"
#include "tools/input/parser_chain.h"
#include "weir/function_ref.h"

namespace weir::input {

// Learns what must be known before the first row, from copies of the input. It consumes nothing,
// and leaves most failures for the reader to find in their turn.
class LookAhead {
 public:
  // All of it must outlive this. Rows add to `columns`.
  LookAhead(InputFile& first, std::span<const std::unique_ptr<ByteSource>> others, Reading& reading,
            Columns& columns)
      : first_(first), others_(others), reading_(reading), columns_(columns) {}

  // Completes the reading, which has only its options.
  void FindFormatAndPaths();

  // Finds at least the columns that the options name, and selects them.
  Status FindColumns(ColumnSelection& selection);

  Status SampleTimes(std::size_t column, TimeParser& times);

 private:
  // Returns whether it wants more rows.
  using RowVisitor = FunctionRef<bool(const InputRow&)>;

  // These return the failure that stopped them, which may come from a copy being cut short.
  Status VisitHead(RowVisitor visit);
  Status VisitAll(ReadBuffer first, RowVisitor visit);

  // Returns whether `visit` wants more rows than the file has.
  Result<bool> VisitOther(const ByteSource& source, ParserChain& parser, RowVisitor visit);

  Result<ReadBuffer> LongestCopyOfFirst();

  InputFile& first_;
  const std::span<const std::unique_ptr<ByteSource>> others_;
  Reading& reading_;
  Columns& columns_;
};

}  // namespace weir::input
