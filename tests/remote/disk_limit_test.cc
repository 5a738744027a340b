#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <future>

#include "remote/host.h"
#include "weir/operator_state.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kLimit = 4 * kMiB;
constexpr int kKeysOverLimit = 70'000;  // Four times the limit.
constexpr int kKeysPerSnapshot = 2'000;

std::uint64_t BytesOnDisk(const std::string& directory) {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    struct stat facts{};
    if (stat(entry.path().c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
      bytes += facts.st_blocks * 512;
    }
  }
  return bytes;
}

Kept Grow(const Host& host, int keys, int version = 0, Kept last = nullptr) {
  for (int key = 0; key < keys; key += kKeysPerSnapshot) {
    host.Fill(key, key + kKeysPerSnapshot, version);
    host.Save(last);
  }
  return last;
}

TEST(DiskLimit, StateOfFourTimesTheDiskStaysWithinIt) {
  const DiskBudget disk(kLimit);
  const Host host({.local_disk = disk}, {.threads = false});
  Kept last;
  for (int key = 0; key < kKeysOverLimit; key += kKeysPerSnapshot) {
    host.Fill(key, key + kKeysPerSnapshot);
    host.Save(last);
    ASSERT_OK(host.backend->Flush());
    ASSERT_OK(host.CheckAll(key / 2, key / 2 + 50));
    host.FetchAll();
    // A file system may add blocks of its own to a file with holes.
    ASSERT_LE(BytesOnDisk(host.directory.path()), kLimit + kLimit / 32);
  }
  const Metrics metrics = host.backend->metrics();
  EXPECT_GE(metrics.disk_bytes, 4 * kLimit);
  EXPECT_GE(metrics.remote_bytes, metrics.disk_bytes - kLimit);
  EXPECT_GT(metrics.compactions, 0);
  for (int key = 0; key < kKeysOverLimit; key += 7) ASSERT_OK(host.Check(key));
  host.backend->Close();
  EXPECT_EQ(disk.used(), 0);
}

TEST(DiskLimit, ItIsExactWithThreadsAndAcrossARestore) {
  const DiskBudget disk(kLimit);
  Kept last = Grow(Host({.local_disk = disk}), kKeysOverLimit);
  const Host host({.local_disk = disk}, {}, last);
  last = Grow(host, kKeysOverLimit / 2 + 1000, 1, last);
  for (int key = 0; key < kKeysOverLimit; key += 7)
    ASSERT_OK(host.Check(key, key < kKeysOverLimit / 2 + 1000));
  EXPECT_GT(host.backend->metrics().evictions, 0);
}

TEST(DiskLimit, AFullSnapshotPassesThroughTheDisk) {
  const Kept source = Grow(Host({.local_disk = DiskBudget(kLimit)}), kKeysOverLimit);
  const Host host({.local_disk = DiskBudget(kLimit)}, {}, source);
  const Kept full = host.Store();
  EXPECT_TRUE(full->files == source->files);
  source->deleted = true;
  for (int key = 0; key < kKeysOverLimit; key += 97) ASSERT_OK(host.Check(key));
}

TEST(DiskLimit, WhatIsReadOftenStays) {
  // Without threads, the files are the same in every run.
  const Host writer({.local_disk = DiskBudget(kLimit)}, {.threads = false});
  Kept source;
  for (int key = 0; key < kKeysOverLimit; key += kKeysPerSnapshot) {
    writer.Fill(key, key + kKeysPerSnapshot);
    ASSERT_OK(writer.backend->Flush());
    writer.Save(source);
  }
  const Host host({.memory = MemoryBudget(kMiB), .local_disk = DiskBudget(kLimit)},
                  {.threads = false}, source);
  // More than memory holds, and half of the disk.
  const auto read_the_first = [&] {
    const std::uint64_t before = source->reads;
    Must(host.CheckAll(0, kKeysOverLimit / 8));
    host.FetchAll();
    return source->reads - before;
  };
  for (int round = 0; round < 3; ++round) read_the_first();
  const std::uint64_t requests = read_the_first();
  RecordProperty("requests", static_cast<int>(requests));
  EXPECT_LT(requests, kKeysOverLimit / 8 / 20);
}

