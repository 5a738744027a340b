// Reads from a store or a slow disk wait together, and not in turn.

#include "backend/instance.h"
#include "core/helpers.h"
#include "core/wave_store.h"
#include "runtime/disk/work_file.h"
#include "support/failing_files.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr std::uint64_t kBatch = 64;
constexpr std::size_t kSmall = 600;
constexpr std::size_t kLarge = 20'000;  // Such a value is in a value file.

// A slice of one piece of noise, which is slow to make.
std::string_view ValueOf(std::uint64_t number, std::size_t size = kSmall) {
  static const std::string kNoise = Noise(kMiB + kLarge, 1);
  return std::string_view(kNoise).substr(number * 7'919 % kMiB, size);
}

std::vector<std::string> KeysAcross(std::uint64_t keys) {
  std::vector<std::string> batch;
  batch.reserve(kBatch);
  for (std::uint64_t i = 0; i < kBatch; ++i) batch.push_back(Encoded(i * (keys / kBatch) + i % 2));
  return batch;
}

std::uint64_t NumberOf(std::string_view key) {
  std::uint64_t number = 0;
  EXPECT_TRUE(Decode(key, number));
  return number;
}

// A test writes its state, and then restores it from a store, from which no file comes by itself.
class FromAStore : public testing::Test {
 protected:
  FromAStore() { Start({}); }

  void Start(BackendOptions options, Seams seams = {}) {
    backend_.reset();
    options_ = std::move(options);
    options_.directory = directory_.path();
    backend_ = Must(seams.Open(options_));
    backend_->PauseCompaction(true);
  }

  // Each run has every so-manyth key.
  void WriteRuns(std::uint64_t runs, std::uint64_t keys, FunctionRef<void(std::uint64_t)> write) {
    for (std::uint64_t run = 0; run < runs; ++run) {
      for (std::uint64_t key = run; key < keys; key += runs) {
        Enter(Encoded(key));
        write(key);
      }
      Must(backend_->Flush());
    }
  }

  void Enter(std::string_view key, std::string_view name_space = {}) {
    Must(options_.key_hash == KeyHash::kHost ? backend_->SetKey(key, NumberOf(key) % 128)
                                             : backend_->SetKey(key));
    Must(backend_->SetNamespace(name_space));
  }

  // Files come unasked while the disk has room, so a neighbour takes nearly all of it.
  void Restore() {
    store_ = std::make_shared<WaveStore>(SavedSnapshot::Of({Must(backend_->Snapshot())}),
                                         std::chrono::milliseconds(20));
    backend_.reset();
    options_.local_disk = DiskBudget(8192 * kMiB);
    neighbour_ = Must(Backend::Open({.directory = directory_.path(),
                                     .operator_id = "neighbour",
                                     .local_disk = options_.local_disk}));
    const auto& directory = Instance::Of(*neighbour_).storage.lsm()->home().directory;
    filler_ = directory->NewWorkFile(".filler");
    Must(filler_->AwaitRoomFor(7168 * kMiB));
    backend_ = Must(Backend::Restore(options_, WaveStore::SourceOf(store_)));
  }

  // One after the other, each request would be a wave.
  void ExpectOverlap(std::uint64_t min_requests, std::uint64_t max_waves) {
    const auto [requests, waves] = store_->TakeCounts();
    RecordProperty("requests", static_cast<int>(requests));
    RecordProperty("waves", static_cast<int>(waves));
    EXPECT_GE(requests, min_requests);
    EXPECT_LE(waves, max_waves) << "for " << requests << " requests";
  }

  RawValueState Value() { return Must(RawValueState::Declare(*backend_, {.name = "v"})); }
  RawListState List() { return Must(RawListState::Declare(*backend_, {.name = "l"})); }
  RawMapState Map() { return Must(RawMapState::Declare(*backend_, {.name = "m"})); }
  TimerQueue Timers() { return Must(TimerQueue::Declare(*backend_, {.name = "t"}, kEvent)); }

  void ReadABatchOfValues(std::uint64_t keys, std::size_t size, std::string_view name_space) {
    WriteRuns(4, keys, [&, state = Value()](std::uint64_t key) {
      Must(backend_->SetNamespace(name_space));
      Must(state.Put(ValueOf(key, size)));
    });
    Restore();
    const std::vector<std::string> batch = KeysAcross(keys);
    std::vector<StateAddress> addresses;
    addresses.reserve(batch.size());
    for (const std::string& key : batch)
      addresses.push_back({key, name_space, {}, NumberOf(key) % 128});
    const RawValueState state = Value();
    state.Prefetch(addresses);
    for (const std::string& key : batch) {
      Enter(key, name_space);
      ASSERT_EQ(Must(state.Get()), ValueOf(NumberOf(key), size));
    }
    ExpectOverlap(32, 10);
  }

  TempDir directory_;
  BackendOptions options_;
  std::shared_ptr<WaveStore> store_;
  std::unique_ptr<Backend> neighbour_;
  std::shared_ptr<WorkFile> filler_;
  std::unique_ptr<Backend> backend_;
};

TEST_F(FromAStore, ABatchOfValuesComesTogether) { ReadABatchOfValues(40'000, kSmall, ""); }

TEST_F(FromAStore, ABatchInANamespaceComesTogether) { ReadABatchOfValues(40'000, kSmall, "w"); }

TEST_F(FromAStore, ABatchOfLargeValuesComesTogether) { ReadABatchOfValues(1'500, kLarge, ""); }

TEST_F(FromAStore, ABatchInTheHostsGroupsComesTogether) {
  Start({.key_hash = KeyHash::kHost});
  ReadABatchOfValues(40'000, kSmall, "");
}

TEST_F(FromAStore, ABatchOfBareKeysInFlinksGroupsComesTogether) {
  Start({.key_hash = KeyHash::kFlink, .key_schema = {"i64"}});
  WriteRuns(4, 40'000, [state = Value()](std::uint64_t key) { Must(state.Put(ValueOf(key))); });
  Restore();
  const std::vector<std::string> batch = KeysAcross(40'000);
  const RawValueState state = Value();
  state.Prefetch(std::vector<std::string_view>(batch.begin(), batch.end()));
  for (const std::string& key : batch) {
    Enter(key);
    ASSERT_EQ(Must(state.Get()), ValueOf(NumberOf(key)));
  }
  ExpectOverlap(32, 10);
}

TEST_F(FromAStore, ABatchOfListsComesTogether) {
  constexpr std::uint64_t kKeys = 10'000;
  for (std::uint64_t run = 0; run < 3; ++run) {
    // The second run's fragments are in a value file.
    WriteRuns(1, kKeys, [&, list = List()](std::uint64_t key) {
      Must(list.Append(ValueOf(key + run, run == 1 ? 1'500 : kSmall)));
    });
  }
  Restore();
  const std::vector<std::string> batch = KeysAcross(kKeys);
  std::vector<StateAddress> addresses;
  addresses.reserve(batch.size());
  for (const std::string& key : batch) addresses.push_back({key});
  const RawListState list = List();
  list.Prefetch(addresses);
  for (const std::string& key : batch) {
    Enter(key);
    const std::vector<std::string> elements = ElementsOf(list);
    ASSERT_EQ(elements.size(), 3U);
    ASSERT_EQ(elements[1], ValueOf(NumberOf(key) + 1, 1'500));
  }
  ExpectOverlap(100, 16);
}

TEST_F(FromAStore, ABatchOfEntriesAndOfWholeMapsComesTogether) {
  constexpr std::uint64_t kKeys = 12'000;
  for (const char* map_key : {"a", "b", "c"}) {
    WriteRuns(1, kKeys, [&, map = Map()](std::uint64_t key) {
      if (*map_key == 'b' && key % 2 == 1) Must(map.Clear());
      Must(map.Put(map_key, ValueOf(key)));
    });
  }
  Restore();
  const std::vector<std::string> batch = KeysAcross(kKeys);
  const auto is_scanned = [](const std::string& key) { return NumberOf(key) < kKeys / 2; };
  std::vector<StateAddress> addresses;
  for (const std::string& key : batch) {
    addresses.push_back({key});
    if (!is_scanned(key)) addresses.back().map_key = "a";
  }
  const RawMapState map = Map();
  map.Prefetch(addresses);
  for (const std::string& key : batch) {
    Enter(key);
    const bool was_cleared = NumberOf(key) % 2 == 1;
    if (is_scanned(key)) {
      ASSERT_EQ(KeysOf(map).size(), was_cleared ? 2U : 3U);
    } else {
      ASSERT_EQ(Must(map.Get("a")).has_value(), !was_cleared);
    }
  }
  ExpectOverlap(64, 14);
}

TEST_F(FromAStore, OneLookUpOpensAllRunsTogether) {
  WriteRuns(16, 16'000, [state = Value()](std::uint64_t key) { Must(state.Put(ValueOf(key))); });
  Restore();
  Enter(Encoded(std::uint64_t{8'000}));  // It is in the oldest run.
  EXPECT_EQ(Must(Value().Get()), ValueOf(8'000));
  ExpectOverlap(16, 5);
}

class AMapInSixteenRuns : public FromAStore {
 protected:
  AMapInSixteenRuns() {
    for (std::uint64_t run = 0; run < 16; ++run) {
      WriteRuns(1, 1'000, [&, map = Map()](std::uint64_t key) {
        if (key % 100 == 99) Must(map.Clear());
        Must(map.Put(Encoded(run), ValueOf(key + run)));
      });
    }
    Restore();
    Enter(Encoded(std::uint64_t{500}));
  }
};

TEST_F(AMapInSixteenRuns, IsScannedInAllTogether) {
  EXPECT_EQ(KeysOf(Map()).size(), 16U);
  ExpectOverlap(24, 5);
}

TEST_F(AMapInSixteenRuns, IsScannedBackwardsInAllTogether) {
  std::uint64_t entries = 0;
  Must(Map().ForEachBackwards({}, {}, [&](auto, auto) { return ++entries > 0; }));
  EXPECT_EQ(entries, 16U);
  ExpectOverlap(24, 7);
}

TEST_F(AMapInSixteenRuns, HasItsClearsLookedUpTogether) {
  EXPECT_EQ(Must(Map().Get(Encoded(std::uint64_t{0}))), ValueOf(500));
  ExpectOverlap(16, 5);
}

TEST_F(FromAStore, TheLargeValuesOfOneScanComeTogether) {
  for (std::uint64_t run = 0; run < 16; ++run) {
    WriteRuns(1, 40, [&, list = List()](std::uint64_t key) {
      Must(list.Append(ValueOf(key + run, kLarge)));
    });
  }
  Restore();
  Enter(Encoded(std::uint64_t{7}));
  const std::vector<std::string> elements = ElementsOf(List());
  ASSERT_EQ(elements.size(), 16U);
  EXPECT_EQ(elements.back(), ValueOf(7 + 15, kLarge));
  ExpectOverlap(32, 6);
}

TEST_F(FromAStore, ADrainAndASurveyOpenTheirFilesTogether) {
  Start({}, {.max_file_bytes = 256 << 10});
  WriteRuns(2, 20'000, [state = Value()](std::uint64_t key) { Must(state.Put(ValueOf(key))); });
  Restore();
  Must(backend_->Flush());
  ExpectOverlap(40, 12);

  backend_.reset();
  backend_ = Must(Backend::Restore(options_, WaveStore::SourceOf(store_)));
  backend_->PauseCompaction(true);
  const RawValueState state = Value();
  for (std::uint64_t key = 0; key < 2'000; ++key) {
    Enter(Encoded(key));
    Must(state.Clear());
  }
  Must(backend_->Flush());
  ExpectOverlap(40, 12);
}

std::int64_t ScatteredTime(std::uint64_t key) {
  return static_cast<std::int64_t>(key * 0x9E3779B97F4A7C15 >> 34);
}

TEST_F(FromAStore, TheTimersOfAllGroupsComeTogether) {
  constexpr std::uint64_t kTimers = 40'000;
  WriteRuns(2, kTimers, [&, timers = Timers()](std::uint64_t key) {
    Must(backend_->SetNamespace(ValueOf(key, 400)));
    Must(timers.Register(ScatteredTime(key)));
  });
  Restore();
  const TimerQueue timers = Timers();
  EXPECT_EQ(Must(timers.Peek())->time, 0);
  ExpectOverlap(100, 20);

  std::int64_t last = 0;
  for (std::uint64_t popped = 0; popped < kTimers / 5; ++popped) {
    const std::int64_t time = Must(timers.Pop())->time;
    ASSERT_LE(std::exchange(last, time), time);
  }
  ExpectOverlap(200, 60);
}

// The callback reads a list in the timer's namespace, and a value and an entry in others.
class TimersWithState : public FromAStore {
 protected:
  static constexpr std::uint64_t kFired = 150;

  TimersWithState() {
    WriteRuns(
        2, 20'000,
        [&, value = Value(), list = List(), map = Map(), timers = Timers()](std::uint64_t key) {
          Must(value.Put(ValueOf(key)));
          Must(backend_->SetNamespace("void"));
          Must(map.Put("entry", ValueOf(key + 1)));
          Must(backend_->SetNamespace(Encoded(key % 7)));
          Must(list.Append(ValueOf(key + 2)));
          Must(timers.Register(ScatteredTime(key)));
        });
    Restore();
    Must(Timers().Peek());
    store_->TakeCounts();
  }

  void OnTimer() {
    const std::uint64_t key = NumberOf(backend_->key());
    EXPECT_EQ(ElementsOf(List()), std::vector{std::string(ValueOf(key + 2))});
    Must(backend_->SetNamespace(""));
    EXPECT_EQ(Must(Value().Get()), ValueOf(key));
    Must(backend_->SetNamespace("void"));
    EXPECT_EQ(Must(Map().Get("entry")), ValueOf(key + 1));
  }
};

TEST_F(TimersWithState, FindItLoadedWhenTheyFire) {
  backend_->AdvanceClock(kEvent, INT64_MAX);
  const auto on_timer = [&](std::int64_t) {
    OnTimer();
    return Status();
  };
  EXPECT_EQ(Must(Timers().Fire(on_timer, kFired)), kFired);
  ExpectOverlap(2 * kFired, kFired / 2);
}

TEST_F(TimersWithState, FindItLoadedWhenTheyArePopped) {
  const TimerQueue timers = Timers();
  for (std::uint64_t fired = 0; fired < kFired; ++fired) {
    const std::int64_t time = Must(timers.Peek())->time;
    ASSERT_EQ(Must(timers.Pop())->time, time);
    OnTimer();
  }
  ExpectOverlap(2 * kFired, kFired / 2);
}

TEST_F(FromAStore, AFailureInAPrefetchIsReportedByTheNextCall) {
  WriteRuns(1, 1'000, [state = Value()](std::uint64_t key) { Must(state.Put(ValueOf(key))); });
  Restore();
  const RawValueState state = Value();
  store_->LoseAllFiles();
  const std::string key = Encoded(std::uint64_t{1});
  state.Prefetch(std::vector<StateAddress>{{key}});
  EXPECT_ERROR(backend_->SetKey(key), kNotFound, "the test lost the file");
}

class FromASlowDisk : public FromAStore {
 protected:
  static constexpr std::uint64_t kKeys = 40'000;

  FromASlowDisk() {
    Start({.memory = MemoryBudget(8 * kMiB)}, {.file_system = &files_});
    WriteRuns(1, kKeys, [state = Value(), timers = Timers()](std::uint64_t key) {
      Must(state.Put(ValueOf(key)));
      Must(timers.Register(ScatteredTime(key)));
    });
    files_.SlowDownReads();
  }
  ~FromASlowDisk() override { backend_.reset(); }

  FailingFiles files_;
};

TEST_F(FromASlowDisk, ABatchIsAnnouncedUnlessItIsInMemory) {
  const std::vector<std::string> batch = KeysAcross(kKeys / 2);
  const std::vector<std::string_view> keys(batch.begin(), batch.end());
  const RawValueState state = Value();
  state.Prefetch(keys);
  EXPECT_GE(files_.hints(), kBatch / 2);
  for (const std::string& key : batch) {
    Enter(key);
    ASSERT_EQ(Must(state.Get()), ValueOf(NumberOf(key)));
  }

  const std::uint64_t before = files_.hints() + files_.reads();
  state.Prefetch(keys);
  EXPECT_EQ(files_.hints() + files_.reads(), before);
}

TEST_F(FromASlowDisk, AWindowThatFiresInOrderIsLeftToTheKernel) {
  const RawValueState state = Value();
  const auto window = Must(TimerQueue::Declare(*backend_, {.name = "window"}, kEvent));
  for (std::uint64_t key = 0; key < kKeys / 4; ++key) {
    Enter(Encoded(key));
    Must(window.Register(1));
  }
  Must(backend_->Compact());
  for (int fired = 0; fired < 2'000; ++fired) {
    const std::uint64_t key = NumberOf(Must(window.Pop())->key);
    ASSERT_EQ(Must(state.Get()), ValueOf(key));
  }
  // Each look ahead would else give one or two, and there are forty.
  EXPECT_LE(files_.hints(), 25U);
}

TEST_F(FromASlowDisk, TheStateOfTheNextTimersIsAnnounced) {
  const RawValueState state = Value();
  const TimerQueue timers = Timers();
  for (int fired = 0; fired < 500; ++fired) {
    const std::uint64_t key = NumberOf(Must(timers.Pop())->key);
    ASSERT_EQ(Must(state.Get()), ValueOf(key));
  }
  EXPECT_GE(files_.hints(), 250U);
  EXPECT_LE(files_.hints(), 1'000U);
}

}  // namespace
}  // namespace weir::test
