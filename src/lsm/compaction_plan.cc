#include "lsm/compaction_plan.h"

#include <algorithm>
#include <cmath>

namespace weir {
namespace {

constexpr std::uint64_t kOwnLaneBytes = 1 << 20;

// A run is merged along with newer ones if it is at most this many times their largest.
constexpr double kSimilarSize = 2;
// Runs below this size count as equal.
constexpr double kTinyRunBytes = 16 << 10;
constexpr std::size_t kMergeWidth = 8;
constexpr std::size_t kMaxMergeWidth = 64;
// From this much garbage on, a merge reads the newer runs to leave it out.
constexpr double kGarbageToSift = 0.1;

// An instance may waste this part of what it holds, so a quiet state leaves a busy one more room.
// Then the most wasteful lane rewrites the file that gives back most.
constexpr double kMaxWaste = 1.0 / 3;
constexpr double kNegligibleWasteBytes = 64 << 10;
// A file that gives back this much is rewritten in any case.
constexpr double kGreatYield = 0.8;
// The values that are left in a file move once they are no more than this part of it.
constexpr double kSparseValueFile = 0.6;
// They also move once more tables than this point into the file. Else each table would come to list
// most value files.
constexpr std::size_t kMaxTablesPerValueFile = 16;

// Timers are never looked up, so more runs cost them less than rewriting does, unless the runs are
// so thin that finding each group's timers is the larger part.
std::size_t MergeWidth(Family family, double run_bytes, std::size_t groups) {
  constexpr double kThinRunBytes = 256 << 10;
  constexpr double kThinGroupBytes = 2 << 10;
  const bool thin =
      run_bytes < std::max(kThinRunBytes, kThinGroupBytes * static_cast<double>(groups));
  return family == Family::kRows || thin ? kMergeWidth : kMaxMergeWidth;
}

// The holdings of a lane that have the sequence of this one.
std::span<const Holding> RunOf(std::span<const Holding> all, std::size_t one) {
  const auto sequence_of = [](const Holding& holding) { return holding.ref->placement.sequence; };
  return std::ranges::equal_range(all, sequence_of(all[one]), std::greater(), sequence_of);
}

}  // namespace

CompactionPlan::CompactionPlan(const TableSet& tables, const Survey& survey, const RowRules& rules,
                               KeyGroupRange groups, CompactionSizes sizes)
    : survey_(survey),
      sizes_(sizes),
      lanes_(tables, survey, rules, std::min(kOwnLaneBytes, sizes.slice_bytes / 4)) {
  for (const Lane& lane : lanes_.all()) {
    std::vector<const Holding*> holdings;
    holdings.reserve(lane.holdings.size());
    for (const Holding& holding : lane.holdings) holdings.push_back(&holding);
    AddSlices(lane, KeyRange::Of(groups), holdings);
  }
}

void CompactionPlan::AddSlices(const Lane& lane, KeyRange keys,
                               const std::vector<const Holding*>& holdings) {
  Slice slice = {&lane, std::move(keys)};
  double total = 0;
  for (const Holding* holding : holdings) {
    const double part = lanes_.PartWithin(*holding->ref, slice.keys);
    if (part == 0) continue;
    const std::uint64_t sequence = holding->ref->placement.sequence;
    if (slice.runs.empty() || slice.runs.back().sequence != sequence)
      slice.runs.push_back({sequence});
    slice.holdings.push_back(holding);
    slice.runs.back().bytes += part * holding->table;
    if (!holding->ref->filter_fits) slice.runs.back().unfiltered_bytes += part * holding->table;
    total += part * holding->table;
  }

  const std::optional<std::string> middle =
      total > static_cast<double>(sizes_.slice_bytes) ? MiddleOf(slice) : std::nullopt;
  if (middle) {
    AddSlices(lane, {slice.keys.from, *middle}, slice.holdings);
    AddSlices(lane, {*middle, slice.keys.to}, slice.holdings);
  } else if (!slice.runs.empty()) {
    slices_.push_back(std::move(slice));
  }
}

// One key cannot leave its group, so a large group is cut too. The samples of its oldest files
// change least often, and so then do the slices.
std::optional<std::string> CompactionPlan::MiddleOf(const Slice& slice) const {
  const KeyGroupRange groups = slice.keys.groups();
  if (groups.size() > 1) return StatePrefix(groups.begin + groups.size() / 2);

  std::vector<const std::string*> keys;
  const auto largest = std::ranges::max_element(slice.runs, {}, &RunSize::bytes);
  for (const Holding* holding : slice.holdings) {
    if (holding->ref->placement.sequence != largest->sequence) continue;
    if (holding->keys.from > slice.keys.from) keys.push_back(&holding->keys.from);
  }
  if (keys.size() > 1) return *keys[keys.size() / 2];

  keys.clear();
  for (const Holding* holding : slice.holdings) {
    if (holding->ref->placement.sequence != largest->sequence) continue;
    for (const Survey::Verdict& verdict : survey_.Of(*holding->ref->table)) {
      const std::string& key = verdict.sample->key;
      if (slice.keys.Contains(key) && holding->keys.Contains(key)) keys.push_back(&key);
    }
  }
  if (keys.size() < 2 || *keys[keys.size() / 2] <= slice.keys.from) return std::nullopt;
  return *keys[keys.size() / 2];
}

Merge CompactionPlan::MergeOf(const Slice& slice, std::size_t first, std::size_t count) const {
  Merge merge = {.family = slice.lane->family,
                 .states = slice.lane->states,
                 .keys = slice.keys,
                 .oldest = slice.runs[first + count - 1].sequence,
                 .newest = slice.runs[first].sequence};
  // Else a slow trickle of large values would leave a file for each drain.
  const double small_file = std::min(lanes_.value_bytes() / 256 + (256 << 10),
                                     static_cast<double>(sizes_.max_file_bytes) / 4);
  double bytes = 0;
  double garbage = 0;
  double moved = 0;
  for (const Holding* holding : slice.holdings) {
    const std::uint64_t sequence = holding->ref->placement.sequence;
    if (sequence < merge.oldest || sequence > merge.newest) continue;
    bytes += holding->table;
    garbage += holding->table * holding->garbage;
    for (const ValueFileUse& use : holding->ref->info().values) {
      const bool scattered = lanes_.ReferencesTo(use.file) > kMaxTablesPerValueFile;
      const auto size = static_cast<double>(use.file.size);
      if ((scattered || size < small_file) &&
          moved + size <= static_cast<double>(sizes_.max_moved_bytes) &&
          merge.emptied.insert(use.file.hash).second) {
        moved += size;
      }
    }
  }
  merge.bytes_to_write = moved;
  for (const RunSize& run : std::span(slice.runs).subspan(first, count)) {
    merge.bytes_to_write += run.bytes;
  }
  merge.sifts = garbage > kGarbageToSift * bytes;
  return merge;
}

std::optional<Merge> CompactionPlan::SimilarRuns(const Slice& slice) const {
  const std::vector<RunSize>& runs = slice.runs;
  for (std::size_t first = 0; first < runs.size(); ++first) {
    double largest = std::max(runs[first].bytes, kTinyRunBytes);
    std::size_t count = 1;
    for (; first + count < runs.size() && count < kMaxMergeWidth; ++count) {
      if (runs[first + count].bytes > kSimilarSize * largest) break;
      largest = std::max(largest, runs[first + count].bytes);
    }
    if (count >= MergeWidth(slice.lane->family, largest, slice.keys.groups().size())) {
      return MergeOf(slice, first, count);
    }
  }
  return std::nullopt;
}

// A run without its filter in memory costs each look-up a read. There may be one of those for
// each factor of ten by which the filters exceed their room.
std::optional<Merge> CompactionPlan::UnfilteredRuns(const Slice& slice) const {
  const std::vector<RunSize>& runs = slice.runs;
  const auto first = static_cast<std::size_t>(
      std::ranges::find_if(runs, [](const RunSize& run) { return run.unfiltered_bytes > 0; }) -
      runs.begin());
  if (runs.size() - first <= 1) return std::nullopt;

  double filters = 0;
  for (const Holding& holding : slice.lane->holdings) {
    const TableInfo& info = holding.ref->info();
    filters +=
        holding.table / static_cast<double>(info.size) * static_cast<double>(info.FilterBytes());
  }
  const double excess = filters / static_cast<double>(sizes_.room_for_filters + 1);
  if (static_cast<double>(runs.size() - first) <= std::ceil(std::log10(excess)))
    return std::nullopt;

  // Where neighbours are closest in size, a merge rewrites least for what it adds. The newer runs
  // go along, which frees the room of their filters.
  double newer = 0;
  std::size_t best = first + 1;
  double best_ratio = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const double ratio = newer / runs[i].bytes; i > first && ratio > best_ratio) {
      best = i;
      best_ratio = ratio;
    }
    newer += runs[i].bytes;
  }
  return MergeOf(slice, 0, best + 1);
}

