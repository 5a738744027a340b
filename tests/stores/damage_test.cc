// A bit that flips on its way into a store is refused or sent again, and never stored.

#include "base/hash.h"
#include "repository/helpers.h"
#include "stores/s3_fixture.h"
#include "support/failing_files.h"

namespace weir::test {
namespace {

using Call = FailingFiles::Call;

// Takes a snapshot again and again, with a wrong bit in each of its reads or writes in turn.
void FlipEach(Call call, Place place) {
  Operator job;
  job.Fill(30);
  FailingFiles files;
  place.seams.store.file_system = &files;
  place.seams.store.part_bytes = kPart;
  const std::string parent = place.uri;
  for (int n = 1;; ++n) {
    place.uri = parent + "/" + std::to_string(n);
    files.FlipNth(call, n);
    const Status status = [&]() -> Status {
      WEIR_ASSIGN_OR_RETURN(const PendingSnapshot snapshot, place.Open().Begin({"default"}));
      job.AddTo(snapshot);
      return snapshot.Publish().status();
    }();
    const bool has_flipped = files.has_failed();
    files.FlipNth(call, INT64_MAX);
    if (status.ok()) {
      EXPECT_EQ(place.Restored(), job.written) << n;
    } else {
      EXPECT_ERROR(status, kCorruption, "damaged") << n;
    }
    for (const std::string& name : place.Names("data/")) {
      const std::string bytes = Must(place.Store()->Read(name, kNoLimit));
      EXPECT_TRUE(name.ends_with(ContentHash::Of(bytes).ToHex())) << n;
    }
    if (has_flipped) continue;
    EXPECT_OK(status);
    EXPECT_GT(n, 2);
    return;
  }
}

TEST(DirectoryDamage, NoWrongBitThatIsReadIsStored) {
  const TempDir root;
  FlipEach(Call::kRead, {root.path()});
}

TEST(DirectoryDamage, NoWrongBitThatIsWrittenIsKept) {
  const TempDir root;
  FlipEach(Call::kWrite, {root.path()});
}

class S3Damage : public S3Fixture {
 protected:
  void ExpectEveryKindOfUploadToArrive() {
    WriteFile(local_ / "small", "one part");
    WriteFile(local_ / "empty", "");
    for (const char* name : {"in", "small", "empty"}) {
      const std::string bytes = ReadFile(local_ / name);
      ASSERT_OK(store_->Upload(AsItIs(local_ / name), name));
      EXPECT_TRUE(Must(store_->Read(name, kNoLimit)) == bytes) << name;
      ASSERT_OK(store_->Delete(name));
      ASSERT_OK(store_->Create(name, bytes));
      EXPECT_TRUE(Must(store_->Read(name, kNoLimit)) == bytes) << name;
    }
  }
};

TEST_F(S3Damage, NoWrongBitThatIsReadIsStored) {
  for (const auto flaw : {MockS3::Flaw::kNone, MockS3::Flaw::kIgnoresChecksums}) {
    MockS3 server;
    server.SetFaults({.flaw = flaw});
    FlipEach(Call::kRead, {server.location().uri, {.store = server.location().options()}});
  }
}

TEST_F(S3Damage, ABodyThatIsDamagedOnTheWireIsSentAgain) {
  mock_.SetFaults({.flipped_requests = 0.3});
  for (int round = 0; round < 5; ++round) ExpectEveryKindOfUploadToArrive();
  EXPECT_GT(store_->counters().retries, 5);
}

TEST_F(S3Damage, AFileThatChangesBetweenAttemptsIsRefusedAtOnce) {
  for (const std::size_t size : {kPart, 2 * kPart}) {
    WriteFile(file_, RandomBytes(size));
    Once([&](const MockS3::Serve&) {
      FlipByte(file_);
      return S3ErrorReply(503, "SlowDown");
    });
    EXPECT_ERROR(Open(kNever)->Upload(AsItIs(file_), "a"), kCorruption, file_, "damaged");
    EXPECT_TRUE(mock_.keys().empty());
    EXPECT_TRUE(Must(store_->ListUnfinished("")).empty());
  }
}

TEST_F(S3Damage, ABucketWithObjectLockTakesEveryUpload) {
  mock_.SetFaults({.object_lock = true});
  ExpectEveryKindOfUploadToArrive();
}

}  // namespace
}  // namespace weir::test
