// Working directories and directory stores on mounts that refuse what a local disk allows.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <latch>

#include "base/file_system.h"
#include "base/mount_shim.h"
#include "repository/helpers.h"
#include "stores/helpers.h"
#include "tools/job/scratch_directory.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, Mount> kMounts = {
    {"Local", {}},
    {"Nfs",
     {.locks_need_access = true,
      .exclusive_rename = EINVAL,
      .repeats_links = true,
      .keeps_open_files = true,
      .maps_owners = true}},
    {"Smb",
     {.lock_conflict = EACCES,
      .directory_sync = EINVAL,
      .link = EOPNOTSUPP,
      .keeps_open_files = true,
      .maps_owners = true}},
    {"Fuse", {.directory_sync = EOPNOTSUPP, .exclusive_rename = EOPNOTSUPP}}};

std::ptrdiff_t EntriesIn(const TempDir& directory) {
  return std::distance(fs::directory_iterator(directory.path()), {});
}

// Calls `open` in a process that then ends without closing anything.
void CrashAfter(const auto& open) {
  const pid_t child = fork();
  if (child == 0) _exit(open().ok() ? 0 : 1);
  int outcome = -1;
  ASSERT_EQ(waitpid(child, &outcome, 0), child);
  ASSERT_EQ(outcome, 0);
}

class OnAMount : public testing::TestWithParam<std::string> {
 protected:
  Result<std::unique_ptr<Backend>> Open(const std::string& operator_id) const {
    return Backend::Open({.directory = work_.path(), .operator_id = operator_id});
  }

  TempDir work_;
  TempDir snapshots_;
  ScopedMount mount_{kMounts.at(GetParam())};
};

TEST_P(OnAMount, AJobSnapshotsExpiresRestoresAndLeavesNothing) {
  const Place place{snapshots_ / "root"};
  {
    const Repository repository = place.Open({.retain = 1});
    Operator job(2, nullptr, {.directory = work_.path()});
    for (int round = 0; round < 2; ++round) {
      job.Fill(20, 100, round);
      job.Save(repository);
    }
    EXPECT_EQ(place.Listed(), Ids{2});
    EXPECT_EQ(place.Restored(), job.written);
    EXPECT_TRUE(Must(place.Store()->ListUnfinished("")).empty());
  }
  EXPECT_EQ(EntriesIn(work_), 0);
}

TEST_P(OnAMount, AnInstanceIsOpenOnlyOnce) {
  auto first = Must(Open("a"));
  EXPECT_ERROR(Open("a"), kAlreadyExists, "already open");
  ASSERT_OK(first->SetKey("k"));
  ASSERT_OK(Must(RawValueState::Declare(*first, {.name = "v"})).Put("x"));
  const Cut cut = Must(Must(first->Snapshot()).Wait());  // Keeps the folder, but not the name.
  first.reset();
  EXPECT_OK(Open("a"));
  EXPECT_OK(cut.Verify(cut.files().at(0)));
}

TEST_P(OnAMount, OnlyWhatACrashLeftIsSwept) {
  const auto running = Must(Open("running"));
  const auto scratch = Must(tool::ScratchDirectory::Create(work_.path()));
  CrashAfter([&] { return Open("crashed"); });
  CrashAfter([&] { return tool::ScratchDirectory::Create(work_.path()); });
  ASSERT_EQ(EntriesIn(work_), 4);
  ASSERT_OK(Open("next"));
  ASSERT_OK(tool::ScratchDirectory::Create(work_.path()));
  EXPECT_EQ(EntriesIn(work_), 2);
  EXPECT_TRUE(fs::exists(scratch->path()));
  EXPECT_ERROR(Open("running"), kAlreadyExists);
}

TEST_P(OnAMount, ExactlyOneOfManyPublishersWins) {
  const auto store = Must(OpenObjectStore(snapshots_.path()));
  for (int round = 0; round < 10; ++round) {
    const std::string name = "snapshots/" + std::to_string(round);
    std::latch start(4);
    std::atomic<int> winners = 0;
    InParallel(4, [&](int thread) {
      start.arrive_and_wait();
      const Status status = store->Create(name, std::to_string(thread));
      if (!status.ok()) {
        EXPECT_ERROR(status, kAlreadyExists);
        return;
      }
      ++winners;
      EXPECT_EQ(Must(store->Read(name, 1)), std::to_string(thread));
    });
    ASSERT_EQ(winners, 1);
  }
}