std::optional<Merge> CompactionPlan::ForDepth() const {
  std::optional<Merge> best;
  std::size_t deepest = 0;
  for (const Slice& slice : slices_) {
    if (slice.runs.size() <= deepest) continue;
    std::optional<Merge> merge = UnfilteredRuns(slice);
    if (!merge) merge = SimilarRuns(slice);
    if (!merge) continue;
    best = std::move(merge);
    deepest = slice.runs.size();
  }
  return best;
}

bool CompactionPlan::IsWorthEmptying(const StoredFile& value_file, const Holding& holding) const {
  return lanes_.UseOf(value_file) * (1 - holding.garbage) <= kSparseValueFile;
}

// The part of what a rewrite would go through that it gives back.
double CompactionPlan::Yield(const Holding& holding) const {
  const TableInfo& info = holding.ref->info();
  const double part = holding.table / static_cast<double>(info.size);
  double held = holding.held;
  double written = holding.live();
  for (const ValueFileUse& use : info.values) {
    if (IsWorthEmptying(use.file, holding)) continue;
    const double staying = part * static_cast<double>(use.bytes);
    held -= staying / lanes_.UseOf(use.file);
    written -= staying * (1 - holding.garbage);
  }
  // Dropping dead pointers alone frees next to nothing.
  if (held < holding.held / 16) return 0;
  return 1 - written / held;
}

