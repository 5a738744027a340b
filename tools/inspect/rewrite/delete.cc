#include "tools/inspect/rewrite/delete.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "snapshot/repository/job.h"
#include "snapshot/repository/layout.h"
#include "tools/inspect/query/query.h"

namespace weir::rewrite {
namespace {

using TimePoint = std::chrono::system_clock::time_point;

// A damaged snapshot counts as a job of its own, since its manifest does not tell.
struct JobInRoot {
  std::vector<SnapshotId> snapshots;
  TimePoint active;  // When it last stored anything, by the store's clock.
};
using Jobs = std::map<Token, JobInRoot>;

// Running snapshots and claims are signs of life too.
Status AddActivity(Root& root, const std::vector<ObjectInfo>& objects, Jobs& jobs) {
  std::map<SnapshotId, TimePoint> stored;
  for (const ObjectInfo& object : objects) {
    if (const auto id = IdInName(object.name)) stored[*id] = std::max(stored[*id], object.modified);
  }
  for (const ObjectInfo& object : objects) {
    std::optional<Owner> owner = OwnerInName(object.name);
    TimePoint time = object.modified;
    if (const auto id = IdInName(object.name); id && object.name == IntentName(*id)) {
      const Result<Intent> intent = root.ReadIntent(*id, {});
      if (intent.status().code() == StatusCode::kNotFound) continue;
      if (!IsUnreadable(intent.status())) WEIR_RETURN_IF_ERROR(intent.status());
      if (intent.ok()) owner = intent->owner;
      time = stored[*id];
    } else if (!owner) {
      continue;
    }
    // An intent that names no job may be of any.
    for (auto& [token, job] : jobs) {
      if (!owner || owner->job == token) job.active = std::max(job.active, time);
    }
  }
  return {};
}

Result<Jobs> SurveyJobs(Root& root) {
  std::vector<ObjectInfo> objects;
  for (const std::string_view folder : {kDataFolder, kPendingFolder, kOwnerFolder}) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> listed, root.store().List(folder));
    objects.insert(objects.end(), listed.begin(), listed.end());
  }
  Jobs jobs;
  TimePoint marked;
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> outcomes, root.store().List(kOutcomeFolder));
  for (const ObjectInfo& object : outcomes) {
    const std::optional<SnapshotId> id = IdInName(object.name);
    if (!id) continue;
    const auto outcome = root.RecallOutcome(*id, {});
    if (outcome.status().code() == StatusCode::kNotFound) continue;
    if (outcome.status().code() != StatusCode::kCorruption) WEIR_RETURN_IF_ERROR(outcome.status());
    if (outcome.ok() && (*outcome)->abandoned) {
      marked = std::max(marked, object.modified);
      continue;
    }
    JobInRoot& job = jobs[outcome.ok() ? (*outcome)->job : Token::Of(object.name)];
    job.snapshots.insert(std::ranges::upper_bound(job.snapshots, *id), *id);
    job.active = std::max(job.active, object.modified);
  }
  // A mark is all that a job leaves whose snapshots fail, and it does not say whose it is.
  for (auto& [token, job] : jobs) job.active = std::max(job.active, marked);
  WEIR_RETURN_IF_ERROR(AddActivity(root, objects, jobs));
  return jobs;
}

// A store's clock may be ahead of ours, which must not keep a period of zero from ending.
std::chrono::milliseconds IdleTime(const Root& root, const JobInRoot& job) {
  return std::max(std::chrono::floor<std::chrono::milliseconds>(root.Now() - job.active), {});
}

std::string Ago(std::chrono::milliseconds time) {
  const auto minutes = std::chrono::floor<std::chrono::minutes>(time).count();
  if (minutes < 2) return fmt::format("{} s ago", time.count() / 1000);
  return minutes < 120 ? fmt::format("{} min ago", minutes) : fmt::format("{} h ago", minutes / 60);
}

std::string Describe(const Root& root, const Jobs& jobs) {
  std::map<SnapshotId, std::string> lines;
  for (const auto& [token, job] : jobs) {
    lines[job.snapshots.front()] = fmt::format("\n  snapshots {}, last active {}",
                                               FormatIds(job.snapshots), Ago(IdleTime(root, job)));
  }
  std::string text = "It has these jobs:";
  for (const auto& [first, line] : lines) text += line;
  return text;
}

