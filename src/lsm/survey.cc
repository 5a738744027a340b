#include "lsm/survey.h"

#include <algorithm>
#include <set>
#include <utility>

#include "lsm/read_plan.h"

namespace weir {
namespace {

// More tails than this might push each other off a limited disk.
constexpr std::size_t kTailsAtOnce = 32;

Status HintTails(std::span<const TableRef> refs) {
  ReadHints hints;
  for (const TableRef& ref : refs.first(std::min(refs.size(), kTailsAtOnce))) {
    ref.table->HintTail(hints);
  }
  return hints.Send();
}

bool IsInDoubt(const Survey::Verdict& verdict, const TableRef& ref) {
  const std::string& key = verdict.sample->key;
  return !verdict.overridden && !verdict.needless && ref.Shows(key) &&
         !(ref.info().family == Family::kTimers && ref.placement.floors.Covers(key));
}

}  // namespace

Status Survey::Update(const TableSet& tables, const std::stop_token& stop) {
  std::map<const Table*, Findings> before = std::exchange(findings_, {});
  std::set<const Table*> fresh;
  has_remote_files_ = tables.HasRemoteFiles();
  for (std::span<const TableRef> rest = tables.refs(); !rest.empty(); rest = rest.subspan(1)) {
    if (has_remote_files_ && (tables.refs().size() - rest.size()) % kTailsAtOnce == 0) {
      WEIR_RETURN_IF_ERROR(HintTails(rest));
    }
    const TableRef& ref = rest.front();
    const auto [findings, is_new] = findings_.try_emplace(ref.table.get(), Findings{ref.table});
    if (!is_new) continue;
    // Another file may have the address of one that is gone.
    const auto known = before.find(ref.table.get());
    if (known != before.end() && !known->second.table.expired()) {
      findings->second = std::move(before.extract(known).mapped());
      continue;
    }
    fresh.insert(ref.table.get());
    WEIR_ASSIGN_OR_RETURN(const std::span<const Sample> samples, ref.table->samples());
    for (const Sample& sample : samples) findings->second.verdicts.push_back({&sample});
  }

  const bool files_have_gone = !before.empty();
  std::uint64_t last_sequence = last_sequence_;
  for (const TableRef& ref : tables.refs()) {
    if (stop.stop_requested()) return {StatusCode::kCancelled, "the backend is closed"};
    const bool is_fresh = fresh.contains(ref.table.get());
    WEIR_RETURN_IF_ERROR(Examine(tables, ref, is_fresh ? 0 : last_sequence_,
                                 is_fresh || files_have_gone, findings_[ref.table.get()].verdicts));
    last_sequence = std::max(last_sequence, ref.placement.sequence);
  }
  last_sequence_ = last_sequence;
  buffers_ = {};  // An idle backend should hold nothing.
  return {};
}

Status Survey::Examine(const TableSet& tables, const TableRef& ref, std::uint64_t known_sequence,
                       bool recheck_deletions, std::span<Verdict> verdicts) {
  const std::uint64_t sequence = ref.placement.sequence;
  const Family family = ref.info().family;
  const std::uint64_t above = std::max(sequence, known_sequence);
  if (has_remote_files_) {
    ReadPlan plan;
    for (const Verdict& verdict : verdicts) {
      if (!IsInDoubt(verdict, ref)) continue;
      tables.PlanLookUp(family, verdict.sample->key, above, /*every_version=*/false, plan);
    }
    WEIR_RETURN_IF_ERROR(plan.Start());
  }
  for (Verdict& verdict : verdicts) {
    if (!IsInDoubt(verdict, ref)) continue;
    const std::string& key = verdict.sample->key;
    WEIR_ASSIGN_OR_RETURN(verdict.overridden, tables.Overrides(family, key, above, buffers_));
    if (verdict.sample->deleted && recheck_deletions) {
      WEIR_ASSIGN_OR_RETURN(const bool hides_something, tables.MayHold(family, key, sequence));
      verdict.needless = !hides_something;
    }
  }
  return {};
}

std::span<const Survey::Verdict> Survey::Of(const Table& table) const {
  const auto findings = findings_.find(&table);
  if (findings == findings_.end() || findings->second.table.expired()) return {};
  return findings->second.verdicts;
}

bool Survey::IsGarbage(const Verdict& verdict, const TableRef& ref, const RowRules& rules) {
  const Sample& sample = *verdict.sample;
  if (verdict.overridden || verdict.needless) return true;
  if (ref.info().family == Family::kTimers) return ref.placement.floors.Covers(sample.key);
  if (!sample.stamp) return false;
  const StateId state = StateOf(sample.key);
  const std::int64_t stamp = ref.placement.expiry.Of(state).Restamp(*sample.stamp);
  return rules.CutoffOf(state).Expires(stamp) ||
         (stamp != *sample.stamp && stamp == ExpiryFloor::kExpired);
}

}  // namespace weir