std::optional<Merge> CompactionPlan::ForSpace() const {
  double held = 0;
  double waste = 0;
  for (const Lane& lane : lanes_.all()) {
    held += lane.held();
    waste += lane.waste();
  }
  const bool too_much = waste > std::max(kMaxWaste * held, kNegligibleWasteBytes);

  std::optional<Merge> best;
  double most_waste = 0;
  for (const Lane& lane : lanes_.all()) {
    std::size_t worst = 0;
    double best_yield = 0;
    for (std::size_t i = 0; i < lane.holdings.size(); ++i) {
      // Of equals the oldest, as deletions in the newer ones may then have nothing left to hide.
      if (const double yield = Yield(lane.holdings[i]); yield >= best_yield) {
        worst = i;
        best_yield = yield;
      }
    }
    const double lane_waste = lane.waste();
    const bool to_blame = too_much && lane_waste > kMaxWaste * lane.held();
    if (lane_waste > most_waste && best_yield >= (to_blame ? kMaxWaste : kGreatYield)) {
      best = SieveAround(lane, worst);
      most_waste = lane_waste;
    }
  }
  return best;
}

// Neighbours in its run go along if they are wasteful or small, or the files would only get
// smaller.
Merge CompactionPlan::SieveAround(const Lane& lane, std::size_t worst) const {
  const std::vector<Holding>& all = lane.holdings;
  const std::uint64_t sequence = all[worst].ref->placement.sequence;
  const auto file_bytes = static_cast<double>(sizes_.max_file_bytes);
  double room = file_bytes - all[worst].live();
  const auto goes_along = [&](const Holding& other) {
    const bool small = other.live() < std::min(file_bytes / 16, all[worst].held / 4);
    return other.ref->placement.sequence == sequence && (small || Yield(other) >= kMaxWaste) &&
           (room -= other.live()) > 0;
  };
  std::size_t first = worst;
  std::size_t last = worst;
  while (first > 0 && goes_along(all[first - 1])) --first;
  while (last + 1 < all.size() && goes_along(all[last + 1])) ++last;

  // Each sieve reads all newer runs, so the runs beside a whole one go along if they are due
  // anyway.
  const auto run_goes_along = [&](std::span<const Holding> run) {
    return std::ranges::all_of(run, [&](const Holding& other) {
      return Yield(other) >= kGreatYield && (room -= other.live()) > 0;
    });
  };
  if (RunOf(all, worst).size() == last - first + 1) {
    const auto is_narrow = [&] { return last - first + 1 < kMaxMergeWidth; };
    while (first > 0 && is_narrow() && run_goes_along(RunOf(all, first - 1))) {
      first -= RunOf(all, first - 1).size();
    }
    while (last + 1 < all.size() && is_narrow() && run_goes_along(RunOf(all, last + 1))) {
      last += RunOf(all, last + 1).size();
    }
  }

  Merge merge = {.family = lane.family,
                 .states = lane.states,
                 .keys = all[first].keys,
                 .oldest = all[last].ref->placement.sequence,
                 .newest = all[first].ref->placement.sequence,
                 .sifts = true};
  for (const Holding& holding : std::span(all).subspan(first, last - first + 1)) {
    merge.keys.from = std::min(merge.keys.from, holding.keys.from);
    merge.keys.to = std::max(merge.keys.to, holding.keys.to);
    merge.bytes_to_write += holding.live();
    for (const ValueFileUse& use : holding.ref->info().values) {
      if (IsWorthEmptying(use.file, holding)) merge.emptied.insert(use.file.hash);
    }
  }
  return merge;
}

std::vector<Merge> CompactionPlan::Everything() const {
  std::vector<Merge> merges;
  for (const Slice& slice : slices_) {
    Merge& merge = merges.emplace_back(MergeOf(slice, 0, slice.runs.size()));
    // Another slice's merge may reach into this one, and give its rows another sequence.
    merge.oldest = 0;
    merge.newest = slice.lane->holdings.front().ref->placement.sequence;
    for (const Holding* holding : slice.holdings) {
      for (const ValueFileUse& use : holding->ref->info().values)
        merge.emptied.insert(use.file.hash);
    }
  }
  return merges;
}

}  // namespace weir
