#include "tools/inspect/rewrite/changes.h"

#include <algorithm>
#include <map>
#include <set>

#include "tools/inspect/query/diff.h"

namespace weir::rewrite {
namespace {

using query::Aspect;
using query::Change;

class Tally final : public query::DiffSink {
 public:
  Status Begin(const query::Difference& difference) override {
    if (difference.aspect != Aspect::kEntry && difference.aspect != Aspect::kOrder) return {};
    const DumpEntry& entry = difference.entry;
    const Name name(entry.operator_name, entry.state);
    StateChanges& state = states_[name];
    state.added += difference.change == Change::kAdded ? 1 : 0;
    state.changed += difference.change == Change::kChanged ? 1 : 0;
    state.removed += difference.change == Change::kRemoved ? 1 : 0;
    if (entry.kind == EntryKind::kSplit || entry.kind == EntryKind::kUnion) lists_.insert(name);
    return {};
  }
  Status BeginValue(query::Side) override { return {}; }
  Status Continue(std::string_view) override { return {}; }
  Status End() override { return {}; }

  std::vector<StateChanges> Finish(query::EntryCounts before) {
    std::vector<StateChanges> all;
    for (const auto& [name, state] : states_) {
      // An entry of an operator's list has no key, so an edit shows as one out and one in.
      const std::uint64_t edited = lists_.contains(name) ? std::min(state.added, state.removed) : 0;
      all.push_back({name.first, name.second, before[name], state.added - edited,
                     state.changed + edited, state.removed - edited});
    }
    return all;
  }

 private:
  using Name = query::EntryCounts::key_type;

  std::map<Name, StateChanges> states_;
  std::set<Name> lists_;
};

}  // namespace

Result<std::vector<StateChanges>> CountChanges(Source& before, const Draft& draft) {
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<Source> after, draft.Preview());
  Tally tally;
  WEIR_ASSIGN_OR_RETURN(query::EntryCounts counts,
                        query::Diff(before, *after, draft.scratch(), tally, draft.progress()));
  return tally.Finish(std::move(counts));
}

}  // namespace weir::rewrite
