// Publishing, retention and collection: who owns which file, whatever comes in between.

#include <thread>

#include "repository/fixtures.h"
#include "snapshot/repository/collector.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/stored_snapshot.h"
#include "snapshot/repository/write_snapshot.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

class Snapshots : public OnEitherStore {};
INSTANTIATE_TEST_SUITE_P(On, Snapshots, testing::Values("Directory", "S3"),
                         [](const auto& test) { return test.param; });

TEST_P(Snapshots, RetentionKeepsTheLastAndOnlyTheirFiles) {
  const Repository repository = place_.Open({.retain = 2});
  Operator job(2);
  std::vector<Contents> states;
  for (int round = 0; round < 4; ++round) {
    job.Fill(20, 100, round);
    job.Compact();
    const SnapshotInfo info = job.Save(repository);
    EXPECT_EQ(info.uploaded_bytes, info.bytes);
    states.push_back(job.written);
  }
  EXPECT_EQ(place_.Listed(), (Ids{3, 4}));
  EXPECT_EQ(place_.Names().size(), 2 + 2 * 2);
  EXPECT_EQ(place_.Restored(3), states[2]);
  EXPECT_EQ(place_.Restored(0, 3), states[3]);
  EXPECT_ERROR(place_.seams.Load(place_.uri + "/snapshots/2"), kNotFound, "snapshot 2");
}

TEST_P(Snapshots, AreCompleteOnlyWithThePartsOfOtherProcesses) {
  Operator job(2);
  job.Fill(20);
  const Repository coordinator = place_.Open();
  for (int round = 0; round < 2; ++round) {
    const PendingSnapshot snapshot = Must(coordinator.Begin({"default"}));
    EXPECT_ERROR(snapshot.Publish(), kNotFound, "'default'", "missing");
    snapshot.Add(Must(job.backends[0]->Snapshot()));
    EXPECT_ERROR(snapshot.Publish(), kNotFound, "instance 1 of 2 is missing");
    EXPECT_EQ(place_.Listed().size(), round);

    const PendingSnapshot remote = Must(place_.Open().Join(snapshot.id()));
    remote.Add(Must(job.backends[1]->Snapshot()));
    ASSERT_OK(remote.Wait());
    ASSERT_OK(remote.Wait());
    EXPECT_ERROR(remote.Publish(), kInvalidArgument, "only the process that began");
    ASSERT_OK(snapshot.Publish());
    EXPECT_ERROR(place_.Open().Join(snapshot.id()), kNotFound, "is running");
  }
  EXPECT_EQ(place_.Names("data/").size(), 2) << "the second snapshot shares both files";
  EXPECT_EQ(place_.Restored(), job.written);
}

TEST_P(Snapshots, AFileOfAnotherHistoryIsNeverTakenAsUploaded) {
  for (const int keys : {5, 0}) {
    Operator first;
    first.Fill(keys);
    const Repository repository = place_.Open({.retain = 0});
    const Snapshot s1 = place_.Load(first.Save(repository).id);
    first.Put("k", "1");
    const SnapshotId s2 = first.Save(repository).id;

    Operator second(1, &s1);
    second.Put("k", "2");
    const SnapshotId s3 = second.Save(place_.Claiming(s1, {.retain = 0})).id;
    EXPECT_EQ(place_.Restored(s2).at("k"), "1");
    EXPECT_EQ(place_.Restored(s3).at("k"), "2");
  }
}

TEST_P(Snapshots, APausedSnapshotKeepsTheFilesThatItReuses) {
  Operator job;
  job.Fill(50);
  const Repository repository = place_.Open({.retain = 0});
  job.Save(repository);
  job.Put("k", "late");
  const PendingSnapshot paused = job.Upload(repository);

  Operator other;
  other.Put("other", "state");
  other.Save(repository);
  ASSERT_OK(CollectGarbage(*Must(Root::Open(place_.uri, {}, place_.seams)), {.retain = 1}));
  ASSERT_EQ(place_.Listed(), Ids{3});
  EXPECT_LT(Must(paused.Publish()).uploaded_bytes, 4000);
  EXPECT_EQ(place_.Restored(2), job.written);
}

