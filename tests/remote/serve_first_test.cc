#include <gmock/gmock.h>

#include <future>
#include <set>

#include "remote/host.h"
#include "weir/operator_state.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

constexpr int kKeys = 30'000;
const Seams kNoThreads = {.threads = false};

Status Hang(std::string_view, std::uint64_t, std::span<char>, const std::stop_token& cancel) {
  AwaitThat([&] { return cancel.stop_requested(); });
  return {StatusCode::kCancelled, "the test's store hung"};
}

TEST(ServeFirst, ReadsOnlyWhatItNeedsAndFetchesTheRestOnce) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, kNoThreads, snapshot);
  EXPECT_EQ(snapshot->reads, 0);
  EXPECT_EQ(host.backend->metrics().remote_bytes, snapshot->bytes());

  ASSERT_OK(host.CheckAll(0, 3));
  EXPECT_LT(snapshot->bytes_read, snapshot->bytes() / 10);
  EXPECT_EQ(host.backend->metrics().remote_bytes, snapshot->bytes() - snapshot->bytes_read);

  host.FetchAll();
  const Metrics metrics = host.backend->metrics();
  EXPECT_EQ(metrics.remote_files, 0);
  EXPECT_EQ(metrics.bytes_fetched, snapshot->bytes());
  EXPECT_EQ(metrics.remote_reads, snapshot->reads);
  EXPECT_EQ(snapshot.use_count(), 1) << "the backend still holds its source";
  snapshot->deleted = true;
  ASSERT_OK(host.CheckAll(0, kKeys));
}

TEST(ServeFirst, ThreadsFetchWhileReadsGoOn) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, {}, snapshot);
  ASSERT_OK(host.CheckAll(0, kKeys));
  AwaitThat([&] { return host.backend->metrics().remote_files == 0; });
  EXPECT_EQ(snapshot->bytes_read, snapshot->bytes());
}

TEST(ServeFirst, TheBusiestFileComesFirst) {
  const Host source({.memory = MemoryBudget(64 * kMiB)});
  source.Fill(0, kKeys);
  const Kept snapshot = source.Store();
  for (const KeyGroup group : {20, 100}) {
    const Host host({}, kNoThreads, snapshot);
    std::string last;
    snapshot->after_read = [&](std::string_view id, const auto&...) {
      last = id;
      return Status();
    };
    for (int key = 1; key < kKeys; key += 2) {
      if (Xxh3KeyGroup(std::to_string(key), 128) == group) Must(host.Check(key));
    }
    const std::string busiest = last;
    const std::uint64_t files = host.backend->metrics().remote_files;
    ASSERT_GT(files, 10);
    while (host.backend->metrics().remote_files == files) Seams::StepFetch(*host.backend);
    EXPECT_EQ(last, busiest);
  }
}

TEST(ServeFirst, AScanTakesFewRequests) {
  const Host source({.memory = MemoryBudget(64 * kMiB)}, {.max_file_bytes = 64 * kMiB});
  source.Fill(0, kKeys);
  const Kept snapshot = source.Store();
  const Host host({}, kNoThreads, snapshot);
  EntryCursor entries = Must(host.backend->Entries("", "value"));
  int count = 0;
  while (Must(entries.Next()) != nullptr) ++count;
  EXPECT_EQ(count, kKeys);
  EXPECT_LT(snapshot->reads, snapshot->bytes() / (256 << 10));
}

TEST(ServeFirst, ACutOnTheDiskHasAlsoTheRemoteTwinOfALocalFile) {
  constexpr int kFew = 9;
  const Kept snapshot = SnapshotOf(kFew);
  const Host host({}, {.threads = false}, snapshot);
  ASSERT_OK(host.Check(1));
  while (host.backend->metrics().remote_files > 1) ASSERT_TRUE(Seams::StepFetch(*host.backend));
  ASSERT_OK(host.Put(10, -10'000));  // The large value of key 0.
  const Cut cut = Must(Must(host.backend->Snapshot()).Wait());
  ASSERT_EQ(cut.files().size(), 3);  // Two tables, and one of the two value files.
  host.backend->Close();
  snapshot->deleted = true;
  EntryCursor entries = cut.Entries();
  int count = 0;
  while (Must(entries.Next()) != nullptr) ++count;
  EXPECT_EQ(count, kFew + 1);
}

TEST(ServeFirst, ASnapshotStaysIncrementalAndWaitsForNoFile) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, kNoThreads, snapshot);
  host.Fill(0, 100, 1);
  const Kept next = host.Store(snapshot);
  EXPECT_EQ(snapshot->reads, 0);
  EXPECT_LT(next->uploaded, snapshot->bytes() / 100);

  const Host restored({}, {}, next);
  ASSERT_OK(restored.CheckAll(0, 100, 1));
  ASSERT_OK(restored.CheckAll(100, kKeys));
}

