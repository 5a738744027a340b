// What comes back from a stored snapshot, and what is refused.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "repository/helpers.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/stored_snapshot.h"
#include "weir/operator_state.h"
#include "weir/timers.h"
#include "weir/windows.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using Items = std::vector<std::string>;

class Restore : public testing::Test {
 protected:
  std::unique_ptr<Operator> Rescaled(std::uint32_t parallelism,
                                     const BackendOptions& options = {}) {
    const Snapshot snapshot = place_.Load();
    return std::make_unique<Operator>(parallelism, &snapshot, options);
  }

  RestoreSource Source() const { return Must(place_.Load().Source("default")); }

  // Runs `work` in a child process, which SIGKILL ends while all that `work` returns is open.
  static void RunAndKill(const auto& work) {
    const pid_t child = fork();
    if (child == 0) {
      try {
        const auto open = work();
        std::ignore = raise(SIGKILL);
      } catch (const std::exception&) {
        _exit(1);
      }
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  }

  TempDir directory_;
  Place place_ = {directory_ / "root"};
  Repository repository_ = place_.Open({.retain = 1});
  BackendOptions in_work_ = {.directory = directory_ / "work"};
};

OperatorListState ListOf(Backend& backend, Redistribution how) {
  return Must(OperatorListState::Declare(backend, {.name = "offsets"}, how));
}

TimerQueue TimersOf(Backend& backend) {
  return Must(TimerQueue::Declare(backend, {.name = "timers"}, kEvent));
}

TEST_F(Restore, AUriNamesARootOrOneSnapshotWhereverItIsMoved) {
  EXPECT_ERROR(Snapshot::Load(place_.uri), kNotFound, "no complete snapshot", place_.uri);
  EXPECT_FALSE(fs::exists(place_.uri));
  Operator job;
  job.Fill(10);
  const Repository repository = place_.Open();
  const SnapshotInfo first = job.Save(repository);
  job.Save(repository);
  EXPECT_EQ(Must(Snapshot::Load(first.uri)).info().published, first.published);
  EXPECT_ERROR(place_.Load().Source("other"), kNotFound, "no operator 'other'", "'default'");

  const Place moved = {directory_ / "snapshots/1"};  // A root that looks like one snapshot.
  fs::create_directory(directory_ / "snapshots");
  fs::rename(place_.uri, moved.uri);
  EXPECT_EQ(moved.Load().info().id, 2);
  EXPECT_EQ(moved.Load(1).info().id, 1);
  EXPECT_EQ(moved.Restored(), job.written);
  EXPECT_LT(job.Save(moved.Claiming(moved.Load())).uploaded_bytes, first.bytes / 2);
}

TEST_F(Restore, ASnapshotShowsEachStateOfAllPartsOnceWithoutItsFiles) {
  Operator job(3);
  job.Fill(30);
  for (const auto& backend : job.backends) {
    TimersOf(*backend);
    ASSERT_OK(ListOf(*backend, Redistribution::kSplit).Append("7"));
  }
  Must(RawMapState::Declare(*job.backends[1], {.owner = "join", .name = "value"}));
  Must(RawListState::Declare(*job.backends[2], {.name = "rows", .host_data = "the host's"}));
  job.Save(repository_);
  fs::remove_all(place_.uri + "/data");

  using Shown = std::tuple<std::string, std::string, StateKind, std::string>;
  std::multiset<Shown> shown;
  for (const StateDescriptor& state : Must(place_.Load().States("default"))) {
    shown.emplace(state.owner, state.name, state.kind, state.host_data);
  }
  EXPECT_EQ(shown, (std::multiset<Shown>{{"", "value", StateKind::kValue, ""},
                                         {"", "timers", StateKind::kEventTimers, ""},
                                         {"", "offsets", StateKind::kSplitList, ""},
                                         {"join", "value", StateKind::kMap, ""},
                                         {"", "rows", StateKind::kList, "the host's"}}));
}

TEST_F(Restore, AskingForTheStatesOfAnUnknownOperatorNamesTheKnownOnes) {
  Operator().Save(repository_);
  EXPECT_ERROR(place_.Load().States("other"), kNotFound, "no operator 'other'", "'default'");
}

TEST_F(Restore, LinksOnlyTheFilesOfItsOwnGroups) {
  Operator job(4);
  job.Fill(100);
  job.Save(repository_);
  in_work_.parallelism = 2;
  const auto half = Must(Backend::Restore(in_work_, Source()));
  std::multiset<std::uintmax_t> links;
  for (const auto& file : fs::directory_iterator(place_.uri + "/data")) {
    links.insert(file.hard_link_count());
  }
  EXPECT_EQ(links, (std::multiset<std::uintmax_t>{1, 1, 2, 2}));
}

TEST_F(Restore, ADamagedOrMissingFileIsRefusedByName) {
  Operator job;
  job.Fill(50);
  job.Save(repository_);
  const std::string name = place_.Names("data/").at(0);
  FlipByte(place_.uri + "/" + name);
  EXPECT_ERROR(Backend::Restore(in_work_, Source()), kCorruption, place_.uri + "/" + name);
  fs::remove(place_.uri + "/" + name);
  EXPECT_ERROR(Backend::Restore(in_work_, Source()), kNotFound, name, "missing");
  EXPECT_TRUE(fs::is_empty(in_work_.directory));
}

TEST_F(Restore, NewerFormatsAreRefusedAndLeftAlone) {
  Operator job;
  job.Fill(5);
  job.Save(repository_);
  const RestoreSource newer = {{Must(Seal({"", "WEIP", 3}, "new"))}};
  EXPECT_ERROR(Backend::Restore(in_work_, newer), kIncompatible, "newer format 3");

  WriteFile(place_.uri + "/" + OutcomeName(1), Must(Seal({"", "WEIM", 2}, "new")));
  const std::vector<std::string> before = place_.Names();
  EXPECT_ERROR(Snapshot::Load(place_.uri), kIncompatible, "manifest", "newer format 2");
  EXPECT_ERROR(place_.Open().Collect(), kIncompatible, "newer format 2");
  EXPECT_EQ(place_.Names(), before);
}

TEST(ManifestFormat, IsAsDocumentedAndRefusesEveryPrefix) {
  const Manifest manifest = {.id = 300,
                             .job = {0, 1},
                             .attempt = {0, 2},
                             .files = {{{0, 3}, {.size = 9, .uploader = 7}}},
                             .operators = {{"op", {"part"}}}};
  const auto hash = [](char last) { return std::string(15, '\0') + last; };
  const std::string content = "\xAC\x02" + hash(1) + hash(2) + "\x80" + std::string(7, '\0') +
                              "\1" + hash(3) + "\x09\x07" + "\1\2op\1\4part";
  const EnvelopeKind kind = {"", "WEIM", 1};
  EXPECT_EQ(Must(Unseal(kind, Must(EncodeManifest(manifest)))), content);
  EXPECT_EQ(Must(DecodeManifest(Must(Seal(kind, content)))).operators, manifest.operators);
  for (std::size_t size = 0; size < content.size(); ++size) {
    EXPECT_ERROR(DecodeManifest(Must(Seal(kind, content.substr(0, size)))), kCorruption,
                 "manifest");
  }
}

TEST_F(Restore, ExactlyTheWritesBeforeTheBarrierSurviveAKill) {
  RunAndKill([&] {
    auto job = std::make_unique<Operator>(1, nullptr, in_work_);
    Backend& backend = *job->backends[0];
    const auto write = [&](const std::string& text, std::int64_t time) {
      job->Put(text, text);
      Must(TimersOf(backend).Register(time));
      Must(ListOf(backend, Redistribution::kSplit).Append(text));
    };
    write("before", 20);
    const PendingSnapshot snapshot = Must(repository_.Begin({"default"}));
    job->AddTo(snapshot);
    write("after", 10);
    Must(snapshot.Publish());
    return job;
  });
  const auto job = Rescaled(1, in_work_);
  EXPECT_EQ(job->Scan(), (Contents{{"before", "before"}}));
  EXPECT_EQ(Must(TimersOf(*job->backends[0]).Pop()).value().time, 20);
  EXPECT_FALSE(Must(TimersOf(*job->backends[0]).Pop()));
  EXPECT_EQ(Must(ListOf(*job->backends[0], Redistribution::kSplit).Get()), Items{"before"});
}

TEST_F(Restore, AFlushedWriteIsGoneAfterAKillAndCountsAsAChange) {
  const RawWriteFilter filter = {.clock = 0, .skip_equal_bytes = true};
  {
    Operator job;
    job.Put("count", "10");
    job.Save(repository_);
  }
  RunAndKill([&] {
    auto job = Rescaled(1, in_work_);
    Must(job->values[job->Enter("count")].Put("15", filter, 100));
    job->Compact();
    return job;
  });
  EXPECT_EQ(Operator(1, nullptr, in_work_).Get("count"), std::nullopt);
  const auto job = Rescaled(1, in_work_);
  EXPECT_EQ(job->Get("count"), "10");
  EXPECT_EQ(Must(job->values[0].Put("15", filter, 100)), WriteOutcome::kWritten);
}

TEST_F(Restore, OperatorsInOneDirectoryAndSnapshotStayApart) {
  BackendOptions other = in_work_;
  other.operator_id = "../other";
  {
    Operator a(1, nullptr, in_work_);
    Operator b(1, nullptr, other);
    a.Put("k", "a");
    b.Put("k", "b");
    a.Compact();
    EXPECT_ERROR(Backend::Open(in_work_), kAlreadyExists, "'default'");

    const PendingSnapshot wrong = Must(repository_.Begin({"default"}));
    b.AddTo(wrong);
    EXPECT_ERROR(wrong.Publish(), kInvalidArgument, "not begun for operator '../other'");
    const PendingSnapshot both = Must(repository_.Begin({"default", other.operator_id}));
    a.AddTo(both);
    b.AddTo(both);
    EXPECT_EQ(Must(both.Publish()).operators, (Items{"../other", "default"}));
  }
  EXPECT_EQ(Rescaled(2, in_work_)->Get("k"), "a");
  EXPECT_EQ(Rescaled(2, other)->Get("k"), "b");
}

TEST_F(Restore, DeletedKeysStayDeletedThroughRescales) {
  auto job = std::make_unique<Operator>();
  job->Fill(200);
  int round = 0;
  for (const std::uint32_t parallelism : {2, 1, 3}) {
    job->Save(repository_);
    const Contents before = job->written;
    job = Rescaled(parallelism);
    job->written = before;
    ASSERT_EQ(job->Scan(), before);
    for (int key = ++round; key < 200; key += 5) job->Erase(std::to_string(key));
    for (int key = round; key < 200; key += 7) job->Put(std::to_string(key), Noise(9, round));
  }
  for (int pass = 0; pass < 2; ++pass, job->Compact()) {
    EXPECT_EQ(job->Scan(), job->written);
    for (int i = 0; i < 200; ++i) {
      const auto expected = job->written.find(std::to_string(i));
      EXPECT_EQ(job->Get(std::to_string(i)),
                expected == job->written.end() ? std::nullopt : std::optional(expected->second));
    }
  }
}

TEST_F(Restore, AFileThatWasSplitIsWholeAgainInAnyGrouping) {
  for (const int keys : {1, 5, 1000}) {  // With few, most groups are empty.
    auto job = std::make_unique<Operator>();
    job->Fill(keys);
    const Contents written = job->written;
    for (const std::uint32_t parallelism : {7, 3, 16, 5, 1, 2}) {
      job->Save(repository_);
      job = Rescaled(parallelism);
      ASSERT_EQ(job->Scan(), written);
      for (const auto& [key, value] : written) ASSERT_EQ(job->Get(key), value);
    }
  }
}

TEST_F(Restore, PartsThatDisagreeAboutAFileAreRefused) {
  Operator whole;
  whole.Fill(1000);
  whole.Save(repository_);
  Rescaled(2)->Save(repository_);
  RestoreSource source = Source();
  Part part = Must(DecodePart(source.descriptions.at(0)));
  auto altered = std::make_shared<TableInfo>(*part.tables.at(0).info);
  ++altered->groups.back().end;
  part.tables[0].info = altered;
  source.descriptions[0] = Must(EncodePart(part));
  EXPECT_ERROR(Backend::Restore(in_work_, source), kCorruption, "disagree about file");
}

TEST_F(Restore, GroupsThatWereGivenAwayLeaveTheDisk) {
  Operator whole;
  for (int key = 0; key < 4000; ++key) {
    whole.Put(std::to_string(key), Noise(1000, key));
    ASSERT_OK(TimersOf(*whole.backends[0]).Register(key));
  }
  const std::uint64_t original = whole.Save(repository_).bytes;
  const auto split = Rescaled(8);
  std::uint64_t on_disk = 0;
  for (const auto& backend : split->backends) {
    backend->PauseCompaction(false);
    ASSERT_OK(backend->Flush());
    on_disk += backend->metrics().disk_bytes;
  }
  EXPECT_LT(on_disk, original * 3 / 2);
  EXPECT_LT(split->Save(repository_).bytes, original * 3 / 2);
  EXPECT_TRUE(split->Scan() == whole.written);
  int timers = 0;
  for (const auto& backend : split->backends) {
    const TimerQueue queue = TimersOf(*backend);
    for (; const auto timer = Must(queue.Pop()); ++timers) {
      ASSERT_TRUE(backend->groups().Contains(timer->group));
    }
  }
  EXPECT_EQ(timers, 4000);
}

TEST_F(Restore, EachMismatchIsRefusedBeforeAnyWrite) {
  Operator job(3);
  job.Fill(30);
  job.Save(repository_);
  BackendOptions options = in_work_;
  options.key_groups = 256;
  EXPECT_ERROR(Backend::Restore(options, Source()), kIncompatible, "128 key groups", "256");
  options = in_work_;
  options.key_hash = KeyHash::kHost;
  EXPECT_ERROR(Backend::Restore(options, Source()), kIncompatible, "hash function");
  RestoreSource source = Source();
  source.descriptions.push_back(source.descriptions[1]);
  EXPECT_ERROR(Backend::Restore(in_work_, source), kInvalidArgument, "given twice", "instance 1");
  source.descriptions.resize(2);
  EXPECT_ERROR(Backend::Restore(in_work_, source), kNotFound, "instance 2 of 3 is missing");
  EXPECT_FALSE(fs::exists(in_work_.directory));
}

TEST_F(Restore, AGrowingUnionListIsRefusedAndARewrittenOneStays) {
  in_work_.max_union_bytes = 100'000;
  for (const bool clears : {true, false}) {
    auto job = std::make_unique<Operator>(8);
    for (int round = 0; round < (clears ? 5 : 2); ++round) {
      for (const auto& backend : job->backends) {
        const OperatorListState list = ListOf(*backend, Redistribution::kUnion);
        ASSERT_EQ(Must(list.Get()).size(), round == 0 ? 0 : 8);
        if (clears) Must(list.Clear());
        Must(list.Append(Noise(500, backend->groups().begin)));
      }
      job->Save(repository_);
      job.reset();
      if (clears || round == 0) job = Rescaled(8, in_work_);
    }
  }
  in_work_.parallelism = 8;
  EXPECT_ERROR(Backend::Restore(in_work_, Source()), kLimitExceeded, "'offsets'", "72 entries",
               "x 8 instances", "split list");
}

TEST_F(Restore, EachItemOfASplitListLandsExactlyOnce) {
  const Items all = {"a", "", "a", "b", "", "c", "d", "e", "a", "f", "g", "h", "i"};
  const auto list = [](Backend& backend, std::size_t count) {
    return Must(OperatorListState::Declare(backend, {.name = std::to_string(count)},
                                           Redistribution::kSplit));
  };
  for (std::uint32_t from = 1; from <= 8; ++from) {
    Operator job(from);
    for (const std::size_t count : {0, 1, 13}) {
      for (const auto& backend : job.backends) list(*backend, count);
      for (std::size_t i = 0; i < count; ++i) {
        Must(list(*job.backends[i * from / count], count).Append(all[i]));
      }
    }
    job.Save(repository_);
    for (std::uint32_t to = 1; to <= 8; ++to) {
      const auto next = Rescaled(to);
      for (const std::size_t count : {0, 1, 13}) {
        for (std::uint32_t instance = 0; instance < to; ++instance) {
          Items share;
          for (std::size_t i = 0; i < count; ++i) {
            if ((to == from ? i * from / count : i % to) == instance) share.push_back(all[i]);
          }
          EXPECT_EQ(Must(list(*next->backends[instance], count).Get()), share) << from << to;
        }
      }
    }
  }
}

TEST_F(Restore, SplitListsStayWithTheirInstancesAtTheSameParallelism) {
  auto job = std::make_unique<Operator>(2);
  for (const char* entry : {"a", "b"}) {
    ASSERT_OK(ListOf(*job->backends[1], Redistribution::kSplit).Append(entry));
  }
  for (int undeclared_runs = 0; undeclared_runs < 2; ++undeclared_runs) {
    job->Save(repository_);
    job = Rescaled(2);
  }
  EXPECT_EQ(Must(ListOf(*job->backends[0], Redistribution::kSplit).Get()), Items());
  EXPECT_EQ(Must(ListOf(*job->backends[1], Redistribution::kSplit).Get()), (Items{"a", "b"}));
}

struct Offer {
  std::string seller;
  std::int64_t cents = 0;
  bool in_stock = false;
  WEIR_FIELDS(Offer, seller, cents, in_stock);
};

// Without `in_stock`, reordered, and with a new field.
struct Reshaped {
  std::int64_t cents = 0;
  std::string note;
  std::string seller;
  WEIR_FIELDS(Reshaped, cents, note, seller);
};

struct Retyped {
  std::string cents;
  WEIR_FIELDS(Retyped, cents);
};

class Evolution : public Restore {
 protected:
  void SetUp() override {
    Operator job(2);
    for (std::int64_t i = 0; i < kKeys; ++i) {
      Backend& backend = *job.backends[job.Enter(std::to_string(i))];
      Must(Must(ValueState<Offer>::Declare(backend, {.name = "offer"})).Put({"shop", i, true}));
    }
    job.Save(repository_);
  }

