#include <fmt/ranges.h>

#include <ranges>
#include <regex>

#include "commands/helpers.h"
#include "commands/sample_job.h"
#include "repository/fixtures.h"

namespace weir::test {
namespace {

constexpr int kPatchedSteps = 400;

// A line up to its content.
std::string NameIn(const std::string& line) {
  const std::size_t content = std::min(line.find(R"(,"filter_times":)"), line.find(R"(,"value":)"));
  return line.substr(0, std::min(content, line.size() - 1));
}

std::map<std::string, std::string> ByName(const std::string& dump) {
  std::map<std::string, std::string> lines;
  for (const std::string& line : Split(dump, '\n')) lines[NameIn(line)] = line;
  return lines;
}

class PatchOfAJob : public ToolTest, public testing::WithParamInterface<std::uint64_t> {
 protected:
  // With a restore halfway, so that instances share files.
  void SetUp() override {
    setup.key_hash = GetParam() % 3 == 0 ? KeyHash::kHost : KeyHash::kXxh3;
    for (const std::uint32_t parallelism : {3, 2}) {
      setup.parallelism = parallelism;
      Publish("root");
      setup.now += kPatchedSteps;
      setup.restore = dir / "root";
    }
  }

  void Publish(const std::string& root) {
    SampleJob job(random(), setup);
    job.Run(kPatchedSteps);
    job.Publish(dir / root);
  }

  std::string Feed(const std::string& lines, const std::string& command) {
    options.input = lines;
    std::string printed = Weir(command);
    options.input.clear();
    return printed;
  }

  Words GoOn(const std::string& root) {
    setup.restore = dir / root;
    return SampleJob(GetParam(), setup).Run(kPatchedSteps);
  }

