#include "tools/inspect/query/value_pointers.h"

#include "base/error.h"
#include "table/table_cursor.h"

namespace weir::query {
namespace {

Status CheckPointer(const Table& table, std::string_view row) {
  WEIR_ASSIGN_OR_RETURN(const ValuePointer pointer, table.PointerIn(row));
  const std::uint64_t size = table.info().values[pointer.file].file.size;
  if (pointer.offset <= size && pointer.stored_size <= size - pointer.offset) return {};
  return Error(
      StatusCode::kCorruption, "a row points to {} bytes at byte {} of value file {}, which has {}",
      pointer.stored_size, pointer.offset, Quote(table.value_files()[pointer.file]->path()), size);
}

Status CheckNotes(const Table& table, std::string_view notes) {
  std::string listed;
  for (const ValueFileUse& use : table.info().values) {
    AppendBigEndian(use.file.hash.high, listed);
    AppendBigEndian(use.file.hash.low, listed);
  }
  ByteReader in(notes);
  TakeSamples(in);
  if (in.ok() && in.rest() == listed) return {};
  return {StatusCode::kCorruption, "its rows point into other value files than the snapshot lists"};
}

}  // namespace

Status CheckValuePointers(const Table& table) {
  if (table.info().is_format_1()) return {};
  TableCursor rows(table);
  if (!table.info().values.empty()) {
    WEIR_RETURN_IF_ERROR(rows.Seek({}));
    while (rows.valid() && GroupOf(rows.key()) < kMaxKeyGroups) {
      if (IsIndirect(rows.row())) WEIR_RETURN_IF_ERROR(CheckPointer(table, rows.row()));
      WEIR_RETURN_IF_ERROR(rows.Next());
    }
  }
  WEIR_RETURN_IF_ERROR(rows.Seek(Table::kNotesKey));
  return CheckNotes(table, rows.key() == Table::kNotesKey ? rows.row() : std::string_view());
}

}  // namespace weir::query
