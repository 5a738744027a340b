#include "tools/inspect/rewrite/settled_rows.h"

#include "lsm/row_cursor.h"
#include "tools/inspect/query/live_row.h"

namespace weir::rewrite {
namespace {

const StateDescriptor* FindState(const Part& part, StateId id, KeyGroup group) {
  for (const StoredState& state : part.states) {
    if (state.groups.Contains(group) && StateIdOf(state.descriptor) == id) return &state.descriptor;
  }
  return nullptr;
}

class Settler {
 public:
  Settler(const Part& part, const TableSet& tables, FunctionRef<Status(const SettledRow&)> visit)
      : part_(part), tables_(tables), visit_(visit) {}

  Status Take(Family family, std::string_view stored_key, std::string_view bytes) {
    if (!stored_key.starts_with(prefix_) || prefix_.empty()) {
      prefix_ = stored_key.substr(0, kStatePrefixBytes);
      state_ = FindState(part_, StateOf(stored_key), GroupOf(stored_key));
    }
    if (state_ == nullptr || FamilyOf(state_->kind) != family || bytes.empty()) return {};
    WEIR_ASSIGN_OR_RETURN(const KeyParts key, query::ParseStoredKey(family, stored_key));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                          query::ReadLiveRow(part_, tables_, *state_, key, bytes));
    // A side row without clocks only served a lease.
    if (!row || (key.tag == Tag::kSide && row->payload.empty())) return {};
    bytes_ = RowHeader(*row).bytes();
    bytes_ += row->payload;
    return visit_({*state_, key, stored_key,
                   WithoutExpired(bytes_, part_.clocks.CutoffOf(state_->ttl), scratch_)});
  }

 private:
  const Part& part_;
  const TableSet& tables_;
  FunctionRef<Status(const SettledRow&)> visit_;
  std::string prefix_;  // Of the rows that state_ was looked up for.
  const StateDescriptor* state_ = nullptr;
  std::string bytes_;
  std::string scratch_;
};

}  // namespace

Status ForEachSettledRow(query::Source& source, const Part& part,
                         FunctionRef<Status(const SettledRow&)> visit) {
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(part));
  Settler settler(part, *tables, visit);
  for (const Family family : {Family::kRows, Family::kTimers}) {
    RowCursor rows(tables->runs(family));
    WEIR_RETURN_IF_ERROR(rows.Seek(StatePrefix(0)));
    while (rows.valid()) {
      WEIR_RETURN_IF_ERROR(settler.Take(family, rows.key(), rows.row()));
      WEIR_RETURN_IF_ERROR(rows.Next());
    }
  }
  return {};
}

}  // namespace weir::rewrite
