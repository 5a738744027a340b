// Who may continue a job, and what its snapshots must go on holding.

#include "repository/fixtures.h"
#include "snapshot/repository/layout.h"

namespace weir::test {
namespace {

class Claims : public OnEitherStore {};
INSTANTIATE_TEST_SUITE_P(On, Claims, testing::Values("Directory", "S3"),
                         [](const auto& test) { return test.param; });

TEST_P(Claims, AStalledOwnerThatWakesCanNeitherPublishNorExpire) {
  Operator a;
  const Repository former = place_.Open({.retain = 1});
  a.Put("k", "confirmed");
  a.Save(former);
  a.Put("k", "stalled");
  const PendingSnapshot running = a.Upload(former);

  const Snapshot restored = place_.Load();
  Operator b(2, &restored);
  const Repository owner = place_.Claiming(restored, {.retain = 2});
  b.Put("k", "successor");
  const SnapshotId successor = b.Save(owner).id;

  for (int round = 0; round < 3; ++round) {
    EXPECT_ERROR(running.Publish(), kFenced, "snapshot 2", "another process has claimed");
    EXPECT_ERROR(former.Begin({"default"}), kFenced, place_.uri);
    EXPECT_ERROR(former.Collect(), kFenced, "claimed");
  }
  EXPECT_OK(running.Abort());
  EXPECT_EQ(place_.Listed(), (Ids{1, successor}));
  EXPECT_EQ(place_.Restored(1).at("k"), "confirmed");
  EXPECT_EQ(place_.Restored().at("k"), "successor");
}

TEST_P(Claims, EachFencesAllBeforeItAndLeavesOneRecord) {
  Operator job;
  std::vector<Repository> owners = {place_.Open()};
  for (int round = 0; round < 4; ++round) {
    job.Save(owners.back());
    owners.push_back(place_.Claiming(place_.Load()));
  }
  job.Save(owners.back());
  EXPECT_EQ(place_.Names("owners/").size(), 1);
  for (const Repository& former : std::span(owners).first(4)) {
    EXPECT_ERROR(former.Begin({"default"}), kFenced, "claimed");
  }

  ASSERT_OK(owners.front().Claim(place_.Load()));
  job.Save(owners.front());
  EXPECT_ERROR(owners.back().Begin({"default"}), kFenced, "claimed");
}

TEST_P(Claims, LeaveOtherJobsAndTheOwnersOwnSnapshotsRunning) {
  Operator job;
  job.Save(place_.Open());
  const Snapshot first = place_.Load();
  const PendingSnapshot of_another_job = job.Upload(place_.Open());
  const Repository owner = place_.Claiming(first);
  const PendingSnapshot own = job.Upload(owner);
  ASSERT_OK(owner.Claim(first));
  EXPECT_OK(of_another_job.Publish());
  EXPECT_OK(own.Publish());
}

TEST_F(OnAMock, AfterAClaimAtAnyPointOfASnapshotTheSuccessorsIsTheNewest) {
  Operator a;
  a.Fill(10);
  Operator b;
  b.Put("k", "successor");
  for (int n = 0;; ++n) {
    const Place place = OnS3(s3_.location(std::to_string(n)));
    const Repository former = place.Open({.retain = 1});
    a.Save(former);
    Ids after_the_claim;
    const auto take_over = [&] {
      b.Save(place.Claiming(place.Load(), {.retain = 0}));
      after_the_claim = place.Listed();
    };
    const auto save = [&] {
      const Result<PendingSnapshot> snapshot = former.Begin({"default"});
      if (snapshot.ok()) a.AddTo(*snapshot);
      const Status status = snapshot.ok() ? snapshot->Publish().status() : snapshot.status();
      EXPECT_TRUE(status.ok() || status.code() == StatusCode::kFenced) << n << status.ToString();
    };
    if (!Interleave(n, save, take_over)) break;
    EXPECT_TRUE(std::ranges::includes(after_the_claim, place.Listed())) << n;
    EXPECT_EQ(place.Restored(), b.written) << n;
  }
}

TEST_F(OnAMock, OfClaimsThatRaceExactlyOneOwnsTheJob) {
  Operator job;
  for (int n = 0;; ++n) {
    const Place place = OnS3(s3_.location(std::to_string(n)));
    job.Save(place.Open());
    const Snapshot snapshot = place.Load();
    std::vector<Repository> rivals;
    const auto claim_twice = [&] {
      for (int i = 0; i < 2; ++i) rivals.push_back(place.Claiming(snapshot));
      EXPECT_OK(rivals.back().Collect());
    };
    const Repository slow = place.Open();
    if (!Interleave(n, [&] { EXPECT_OK(slow.Claim(snapshot)); }, claim_twice)) break;
    rivals.push_back(slow);
    const auto owns = [](const Repository& rival) { return rival.Begin({"default"}).ok(); };
    EXPECT_EQ(std::ranges::count_if(rivals, owns), 1) << n;
  }
}

class Operators : public testing::Test {
 protected:
  Result<PendingSnapshot> Begin(const Repository& repository, const std::vector<std::string>& ids) {
    WEIR_ASSIGN_OR_RETURN(PendingSnapshot snapshot, repository.Begin(ids));
    for (const std::string& id : ids) (id == "a" ? a_ : b_).AddTo(snapshot);
    return snapshot;
  }
  Status Save(const Repository& repository, const std::vector<std::string>& ids) {
    WEIR_ASSIGN_OR_RETURN(const PendingSnapshot snapshot, Begin(repository, ids));
    return snapshot.Publish().status();
  }

  TempDir directory_;
  Place place_ = {directory_ / "root"};
  Operator a_{1, nullptr, {.operator_id = "a"}};
  Operator b_{1, nullptr, {.operator_id = "b"}};
};

TEST_F(Operators, OfAClaimedSnapshotAreLeftOutOnlyOnceDropped) {
  ASSERT_OK(Save(place_.Open(), {"a", "b"}));
  const Repository repository = place_.Claiming(place_.Load(), {.retain = 1});
  EXPECT_ERROR(Save(repository, {"a"}), kIncompatible, "leaves out operator 'b'", "DropOperator()");
  EXPECT_EQ(place_.Listed(), Ids{1});
  EXPECT_OK(Save(place_.Open(), {"a"})) << "another job expires nothing of this one";

  repository.DropOperator("b");
  EXPECT_OK(Save(repository, {"a"}));
  EXPECT_OK(Save(repository, {"a"}));
  EXPECT_OK(Save(repository, {"a", "b"}));
  EXPECT_ERROR(Save(repository, {"a"}), kIncompatible, "'b'");
}

TEST_F(Operators, CountFromTheFirstSnapshotThatHoldsThemInAnyOrderOfPublishing) {
  const Repository repository = place_.Open({.retain = 1});
  const PendingSnapshot before = Must(Begin(repository, {"a"}));
  const PendingSnapshot with_b = Must(Begin(repository, {"a", "b"}));
  const PendingSnapshot after = Must(Begin(repository, {"a"}));
  ASSERT_OK(with_b.Publish());
  EXPECT_OK(before.Publish());
  EXPECT_ERROR(after.Publish(), kIncompatible, "'b'");
  EXPECT_EQ(place_.Listed(), Ids{with_b.id()});
}

}  // namespace
}  // namespace weir::test