  std::mt19937_64 random{GetParam()};
  SampleJob::Setup setup;
};
INSTANTIATE_TEST_SUITE_P(Seeds, PatchOfAJob, testing::Range<std::uint64_t>(0, 6));

TEST_P(PatchOfAJob, EqualsTheImportOfADumpWithTheSameEdits) {
  Publish("later");
  std::map<std::string, std::string> model = ByName(Weir("dump root"));
  std::map<std::string, std::string> patch;
  for (const auto& [name, line] : model) {
    if (random() % 3 == 0) patch[name] = name + R"(,"delete":true})";
  }
  for (const auto& [name, line] : ByName(Weir("dump later"))) {
    if (random() % 2 == 0) patch[name] = line;
  }
  std::erase_if(patch, [](const auto& edit) { return Holds(edit.first, "broadcast"); });
  Words lines;
  for (auto [name, line] : patch) {
    if (Holds(line, R"("delete":true)")) {
      model.erase(name);
    } else {
      model[name] = line;
      const bool takes_times = std::regex_search(line, std::regex(R"("kind":"(va|ma|re|ag))"));
      if (takes_times && !Holds(line, "filter_times")) line.insert(1, R"("filter_times":{},)");
    }
    lines.push_back(line);
  }
  std::ranges::shuffle(lines, random);
  const std::string to = GetParam() % 2 == 0 ? "root" : "elsewhere";
  const std::string printed =
      Feed(fmt::to_string(fmt::join(lines, "\n")), "patch root - --json --to " + to);
  Feed(fmt::to_string(fmt::join(std::views::values(model), "\n")),
       "import - --like root/snapshots/2 --allow-removal --to model");

  EXPECT_EQ(Weir("dump " + to), Weir("dump model"));
  EXPECT_TRUE(GoOn(to) == GoOn("model"));
  Weir("verify " + to);
  // A diff has its own idea of which entries of a list are the same.
  const auto keyed = [](const std::string& changes) {
    Words kept = LinesWith(changes, R"("key":)");
    for (std::string& line : kept)
      line = std::regex_replace(line, std::regex(R"("key_group":\d+,)"), "");
    return Sorted(kept);
  };
  EXPECT_EQ(keyed(printed), keyed(Weir("diff root/snapshots/2 model --json")));
}

TEST_P(PatchOfAJob, ADroppedStateIsEmptyWhenTheJobDeclaresItAgain) {
  const std::array<std::string, 6> names = {"value", "log", "cart", "late", "splits", "rules"};
  const std::string& name = names[GetParam()];
  Words rest = Split(Weir("dump root"), '\n');
  ASSERT_GT(
      std::erase_if(rest, [&](const auto& line) { return Holds(line, R"("state":")" + name); }), 0);
  Feed(fmt::to_string(fmt::join(rest, "\n")), "import - --like root --allow-removal --to model");
  EXPECT_TRUE(Holds(Weir("patch root --to root --drop-state " + name), "Dropped state '" + name));
  EXPECT_EQ(Split(Weir("dump root"), '\n'), rest);
  EXPECT_FALSE(Holds(Weir("inspect root --json"), R"("name":")" + name + '"'));
  EXPECT_TRUE(GoOn("root") == GoOn("model"));
}

TEST_P(PatchOfAJob, AnEntryKeepsItsFilterTimesUnlessTheLineGivesSome) {
  const std::string line = LinesWith(Weir("query root --state value"), "filter_times").at(0);
  const std::string value = R"(,"value":{"id":77,"mask":0,"ratio":0.5,"weight":0.5,"label":null}})";
  Feed(NameIn(line) + value, "patch root - --to root");
  EXPECT_EQ(Weir("query root --state value --where id=77"),
            line.substr(0, line.find(R"(,"value":)")) + value + '\n');
}

TEST_P(PatchOfAJob, ABroadcastMapChangesInEveryInstanceAndALineWithoutAnIndexAppends) {
  const std::string value = R"("value":{"id":77,"mask":0,"ratio":0.5,"weight":0.5,"label":null}})";
  const std::size_t splits = LinesWith(Weir("dump root"), R"("subtask":1,"state":"splits")").size();
  const std::string printed = Feed(R"({"state":"rules","user_key":5,)" + value + '\n' +
                                       R"({"state":"splits","subtask":1,)" + value,
                                   "patch root - --to root");
  EXPECT_TRUE(Holds(printed, "2 added, 0 changed, 0 removed"));
  const std::string dump = Weir("dump root");
  EXPECT_EQ(LinesWith(dump, R"("user_key":5,)" + value).size(), 2);
  EXPECT_EQ(LinesWith(dump, fmt::format(R"("index":{},{})", splits, value)).size(), 1);
}

class PatchOfValues : public ToolTest {
 protected:
  static std::string Line(std::string_view key, std::string_view rest) {
    return fmt::format(R"({{"state":"value","key":"{}",{}}})", key, rest) + '\n';
  }

  static BackendOptions Texts(std::string name = "default") {
    return {.operator_id = std::move(name), .key_schema = SchemaOf<std::string>()};
  }

  Contents Restored() {
    const Snapshot snapshot = root.Load();
    return Operator(3, &snapshot, Texts()).Scan();
  }

  Place root = {dir / "root"};
  Operator job{2, nullptr, Texts()};
};

TEST_F(PatchOfValues, InItsOwnRootItStoresLittleMoreThanThePatchAndOutlivesItsSource) {
  job.Fill(5'000, 1'000);
  const SnapshotInfo source = job.Save(root.Open());
  options.input = Line("7", R"("value":{"hex":"41"})") + Line("8", R"("delete":true)");
  const ToolResult result = Try("patch root - --to root");
  ASSERT_TRUE(result.ok()) << result;
  EXPECT_LT(result.bytes_written, source.bytes / 100);
  EXPECT_LT(root.Load().info().uploaded_bytes, source.bytes / 100);

  Weir("delete root/snapshots/1 --idle 0s");
  job.written["7"] = "A";
  job.written.erase("8");
  EXPECT_TRUE(Restored() == job.written);

  const Snapshot patched = root.Load();
  Operator next(2, &patched, Texts());
  EXPECT_LT(next.Save(root.Claiming(patched)).uploaded_bytes, source.bytes / 100);
}

TEST_F(PatchOfValues, DeletesWhatAQueryFindsAndTellsOfLinesThatFindNothing) {
  job.Fill(20, 4);
  job.Save(root.Open());
  options.input = Weir("query root --key 3") + Line("none", R"("delete":true)");
  const ToolResult result = Try("patch root - --delete --to root");
  EXPECT_TRUE(Holds(result.out, "0 added, 0 changed, 1 removed"));
  EXPECT_TRUE(Holds(result.err, "1 line found no entry to delete, the first being line 2"));
  job.written.erase("3");
  EXPECT_TRUE(Restored() == job.written);
}

TEST_F(PatchOfValues, TakesTheOperatorFromTheLineOrTheFlagIfSeveralHaveTheState) {
  Operator other(1, nullptr, Texts("other"));
  const PendingSnapshot both = Must(root.Open().Begin({"default", "other"}));
  for (Operator* op : {&job, &other}) {
    op->Fill(3, 4);
    op->AddTo(both);
  }
  Must(both.Publish());
  options.input = Line("1", R"("delete":true)");
  ExpectRefusal("patch root - --to out", 1, "'default', 'other' each have a state 'value'");
  ExpectRefusal("patch root --drop-state value --to out", 1, "choose one with --operator");
  ExpectRefusal("patch root - --operator other --drop-operator other --to out", 1,
                "is being dropped");
  Weir("patch root - --operator default --drop-operator other --to root");
  EXPECT_EQ(root.Load().info().operators, Words{"default"});
  EXPECT_EQ(Restored().size(), 2);
}

TEST_F(PatchOfValues, UndoesNoSnapshotThatHasBegunSinceTheNewestUnlessItsSourceIsNamed) {
  job.Fill(3, 4);
  const Repository repository = root.Open();
  job.Save(repository);
  const PendingSnapshot last = job.Upload(repository);
  options.input = Line("1", R"("delete":true)");
  ExpectRefusal("patch root - --to root", 1, "snapshot 2 has begun since snapshot 1");
  Must(last.Publish());
  EXPECT_TRUE(Restored() == job.written);
  Weir("patch root/snapshots/1 - --to root");
  EXPECT_EQ(Restored().size(), 2);
}

TEST_F(PatchOfValues, NamesABadLineAndWritesNothing) {
  job.Fill(3, 4);
  job.Save(root.Open());
  const std::string good = Line("1", R"("value":{"hex":"41"})");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "the patch has no lines"},
      {good + Line("1", R"("delete":true)"), "line 2 gives the same entry as line 1"},
      {good + Line("2", R"("value":5)"), "line 2: value"},
      {Line("2", R"("delete":"yes")"), "delete: expected true or false"},
      {Line("2", R"("delete":false)"), "member 'value' is missing"},
      {Line("2", R"("kind":"map","delete":true)"), "is of kind 'value', not 'map'"},
      {Line("2", R"("operator":"x","delete":true)"), "'x'"},
      {R"({"state":"valeu","key":"1","delete":true})", "no state 'valeu'; it has 'value'"}};
  for (const auto& [lines, phrase] : cases) {
    options.input = lines;
    ExpectRefusal("patch root - --to root", 1, phrase);
  }
  ExpectRefusal("patch root --to root", 2, "give a FILE");
  EXPECT_EQ(root.Listed(), Ids{1});
}

TEST_F(PatchOfValues, AnInstanceGetsAStateThatItLackedWhateverTheOrderOfTheLines) {
  Must(RawValueState::Declare(*job.backends[0], {.name = "late"}));
  job.Save(root.Open());
  for (int key = 0; key < 40; ++key) {
    options.input += fmt::format(
        R"({{"operator":"default","state":"late","kind":"value","key":"{}","value":{{"hex":"41"}}}})"
        "\n",
        key);
  }
  for (const std::string command : {"patch root - --to out", "import - --like root --to out"}) {
    Weir(command);
    const Snapshot snapshot = Place{dir / "out"}.Load();
    Operator restored(2, &snapshot, Texts());
    int keys = 0;
    for (const auto& backend : restored.backends) {
      EntryCursor entries = Must(Must(backend->Snapshot()).Wait()).Entries("", "late");
      while (Must(entries.Next()) != nullptr) ++keys;
    }
    EXPECT_EQ(keys, 40) << command;
  }
}

class PatchOnS3 : public OnAMock {};

TEST_F(PatchOnS3, EitherHasAllFilesOrFailsWheneverItsSourceIsDeleted) {
  const ToolOptions on_s3 = {.input = R"({"state":"value","key":{"hex":"31"},"delete":true})",
                             .environment = s3_.location().environment()};
  std::set<int> exit_codes;
  for (int request = 0;; request += 2) {
    for (const std::string& name : place_.Names()) Must(place_.Store()->Delete(name));
    Operator job;
    job.Fill(10);
    const Repository repository = place_.Open({.retain = 1});
    const std::string source = job.Save(repository).uri;
    Contents expected = job.written;
    expected.erase("1");
    job.Fill(10, 100, 1);
    job.Compact();
    ToolResult result;
    const auto patch = [&] { result = RunTool({"patch", source, "-", "--to", place_.uri}, on_s3); };
    if (!Interleave(request, patch, [&] { job.Save(repository); })) break;
    exit_codes.insert(result.exit_code);
    if (result.ok()) {
      const SnapshotId id = std::stoull(result.out.substr(result.out.rfind('/') + 1));
      EXPECT_TRUE(place_.Restored(id) == expected) << request;
    }
    MustRunTool({"verify", place_.uri}, on_s3);
  }
  EXPECT_EQ(exit_codes, (std::set{0, 1}));
}

}  // namespace
}  // namespace weir::test
