// Properties of queries and rewrites, on random histories. These call the commands' logic directly,
// which lets them sort in very little memory.

#include "support/history.h"

#include <algorithm>
#include <functional>
#include <set>

#include "support/assertions.h"
#include "support/dump_sink.h"
#include "tools/inspect/query/diff.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/rewrite/export.h"
#include "tools/inspect/rewrite/import.h"
#include "tools/inspect/rewrite/rescale.h"

namespace weir::test {
namespace {

using query::Comparison;
using query::Query;
using query::Source;
using Lines = std::vector<std::string>;

struct Collector final : DumpSink {
  query::ReadStats stats;
};

Collector Ask(const std::string& uri, const Query& query = {}) {
  Collector collector;
  const auto source = Must(Source::Open(uri));
  Must(query::Scan(*source, query, collector));
  collector.stats = source->stats();
  return collector;
}

Lines Sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

Lines LinesOf(const std::vector<Expected>& entries,
              const std::function<bool(const Expected&)>& wanted = {}) {
  Lines lines;
  for (const Expected& entry : entries) {
    if (!wanted || wanted(entry)) lines.push_back(entry.line);
  }
  return Sorted(lines);
}

// Without what a rescale changes.
Lines Unplaced(Lines lines) {
  for (std::string& line : lines) {
    for (const std::string_view name : {R"("subtask":)", R"("key_group":)"}) {
      const std::size_t at = line.find(name);
      line.erase(at, line.find(',', at) - at);
    }
  }
  return Sorted(lines);
}

query::Scratch TinyScratch() {
  query::Scratch scratch = Must(query::Scratch::Create());
  scratch.sort_bytes = 8 << 10;
  return scratch;
}

Status Rewrite(const std::string& from, const std::string& to,
               FunctionRef<Status(Source&, rewrite::Draft&)> fill) {
  const auto source = Must(Source::Open(from));
  rewrite::Draft draft = Must(rewrite::Draft::Create(to, TinyScratch()));
  WEIR_RETURN_IF_ERROR(fill(*source, draft));
  return draft.Publish().status();
}

void Export(const std::string& from, const std::string& to, const rewrite::ExportOptions& options) {
  Must(Rewrite(from, to,
               [&](auto& source, auto& draft) { return rewrite::Export(source, options, draft); }));
}

Status Rescale(const std::string& from, const std::string& to, const rewrite::Scale& scale) {
  return Rewrite(from, to,
                 [&](auto& source, auto& draft) { return rewrite::Rescale(source, scale, draft); });
}

Status Import(const Lines& lines, const std::string& like, const std::string& to) {
  return Rewrite(like, to, [&](auto& source, auto& draft) {
    rewrite::Importer importer(source, draft);
    for (std::size_t i = 0; i < lines.size(); ++i)
      WEIR_RETURN_IF_ERROR(importer.Add(lines[i], i + 1));
    return importer.Finish().status();
  });
}

// Each difference as "<change> <state> <key>|<before>|<after>".
struct Differences final : query::DiffSink {
  Status Begin(const query::Difference& difference) override {
    const DumpEntry& entry = difference.entry;
    lines.push_back("+~-"[static_cast<int>(difference.change)] + (' ' + entry.state) + ' ' +
                    entry.key);
    return {};
  }
  Status BeginValue(query::Side) override { return Continue("|"); }
  Status Continue(std::string_view text) override {
    lines.back() += text;
    return {};
  }
  Status End() override { return {}; }

  Lines lines;
};

Lines Diff(const std::string& before, const std::string& after) {
  Differences differences;
  Must(query::Diff(*Must(Source::Open(before)), *Must(Source::Open(after)), TinyScratch(),
                   differences));
  return differences.lines;
}

std::set<std::string> TraitsOf(const std::string& uri) {
  std::set<std::string> traits;
  const auto source = Must(Source::Open(uri));
  for (const Part& part : source->operators().front()) {
    for (const auto& [info, placement] : part.tables) {
      if (!info->values.empty()) traits.insert("value files");
      if (info->highest_fragment > 0) traits.insert("fragments");
      if (!placement.from.empty()) traits.insert("from");
      if (!placement.to.empty()) traits.insert("to");
      if (!placement.hidden.empty()) traits.insert("hidden states");
      for (const StateStats& state : info->states) {
        if (state.clears > 0) traits.insert("clears");
      }
    }
  }
  return traits;
}

class Histories : public testing::TestWithParam<std::uint64_t> {
 protected:
  // Through several parallelisms, so that files hold foreign groups.
  void SetUp() override {
    shape_.key_hash = GetParam() % 3 == 0 ? KeyHash::kHost : KeyHash::kXxh3;
    std::mt19937_64 random(GetParam());
    for (int run = 0; run < 3; ++run) {
      shape_.parallelism = 1 + random() % 4;
      history_ = std::make_unique<History>(random(), shape_, run == 0 ? "" : root_);
      history_->Run(250 * (run + 1));
      entries_ = history_->Publish(root_);
    }
  }