  // Restores, checks each key, and takes a snapshot for the next call.
  template <typename T>
  void Check(std::uint32_t parallelism, const auto& expected, const Migration& migrate = {},
             const FieldChanges& changes = {}) {
    const auto job = Rescaled(parallelism);
    for (std::int64_t i = 0; i < kKeys; ++i) {
      Backend& backend = *job->backends[job->Enter(std::to_string(i))];
      const auto state = Must(
          ValueState<T>::Declare(backend, {.name = "offer", .field_changes = changes}, migrate));
      EXPECT_EQ(Encoded(Must(state.Get()).value()), Encoded(expected(i)));
    }
    job->Save(repository_);
  }

  static constexpr std::int64_t kKeys = 40;
};

TEST_F(Evolution, FieldsMayBeAddedRemovedAndReordered) {
  const auto reshaped = [](std::int64_t i) { return Reshaped{i, "", "shop"}; };
  Check<Reshaped>(3, reshaped, {}, {.dropped = {"in_stock"}});
  Check<Reshaped>(1, reshaped);
  Check<Offer>(2, [](std::int64_t i) { return Offer{"shop", i, false}; }, {},
               {.dropped = {"note"}});
}

struct Renamed {
  std::string seller;
  std::int64_t total = 0;
  bool in_stock = false;
  WEIR_FIELDS(Renamed, seller, total, in_stock);
};

const FieldChanges kCentsToTotal = {.renamed = {{"cents", "total"}}};

TEST_F(Evolution, ARenamedFieldKeepsItsDataOrIsRefused) {
  EXPECT_ERROR(ValueState<Renamed>::Declare(*Rescaled(1)->backends[0], {.name = "offer"}),
               kIncompatible, "state 'offer'", "loses field 'cents' and gains 'total'");
  for (const std::uint32_t parallelism : {3, 1}) {
    Check<Renamed>(
        parallelism, [](std::int64_t i) { return Renamed{"shop", i, true}; }, {}, kCentsToTotal);
  }
}

TEST_F(Evolution, OperatorStateAndWindowsFollowTheSameRule) {
  WindowOptions options = {.shape = WindowShape::Tumbling(10)};
  {
    const auto job = Rescaled(1);
    Backend& backend = *job->backends[job->Enter("key")];
    Must(Must(OperatorListState::Declare(backend, {.name = "l", .value_schema = SchemaOf<Offer>()},
                                         Redistribution::kSplit))
             .Append(Encoded(Offer{"shop", 5})));
    const auto ignore = [](std::string_view, Window, const ListState<Offer>&) { return Status(); };
    Must(Must(BufferingWindows<Offer>::Declare(backend, options, ignore)).Add(1, {"shop", 7}));
    job->Save(repository_);
  }
  const auto job = Rescaled(1);
  Backend& backend = *job->backends[0];
  StateDescriptor list = {.name = "l", .value_schema = SchemaOf<Renamed>()};
  EXPECT_ERROR(OperatorListState::Declare(backend, list, Redistribution::kSplit), kIncompatible,
               "'cents'");
  list.field_changes = kCentsToTotal;
  EXPECT_EQ(Must(Must(OperatorListState::Declare(backend, list, Redistribution::kSplit)).Get()),
            Items{Encoded(Renamed{"shop", 5})});

  std::int64_t total = 0;
  const auto add_up = [&](std::string_view, Window, const ListState<Renamed>& elements) {
    total += Must(elements.Get()).at(0).total;
    return Status();
  };
  EXPECT_ERROR(BufferingWindows<Renamed>::Declare(backend, options, add_up), kIncompatible,
               "'cents'");
  options.field_changes = kCentsToTotal;
  backend.AdvanceClock(kEvent, 10);
  Must(Must(BufferingWindows<Renamed>::Declare(backend, options, add_up)).Fire());
  EXPECT_EQ(total, 7);
}

TEST_F(Evolution, AMigrationRunsOnceForEachValue) {
  int calls = 0;
  const Migration migrate = [&](const StateDescriptor&, std::string_view bytes, std::string& out) {
    Offer offer;
    EXPECT_TRUE(Decode(bytes, offer));
    Encode(Retyped{std::to_string(offer.cents)}, out);
    ++calls;
    return Status();
  };
  for (const std::uint32_t parallelism : {3, 1}) {
    Check<Retyped>(parallelism, [](std::int64_t i) { return Retyped{std::to_string(i)}; }, migrate);
  }
  EXPECT_EQ(calls, kKeys);
}

TEST_F(Evolution, AnIncompatibleChangeShowsBothSchemasAndChangesNothing) {
  const auto job = Rescaled(1);
  EXPECT_ERROR(ValueState<Retyped>::Declare(*job->backends[0], {.name = "offer"}), kIncompatible,
               SchemaOf<Offer>().type, SchemaOf<Retyped>().type);
  job->Save(repository_);
  EXPECT_EQ(job->backends[0]->metrics().bytes_drained, 0);
  Check<Offer>(2, [](std::int64_t i) { return Offer{"shop", i, true}; });
}

}  // namespace
}  // namespace weir::test