TEST(DiskLimit, BackendsShareIt) {
  const DiskBudget disk(kLimit);
  const Host first({.local_disk = disk}, {.threads = false});
  const Host second({.local_disk = disk}, {.threads = false});
  const Kept of_first = Grow(first, 14'000);
  EXPECT_EQ(first.backend->metrics().evictions, 0);
  const Kept of_second = Grow(second, 14'000);
  EXPECT_GT(first.backend->metrics().evictions, 0);
  EXPECT_EQ(disk.pinned(), 0);
  ASSERT_OK(first.CheckAll(0, 14'000));
}

TEST(DiskLimit, NothingLeavesBeforeItsSnapshotIsConfirmed) {
  const DiskBudget disk(kLimit);
  const Host host({.local_disk = disk, .deadline = 50ms});
  host.Fill(0, 10'000);
  const Kept stored = host.Store();
  Status status;
  for (int key = 10'000; status.ok(); ++key) status = host.Put(key);
  EXPECT_ERROR(status, kIoError, "limit of 4194304 bytes", "no confirmed snapshot");
  EXPECT_EQ(host.backend->metrics().evictions, 0);
  EXPECT_GT(host.backend->metrics().disk_wait_time, 0ms);
  EXPECT_ERROR(host.backend->Snapshot(), kIoError, "limit");
}

TEST(DiskLimit, AWriterWaitsForASnapshotThatIsUnderWay) {
  const DiskBudget disk(kLimit);
  const Host host({.local_disk = disk, .deadline = 24h});
  host.backend->PauseCompaction(true);
  host.Fill(0, 12'000);
  const Kept stored = host.Store();
  auto writer = std::async(std::launch::async, [&] {
    host.Fill(12'000, 24'000);
    return host.backend->Flush();
  });
  AwaitThat([&] { return disk.used() > kLimit - kLimit / 8; });
  stored->cuts[0].Confirm();
  ASSERT_OK(writer.get());
  ASSERT_OK(host.CheckAll(0, 24'000));
}

TEST(DiskLimit, ASnapshotHasRoomWhenWritersHaveNone) {
  const DiskBudget disk(kLimit);
  const Host host({.local_disk = disk, .deadline = 24h});
  Must(Must(OperatorListState::Declare(*host.backend, {.name = "offsets"}, Redistribution::kSplit))
           .Append(Noise(100'000, 1)));
  host.backend->PauseCompaction(true);
  host.Fill(0, 12'000);
  const PendingCut pending = Must(host.backend->Snapshot());
  auto writer = std::async(std::launch::async, [&] {
    host.Fill(12'000, 24'000);
    return host.backend->Flush();
  });
  AwaitThat([&] { return disk.used() > kLimit - kLimit / 8; });
  Host::Store(pending)->cuts[0].Confirm();
  ASSERT_OK(writer.get());
}

TEST(DiskLimit, ManyBackendsThatCompactAtOnceLeaveRoomForDrains) {
  const DiskBudget disk(2 * kLimit);
  const auto run = [&] {
    const Host host({.local_disk = disk});
    Kept last;
    for (int round = 0; round < 40; ++round) {
      host.Fill(round % 20 * 1'000, round % 20 * 1'000 + 1'000, round / 20);
      host.Save(last);
    }
    return host.CheckAll(0, 2'000, 1);
  };
  std::array<std::future<Status>, 6> jobs;
  for (auto& job : jobs) job = std::async(std::launch::async, run);
  for (auto& job : jobs) EXPECT_OK(job.get());
}

TEST(DiskLimit, ACutThatIsKeptDoesNotFillTheDiskWithFilesThatAreGone) {
  const DiskBudget disk(kLimit);
  const Host host({.local_disk = disk}, {.threads = false});
  Kept last = Grow(host, 40'000);
  const PendingCut kept = Must(host.backend->Snapshot());
  for (int version = 1; version <= 2; ++version) {
    for (int key = 0; key < 40'000; key += kKeysPerSnapshot) {
      host.Fill(key, key + kKeysPerSnapshot, version);
      ASSERT_OK(host.backend->Flush());
      host.Save(last);
      ASSERT_LE(disk.pinned(), kLimit / 2);
    }
  }
  ASSERT_OK(host.CheckAll(0, 1'000, 2));
}

TEST(DiskLimit, BackendsThatKeepFilesAtTheSameTimeShareTheSpareHalf) {
  const DiskBudget disk(kLimit);
  const std::array<Kept, 2> sources = {SnapshotOf(7'000), SnapshotOf(7'000)};
  const Host first({.local_disk = disk}, {.threads = false}, sources[0]);
  const Host second({.local_disk = disk}, {.threads = false}, sources[1]);
  std::vector<PendingCut> old_cuts;
  for (const Host* host : {&first, &second}) {
    old_cuts.push_back(Must(host->backend->Snapshot()));
    Must(old_cuts.back().Wait({}, CutFiles::kAnywhere));
    ASSERT_OK(host->backend->DropState("", "value"));
    ASSERT_OK(host->backend->Flush());
  }
  Seams::Evict(*first.backend, kLimit);
  bool has_overlapped = false;
  sources[0]->after_read = [&](const auto&...) {
    if (!std::exchange(has_overlapped, true)) second.Store();
    return Status();
  };
  first.Store();
  EXPECT_TRUE(has_overlapped);
  EXPECT_GT(disk.pinned(), kLimit / 4);
  EXPECT_LE(disk.pinned(), kLimit / 2);
}

TEST(DiskLimit, AnOutageDoesNotFailABackendThatOnlyWarmsItsCache) {
  const Kept source = SnapshotOf(2'000);
  const Host host({.local_disk = DiskBudget(kLimit)}, {.threads = false}, source);
  source->after_read = [](const auto&...) { return Status(StatusCode::kIoError, "no route"); };
  host.FetchAll();
  source->after_read = nullptr;
  ASSERT_OK(host.CheckAll(0, 2'000));
  EXPECT_OK(host.backend->Snapshot());
}

TEST(DiskLimit, AFileThatIsLargerThanTheDiskIsNamed) {
  const Host host({.local_disk = DiskBudget(64 << 10)}, {}, SnapshotOf(2'000));
  const Cut cut = Must(Must(host.backend->Snapshot()).Wait({}, CutFiles::kAnywhere));
  EXPECT_ERROR(cut.Fetch(cut.files().at(0)), kLimitExceeded, "kept/", "can never fit");
}

TEST(DiskLimit, WhatNeedsAllFilesAtOnceIsRefusedAndChangesNothing) {
  const Host host({.local_disk = DiskBudget(kLimit)});
  const Kept last = Grow(host, 30'000);
  EXPECT_ERROR(host.backend->Compact(), kLimitExceeded, "local disk");
  EXPECT_ERROR(Must(host.backend->Snapshot()).Wait(), kLimitExceeded, "CutFiles::kAnywhere");
  ASSERT_OK(host.CheckAll(0, 300));

  const TempDir directory;
  EXPECT_ERROR(Backend::Restore({.directory = directory.path(), .local_disk = DiskBudget(kLimit)},
                                {.descriptions = last->descriptions}),
               kLimitExceeded, "local disk");
}

TEST(DiskLimit, ReadsPassThroughADiskWithNoRoom) {
  const Kept source = SnapshotOf(2'000);
  const DiskBudget disk(0);
  ASSERT_OK(Host({.local_disk = disk}, {}, source).CheckAll(0, 2'000));
  EXPECT_EQ(disk.used(), 0);
}

}  // namespace
}  // namespace weir::test