TEST(ServeFirst, ACutHasItsFilesOnTheDiskByDefault) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, {}, snapshot);
  const Cut cut = Must(Must(host.backend->Snapshot()).Wait());
  host.backend->Close();
  snapshot->deleted = true;
  for (const CutFile& file : cut.files()) {
    EXPECT_TRUE(ReadFile(file.path) == snapshot->files.at(file.id));
    EXPECT_OK(cut.Verify(file));
  }
}

TEST(ServeFirst, ItFindsTheNextSnapshotsCopiesBeforeThatIsConfirmed) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, kNoThreads, snapshot);
  const Kept next = host.Store(snapshot);
  snapshot->deleted = true;
  ASSERT_OK(host.CheckAll(0, kKeys));
  next->cuts[0].Confirm();
  EXPECT_EQ(snapshot.use_count(), 1);
}

TEST(ServeFirst, ASnapshotThatIsWithdrawnIsNotRead) {
  const Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, kNoThreads, snapshot);
  const Kept next = host.Store(snapshot);
  next->cuts[0].Withdraw();
  next->cuts[0].Confirm();
  EXPECT_EQ(next.use_count(), 1);
  ASSERT_OK(host.CheckAll(0, kKeys));
}

TEST(ServeFirst, ACursorOutlivesTheStoredFilesThatCompactionHasReplaced) {
  Kept snapshot = SnapshotOf(kKeys);
  const Host host({}, kNoThreads, snapshot);
  EntryCursor entries = Must(host.backend->Entries("", "value"));
  host.Fill(0, kKeys, 1);
  ASSERT_OK(host.backend->Compact());
  host.Save(snapshot);
  int count = 0;
  for (; const StateEntry* entry = Must(entries.Next()); ++count) {
    ASSERT_TRUE(entry->value == Host::ValueOf(std::stoi(std::string(entry->key)), 0));
  }
  EXPECT_EQ(count, kKeys);
}

TEST(ServeFirst, FailuresAndDamageOnTheWayAreRetried) {
  const Kept snapshot = SnapshotOf(kKeys);
  std::set<std::string> damaged;
  snapshot->after_read = [&](std::string_view id, std::uint64_t, std::span<char> out, auto&) {
    if (snapshot->reads % 3 == 0) return Status(StatusCode::kIoError, "slow down");
    if (damaged.emplace(id).second) std::ranges::fill(out, 'x');
    return Status();
  };
  const Host host({}, kNoThreads, snapshot);
  ASSERT_OK(host.CheckAll(0, 20));
  host.FetchAll();
  ASSERT_OK(host.CheckAll(0, kKeys));
  EXPECT_EQ(host.backend->metrics().remote_files, 0);
  EXPECT_GT(host.backend->metrics().remote_retries, snapshot->files.size());
}

TEST(ServeFirst, AFetchOutlivesItsHomeOnceAnotherHasBroughtTheFile) {
  const Host source({.memory = MemoryBudget(64 * kMiB)}, {.max_file_bytes = 64 * kMiB});
  source.Fill(0, kKeys);
  int far_key = 0;  // It lies behind the first request for each of its two files.
  while (Xxh3KeyGroup(std::to_string(far_key), 128) != 110) far_key += 10;

  for (const StatusCode failure : {StatusCode::kIoError, StatusCode::kNotFound}) {
    const Kept snapshot = source.Store();
    const Host host({}, kNoThreads, snapshot);
    std::string overtaken;
    bool has_damaged = false;
    snapshot->after_read = [&](std::string_view id, std::uint64_t at, std::span<char> out, auto&) {
      if (id == overtaken && !std::exchange(has_damaged, true)) std::ranges::fill(out, 'x');
      if (at > 0 || out.size() < 2 * kMiB || !overtaken.empty()) return Status();
      // The damage makes a read drop the copy that this fetch is for, and the cut makes another.
      overtaken = id;
      EXPECT_OK(host.Check(far_key));
      EXPECT_TRUE(has_damaged);
      Must(Must(host.backend->Snapshot()).Wait());
      snapshot->deleted = true;
      return Status(failure, "too late");
    };
    host.FetchAll();
    EXPECT_TRUE(snapshot->deleted);
    ASSERT_OK(host.CheckAll(0, kKeys));
    ASSERT_OK(host.Put(1));
  }
}

TEST(ServeFirst, ADamagedFileIsNeverServed) {
  const Kept snapshot = SnapshotOf(kKeys);
  for (auto& [id, bytes] : snapshot->files) bytes[bytes.size() / 2] ^= 1;
  EXPECT_ERROR(Host({}, kNoThreads, snapshot).CheckAll(0, kKeys), kCorruption, "kept/", "damaged");

  const Host unread({}, kNoThreads, snapshot);
  unread.FetchAll();
  EXPECT_ERROR(unread.backend->Snapshot(), kCorruption, "kept/", "damaged");
}

