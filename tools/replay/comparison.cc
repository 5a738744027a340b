#include "tools/replay/comparison.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "tools/job/scratch_directory.h"
#include "tools/replay/repeatable_source.h"

namespace weir::tool {
namespace {

// The settings to run, in the order of the report's columns.
std::vector<ReplayOptions> Variants(const ReplayOptions& options) {
  std::vector<Filter> filters = {Filter::kNone};
  if (!options.window) {
    filters.push_back(options.filter() == Filter::kNone ? Filter::kContent : options.filter());
  }
  std::vector<ReplayOptions> variants;
  for (const bool write_through : {true, false}) {
    for (const Filter filter : filters) {
      ReplayOptions& variant = variants.emplace_back(options);
      variant.write_through = write_through;
      variant.named_filter = filter;
      variant.discard_output = filter != options.filter() || write_through != options.write_through;
      if (write_through) variant.snapshots.reset();
    }
  }
  return variants;
}

ComparedRun RunOf(const ReplayOptions& variant, const ReplayResult& result) {
  return {NameOf(variant.filter()), variant.write_through, result.measurement};
}

class Comparer {
 public:
  Comparer(const ReplayOptions& options, input::ByteSources sources,
           const std::optional<Snapshot>& restore, std::string directory)
      : finds_intervals_(!options.snapshot_every),
        variants_(Variants(options)),
        sources_(std::move(sources)),
        restore_(restore),
        directory_(std::move(directory)) {}

  // Only the run that was asked for writes the user's output and snapshots. It comes last, because
  // its retention may remove the snapshot from which the others restore.
  Result<Comparison> Run() {
    Comparison comparison;
    comparison.runs.resize(variants_.size());
    std::size_t asked = 0;
    for (std::size_t i = 0; i < variants_.size(); ++i) {
      if (!variants_[i].discard_output) {
        asked = i;
        continue;
      }
      WEIR_ASSIGN_OR_RETURN(const ReplayResult result, Pass(variants_[i]));
      comparison.runs[i] = RunOf(variants_[i], result);
      if (finds_intervals_) intervals_ = result.intervals;
    }
    for (const SnapshotInterval& interval : intervals_) {
      WEIR_ASSIGN_OR_RETURN(comparison.intervals.emplace_back(), RunAt(interval));
    }
    WEIR_ASSIGN_OR_RETURN(comparison.asked, Pass(variants_[asked]));
    comparison.runs[asked] = RunOf(variants_[asked], comparison.asked);
    WEIR_RETURN_IF_ERROR(CheckSameResults(comparison.runs));
    return comparison;
  }

 private:
  // Filtering on RocksDB is the slowest run, and no saving of Weir's.
  static bool IsRunAtIntervals(const ReplayOptions& variant) {
    return !variant.write_through || variant.filter() == Filter::kNone;
  }

  Result<ComparedInterval> RunAt(const SnapshotInterval& interval) {
    ComparedInterval compared = {interval.Spell(), interval.Describe()};
    for (ReplayOptions variant : variants_) {
      if (!IsRunAtIntervals(variant)) continue;
      variant.snapshot_every = interval;
      variant.snapshots.reset();
      variant.discard_output = true;
      WEIR_ASSIGN_OR_RETURN(const ReplayResult result, Pass(variant));
      compared.runs.push_back(RunOf(variant, result));
    }
    WEIR_RETURN_IF_ERROR(CheckSameResults(compared.runs));
    return compared;
  }

  Result<ReplayResult> Pass(ReplayOptions variant) {
    WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(directory_));
    if (variant.discard_output && variant.snapshots)
      variant.snapshots = scratch->path() + "/snapshots";
    input::ByteSources copies;
    for (const std::unique_ptr<input::ByteSource>& source : sources_) {
      if (copies.emplace_back(source->Reopen())) continue;
      return Error(StatusCode::kIoError, "cannot read {} again", source->name());
    }
    return Replay(variant, std::move(copies), restore_, scratch->path(), NextLabel());
  }

  std::string NextLabel() {
    if (++passes_ == 1 && finds_intervals_) return "Run 1";
    const std::size_t at_each = std::ranges::count_if(variants_, IsRunAtIntervals);
    return fmt::format("Run {} of {}", passes_, variants_.size() + intervals_.size() * at_each);
  }

  const bool finds_intervals_;
  const std::vector<ReplayOptions> variants_;
  const input::ByteSources sources_;
  const std::optional<Snapshot>& restore_;
  const std::string directory_;
  std::vector<SnapshotInterval> intervals_;
  std::size_t passes_ = 0;
};

}  // namespace

Result<Comparison> Compare(const ReplayOptions& options, input::ByteSources sources,
                           const std::optional<Snapshot>& restore, const std::string& directory) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    WEIR_ASSIGN_OR_RETURN(sources[i], MakeRepeatable(std::move(sources[i]),
                                                     fmt::format("{}/input-{}", directory, i)));
  }
  return Comparer(options, std::move(sources), restore, directory).Run();
}

}  // namespace weir::tool