  // Asks with and without pruning. Returns how many files pruning saved.
  std::uint64_t Check(const std::string& uri, Query query,
                      const std::function<bool(const Expected&)>& wanted) const {
    const Collector pruned = Ask(uri, query);
    EXPECT_EQ(Sorted(pruned.keyed), LinesOf(entries_, wanted));
    query.prune = false;
    const Collector full = Ask(uri, query);
    EXPECT_EQ(pruned.lines, full.lines);
    return full.stats.files_read - pruned.stats.files_read;
  }

  std::uint64_t CheckQueries(const std::string& uri, int rounds) {
    const auto has = [](auto test) {
      return [test](const Expected& entry) { return std::ranges::any_of(entry.offers, test); };
    };
    std::uint64_t saved = 0;
    for (int round = 0; round < rounds; ++round) {
      const std::string tag = history_->RandomTag();
      const std::string other = history_->RandomTag();
      const ShopKey key = history_->RandomKey();
      const std::int64_t price = 70 + std::get<1>(key);
      SCOPED_TRACE(tag + " " + other + " " + std::to_string(price));
      saved +=
          Check(uri, {.conditions = {{"tag", Comparison::kEqual, {{tag}, {other}}}}},
                has([&](const Offer& offer) { return offer.tag == tag || offer.tag == other; }));
      Check(uri,
            {.conditions = {{"price", Comparison::kGreaterOrEqual, {{std::to_string(price)}}},
                            {"value.tag", Comparison::kLess, {{tag}}}}},
            has([&](const Offer& offer) { return offer.price >= price && offer.tag < tag; }));
      Check(uri, {.conditions = {{"shop", Comparison::kEqual, {{std::get<0>(key)}}}}},
            [&](const Expected& entry) { return std::get<0>(*entry.key) == std::get<0>(key); });
      const std::string key_text =
          '"' + std::get<0>(key) + "\"," + std::to_string(std::get<1>(key));
      Check(uri, {.key = key_text}, [&](const Expected& entry) { return entry.key == key; });
    }
    Check(uri, {.state = "recent", .conditions = {{"note", Comparison::kGreater, {{"note 9"}}}}},
          [](const Expected& entry) {
            return entry.state == "recent" && std::ranges::any_of(entry.offers, [](auto& offer) {
                     return offer.note > "note 9";
                   });
          });
    return saved;
  }

  // What a job sees that restores from the snapshot.
  Lines Restored(const std::string& uri, History::Shape shape) const {
    return Unplaced(LinesOf(History(0, shape, uri).Publish(directory_ / "restored")));
  }