TEST_P(OnAMount, ADownloadNeedsAFreePath) {
  const auto store = Must(OpenObjectStore(snapshots_.path()));
  ASSERT_OK(store->Create("a", "1"));
  ASSERT_OK(store->Download("a", work_ / "a"));
  EXPECT_ERROR(store->Download("a", work_ / "a"), kAlreadyExists);
}

INSTANTIATE_TEST_SUITE_P(Mounts, OnAMount, testing::Values("Local", "Nfs", "Smb", "Fuse"),
                         [](const auto& kind) { return kind.param; });

TEST(Mounts, AFolderThatCouldNotBeLockedWorksAndIsNeverSwept) {
  for (const int refusal : {ENOLCK, ENOSYS, EOPNOTSUPP}) {
    const TempDir work;
    {
      std::optional<ScopedMount> mount(Mount{.lock = refusal});
      const auto scratch = Must(tool::ScratchDirectory::Create(work.path()));
      Operator job(1, nullptr, {.directory = work.path()});
      job.Fill(10);
      mount.reset();
      ASSERT_OK(Backend::Open({.directory = work.path(), .operator_id = "next"}));
      ASSERT_OK(tool::ScratchDirectory::Create(work.path()));
      EXPECT_EQ(EntriesIn(work), 2);
      EXPECT_EQ(job.Scan(), job.written);
    }
    EXPECT_EQ(EntriesIn(work), 0);
  }
}

TEST(Mounts, AFolderThatCannotBeRemovedYetIsSweptLater) {
  const TempDir work;
  const ScopedMount mount({.keeps_open_files = true});
  auto scratch = Must(tool::ScratchDirectory::Create(work.path()));
  auto file = Must(FileSystem::Posix().CreateFile(scratch->path() + "/open"));
  scratch.reset();
  ASSERT_EQ(EntriesIn(work), 1);
  file.reset();
  ASSERT_OK(tool::ScratchDirectory::Create(work.path()));
  EXPECT_EQ(EntriesIn(work), 0);
}

// A collector that missed a running snapshot would delete its files.
TEST(Mounts, WhatAnotherMachineHasMadeIsSeenAtOnce) {
  const TempDir root;
  const ScopedMount mount({.remembers_absence = true});
  const auto store = Must(OpenObjectStore(root.path()));
  for (const bool lists_first : {false, true}) {
    EXPECT_ERROR(store->Read("pending/1/intent", 1), kNotFound);
    EXPECT_TRUE(NamesIn(*store, "pending/").empty());
    fs::create_directories(root / "pending/1");
    WriteFile(root / "pending/1/intent", "x");
    if (lists_first) {
      EXPECT_EQ(NamesIn(*store, "pending/").size(), 1);
    }
    EXPECT_OK(store->Read("pending/1/intent", 1));
    fs::remove_all(root / "pending");
  }
}

TEST(Mounts, ASyncThatFailsIsFatal) {
  for (const Mount& failing :
       {Mount{.directory_sync = EIO}, Mount{.directory_sync = ENOSPC},
        Mount{.directory_sync = EROFS}, Mount{.file_sync = EIO}, Mount{.file_sync = EINVAL}}) {
    const TempDir root;
    const ScopedMount mount(failing);
    EXPECT_ERROR(Must(OpenObjectStore(root.path()))->Create("a", "1"), kIoError, "cannot sync");
  }
}

TEST(Mounts, OneThatCannotChooseAWinnerIsRefusedBeforeAnythingIsStored) {
  for (const int refusal : {EPERM, ENOSYS, EOPNOTSUPP}) {
    const TempDir root;
    const ScopedMount mount({.exclusive_rename = EINVAL, .link = refusal});
    EXPECT_ERROR(Place{root.path()}.Open().Begin({"default"}), kIncompatible, root.path(),
                 "hard links", "s3://");
    EXPECT_EQ(EntriesIn(root), 0);
  }
}

}  // namespace
}  // namespace weir::test