TEST(ServeFirst, AMissingFileIsNamedAtOnce) {
  const Kept snapshot = SnapshotOf(100);
  const Host host({}, kNoThreads, snapshot);
  snapshot->deleted = true;
  EXPECT_ERROR(host.Check(1), kNotFound, "kept/", "deleted");
  EXPECT_EQ(host.backend->metrics().remote_retries, 0);
  EXPECT_ERROR(host.Put(1), kNotFound);
}

TEST(ServeFirst, AStoreThatKeepsFailingEndsTheBackendAtTheDeadline) {
  const Kept snapshot = SnapshotOf(100);
  snapshot->after_read = [](const auto&...) { return Status(StatusCode::kIoError, "no route"); };
  const Host host({.deadline = 200ms}, {}, snapshot);
  EXPECT_ERROR(host.Check(1), kIoError, "gave up", "200 ms", "no route");
  EXPECT_ERROR(host.backend->Snapshot(), kIoError, "no route");
}

TEST(ServeFirst, AReadThatHangsIsCancelledAndTriedAgain) {
  const Kept snapshot = SnapshotOf(100);
  std::atomic<bool> has_hung = false;
  snapshot->after_read = [&](const auto&... read) {
    return has_hung.exchange(true) ? Status() : Hang(read...);
  };
  const Host host({.deadline = 8s}, {}, snapshot);
  ASSERT_OK(host.CheckAll(0, 100));
  EXPECT_GE(host.backend->metrics().remote_retries, 1);

  const Kept dead = SnapshotOf(100);
  dead->after_read = Hang;
  EXPECT_ERROR(Host({.deadline = 100ms}, {}, dead).Check(1), kIoError, "no answer");
}

TEST(ServeFirst, ClosingAndCancellingEndReadsThatHang) {
  const Kept snapshot = SnapshotOf(100);
  snapshot->after_read = Hang;
  const Host host({.deadline = 24h}, {}, snapshot);
  const PendingCut cut = Must(host.backend->Snapshot());
  const std::stop_source cancel;
  auto cancelled = std::async(std::launch::async, [&] { return cut.Wait(cancel.get_token()); });
  auto closed = std::async(std::launch::async, [&] { return cut.Wait(); });
  AwaitThat([&] { return snapshot->reads > 0; });
  cancel.request_stop();
  EXPECT_ERROR(cancelled.get(), kCancelled);
  host.backend->Close();
  EXPECT_ERROR(closed.get(), kCancelled, "closed");
  EXPECT_EQ(snapshot.use_count(), 1);
}

TEST(ServeFirst, ARestoreThatWaitsForOperatorStateCanBeCancelled) {
  const Host host;
  Must(Must(OperatorListState::Declare(*host.backend, {.name = "offsets"}, Redistribution::kSplit))
           .Append("42"));
  const Kept snapshot = host.Store();
  const std::stop_source cancel;
  snapshot->after_read = [&](const auto&... read) {
    cancel.request_stop();
    return Hang(read...);
  };
  RestoreSource source = SourceOf(snapshot);
  source.cancel = cancel.get_token();
  const TempDir directory;
  EXPECT_ERROR(Backend::Restore({.directory = directory.path(), .deadline = 24h}, source),
               kCancelled);
}

TEST(ServeFirst, ThousandsOfFilesAllCome) {
  const Host source({.memory = MemoryBudget(64 * kMiB)}, {.max_file_bytes = 1 << 10});
  source.backend->PauseCompaction(true);
  source.Fill(0, kKeys);
  const Kept snapshot = source.Store();
  ASSERT_GT(snapshot->files.size(), 5'000);
  const Host host({}, {}, snapshot);
  AwaitThat([&] { return snapshot.use_count() == 1; });
  EXPECT_EQ(host.backend->metrics().remote_files, 0);
  EXPECT_EQ(snapshot->bytes_read, snapshot->bytes());
}

TEST(ServeFirst, ASourceMayChooseToFetchAfterAll) {
  TestJob job;
  Must(Must(OperatorListState::Declare(job[0], {.name = "offsets"}, Redistribution::kSplit))
           .Append("42"));
  RestoreSource source = job.Snapshot().source();
  RestoreNeeds asked;
  source.remote = [&](const RestoreNeeds& needs) {
    asked = needs;
    return std::shared_ptr<RemoteFiles>();
  };
  const TempDir directory;
  const auto backend = Must(Backend::Restore({.directory = directory.path()}, source));
  EXPECT_EQ(asked.files, 1);
  EXPECT_EQ(asked.directory, directory.path());
  EXPECT_THAT(
      Must(Must(OperatorListState::Declare(*backend, {.name = "offsets"}, Redistribution::kSplit))
               .Get()),
      testing::ElementsAre("42"));
}

}  // namespace
}  // namespace weir::test