Result<std::set<SnapshotId>> Choose(const Root& root, const Jobs& jobs, const Deletion& deletion) {
  std::set<SnapshotId> chosen;
  for (const IdRange& range : deletion.snapshots) {
    const auto is_named = [&](SnapshotId id) { return id >= range.first && id <= range.last; };
    bool found = false;
    for (const auto& [token, job] : jobs) {
      if (std::ranges::none_of(job.snapshots, is_named)) continue;
      found = true;
      for (const SnapshotId id : job.snapshots) {
        if (deletion.whole_jobs || is_named(id)) chosen.insert(id);
      }
    }
    if (found) continue;
    return Error(StatusCode::kNotFound, "{} has no snapshot {}{}. {}", Quote(root.store().uri()),
                 range.first, range.last > range.first ? fmt::format(" to {}", range.last) : "",
                 Describe(root, jobs));
  }
  for (const auto& [token, job] : jobs) {
    if (!chosen.contains(job.snapshots.back()) || IdleTime(root, job) >= deletion.idle) continue;
    return Error(
        StatusCode::kInvalidArgument,
        "nothing was deleted: snapshot {} is the newest of a job that may have been active {}, and "
        "a running job needs its newest. If that job has ended, add --idle 0s",
        job.snapshots.back(), Ago(IdleTime(root, job)));
  }
  return chosen;
}

// The highest outcome keeps ids from being used again, so a mark takes over from it.
Status KeepIdsAbove(const std::shared_ptr<Root>& root, SnapshotId id) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> outcomes, root->ListOutcomes());
  if (!outcomes.empty() && outcomes.back() > id) return {};
  WEIR_ASSIGN_OR_RETURN(const Reservation next, Job(root).Reserve({}, {}));
  return root->Abandon(next.id, Abandonment::kWithdrawn, {});
}

}  // namespace

Result<std::vector<IdRange>> ParseIdRanges(std::string_view text) {
  std::vector<IdRange> ranges;
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> items, query::SplitValues(text));
  for (const std::string_view item : items) {
    const std::size_t dash = item.find('-');
    const std::optional<SnapshotId> first = ParseSnapshotId(item.substr(0, dash));
    const std::optional<SnapshotId> last = ParseSnapshotId(item.substr(dash + 1));
    if (!first || !last || *last < *first) {
      return Error(StatusCode::kInvalidArgument, "{} is no list of ids, such as 3,5-9",
                   Quote(text));
    }
    ranges.push_back({*first, *last});
  }
  return ranges;
}

std::string FormatIds(const std::vector<SnapshotId>& ids) {
  std::string text;
  for (std::size_t first = 0, end = 1; first < ids.size(); first = end++) {
    while (end < ids.size() && ids[end] == ids[end - 1] + 1) ++end;
    text += fmt::format("{}{}", first > 0 ? "," : "", ids[first]);
    if (end - first > 1) text += fmt::format("-{}", ids[end - 1]);
  }
  return text;
}

Result<CollectionPlan> DeleteSnapshots(const std::shared_ptr<Root>& root,
                                       const Deletion& deletion) {
  WEIR_ASSIGN_OR_RETURN(const Jobs jobs, SurveyJobs(*root));
  if (jobs.empty()) {
    return Error(StatusCode::kNotFound, "there are no Weir snapshots in {}",
                 Quote(root->store().uri()));
  }
  if (deletion.snapshots.empty()) {
    return Error(StatusCode::kInvalidArgument,
                 "name the snapshots to delete from {}, with --snapshots. {}",
                 Quote(root->store().uri()), Describe(*root, jobs));
  }
  CollectionRules rules;
  WEIR_ASSIGN_OR_RETURN(rules.unwanted, Choose(*root, jobs, deletion));
  if (deletion.dry_run) return PlanCollection(*root, rules);
  WEIR_RETURN_IF_ERROR(KeepIdsAbove(root, *rules.unwanted.rbegin()));
  return CollectGarbage(*root, rules);
}

}  // namespace weir::rewrite
