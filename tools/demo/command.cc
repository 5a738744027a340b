#include "tools/demo/command.h"

#include <atomic>
#include <map>
#include <span>
#include <utility>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/progress_bar.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/demo/catalog.h"
#include "tools/job/backend_job.h"
#include "tools/job/report.h"
#include "tools/job/scratch_directory.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

constexpr std::uint64_t kSeed = 1;
constexpr std::size_t kEvents = 300'000;
constexpr std::size_t kSkus = 10'000;
constexpr std::size_t kSnapshotEvery = 10'000;
constexpr std::size_t kMemory = 256 << 20;
constexpr std::uint32_t kKeyGroups = 128;
constexpr std::uint32_t kParallelismBefore = 2;
constexpr std::uint32_t kParallelismAfter = 3;

using Catalog = std::map<std::string, Article, std::less<>>;

struct Setup {
  Design design = Design::kFilteredRecord;
  std::uint32_t parallelism = 1;
  std::size_t stop_after = kEvents;
  std::optional<Snapshot> restore;
  std::optional<std::string> snapshots;
};

struct Outcome {
  Measurement measurement;
  std::uint64_t compacted_bytes = 0;
  Catalog catalog;  // Empty for joins.
};

// What the job must end with, worked out with no backend.
Catalog ExpectedCatalog(std::span<const CatalogEvent> events) {
  Catalog catalog;
  for (const CatalogEvent& event : events) {
    Article& article = catalog[event.sku];
    if (event.stream == Stream::kBoosts && event.fields.boosted <= article.boosted) continue;
    Apply(event.stream, event.fields, article);
  }
  return catalog;
}

class Demo {
 public:
  explicit Demo(std::string directory) : directory_(std::move(directory)) {}

  Result<std::string> Report() {
    std::vector<ComparedRun> runs;
    Outcome record;
    for (const bool on_rocksdb : {true, false}) {
      for (const Design design : {Design::kPlainRecord, Design::kFilteredRecord}) {
        WEIR_ASSIGN_OR_RETURN(record, on_rocksdb ? RunBaseline(design) : Run({.design = design}));
        runs.push_back({design == Design::kPlainRecord ? "none" : "all three", on_rocksdb,
                        record.measurement});
      }
    }
    WEIR_RETURN_IF_ERROR(CheckSameResults(runs));
    WEIR_ASSIGN_OR_RETURN(const Outcome joins, Run({.design = Design::kChainedJoins}));
    WEIR_ASSIGN_OR_RETURN(const std::string rescale, StopRescaleAndCheck());
    return fmt::format(
        "One record per SKU, from {} generated events, with a snapshot every {}\n"
        "  offers    price, stock  skipped if unchanged\n"
        "  products  state         skipped if unchanged\n"
        "  boosts    score, time   skipped if stale\n\n"
        "{}\n{}\n{}\nTry your own events: weir replay FILE --key COLUMNS --compare\n",
        FormatCount(kEvents), FormatCount(kSnapshotEvery), FormatComparison(runs),
        FormatSizes(record, joins), rescale);
  }

 private:
  static constexpr std::size_t kPasses = 6;  // Over all events. The rescaled job makes one.

  static std::string FormatSizes(const Outcome& record, const Outcome& joins) {
    TextTable table("lrr");
    table.Add({"Size of the state", "entries", "on disk, compacted"});
    table.Add({"  one record per SKU", FormatCount(record.measurement.keys),
               FormatBytes(record.compacted_bytes)});
    table.Add({"  chained joins that keep both sides", FormatCount(joins.measurement.keys),
               FormatBytes(joins.compacted_bytes)});
    return table.ToString();
  }

  Result<std::string> StopRescaleAndCheck() {
    const std::string root = directory_ + "/snapshots";
    WEIR_ASSIGN_OR_RETURN(
        const Outcome first,
        Run({.parallelism = kParallelismBefore, .stop_after = kEvents / 2, .snapshots = root}));
    WEIR_ASSIGN_OR_RETURN(const Snapshot snapshot, Snapshot::Load(root));
    WEIR_ASSIGN_OR_RETURN(
        const Outcome second,
        Run({.parallelism = kParallelismAfter, .restore = snapshot, .snapshots = root}));
    if (second.catalog != ExpectedCatalog(events_)) {
      return Status(StatusCode::kCorruption, "the rescaled job's state differs from a plain map's");
    }
    const std::uint64_t failures =
        first.measurement.collector_failures + second.measurement.collector_failures;
    return fmt::format(
        "Snapshot and rescale\n"
        "  Stopped {} instances after {} events, and resumed their snapshot on {}.\n"
        "  Checked: all {} records equal those of a plain map that saw every event.\n{}",
        kParallelismBefore, FormatCount(first.measurement.events), kParallelismAfter,
        FormatCount(second.catalog.size()),
        failures == 0 ? ""
                      : fmt::format("  The collector failed {}.\n", FormatCount(failures, "time")));
  }