TEST_P(Snapshots, ASnapshotPastItsGracePeriodIsNeverPublished) {
  Operator job;
  job.Fill(5);
  const Repository repository = place_.Open({.retain = 1});
  const PendingSnapshot paused = job.Upload(repository);
  EXPECT_EQ(Must(place_.Open().Collect()).files, 0);
  EXPECT_EQ(Must(Later(place_, 2h).Open().Collect()).abandoned_snapshots, 1);
  EXPECT_EQ(place_.Names(), std::vector{OutcomeName(1)});

  job.Save(repository);
  job.Save(repository);
  EXPECT_ERROR(paused.Publish(), kCancelled, "snapshot 1", "abandoned");
  EXPECT_EQ(place_.Listed(), Ids{3});
}

TEST_P(Snapshots, NoticesMayComeLateTwiceOrNever) {
  Operator job;
  job.Fill(20);
  const Repository repository = place_.Open({.retain = 2});
  const PendingSnapshot s1 = job.Upload(repository);
  ASSERT_OK(s1.Publish());
  job.Put("k", "shared");
  const PendingSnapshot aborted = job.Upload(repository);
  const PendingSnapshot late = job.Upload(repository);
  job.Upload(repository);  // Dropped without a notice.
  const PendingSnapshot newest = job.Upload(repository);

  ASSERT_OK(newest.Publish());
  for (int twice = 0; twice < 2; ++twice) {
    EXPECT_OK(aborted.Abort());
    EXPECT_EQ(Must(late.Publish()).id, 3);
    EXPECT_ERROR(newest.Abort(), kAlreadyExists, "already published");
    EXPECT_ERROR(aborted.Publish(), kCancelled, "aborted");
    EXPECT_OK(s1.Publish());
  }
  EXPECT_EQ(place_.Listed(), (Ids{3, 5}));
  EXPECT_EQ(place_.Names().size(), 2 + 3);
  EXPECT_EQ(place_.Restored(3), job.written);
  EXPECT_EQ(place_.Restored(5), job.written);
}

TEST_P(Snapshots, AnUnclaimedSnapshotStaysUntouchedAndIsNotNeeded) {
  Operator a;
  a.Fill(30);
  a.Save(place_.Open());
  const Snapshot origin = place_.Load();
  const std::vector<std::string> files_of_a = place_.Names();

  const Place elsewhere = {directory_ / "elsewhere"};
  EXPECT_ERROR(elsewhere.Open().Claim(origin), kNotFound, "cannot be claimed");
  for (const Place& place : {place_, elsewhere}) {
    Operator follower(2, &origin);
    const Repository repository = place.Open({.retain = 1});
    for (int round = 0; round < 10; ++round) {
      if (round == 5 && place.uri == elsewhere.uri) follower.Compact();
      follower.Put("round", std::to_string(round));
      follower.Save(repository);
    }
  }
  EXPECT_EQ(place_.Restored(1), a.written);
  for (const std::string& name : files_of_a) ASSERT_OK(place_.Store()->Delete(name));
  a.written["round"] = "9";
  EXPECT_EQ(place_.Restored(), a.written);
  EXPECT_EQ(elsewhere.Restored(), a.written);
}

TEST_P(Snapshots, AClaimedSnapshotIsNotUploadedAgainEvenAfterARescale) {
  Operator first(2);
  first.Fill(2000, 1000);
  const SnapshotInfo whole = first.Save(place_.Open());
  for (const std::uint32_t parallelism : {2, 3, 1}) {
    const Snapshot snapshot = place_.Load();
    Operator next(parallelism, &snapshot);
    next.Put("7", "changed");
    const SnapshotInfo info = next.Save(place_.Claiming(snapshot, {.retain = 1}));
    EXPECT_LT(info.uploaded_bytes, whole.bytes / 100);
    EXPECT_EQ(place_.Listed(), Ids{info.id});
  }
  first.written["7"] = "changed";
  EXPECT_TRUE(place_.Restored() == first.written);
}

