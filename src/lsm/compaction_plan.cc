#include "lsm/compaction_plan.h"

#include <algorithm>
#include <map>

namespace weir {
namespace {

// A run is merged along with newer ones if it is at most this many times their largest.
constexpr double kSimilarSize = 2;
// Runs below this size count as equal.
constexpr double kTinyRunBytes = 16 << 10;
constexpr std::size_t kMaxMergeWidth = 64;
constexpr double kMaxWaste = 0.3;

// Timers are never looked up, so more runs cost them less than rewriting does, unless the runs are
// so small that opening them is the larger part.
constexpr std::size_t kTimerRunsPerRowRun = 4;
std::size_t MergeWidth(Family family, double run_bytes) {
  constexpr double kSmallRunBytes = 256 << 10;
  if (family == Family::kRows) return 6;
  return run_bytes < kSmallRunBytes ? 12 : kMaxMergeWidth;
}

// The part of the file's bytes that belongs to expired rows or fired timers.
double DeadShare(const TableRef& ref, const RowRules& rules) {
  double dead = 0;
  for (const StateStats& state : ref.info().states) {
    if (state.times.empty()) continue;
    const std::optional<std::string_view> floor = ref.placement.floors.Of(state.state);
    const Cutoff cutoff = floor ? Cutoff{TimeOf(*floor)} : rules.CutoffOf(state.state);
    const ExpiryFloor expiry = ref.placement.expiry.Of(state.state);
    const auto past = std::ranges::count_if(state.times, [&](std::int64_t stored) {
      const std::int64_t time = expiry.Restamp(stored);
      return cutoff.Expires(time) || (time != stored && time == ExpiryFloor::kExpired);
    });
    dead += static_cast<double>(state.bytes * past) / static_cast<double>(state.times.size());
  }
  return dead / static_cast<double>(ref.info().raw_bytes());
}

struct Usage {
  double visible = 0;  // The part of the file that the instance sees through all its references.
  double dead = 0;
  double rows = 0;
  double deletions = 0;
};

std::map<const Table*, Usage> UsageOfFiles(const TableSet& tables, const RowRules& rules) {
  std::map<const Table*, Usage> files;
  for (const TableRef& ref : tables.refs()) {
    Usage& usage = files[ref.table.get()];
    if (usage.visible == 0) {
      usage.dead = DeadShare(ref, rules);
      for (const StateStats& state : ref.info().states) {
        usage.rows += static_cast<double>(state.rows);
        usage.deletions += static_cast<double>(state.deletions);
      }
    }
    usage.visible += ref.info().ShareOf(ref.placement.visible);
  }
  return files;
}

}  // namespace

CompactionPlan::CompactionPlan(const TableSet& tables, const RowRules& rules, KeyGroupRange groups,
                               std::uint64_t slice_bytes) {
  const std::map<const Table*, Usage> files = UsageOfFiles(tables, rules);
  std::vector<Slice> pending = {{Family::kTimers, groups}, {Family::kRows, groups}};
  while (!pending.empty()) {
    Slice slice = std::move(pending.back());
    pending.pop_back();

    double bytes = 0, held = 0, live = 0, rows = 0, deletions = 0;
    for (const Run run : tables.runs(slice.family)) {
      const double before = bytes;
      for (const TableRef& ref : run) {
        const double share = ref.info().ShareOf(ref.placement.visible.Intersect(slice.groups));
        if (share == 0) continue;
        const Usage& usage = files.at(ref.table.get());
        const double size = share * static_cast<double>(ref.info().size);
        bytes += size;
        held += size / usage.visible;
        live += size * (1 - usage.dead);
        rows += share * usage.rows;
        deletions += share * usage.deletions;
      }
      if (bytes > before) slice.runs.push_back({run.front().placement.sequence, bytes - before});
    }

    if (bytes > static_cast<double>(slice_bytes) && slice.groups.size() > 1) {
      const KeyGroup middle = slice.groups.begin + slice.groups.size() / 2;
      pending.push_back({slice.family, {middle, slice.groups.end}});
      pending.push_back({slice.family, {slice.groups.begin, middle}});
    } else if (!slice.runs.empty()) {
      // A deletion is waste, and so is the row that it hides.
      slice.waste = 1 - live / held * (1 - 2 * deletions / rows);
      slices_.push_back(std::move(slice));
    }
  }
}

Merge CompactionPlan::Slice::MergeOf(std::size_t first, std::size_t count) const {
  return {.family = family,
          .groups = groups,
          .oldest = runs[first + count - 1].sequence,
          .newest = runs[first].sequence,
          .reaches_bottom = first + count == runs.size()};
}

std::optional<Merge> CompactionPlan::Slice::SimilarRuns() const {
  for (std::size_t first = 0; first < runs.size(); ++first) {
    double largest = std::max(runs[first].bytes, kTinyRunBytes);
    std::size_t count = 1;
    for (; first + count < runs.size() && count < kMaxMergeWidth; ++count) {
      if (runs[first + count].bytes > kSimilarSize * largest) break;
      largest = std::max(largest, runs[first + count].bytes);
    }
    if (count >= MergeWidth(family, largest)) return MergeOf(first, count);
  }
  return std::nullopt;
}

std::size_t CompactionPlan::depth() const {
  std::size_t depth = 0;
  for (const Slice& slice : slices_) {
    const bool timers = slice.family == Family::kTimers;
    depth = std::max(depth, slice.runs.size() / (timers ? kTimerRunsPerRowRun : 1));
  }
  return depth;
}

std::optional<Merge> CompactionPlan::Next() const {
  std::optional<Merge> best;
  std::size_t deepest = 0;
  for (const Slice& slice : slices_) {
    if (slice.runs.size() <= deepest) continue;
    if (const std::optional<Merge> merge = slice.SimilarRuns()) {
      best = merge;
      deepest = slice.runs.size();
    }
  }
  if (best) return best;

  const auto worst = std::ranges::max_element(slices_, {}, &Slice::waste);
  if (worst == slices_.end() || worst->waste <= kMaxWaste) return std::nullopt;
  return worst->MergeOf(0, worst->runs.size());
}

std::vector<Merge> CompactionPlan::Everything() const {
  std::vector<Merge> merges;
  merges.reserve(slices_.size());
  for (const Slice& slice : slices_) merges.push_back(slice.MergeOf(0, slice.runs.size()));
  return merges;
}

}  // namespace weir
