#include "fuzz/snapshots.h"

#include <tuple>

#include "backend/seams.h"
#include "formats/fixtures.h"
#include "support/assertions.h"
#include "support/dump_sink.h"
#include "support/files.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/summary.h"
#include "tools/inspect/query/verify.h"
#include "tools/inspect/rewrite/export.h"
#include "tools/inspect/rewrite/rescale.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::fuzz {
namespace {

using test::Must;

// Reads and changes the state of the current key.
Status UseKeyed(Backend& backend, const StateDescriptor& state) {
  const RawWriteFilter filter = {.clock = 0, .skip_equal_bytes = true};
  if (state.kind == StateKind::kList) {
    WEIR_ASSIGN_OR_RETURN(const RawListState list, RawListState::Declare(backend, state));
    WEIR_RETURN_IF_ERROR(list.Append("x"));
    WEIR_RETURN_IF_ERROR(list.ForEach([](std::string_view) { return true; }));
    return list.Clear();
  }
  if (state.kind == StateKind::kMap) {
    WEIR_ASSIGN_OR_RETURN(const RawMapState map, RawMapState::Declare(backend, state));
    const auto go_on = [](std::string_view, std::string_view) { return true; };
    WEIR_RETURN_IF_ERROR(map.ForEach(go_on));
    WEIR_RETURN_IF_ERROR(map.ForEachBackwards("", std::nullopt, go_on));
    return map.Put("k", "x", filter, 1).status();
  }
  WEIR_ASSIGN_OR_RETURN(const RawValueState value, RawValueState::Declare(backend, state));
  WEIR_RETURN_IF_ERROR(value.Get().status());
  return value.Put("x", filter, 1).status();
}

Status Use(Backend& backend, const StateDescriptor& state) {
  if (state.kind == StateKind::kBroadcastMap) {
    return BroadcastState::Declare(backend, state).status();
  }
  if (IsOperatorKind(state.kind)) {
    const bool splits = state.kind == StateKind::kSplitList;
    const Redistribution how = splits ? Redistribution::kSplit : Redistribution::kUnion;
    return OperatorListState::Declare(backend, state, how).status();
  }
  if (IsTimerKind(state.kind)) {
    const bool event_time = state.kind == StateKind::kEventTimers;
    const TimeDomain domain = event_time ? TimeDomain::kEventTime : TimeDomain::kProcessingTime;
    WEIR_ASSIGN_OR_RETURN(const TimerQueue queue, TimerQueue::Declare(backend, state, domain));
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> timer, queue.Pop());
      if (!timer) return {};
    }
  }
  return backend.ForEachKey(state.owner, state.name, [&](auto key, auto name_space) {
    if (backend.SetKey(key).ok() && backend.SetNamespace(name_space).ok()) {
      std::ignore = UseKeyed(backend, state);
    }
    return true;
  });
}

Status RestoreAndUse(const std::string& uri, const Part& part) {
  const test::TempDir work;
  WEIR_ASSIGN_OR_RETURN(const Snapshot snapshot, Snapshot::Load(uri));
  WEIR_ASSIGN_OR_RETURN(const RestoreSource source, snapshot.Source(part.operator_id));
  const BackendOptions options = {.directory = work.path(),
                                  .key_groups = part.key_groups,
                                  .key_hash = part.key_hash,
                                  .key_schema = part.key_schema,
                                  .memory = MemoryBudget(8 << 20)};
  WEIR_ASSIGN_OR_RETURN(const auto backend, Seams{.threads = false}.Open(options, &source));
  for (const StateDescriptor& state : backend->states()) std::ignore = Use(*backend, state);
  WEIR_RETURN_IF_ERROR(backend->Flush());
  // These go by the files' samples and statistics, which Compact() has little use for.
  for (int step = 0; step < 3; ++step) Seams::StepCompaction(*backend);
  WEIR_RETURN_IF_ERROR(backend->Compact());
  WEIR_ASSIGN_OR_RETURN(const PendingCut pending, backend->Snapshot());
  WEIR_ASSIGN_OR_RETURN(const Cut cut, pending.Wait());
  for (EntryCursor entries = cut.Entries();;) {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
    if (entry == nullptr) return {};
  }
}

std::unique_ptr<query::Source> MakeSample(const std::string& root) {
  test::History history(1, test::kSmallShape);
  history.Run(400);
  history.Publish(root);
  return Must(query::Source::Open(root));
}

}  // namespace

query::Source& Sample(Format format) {
  if (format == Format::kFirst) {
    static const auto kFirst =
        Must(query::Source::Open(WEIR_TESTS_DIR "/formats/1/rocksdb-11/small"));
    return *kFirst;
  }
  static const test::TempDir kRoot;
  static const auto kCurrent = MakeSample(kRoot.path());
  return *kCurrent;
}

const Part& SamplePart(Format format) { return Sample(format).operators().front().front(); }

rewrite::Draft NewDraft(const std::string& root) {
  query::Scratch scratch = Must(query::Scratch::Create());
  scratch.sort_bytes = 4 << 10;  // So that small inputs spill too.
  return Must(rewrite::Draft::Create(root, std::move(scratch)));
}

Result<std::string> Dump(query::Source& source) {
  test::DumpSink sink;
  WEIR_RETURN_IF_ERROR(query::Scan(source, {}, sink));
  std::string text;
  for (const std::string& line : sink.lines) text += line + '\n';
  return text;
}

void UseInEveryWay(const std::string& uri) {
  const auto opened = query::Source::Open(uri);
  if (!opened.ok()) return;
  query::Source& source = **opened;
  std::ignore = query::Summarize(source);
  std::ignore = query::ForEachFile(source, [](const query::FileSummary&) { return Status(); });
  std::ignore = query::Verify(uri);
  std::ignore = rewrite::PlanRescale(source, {.parallelism = 2});
  std::ignore = Dump(source);
  test::DumpSink matches;
  std::ignore =
      query::Scan(source, {.conditions = {{.field = "tag", .operands = {{"t7"}}}}}, matches);

  const test::TempDir exported;
  rewrite::Draft draft = NewDraft(exported.path());
  std::ignore = rewrite::Export(source, {}, draft);
  std::ignore = RestoreAndUse(uri, source.operators().front().front());
}

}  // namespace weir::fuzz
