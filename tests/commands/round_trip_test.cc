// A dump and an import lose nothing that a job can see, and a diff misses nothing that it can.

#include <fmt/ranges.h>

#include <regex>

#include "commands/helpers.h"
#include "commands/sample_job.h"

namespace weir::test {
namespace {

constexpr int kSteps = 400;

class RoundTrip : public ToolTest, public testing::WithParamInterface<std::uint64_t> {
 protected:
  // With a restore halfway, so that instances share files. Odd seeds count in nanoseconds.
  void SetUp() override {
    setup.key_hash = GetParam() % 3 == 0 ? KeyHash::kHost : KeyHash::kXxh3;
    setup.now = GetParam() % 2 == 0 ? -kSteps : 1'700'000'000'000'000'000;
    for (const auto parallelism : {1 + random() % 3, 2 + random() % 2}) {
      setup.parallelism = static_cast<std::uint32_t>(parallelism);
      SampleJob job(random(), setup);
      job.Run(kSteps);
      job.Publish(dir / "root");
      setup.now += kSteps;
      setup.restore = dir / "root";
    }
    dump = Weir("dump root");
  }

  void Import(const std::string& lines, const std::string& root) {
    options.input = lines;
    Weir("import - --like root --allow-removal --to " + root);
    options.input.clear();
  }

  // All that a job sees which goes on from the snapshot.
  Words GoOn(const std::string& root) {
    setup.restore = dir / root;
    return SampleJob(GetParam(), setup).Run(kSteps);
  }

  // The differences that this edit of the dump makes.
  std::string DiffOf(const std::string& edited) {
    const std::string root = "edit-" + std::to_string(++edits);
    Import(edited, root);
    return Weir("diff root " + root + " --json");
  }

  std::string AnyLineWith(std::string_view part) {
    const Words lines = LinesWith(dump, part);
    return lines.at(random() % lines.size());
  }

  // Replaces the first match in one of the lines that hold `part`.
  std::string Edited(std::string_view part, const std::string& pattern, const std::string& to) {
    const std::string line = AnyLineWith(part);
    return Replaced(
        dump, line,
        std::regex_replace(line, std::regex(pattern), to, std::regex_constants::format_first_only));
  }

  std::mt19937_64 random{GetParam()};
  SampleJob::Setup setup;
  std::string dump;
  int edits = 0;
};

TEST_P(RoundTrip, AJobCannotTellTheImportFromTheOriginal) {
  Words lines = Split(ThroughDoubles(dump), '\n');
  std::ranges::shuffle(lines, random);
  Import(fmt::format("{}", fmt::join(lines, "\n")), "copy");
  EXPECT_TRUE(GoOn("copy") == GoOn("root"));
  EXPECT_EQ(Weir("dump copy"), dump);
  EXPECT_EQ(Weir("diff root copy --json"), "");
}

TEST_P(RoundTrip, FilterTimesSurviveAnExportAndAreFoundByQueries) {
  Weir("export root --to copy --cluster-by label --file-entries 5");
  EXPECT_EQ(Weir("dump copy"), dump);
  for (const std::string root : {"root", "copy"}) {
    Words expected = LinesWith(dump, R"("state":"value")");
    std::erase_if(expected, [](const std::string& line) { return !Holds(line, R"("id":0,)"); });
    EXPECT_EQ(Split(Weir("query " + root + " --state value --where id=0"), '\n'), expected);
  }
}

TEST_P(RoundTrip, DiffSeesEachEditThatAJobCould) {
  EXPECT_TRUE(
      Holds(DiffOf(Edited("filter_times", R"("filter_times":\{"\d+")", R"("filter_times":{"7")")),
            "filter_times_after"));
  EXPECT_TRUE(Holds(DiffOf(Edited("ttl_timestamp", R"("ttl_timestamp":"?-?\d+"?)",
                                  R"("ttl_timestamp":"9000000000000000000")")),
                    R"("change":"changed")"));
  EXPECT_TRUE(
      Holds(DiffOf(Edited(R"("kind":"timer")", R"("timestamp":"?-?\d+"?)", R"("timestamp":-5)")),
            R"("timestamp":-5)"));

  // The copies of a broadcast map need not be equal, and each instance gets its own.
  const std::string rule = AnyLineWith(R"("kind":"broadcast")");
  EXPECT_TRUE(Holds(DiffOf(Replaced(dump, rule + '\n', "")), R"("kind":"broadcast","subtask":)"));
  const std::string moved = DiffOf(Edited(R"("subtask":1,"state":"splits")",
                                          R"("subtask":1(.*"index":)\d+)", R"("subtask":0$0199)"));
  EXPECT_EQ(LinesWith(moved, R"("kind":"split","subtask":)").size(), 2) << moved;
  for (const std::string state : {"splits", "unions"}) {
    const std::string first = R"("subtask":0,"state":")" + state + R"(","kind":")" +
                              state.substr(0, 5) + R"(","index":0)";
    EXPECT_TRUE(
        Holds(DiffOf(Edited(first, R"("index":0)", R"("index":99)")), R"("aspect":"order")"));
  }

  const std::string regrouped =
      DiffOf(Edited(R"("state":"map")", R"("key_group":\d+)", R"("key_group":3)"));
  EXPECT_EQ(regrouped.empty(), setup.key_hash != KeyHash::kHost) << regrouped;
}

TEST_P(RoundTrip, DiffSeesDeclarationsThatChanged) {
  const std::vector<std::function<void(StateDescriptor&)>> changes = {
      [](StateDescriptor& state) { state.host_data = "other"; },
      [](StateDescriptor& state) { state.value_schema.version = 2; },
      [](StateDescriptor& state) { state.ttl.value().refresh_on_read = false; },
      [](StateDescriptor& state) { --state.ttl.value().duration; }};
  for (const auto& change : changes) {
    const std::string root = "redeclared-" + std::to_string(++edits);
    setup.redeclare = [&](StateDescriptor& state) {
      state.name == "cart" ? change(state) : void();
    };
    SampleJob(1, setup).Publish(dir / root);
    const Words lines =
        LinesWith(Weir("diff root " + root + " --json"), R"("aspect":"declaration")");
    ASSERT_EQ(lines.size(), 1) << root;
    EXPECT_TRUE(Holds(lines[0], R"("state":"cart")"));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTrip, testing::Range<std::uint64_t>(1, 7),
                         testing::PrintToStringParamName());

class WideIntegers : public ToolTest {
 protected:
  WideIntegers() { SampleJob(1, {}).Publish(dir / "root"); }

  static std::string TimerAt(const std::string& time) {
    return R"({"operator":"samples","state":"due","kind":"timer","key":1,"timestamp":)" + time +
           "}";
  }
};

TEST_F(WideIntegers, ThoseThatADoubleMayHaveRoundedAreRefused) {
  for (const std::string exact :
       {"9007199254740993", "-1700000000123456789", "9223372036854775807"}) {
    options.input = ThroughDoubles(TimerAt(exact));
    ExpectRefusal("import - --like root --to copy", 1, "may have been rounded");
  }
}

TEST_F(WideIntegers, OthersNeedNoQuotes) {
  options.input = TimerAt("9007199254740993");
  Weir("import - --like root --to copy");
  EXPECT_TRUE(Holds(Weir("dump copy"), R"("timestamp":"9007199254740993")"));
}

}  // namespace
}  // namespace weir::test
