#include <filesystem>

#include "commands/helpers.h"
#include "repository/fixtures.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

class Delete : public ToolTest {
 protected:
  // Each start restores the newest snapshot, claims nothing, and takes three of its own.
  void Restart(int times) {
    for (; times > 0; --times) {
      const std::optional<Snapshot> from = job ? std::optional(root.Load()) : std::nullopt;
      job = std::make_unique<Operator>(2, from ? &*from : nullptr);
      repository = root.Open();
      for (int round = 0; round < 3; ++round) {
        job->Fill(50, 100, ++seed);
        job->Save(repository);
      }
    }
  }

  void LetHoursPass() {
    for (const fs::path& path : fs::recursive_directory_iterator(root.uri)) {
      fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(2));
    }
  }

  Place root = {dir / "root"};
  Repository repository = root.Open();
  std::unique_ptr<Operator> job;
  int seed = 0;
};

TEST_F(Delete, RemovesWhatEarlierStartsLeftWithItsFilesWhileTheJobGoesOn) {
  Restart(4);
  LetHoursPass();
  Restart(1);
  job->Put("new", "x");
  const PendingSnapshot running = job->Upload(repository);
  const Words before = root.Names();
  EXPECT_TRUE(
      Holds(Weir("delete root --snapshots 1-12 --dry-run"), "Would delete snapshots 1-12."));
  EXPECT_EQ(root.Names(), before);

  EXPECT_TRUE(Holds(Weir("delete root/snapshots/2 --job --json"), R"("deleted":[1,2,3])"));
  EXPECT_TRUE(Holds(Weir("delete root --snapshots 4-12,14"), "Deleted snapshots 4-12,14."));
  Must(running.Publish());
  EXPECT_EQ(root.Listed(), (Ids{13, 15, 16}));
  EXPECT_TRUE(root.Restored() == job->written);
  for (const std::string& name : root.Names("data/")) EXPECT_GE(name, "data/0000000013");
  Weir("verify root");
}

TEST_F(Delete, KeepsTheNewestSnapshotOfAJobThatMayBeRunning) {
  Restart(1);
  ExpectRefusal("delete root --snapshots 1-3", 1, "snapshot 3 is the newest of a job that may");
  LetHoursPass();
  {
    const PendingSnapshot running = job->Upload(repository);
    ExpectRefusal("delete root/snapshots/3", 1, "add --idle 0s");
  }
  LetHoursPass();
  Must(job->Upload(repository).Abort());
  ExpectRefusal("delete root/snapshots/3", 1, "add --idle 0s");
  LetHoursPass();
  root.Claiming(root.Load());
  ExpectRefusal("delete root/snapshots/1 --job", 1, "add --idle 0s");
  EXPECT_EQ(root.Listed(), (Ids{1, 2, 3}));
}

TEST_F(Delete, NeverLetsAnIdBeUsedAgain) {
  Restart(1);
  Weir("delete root/snapshots/3 --job --idle 0s");
  EXPECT_EQ(root.Listed(), Ids{});
  EXPECT_EQ(root.Names("data/"), Words{});
  Weir("gc root --grace-period 0s");
  EXPECT_GT(job->Save(repository).id, 3);
  EXPECT_TRUE(root.Restored() == job->written);
}

TEST_F(Delete, RemovesADamagedSnapshotAndThenItsFiles) {
  Restart(2);
  FlipByte(dir / "root/snapshots/0000000002");
  LetHoursPass();
  Weir("delete root --snapshots 1-3");
  for (const std::string& name : root.Names("data/")) EXPECT_GE(name, "data/0000000004");
  Weir("verify root");
}

TEST_F(Delete, ListsTheJobsUnlessItIsToldWhatExists) {
  ExpectRefusal("delete root", 1, "there are no Weir snapshots");
  Restart(2);
  ExpectRefusal("delete root", 1, "\n  snapshots 4-6, last active");
  ExpectRefusal("delete root --snapshots 1,9", 1, "has no snapshot 9");
  for (const std::string ids : {"3-1", "1-", "0", "x", "1,,2"}) {
    ExpectRefusal("delete root --snapshots " + ids, 2, "is no list of ids");
  }
  EXPECT_EQ(root.Listed().size(), 6);
}

class DeleteOnS3 : public OnAMock {};

TEST_F(DeleteOnS3, HarmsNoSnapshotThatBeginsAtAnyMomentOfIt) {
  const ToolOptions on_s3 = {.environment = s3_.location().environment()};
  Operator job;
  job.Fill(10);
  const Repository repository = place_.Open({.retain = 0});
  SnapshotInfo newest = job.Save(repository);
  const auto remove = [&] { MustRunTool({"delete", newest.uri, "--idle", "0s"}, on_s3); };
  const auto save = [&] {
    job.Put("key", std::to_string(newest.id));
    job.Save(repository);
  };
  for (int request = 0; Interleave(request, remove, save); request += 2) {
    ASSERT_EQ(place_.Listed().size(), 1) << request;
    ASSERT_GT(place_.Listed().front(), newest.id) << request;
    ASSERT_TRUE(place_.Restored() == job.written) << request;
    newest = place_.Load().info();
  }
}

}  // namespace
}  // namespace weir::test