TEST_P(Snapshots, NeverUseAnIdTwice) {
  Operator job;
  const Repository repository = place_.Open({.retain = 1});
  for (SnapshotId id = 1; id <= 4; ++id) {
    const PendingSnapshot snapshot = job.Upload(repository);
    EXPECT_EQ(snapshot.id(), id);
    ASSERT_OK(id == 1 ? snapshot.Publish().status() : snapshot.Abort());
  }
  EXPECT_EQ(place_.Names(), (std::vector{OutcomeName(1), OutcomeName(4)}));
  EXPECT_EQ(place_.Load().info().id, 1);
}

class OnDisk : public testing::Test {
 protected:
  TempDir directory_;
  Place place_ = {directory_ / "root"};
  Operator job_;
};

TEST_F(OnDisk, OnlyTheDeadAttemptsFilesGo) {
  job_.Fill(10);
  job_.Upload(place_.Open());  // Its process ends here.
  const std::string torn = place_.uri + "/" + DataName(1, {1, 2}) + ".ab.weir-upload";
  WriteFile(torn, "half");
  for (const auto& file : std::filesystem::recursive_directory_iterator(place_.uri)) {
    std::filesystem::last_write_time(file, file.last_write_time() - 2h);
  }
  WriteFile(place_.uri + "/data/notes.txt", "someone else's");

  Place stepped = place_;
  stepped.seams.threads = false;
  Operator live(2);
  live.Fill(10, 100, 1);
  const PendingSnapshot running = Must(stepped.Open().Begin({"default"}));
  live.AddTo(running);
  while (place_.Names("data/0000000002").empty()) ASSERT_TRUE(RepositorySeams::StepUpload(running));

  const std::vector<std::string> before = place_.Names();
  const CollectionPlan plan = Must(PlanCollection(*Must(Root::Open(place_.uri)), {}));
  EXPECT_EQ(plan.abandoned, Ids{1});
  EXPECT_EQ(plan.running, Ids{2});
  EXPECT_EQ(plan.garbage.size(), 2);
  EXPECT_EQ(plan.unfinished.size(), 1);
  EXPECT_EQ(place_.Names(), before);
  {
    const auto collect = [&] { EXPECT_OK(place_.Open().Collect()); };
    const std::jthread one(collect);
    const std::jthread two(collect);
  }
  EXPECT_TRUE(place_.Names("data/0000000001").empty());
  EXPECT_FALSE(std::filesystem::exists(torn));
  EXPECT_EQ(place_.Names("data/notes").size(), 1);
  ASSERT_OK(running.Publish());
  EXPECT_EQ(place_.Restored(), live.written);
}

TEST_F(OnDisk, ADamagedLocalFileFailsItsSnapshotAlone) {
  const Repository repository = place_.Open({.retain = 1});
  job_.Save(repository);
  job_.Fill(50);
  const Cut cut = Must(Must(job_.backends[0]->Snapshot()).Wait());
  FlipByte(cut.files().at(0).path);
  const PendingSnapshot snapshot = Must(repository.Begin({"default"}));
  job_.AddTo(snapshot);
  EXPECT_ERROR(snapshot.Publish(), kCorruption, "snapshot 2", cut.files()[0].path);
  EXPECT_EQ(place_.Listed(), Ids{1});
  EXPECT_TRUE(place_.Names("data/").empty());
}

TEST_F(OnDisk, LinkedFilesAreTheBackendsOwnAndOthersAreCopies) {
  job_.Fill(50);
  const Cut cut = Must(Must(job_.backends[0]->Snapshot()).Wait());
  const std::string working = cut.files().at(0).path;
  for (const bool links_files : {false, true}) {
    const Place place = {directory_ / (links_files ? "linked" : "copied")};
    job_.Save(place.Open({.links_files = links_files}));
    const std::string stored = place.uri + "/" + place.Names("data/").at(0);
    EXPECT_EQ(std::filesystem::equivalent(working, stored), links_files);
  }
}