  Result<Outcome> Run(const Setup& setup) {
    WEIR_ASSIGN_OR_RETURN(const auto job,
                          BackendJob::Open({.backend = {.directory = directory_,
                                                        .operator_id = "demo",
                                                        .parallelism = setup.parallelism,
                                                        .key_groups = kKeyGroups,
                                                        .key_schema = SchemaOf<std::string>(),
                                                        .memory = MemoryBudget(kMemory)},
                                            .position_schema = SchemaOf<std::uint64_t>(),
                                            .restore = setup.restore,
                                            .snapshots = setup.snapshots,
                                            .estimate_uploads = true}));
    std::uint64_t first = 0;
    if (setup.restore) {
      WEIR_ASSIGN_OR_RETURN(const std::string position, job->RestoredPosition());
      if (!Decode(position, first)) return Status(StatusCode::kCorruption, "the position is lost");
    }
    WEIR_RETURN_IF_ERROR(
        job->Start([&](Backend& backend) { return MakeCatalogTask(setup.design, backend); }));
    WEIR_RETURN_IF_ERROR(job->Claim());

    Outcome outcome;
    WEIR_ASSIGN_OR_RETURN(outcome.measurement, Feed(first, setup.stop_after, *job));
    WEIR_RETURN_IF_ERROR(Examine(setup, *job, outcome));
    return outcome;
  }

  Result<Outcome> RunBaseline(Design design) {
    WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(directory_));
    WEIR_ASSIGN_OR_RETURN(
        const auto job,
        BaselineJob::Open(
            {.directory = scratch->path(), .memory = kMemory, .key_groups = kKeyGroups}, 1));
    WEIR_RETURN_IF_ERROR(job->ForEachInstance([&](BaselineJob::Instance& instance) {
      instance.task = MakeCatalogTask(design, instance);
      return Status();
    }));
    WEIR_RETURN_IF_ERROR(job->StartMeasuring());

    Outcome outcome;
    WEIR_ASSIGN_OR_RETURN(outcome.measurement, Feed(0, kEvents, *job));
    WEIR_RETURN_IF_ERROR(job->ForEachInstance([&](BaselineJob::Instance& instance) {
      instance.db.Scan(0, "", "", [&](std::string_view key, std::string_view value) {
        outcome.measurement.AddKey(key.substr(instance.db.group_bytes()), value);
        return true;
      });
      return Status();
    }));
    return outcome;
  }

  Result<Measurement> Feed(std::uint64_t first, std::uint64_t end, StreamJob& job) {
    std::string value;
    for (std::uint64_t i = first; i < end; ++i) {
      if (i % kSnapshotEvery == 0 && i > first) {
        WEIR_RETURN_IF_ERROR(job.TakeSnapshot(Encoded(i)));
        progress_.Update(sent_, kPasses * kEvents);
      }
      const CatalogEvent& event = events_[i];
      value.clear();
      Encode(event.fields, value);
      WEIR_RETURN_IF_ERROR(job.Send({.key = event.sku,
                                     .value = value,
                                     .group = Xxh3KeyGroup(event.sku, kKeyGroups),
                                     .input = static_cast<std::uint32_t>(event.stream)}));
      ++sent_;
    }
    WEIR_ASSIGN_OR_RETURN(Measurement measurement, job.Finish(Encoded(end)));
    measurement.events = end - first;
    return measurement;
  }

  static Status Examine(const Setup& setup, BackendJob& job, Outcome& outcome) {
    std::atomic<std::uint64_t> bytes = 0;
    WEIR_RETURN_IF_ERROR(job.ForEachInstance([&](BackendJob::Instance& instance) -> Status {
      WEIR_RETURN_IF_ERROR(instance.backend->Compact());
      bytes += instance.backend->metrics().disk_bytes;
      return {};
    }));
    outcome.compacted_bytes = bytes;
    return job.ForEachEntry([&](const StateEntry& entry) {
      outcome.measurement.AddKey(entry.key, entry.value);
      if (setup.design == Design::kChainedJoins) return Status();
      if (Decode(entry.value, outcome.catalog[std::string(entry.key)])) return Status();
      return Error(StatusCode::kCorruption, "the record of {} is damaged", Quote(entry.key));
    });
  }

  const std::string directory_;
  const std::vector<CatalogEvent> events_ = GenerateCatalog(kSeed, kEvents, kSkus);
  ProgressBar progress_{"Running the demo"};
  std::uint64_t sent_ = 0;
};

Status RunDemo() {
  WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(std::nullopt));
  WEIR_ASSIGN_OR_RETURN(const std::string report, Demo(scratch->path()).Report());
  return Print(report);
}

}  // namespace

Command DemoCommand() {
  return {.name = "demo",
          .summary = "Show what filters save, and a rescale, on generated events",
          .examples = "  weir demo",
          .run = RunDemo};
}

}  // namespace weir::tool
