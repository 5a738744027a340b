#include "tools/inspect/query/live_row.h"

#include "base/error.h"
#include "state/entry_reader.h"

namespace weir::query {

Result<KeyParts> ParseStoredKey(Family family, std::string_view stored_key) {
  if (const std::optional<KeyParts> key = ParseKey(family, stored_key)) return *key;
  return Error(StatusCode::kCorruption, "the stored key {} is malformed", Quote(stored_key));
}

Result<std::optional<Row>> ReadLiveRow(const Part& part, const TableSet& tables,
                                       const StateDescriptor& state, const KeyParts& key,
                                       std::string_view bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                        ResolveRow(tables, key, bytes, part.clocks.CutoffOf(state.ttl)));
  if (row && (row->is_list() != (state.kind == StateKind::kList) ||
              row->stamped() != state.ttl.has_value())) {
    return Error(StatusCode::kCorruption, "state {}: a stored row of key {} is malformed",
                 Quote(FullName(state)), Quote(key.key));
  }
  return row;
}

Status ForEachElement(const Row& row, Cutoff cutoff,
                      FunctionRef<Status(const ListElement&)> visit) {
  for (ByteReader in(row.payload); !in.empty();) {
    const ListElement element = ReadElement(in, row.stamped());
    if (!in.ok()) return {StatusCode::kCorruption, "a stored list is malformed"};
    if (!row.stamped() || !cutoff.Expires(element.stamp)) WEIR_RETURN_IF_ERROR(visit(element));
  }
  return {};
}

}  // namespace weir::query