TEST_F(OnDisk, ADamagedLocalFileIsNotLinked) {
  job_.Fill(50);
  const Cut cut = Must(Must(job_.backends[0]->Snapshot()).Wait());
  FlipByte(cut.files().at(0).path);
  const PendingSnapshot snapshot = Must(place_.Open({.links_files = true}).Begin({"default"}));
  job_.AddTo(snapshot);
  EXPECT_ERROR(snapshot.Publish(), kCorruption, cut.files()[0].path);
  EXPECT_TRUE(place_.Listed().empty());
  EXPECT_TRUE(place_.Names("data/").empty());
}

TEST_F(OnDisk, LinkedFilesOutliveCompactionAndTheirBackend) {
  job_.Fill(50);
  job_.Save(place_.Open({.links_files = true}));
  const Contents saved = job_.written;
  const std::string stored = place_.uri + "/" + place_.Names("data/").at(0);
  EXPECT_EQ(std::filesystem::hard_link_count(stored), 2);

  job_.Fill(50, 100, 1);
  job_.Compact();
  job_.backends[0]->Close();
  EXPECT_EQ(std::filesystem::hard_link_count(stored), 1);
  EXPECT_EQ(place_.Restored(), saved);
}

TEST_F(OnDisk, AFileThatWasLostIsUploadedAgain) {
  const Repository repository = place_.Open();
  job_.Fill(10);
  job_.Save(repository);
  ASSERT_OK(place_.Store()->Delete(place_.Names("data/").at(0)));
  job_.Save(repository);
  EXPECT_EQ(place_.Restored(), job_.written);
}

TEST_F(OnDisk, ADamagedManifestKeepsItsFiles) {
  job_.Fill(10);
  job_.Save(place_.Open());
  const std::string manifest = place_.uri + "/" + OutcomeName(1);
  FlipByte(manifest);
  EXPECT_ERROR(Snapshot::Load(place_.uri), kCorruption, manifest, "checksum");
  EXPECT_ERROR(Later(place_, 9h).Open().Collect(), kCorruption, manifest, "kept");
  EXPECT_EQ(Operator().Save(place_.Open({.retain = 1})).id, 2);
  FlipByte(manifest);
  EXPECT_EQ(place_.Restored(1), job_.written);
}

TEST_F(OnDisk, ToolsWriteSnapshotsThatShareNothing) {
  job_.Fill(10);
  const std::shared_ptr<Root> root = Must(Root::Open(place_.uri, {.retain = 1}));
  const std::vector<Cut> cuts = {Must(Must(job_.backends[0]->Snapshot()).Wait())};
  ASSERT_OK(WriteSnapshot(root, cuts));
  const std::vector<Part> parts = Must(Must(StoredSnapshot::Read({root})).Parts("default"));
  EXPECT_ERROR(WriteSnapshot(root, parts, {}), kInvalidArgument, "no path");
  ASSERT_OK(WriteSnapshot(root, parts, cuts[0].files()));
  EXPECT_EQ(place_.Names("data/").size(), 2);
  EXPECT_EQ(place_.Restored(1), job_.written);
  EXPECT_EQ(place_.Restored(2), job_.written);
}

TEST_F(OnAMock, ExpiryAtAnyPointOfASnapshotLeavesItWhole) {
  Operator job;
  job.Fill(10);
  Operator empty;
  for (int n = 0;; ++n) {
    const Place place = OnS3(s3_.location(std::to_string(n)));
    const Repository repository = place.Open({.retain = 0});
    job.Save(repository);
    const std::shared_ptr<Root> root = Must(Root::Open(place.uri, {}, place.seams));
    std::set<SnapshotId> ids;
    SnapshotId id = 0;
    const auto expire = [&] {
      ids = {empty.Save(repository).id, empty.Save(repository).id};
      EXPECT_OK(CollectGarbage(*root, {.retain = 1}));
    };
    if (!Interleave(n, [&] { id = job.Save(repository).id; }, expire)) break;
    EXPECT_FALSE(ids.contains(id)) << n;
    if (std::ranges::count(place.Listed(), id) > 0) {
      EXPECT_EQ(place.Restored(id), job.written) << n;
    } else {
      EXPECT_LT(id, *ids.begin()) << n;
    }
  }
}

