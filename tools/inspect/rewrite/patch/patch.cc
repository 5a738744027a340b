#include "tools/inspect/rewrite/patch/patch.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

namespace weir::rewrite {
namespace {

constexpr std::uint64_t kBeyondAnyList = std::uint64_t{1} << 62;

}  // namespace

Patch::Patch(std::vector<std::unique_ptr<OperatorPatch>> operators, OperatorFinder find,
             const query::Scratch& scratch, query::Progress progress)
    : find_(std::move(find)), progress_(std::move(progress)), edits_(scratch), report_(scratch) {
  for (std::unique_ptr<OperatorPatch>& op : operators) operators_.push_back({std::move(op)});
}

Status Patch::DropOperator(std::string_view name) {
  WEIR_ASSIGN_OR_RETURN(const std::size_t number, find_(name));
  Operator& op = operators_[number];
  if (!std::exchange(op.is_dropped, true)) report_.Add({op.patch->name()});
  return op.patch->Drop();
}

Status Patch::DropState(const std::optional<std::string>& operator_name, const std::string& state) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Match> matches, FindState(operator_name, state));
  Operator& op = operators_[matches.front().number];
  if (op.dropped_states.insert(state).second) report_.Add({op.patch->name(), state});
  return {};
}

// All are of one operator, whose keyed state and operator state may have the same name.
Result<std::vector<Patch::Match>> Patch::FindState(const std::optional<std::string>& operator_name,
                                                   const std::string& state) {
  std::size_t first = 0;
  if (operator_name) {
    WEIR_ASSIGN_OR_RETURN(first, find_(*operator_name));
  }
  const std::size_t end = operator_name ? first + 1 : operators_.size();
  std::vector<Match> matches;
  for (std::size_t number = first; number < end; ++number) {
    Operator& op = operators_[number];
    if (!op.states) {
      WEIR_ASSIGN_OR_RETURN(op.states, op.patch->ListStates());
    }
    const auto& all = op.states->all;
    for (auto at = all.lower_bound({state, {}}); at != all.end() && at->first == state; ++at) {
      matches.push_back({number, at->second});
    }
  }
  if (!matches.empty() && matches.front().number == matches.back().number) return matches;

  std::set<std::string> names;
  for (const Match& match : matches) names.insert(Quote(operators_[match.number].patch->name()));
  if (!names.empty()) {
    return Error(StatusCode::kInvalidArgument,
                 "the operators {} each have a state {}; choose one with --operator",
                 fmt::join(names, ", "), Quote(state));
  }
  for (const Operator& op : std::span(operators_).subspan(first, end - first)) {
    if (!op.states) continue;
    WEIR_RETURN_IF_ERROR(
        op.states->hidden.WithContext("no state that can be read is called " + Quote(state)));
    for (const auto& [name, kind] : op.states->all) names.insert(Quote(name));
  }
  return Error(StatusCode::kNotFound, "{} has no state {}; it has {}",
               operator_name ? "operator " + Quote(*operator_name) : "the snapshot", Quote(state),
               names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

Result<Patch::Match> Patch::Resolve(const EntryName& name) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Match> matches,
                        FindState(name.operator_name, name.state));
  const Operator& op = operators_[matches.front().number];
  if (op.is_dropped || op.dropped_states.contains(name.state)) {
    return Error(StatusCode::kInvalidArgument, "the state {} is being dropped", Quote(name.state));
  }
  if (!name.kind && matches.size() > 1) {
    return Error(StatusCode::kInvalidArgument, "two states are called {}, so the line needs a kind",
                 Quote(name.state));
  }
  const EntryKind kind = name.kind.value_or(matches.front().kind);
  const auto match = std::ranges::find(matches, kind, &Match::kind);
  if (match == matches.end()) return WrongKind(name.state, matches.front().kind, kind);
  return *match;
}

Status Patch::Add(std::string_view text, std::uint64_t line_number, const EditDefaults& defaults) {
  std::size_t number = 0;
  const auto kind_of = [&](const EntryName& name) -> Result<EntryKind> {
    WEIR_ASSIGN_OR_RETURN(const Match match, Resolve(name));
    number = match.number;
    return match.kind;
  };
  WEIR_ASSIGN_OR_RETURN(DumpLine line, DumpLine::ParseEdit(text, parser_, defaults, kind_of));
  line.number = line_number;
  if (line.appends) line.index = kBeyondAnyList + line_number;
  OperatorPatch& op = *operators_[number].patch;
  if (!IsKeyed(line.kind)) return op.AddUnkeyed(line);
  WEIR_ASSIGN_OR_RETURN(const Edit edit, op.EncodeKeyed(line));
  return Store(number, edit);
}

// Edits are sorted by operator and stored key, and so by key group.
Status Patch::Store(std::size_t number, const Edit& edit) {
  std::string key;
  AppendBigEndian(static_cast<std::uint32_t>(number), key);
  AppendKey(edit.family(), edit.parts(), key);
  std::string record;
  edit.Pack(record);
  return edits_.Add(key, record);
}

// Finishes the operators before this one, and begins it.
Status Patch::WriteBelow(std::size_t number) {
  for (; begun_ <= number; ++begun_) {
    if (begun_ > 0 && !operators_[begun_ - 1].is_dropped) {
      WEIR_RETURN_IF_ERROR(operators_[begun_ - 1].patch->Finish(report_));
    }
    if (begun_ == operators_.size() || operators_[begun_].is_dropped) continue;
    WEIR_RETURN_IF_ERROR(operators_[begun_].patch->Begin(operators_[begun_].dropped_states));
  }
  return {};
}

Status Patch::Finish() {
  query::Counter counter(progress_, "patching", edits_.size());
  std::string previous;
  std::uint64_t line = 0;
  WEIR_RETURN_IF_ERROR(edits_.Drain([&](std::string_view key, std::string_view record) -> Status {
    counter.Tick();
    const std::size_t number = LoadBigEndian<std::uint32_t>(key.data());
    Edit edit = Edit::Unpack(record);
    const std::uint64_t earlier = std::exchange(line, edit.line);
    if (key == previous) return Repeated(line, earlier);
    previous = key;
    WEIR_RETURN_IF_ERROR(WriteBelow(number));
    return operators_[number].patch->Apply(std::move(edit), report_);
  }));
  return WriteBelow(operators_.size());
}

}  // namespace weir::rewrite