  TempDir directory_;
  std::string root_ = directory_ / "root";
  std::string copy_ = directory_ / "copy";
  History::Shape shape_;
  std::unique_ptr<History> history_;
  std::vector<Expected> entries_;
};

// Or the other tests would prove less than they seem to.
TEST_P(Histories, HaveWhatCompactionAndLargeValuesLeaveBehind) {
  for (const std::string trait : {"clears", "fragments", "hidden states", "value files"}) {
    EXPECT_TRUE(TraitsOf(root_).contains(trait)) << trait;
  }
}

TEST_P(Histories, PrunedAnswersAreThoseOfTheBackend) {
  EXPECT_EQ(Sorted(Ask(root_).keyed), LinesOf(entries_));
  EXPECT_GT(CheckQueries(root_, 4), 0);
}

TEST_P(Histories, ExportsAnswerAndRestoreLikeTheOriginal) {
  const Lines dump = Ask(root_).lines;
  Export(root_, copy_, {.file_entries = 50});
  EXPECT_EQ(Ask(copy_).lines, dump);
  Export(root_, copy_, {.cluster_by = {"tag", "shop"}, .file_entries = 20});
  EXPECT_EQ(Ask(copy_).lines, dump);
  EXPECT_GT(CheckQueries(copy_, 2), 0);
  shape_.parallelism = 3;
  EXPECT_EQ(Restored(copy_, shape_), Unplaced(LinesOf(entries_)));
}

TEST_P(Histories, DumpImportDumpIsTheIdentityInAnyOrder) {
  const Lines dump = Ask(root_).lines;
  Lines shuffled = dump;
  std::ranges::shuffle(shuffled, std::mt19937_64(GetParam()));
  ASSERT_OK(Import(shuffled, root_, copy_));
  EXPECT_EQ(Ask(copy_).lines, dump);

  // Jobs that go on from the two must not differ either, as lists grow and values expire.
  const auto go_on = [&](const std::string& uri) {
    History next(1, shape_, uri);
    for (std::int64_t id = 1; id < History::kIds; ++id) next.Append({"a", id}, {"appended"});
    return LinesOf(next.Publish(directory_ / "next"));
  };
  EXPECT_EQ(go_on(copy_), go_on(root_));
}

TEST_P(Histories, RescalingKeepsEveryEntry) {
  ASSERT_OK(Rescale(root_, copy_, {.parallelism = 5}));
  EXPECT_EQ(Unplaced(Ask(copy_).keyed), Unplaced(LinesOf(entries_)));
  EXPECT_EQ(Diff(root_, copy_), Lines());

  const Status regrouped = Rescale(root_, copy_, {.parallelism = 3, .key_groups = 7});
  if (shape_.key_hash == KeyHash::kHost) {
    EXPECT_ERROR(regrouped, kIncompatible, "the host assigned");
    return;
  }
  ASSERT_OK(regrouped);
  EXPECT_EQ(Diff(root_, copy_), Lines());
  EXPECT_EQ(Restored(copy_, {.parallelism = 2, .key_groups = 7}), Unplaced(LinesOf(entries_)));
  for (const Expected& entry : std::span(entries_).first(3)) {
    const auto& [shop, id] = *entry.key;
    EXPECT_FALSE(Ask(copy_, {.key = '"' + shop + "\"," + std::to_string(id)}).lines.empty());
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Histories, testing::Values(1, 2, 3),
                         testing::PrintToStringParamName());

// Compaction cuts a large group into slices, and so leaves parts of files behind.
class HistoriesOfOneGroup : public Histories {
 protected:
  void SetUp() override {
    shape_ = {.parallelism = 1, .key_groups = 1};
    history_ = std::make_unique<History>(GetParam(), shape_);
    for (int round = 0; round < 20; ++round) {
      history_->Run(200);
      entries_ = history_->Publish(root_);
      const std::set<std::string> traits = TraitsOf(root_);
      if (traits.contains("from") && traits.contains("to")) return;
    }
    FAIL() << "no file was cut";
  }
};

TEST_P(HistoriesOfOneGroup, ShowOnlyWhatIsLeftOfEachFile) {
  EXPECT_EQ(Sorted(Ask(root_).keyed), LinesOf(entries_));
  EXPECT_GT(CheckQueries(root_, 4), 0);
  Export(root_, copy_, {});
  EXPECT_EQ(Diff(root_, copy_), Lines());
  for (const std::uint32_t groups : {1, 3}) {
    ASSERT_OK(Rescale(root_, copy_, {.key_groups = groups}));
    EXPECT_EQ(Unplaced(Ask(copy_).keyed), Unplaced(LinesOf(entries_)));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, HistoriesOfOneGroup, testing::Values(1, 2),
                         testing::PrintToStringParamName());

TEST(Rewriting, KeepsTheTimesOfTimeFilters) {
  const TempDir directory;
  History history(1, {});
  ASSERT_TRUE(history.PutGuarded({"a", 1}, 50));
  history.Publish(directory / "root");
  Export(directory / "root", directory / "export", {.cluster_by = {"tag"}});
  ASSERT_OK(Rescale(directory / "export", directory / "regrouped", {.key_groups = 5}));

  History restored(1, {.key_groups = 5}, directory / "regrouped");
  EXPECT_FALSE(restored.PutGuarded({"a", 1}, 50));
  EXPECT_TRUE(restored.PutGuarded({"a", 1}, 51));
}

TEST(Pruning, ASkippedFileStillHidesWhatItOverwrote) {
  const TempDir directory;
  History history(1, {.parallelism = 1});
  ASSERT_TRUE(history.PutGuarded({"a", 1}, 1));
  const std::string old_tag = history.Publish(directory / "root").at(0).offers.at(0).tag;
  ASSERT_TRUE(history.PutGuarded({"a", 1}, 2));
  const std::string new_tag = history.Publish(directory / "root").at(0).offers.at(0).tag;
  ASSERT_NE(old_tag, new_tag);

  const auto ask = [&](const std::string& tag) {
    const Collector answer =
        Ask(directory / "root", {.conditions = {{"tag", Comparison::kEqual, {{tag}}}}});
    return std::pair(answer.lines.size(), answer.stats.files_read);
  };
  using Outcome = std::pair<std::size_t, std::uint64_t>;
  EXPECT_EQ(ask(old_tag), Outcome(0, 2));
  EXPECT_EQ(ask(new_tag), Outcome(1, 1));
  EXPECT_EQ(ask("absent"), Outcome(0, 0));
}

TEST(Pruning, ASkippedFileStillHidesTheListThatItCleared) {
  const TempDir directory;
  History history(1, {.parallelism = 1});
  history.Append({"a", 1}, {"old", 1, std::string(2000, 'n')});
  history.Publish(directory / "root");
  history.ClearLog({"a", 1});
  history.Append({"a", 1}, {"new"});
  const Lines list = LinesOf(history.Publish(directory / "root"));
  const auto ask = [&](const std::string& tag) {
    return Ask(directory / "root", {.conditions = {{"tag", Comparison::kEqual, {{tag}}}}}).lines;
  };
  EXPECT_EQ(ask("old"), Lines());
  EXPECT_EQ(ask("new"), list);
  EXPECT_EQ(list.at(0).find("old"), std::string::npos);
}

TEST(Diffing, StreamsListsThatAreLargerThanItsMemory) {
  const TempDir directory;
  History history(1, {});
  const auto value_of = [&](const std::string& root) {
    const std::string line = history.Publish(directory / root).at(0).line;
    const std::size_t start = line.find(R"("value":)") + 8;
    return line.substr(start, line.size() - start - 1);
  };
  history.Publish(directory / "empty");
  for (int i = 0; i < 300; ++i) history.Append({"a", 1}, {"t", i, std::string(700, 'n')});
  const std::string before = value_of("before");
  history.Append({"a", 1}, {"last"});
  const std::string after = value_of("after");

  const std::string entry = R"( log ["a",1]|)";
  EXPECT_EQ(Diff(directory / "before", directory / "before"), Lines());
  EXPECT_EQ(Diff(directory / "before", directory / "after"),
            Lines{'~' + entry + before + '|' + after});
  EXPECT_EQ(Diff(directory / "empty", directory / "after"), Lines{'+' + entry + after});
  EXPECT_EQ(Diff(directory / "before", directory / "empty"), Lines{'-' + entry + before});
}

TEST(Importing, KeepsBytesThatDoNotFitTheirSchema) {
  const TempDir directory;
  History(1, {.parallelism = 1, .key_hash = KeyHash::kHost}).Publish(directory / "like");
  const Lines lines = {
      R"({"operator":"shops","subtask":0,"state":"latest","kind":"value","key_group":3,)"
      R"("key":{"raw_hex":"ff"},"namespace":{"raw_hex":"01"},"value":{"raw_hex":""}})"};
  ASSERT_OK(Import(lines, directory / "like", directory / "new"));
  EXPECT_EQ(Ask(directory / "new").lines, lines);
}

TEST(Sorting, IsStableThroughSeveralRoundsOfMerging) {
  query::Scratch scratch = TinyScratch();
  scratch.sort_bytes = 200;
  query::Sorter sorter(scratch);
  std::mt19937_64 random(1);
  std::vector<std::pair<std::string, std::string>> records;
  for (int i = 0; i < 1500; ++i) {
    const std::string value = std::to_string(i) + std::string(i % 500 == 0 ? 100'000 : 0, 'v');
    records.emplace_back(std::string(random() % 3, static_cast<char>(random() % 8 * 32)), value);
    ASSERT_OK(sorter.Add(records.back().first, value));
  }
  std::ranges::stable_sort(records, {}, [](const auto& record) { return record.first; });
  decltype(records) drained;
  ASSERT_OK(sorter.Drain([&](std::string_view key, std::string_view value) {
    drained.emplace_back(key, value);
    return Status();
  }));
  EXPECT_TRUE(drained == records);
}

TEST(Conditions, KeepTheirValuesAsText) {
  const auto parse = [](std::string_view text) {
    const query::Condition condition = Must(query::Condition::Parse(text));
    Lines operands;
    for (const query::Operand& operand : condition.operands) operands.push_back(operand.text);
    return std::tuple(condition.field, condition.comparison, operands);
  };
  using Parsed = std::tuple<std::string, Comparison, Lines>;
  EXPECT_EQ(parse("a="), Parsed("a", Comparison::kEqual, {""}));
  EXPECT_EQ(parse("a==x"), Parsed("a", Comparison::kEqual, {"x"}));
  EXPECT_EQ(parse(R"(a=x , ,"y,""z",5")"),
            Parsed("a", Comparison::kEqual, {"x ", " ", "y,\"z", "5\""}));
  EXPECT_EQ(parse(R"("a<b">=c=d)"), Parsed(R"("a<b")", Comparison::kGreaterOrEqual, {"c=d"}));
  for (const std::string_view bad : {"a", "=x", "!=x", "a!x", "a<1,2", "a=\"x", "a=\"x\"y"}) {
    EXPECT_ERROR(query::Condition::Parse(bad), kInvalidArgument, "") << bad;
  }
}

}  // namespace
}  // namespace weir::test