TEST_F(OnAMock, SnapshotsAtAnyPointOfACollectionStayWhole) {
  Operator job;
  job.Fill(10);
  for (int n = 0;; ++n) {
    const Place place = OnS3(s3_.location(std::to_string(n)));
    const Repository repository = place.Open({.retain = 1});
    const PendingSnapshot first = job.Upload(repository);
    std::optional<PendingSnapshot> last;
    const auto hand_on = [&] {
      if (first.Publish().ok()) job.Save(repository);
      last = job.Upload(repository);
    };
    // The collector takes the first for dead, and may find it published and expired.
    const Repository collector = Later(place, 2h).Open();
    if (!Interleave(n, [&] { EXPECT_OK(collector.Collect()); }, hand_on)) break;
    const Status published = last->Publish().status();
    if (!published.ok()) {
      EXPECT_ERROR(published, kCancelled, "abandoned");
    }
    for (const SnapshotId id : place.Listed()) EXPECT_EQ(place.Restored(id), job.written) << n;
  }
}

TEST_F(OnAMock, APublicationWithALostReplyIsNotRepeatedAfterItExpired) {
  Operator job;
  job.Fill(10);
  const Repository repository = place_.Open({.retain = 1});
  const auto publish_unknowingly = [&](const PendingSnapshot& snapshot) {
    s3_.Intercept([](const ServerRequest& request, const MockS3::Serve& serve) {
      const ServerReply reply = serve();
      return request.method == "PUT" ? ServerReply{.code = 403} : reply;
    });
    EXPECT_FALSE(snapshot.Publish().ok());
    s3_.Intercept(nullptr);
  };
  const PendingSnapshot first = job.Upload(repository);
  publish_unknowingly(first);
  job.Compact();
  const PendingSnapshot second = job.Upload(repository);
  publish_unknowingly(second);
  EXPECT_ERROR(second.Abort(), kAlreadyExists, "already published");
  EXPECT_EQ(Must(second.Publish()).id, 2);
  EXPECT_EQ(Must(repository.Collect()).expired_snapshots, 1);

  s3_.ClearLog();
  EXPECT_ERROR(first.Publish(), kCancelled, "snapshot 1");
  EXPECT_EQ(s3_.Count("PUT"), 0);
}

TEST_F(OnAMock, RacingJobsGetIdsOfTheirOwn) {
  std::vector<std::jthread> jobs;
  for (const char* name : {"a", "b", "c"}) {
    jobs.emplace_back([&, name] {
      const Repository repository = place_.Open({.retain = 1});
      Operator job;
      for (int round = 0; round < 3; ++round) {
        job.Put(name, std::to_string(round));
        EXPECT_EQ(place_.Restored(job.Save(repository).id), job.written);
      }
    });
  }
  jobs.clear();
  EXPECT_EQ(place_.Listed().size(), 3);
}

TEST_F(OnAMock, SnapshotAndRestoreOutlastThrottlingAndCutBodies) {
  s3_.SetFaults({.slow_downs = 0.3, .cut_bodies = 0.1, .max_connections = 4, .page_size = 3});
  Operator job(4);
  job.Fill(100);
  job.Save(place_.Open());
  EXPECT_EQ(place_.Restored(0, 2), job.written);
}

TEST_F(OnAMock, AnOutageEndsInAnErrorOrByCancelling) {
  Operator job;
  job.Fill(10);
  const PendingSnapshot hasty = Must(place_.Open({.deadline = 300ms}).Begin({"default"}));
  const PendingSnapshot patient = Must(place_.Open({.deadline = 24h}).Begin({"default"}));
  s3_.SetFaults({.outage = MockS3::Outage::kSlowDown});
  job.AddTo(hasty);
  job.AddTo(patient);
  EXPECT_ERROR(hasty.Publish(), kIoError, "snapshot 1", "503");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_ERROR(patient.Publish(stop.get_token()), kCancelled, "cancelled");
  EXPECT_ERROR(patient.Abort(stop.get_token()), kCancelled, "cancelled");
  s3_.SetFaults({});
  EXPECT_OK(patient.Abort());
  EXPECT_TRUE(place_.Listed().empty());
}

}  // namespace
}  // namespace weir::test
