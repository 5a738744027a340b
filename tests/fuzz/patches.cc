// An input picks a source. The rest is lines for `weir patch`, or else a `_metadata` to regroup.

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "support/assertions.h"
#include "support/files.h"
#include "tools/inspect/rewrite/flink/regroup.h"
#include "tools/inspect/rewrite/patch/flink_patch.h"
#include "tools/inspect/rewrite/patch/snapshot_patch.h"

namespace weir::fuzz {
namespace {

using test::Must;

const std::string kTests = WEIR_TESTS_DIR;
const std::array<std::string, 3> kOfFlink = {kTests + "/savepoint/fixtures/sql",
                                             kTests + "/flink/fixtures/canonical",
                                             kTests + "/flink/fixtures/native"};
constexpr unsigned kOwn = kOfFlink.size();
constexpr unsigned kMetadata = kOwn + 1;

Result<std::string> DumpAt(const std::string& uri) {
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(uri));
  return Dump(*source);
}

Status WriteSavepoint(const std::string& from, const std::string& to,
                      FunctionRef<Status(rewrite::SavepointDraft&)> change) {
  WEIR_ASSIGN_OR_RETURN(const auto source,
                        rewrite::FlinkCheckpoint::Open(from, query::Paths::kNearby));
  auto draft = Must(rewrite::SavepointDraft::Create(*source, to, Must(query::Scratch::Create())));
  WEIR_RETURN_IF_ERROR(change(draft));
  return draft.Publish().status();
}

// Returns how many entries it changed.
Result<std::uint64_t> Patch(const std::string& from, bool is_flinks, const std::string& lines,
                            const std::string& to) {
  std::uint64_t changes = 0;
  const auto apply = [&](rewrite::Patch& patch) -> Status {
    std::istringstream text(lines);
    std::uint64_t number = 0;
    for (std::string line; std::getline(text, line);) {
      WEIR_RETURN_IF_ERROR(patch.Add(line, ++number, {}));
    }
    WEIR_RETURN_IF_ERROR(patch.Finish());
    for (const std::uint64_t count : patch.report().counts().by_change) changes += count;
    return {};
  };
  if (is_flinks) {
    WEIR_RETURN_IF_ERROR(
        WriteSavepoint(from, to, [&](auto& draft) { return apply(*PatchFlinkState(draft)); }));
    return changes;
  }
  const auto source = Must(query::Source::Open(from));
  rewrite::Draft draft = NewDraft(to);
  WEIR_RETURN_IF_ERROR(apply(*PatchSnapshot(*source, draft)));
  Must(draft.TakeRestFrom(*source));
  Must(draft.Publish());
  return changes;
}

void Regroup(std::string_view metadata) {
  const test::TempDir from;
  const test::TempDir to;
  test::WriteFile(from / flink::kMetadataName, metadata);
  const auto regroup = [](rewrite::SavepointDraft& draft) { return rewrite::Regroup(draft, 200); };
  if (!WriteSavepoint(from.path(), to.path(), regroup).ok()) return;
  const Result<std::string> before = DumpAt(from.path());
  if (!before.ok()) return;
  Require(std::ranges::count(Must(DumpAt(to.path())), '\n') == std::ranges::count(*before, '\n'),
          "regrouping keeps all entries");
}

std::string SourceOf(unsigned choice) {
  return choice == kOwn ? Sample(Format::kCurrent).uri() : kOfFlink[choice];
}

void Run(std::string_view input) {
  const unsigned choice = TakeChoice(input) % (kMetadata + 1);
  if (choice == kMetadata) return Regroup(input);
  const test::TempDir to;
  const auto changes = Patch(SourceOf(choice), choice != kOwn, std::string(input), to.path());
  if (!changes.ok()) return;
  const auto lines = [](const std::string& uri) {
    std::multiset<std::string> all;
    std::istringstream dump(Must(DumpAt(uri)));
    for (std::string line; std::getline(dump, line);) all.insert(line);
    return all;
  };
  const bool is_same = lines(to.path()) == lines(SourceOf(choice));
  Require(*changes > 0 || is_same, "a patch tells of what it changes");
}

// The first line of each state. Every other one deletes.
Seeds SampleLines() {
  Seeds seeds = {WithChoice(kMetadata, test::ReadFile(kOfFlink[0] + "/_metadata"))};
  for (unsigned choice = 0; choice <= kOwn; ++choice) {
    std::set<std::string> states;
    std::istringstream dump(Must(DumpAt(SourceOf(choice))));
    for (std::string line; std::getline(dump, line);) {
      const std::size_t state = line.find(R"("state")");
      if (!states.insert(line.substr(state, line.find(R"("kind")") - state)).second) continue;
      if (states.size() % 2 == 0) line.insert(1, R"("delete":true,)");
      seeds.push_back(WithChoice(choice, line));
    }
  }
  return seeds;
}

}  // namespace

const Target kPatches = {"patches", Run, SampleLines};

}  // namespace weir::fuzz
