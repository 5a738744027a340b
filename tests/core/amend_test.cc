#include "core/helpers.h"

namespace weir::test {
namespace {

TEST(AmendState, LaterSnapshotsHaveTheNewHostData) {
  TestJob job;
  Backend& backend = job[job.Enter("key")];
  const auto value = Must(RawValueState::Declare(backend, {.name = "v", .host_data = "first"}));
  const SavedSnapshot before = job.Snapshot();
  ASSERT_OK(backend.AmendState({.name = "v", .host_data = "second"}));
  ASSERT_OK(value.Put("x"));

  job.Restore(job.Snapshot(), 1);
  EXPECT_EQ(job[0].states().at(0).host_data, "second");
  job.Restore(before, 1);
  EXPECT_EQ(job[0].states().at(0).host_data, "first");
}

TEST(AmendState, CompactionFollowsTheNewTtl) {
  TestJob job(1, {.host_checks_expiry = true});
  Backend& backend = job[job.Enter("key")];
  backend.AdvanceClock(kProcessing, 0);
  const auto value = Must(RawValueState::Declare(backend, {.name = "v", .ttl = Ttl{10}}));
  ASSERT_OK(value.Put("x"));

  ASSERT_OK(backend.AmendState({.name = "v", .ttl = Ttl{INT64_MAX}}));
  backend.AdvanceClock(kProcessing, 100);
  ASSERT_OK(backend.Compact());
  EXPECT_GT(job.Snapshot().bytes(), 0U);

  ASSERT_OK(backend.AmendState({.name = "v", .ttl = Ttl{100}}));
  ASSERT_OK(backend.Compact());
  EXPECT_EQ(job.Snapshot().bytes(), 0U);
}

TEST(AmendState, RefusesWhatWouldChangeTheMeaningOfStoredRows) {
  TestJob job;
  Backend& backend = job[0];
  Must(RawValueState::Declare(backend, {.name = "v", .ttl = Ttl{10}}));
  EXPECT_ERROR(backend.AmendState({.name = "v"}), kIncompatible, "'v'");
  EXPECT_ERROR(backend.AmendState({.name = "v", .ttl = Ttl{11}}), kIncompatible, "TTL of 11");
  EXPECT_ERROR(backend.AmendState({.name = "v", .kind = StateKind::kList, .ttl = Ttl{10}}),
               kIncompatible, "list state");
  EXPECT_ERROR(backend.AmendState({.name = "w"}), kNotFound, "'w'");

  job.Restore(job.Snapshot(), 1);
  EXPECT_ERROR(job[0].AmendState({.name = "v", .ttl = Ttl{10}}), kInvalidArgument, "declared");
}

}  // namespace
}  // namespace weir::test
