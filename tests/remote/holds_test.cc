#include <gmock/gmock.h>

#include "remote/host.h"
#include "repository/helpers.h"
#include "support/mock_s3.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::SizeIs;

// With a disk that has little room, the files stay remote.
BackendOptions OnASmallDisk() { return {.local_disk = DiskBudget(256 << 10)}; }

class Holds : public testing::Test {
 protected:
  Holds() {
    place_.seams.now = [this] { return std::chrono::system_clock::now() + later_.load(); };
    owner_.emplace(place_.Open({.retain = 1}));
    writer_.Fill(3'000, 300);
    first_ = writer_.written;
    writer_.Save(*owner_);
  }

  // No file of the first snapshot is in the next.
  void ReplaceTheSnapshot() {
    writer_.Fill(3'000, 300, 1);
    writer_.Compact();
    writer_.Save(*owner_);
  }
  void ExpectTheFirstContents(Operator& reader) {
    for (const auto& [key, value] : first_) ASSERT_TRUE(reader.Get(key) == value) << key;
  }

  TempDir root_;
  std::atomic<std::chrono::seconds> later_ = 0s;
  Place place_ = {root_.path()};
  std::optional<Repository> owner_;
  Operator writer_;
  Contents first_;
};

TEST_F(Holds, KeepTheFilesOfAnExpiredSnapshotUntilTheBackendsClose) {
  const Snapshot snapshot = place_.Load();
  std::optional<Operator> reader(std::in_place, 3, &snapshot, OnASmallDisk());
  EXPECT_THAT(place_.Names("holds/"), SizeIs(1));
  ReplaceTheSnapshot();
  ASSERT_OK(place_.Open({.grace_period = 0s}).Collect());
  EXPECT_EQ(place_.Listed(), Ids{2});
  ExpectTheFirstContents(*reader);

  reader.reset();
  EXPECT_THAT(place_.Names("holds/"), IsEmpty());
  ASSERT_OK(owner_->Collect());
  EXPECT_THAT(place_.Names("data/0000000001"), IsEmpty());
}

TEST_F(Holds, OfACrashedProcessRunOut) {
  const Snapshot snapshot = place_.Load();
  const Operator frozen(1, &snapshot, OnASmallDisk());
  ReplaceTheSnapshot();
  later_ = 59min;
  EXPECT_EQ(Must(owner_->Collect()).files, 0);
  later_ = 61min;
  ASSERT_OK(owner_->Collect());
  EXPECT_THAT(place_.Names("holds/"), IsEmpty());
  EXPECT_THAT(place_.Names("data/0000000001"), IsEmpty());
}

TEST_F(Holds, AreRenewed) {
  place_.seams.hold_lease = 2s;
  const Snapshot snapshot = place_.Load();
  const Operator reader(1, &snapshot, OnASmallDisk());
  const std::string first = place_.Names("holds/").at(0);
  AwaitThat([&] { return place_.Names("holds/").back() > first; });
}

TEST_F(Holds, ComeTooLateForASnapshotThatHasExpired) {
  const RestoreSource source = Must(place_.Load().Source("default"));
  ReplaceTheSnapshot();
  const TempDir directory;
  BackendOptions options = OnASmallDisk();
  options.directory = directory.path();
  EXPECT_ERROR(Backend::Restore(options, source), kNotFound, "snapshot 1", "expired");
  EXPECT_THAT(place_.Names("holds/"), IsEmpty());
}

TEST_F(Holds, AreNotTakenForFilesThatCanBeLinked) {
  const Snapshot snapshot = place_.Load();
  Operator reader(1, &snapshot);
  EXPECT_EQ(reader.backends[0]->metrics().remote_files, 0);
  EXPECT_FALSE(std::filesystem::exists(root_.path() + "/holds"));
}

TEST_F(Holds, EndWithTheFirstSnapshotOfAJobWithoutAClaim) {
  const Snapshot snapshot = place_.Load();
  Operator reader(2, &snapshot, {.local_disk = DiskBudget(16 * kMiB)});
  const TempDir elsewhere;
  reader.Save(Must(Repository::Open(elsewhere.path())));
  EXPECT_THAT(place_.Names("holds/"), IsEmpty());
  std::filesystem::remove_all(root_.path() + "/data");
  ExpectTheFirstContents(reader);
}

TEST_F(Holds, OutlastASavepoint) {
  const Snapshot snapshot = place_.Load();
  const DiskBudget disk(16 * kMiB);
  Operator reader(1, &snapshot, {.local_disk = disk});
  reader.Put("new", Noise(100'000, 1));
  const TempDir savepoints;
  reader.Save(Must(Repository::Open(savepoints.path(), {.serves_backends = false})));
  EXPECT_THAT(place_.Names("holds/"), SizeIs(1));
  EXPECT_GE(disk.pinned(), 100'000);
}

TEST_F(Holds, EndInAProcessThatOnlyJoinsOnceItSeesASnapshotPublished) {
  const Snapshot snapshot = place_.Load();
  Operator reader(1, &snapshot, OnASmallDisk());
  const Repository joiner = place_.Open();
  for (const std::size_t holds : {1, 0}) {
    const PendingSnapshot begun = Must(owner_->Begin({"default"}));
    const PendingSnapshot joined = Must(joiner.Join(begun.id()));
    EXPECT_THAT(place_.Names("holds/"), SizeIs(holds));
    reader.AddTo(joined);
    ASSERT_OK(joined.Wait());
    EXPECT_LT(Must(begun.Publish()).uploaded_bytes, 10'000);
  }
  ExpectTheFirstContents(reader);
}

TEST_F(Holds, StayInAProcessWhoseCutWasLeftOut) {
  const Snapshot snapshot = place_.Load();
  const DiskBudget disk(16 * kMiB);
  Operator reader(1, &snapshot, {.local_disk = disk});
  reader.Put("new", Noise(100'000, 1));
  const Repository joiner = place_.Open();
  const PendingSnapshot begun = writer_.Upload(*owner_);
  const PendingSnapshot joined = Must(joiner.Join(begun.id()));
  reader.AddTo(joined);
  ASSERT_OK(joined.Wait());
  ASSERT_OK(begun.Publish());
  ASSERT_OK(joiner.Join(Must(owner_->Begin({"default"})).id()));
  EXPECT_GE(disk.pinned(), 100'000);
  EXPECT_THAT(place_.Names("holds/"), SizeIs(1));
}

TEST_F(Holds, CutsInAnotherOrderThanTheirSnapshotsAreRefused) {
  Operator job(1, nullptr, {.local_disk = DiskBudget(16 * kMiB)});
  const Repository repository = place_.Open({.retain = 1});
  const PendingSnapshot earlier = Must(repository.Begin({"default"}));
  const PendingSnapshot later = Must(repository.Begin({"default"}));
  const PendingCut older_cut = Must(job.backends[0]->Snapshot());
  job.Put("new", "value");
  job.AddTo(earlier);
  ASSERT_OK(earlier.Publish());
  later.Add(older_cut);
  EXPECT_ERROR(later.Publish(), kInvalidArgument, "wrong order");
}

TEST_F(Holds, AreDoneWithoutWhereNoneCanBeWritten) {
  WriteFile(root_.path() + "/holds", "not a folder");
  place_.seams.always_remote = true;
  const Snapshot snapshot = place_.Load();
  Operator reader(1, &snapshot);
  const TempDir directory;
  BackendOptions options = OnASmallDisk();
  options.directory = directory.path();
  EXPECT_THAT(Backend::Restore(options, Must(snapshot.Source("default"))).status().ToString(),
              testing::HasSubstr("cannot hold"));
  std::filesystem::remove_all(root_.path() + "/data");
  ExpectTheFirstContents(reader);
}

TEST(HoldsOnS3, ALargeRestoreReadsInPlaceByDefault) {
  MockS3 s3(1);
  const Place place = {s3.location().uri, {.store = {.s3 = s3.location().settings}}};
  Operator writer;
  writer.Fill(600, 10'000);
  writer.Save(place.Open());

  const Snapshot snapshot = place.Load();
  Operator reader(1, &snapshot);
  EXPECT_TRUE(reader.Get("7") == writer.written["7"]);
  EXPECT_GT(reader.backends[0]->metrics().remote_reads, 0);
  AwaitThat([&] { return place.Names("holds/").empty(); });
  EXPECT_EQ(reader.backends[0]->metrics().remote_files, 0);
  EXPECT_TRUE(reader.Scan() == writer.written);
}

}  // namespace
}  // namespace weir::test
