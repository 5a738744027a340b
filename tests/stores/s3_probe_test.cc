// How a store finds out whether it can rely on its server.

#include "repository/helpers.h"
#include "snapshot/repository/collector.h"
#include "stores/s3_fixture.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using Action = MockS3::Action;
using Flaw = MockS3::Flaw;
using Keys = std::vector<std::string>;

class S3Probe : public S3Fixture {
 protected:
  // Matches request `n` from now, counted from 0.
  static auto Nth(int n) {
    return [left = std::make_shared<std::atomic<int>>(n)](const auto&) { return (*left)-- == 0; };
  }

  static constexpr int kRequests = 5;  // Of a probe that meets no fault.
};

TEST_F(S3Probe, AServerThatBreaksAConditionIsRefusedBeforeTheFirstSnapshot) {
  const Place place{mock_.location().uri, {.store = mock_.location().options()}};
  for (const auto& [flaw, phrase] : {std::pair{Flaw::kIgnoresConditions, "If-None-Match"},
                                     {Flaw::kRefusesConditions, "If-None-Match"},
                                     {Flaw::kDropsMetadata, "user metadata"},
                                     {Flaw::kListsLate, "list"}}) {
    mock_.SetFaults({.flaw = flaw});
    const Repository repository = place.Open();
    EXPECT_ERROR(repository.Begin({"default"}), kIncompatible, "s3://mock/root", phrase);
    EXPECT_EQ(mock_.keys(), Keys{}) << phrase;
    mock_.ClearLog();
    EXPECT_ERROR(repository.Begin({"default"}), kIncompatible, phrase);
    EXPECT_EQ(mock_.Count("PUT"), 0);
  }
}

TEST_F(S3Probe, WhatIsPublishedSurvivesAServerThatIgnoresTheCondition) {
  ASSERT_OK(store_->Create("a", "first"));
  mock_.SetFaults({.flaw = Flaw::kIgnoresConditions});
  EXPECT_ERROR(Open()->Create("a", "second"), kIncompatible);
  EXPECT_EQ(Must(store_->Read("a", kNoLimit)), "first");
}

TEST_F(S3Probe, RunsOnceForAllThreadsOfAStore) {
  InParallel(8, [&](int thread) { EXPECT_OK(store_->Create(std::to_string(thread), "x")); });
  EXPECT_EQ(mock_.log().size(), kRequests + 8);
  EXPECT_EQ(mock_.keys().size(), 8);
}

TEST_F(S3Probe, ReadersNeedNoRightToWrite) {
  const Place place{mock_.location().uri, {.store = mock_.location().options()}};
  Operator job;
  job.Fill(10);
  job.Save(place.Open());
  mock_.SetFaults({.denied = {Action::kPut, Action::kDelete, Action::kAbortUpload}});
  mock_.ClearLog();
  EXPECT_EQ(place.Listed(), Ids{1});
  EXPECT_EQ(place.Restored(), job.written);
  for (const MockS3::LogEntry& request : mock_.log()) EXPECT_EQ(request.method, "GET");
}

TEST_F(S3Probe, AnotherAtAnyPointDisturbsNeither) {
  // After two hours, the other takes the first for dead and removes its object.
  for (const auto stall : {0h, 2h}) {
    for (int n = 0; n < kRequests; ++n) {
      Once(Nth(n), [&](const MockS3::Serve& serve) {
        mock_.Age(stall);
        EXPECT_OK(Open()->Create("b", "2"));
        return serve();
      });
      EXPECT_OK(Open()->Create("a", "1")) << n;
      EXPECT_EQ(mock_.keys(), (Keys{"root/a", "root/b"})) << n;
      for (const char* name : {"a", "b"}) ASSERT_OK(store_->Delete(name));
    }
  }
}

TEST_F(S3Probe, ThrottlingAndLostRepliesDoNotChangeTheVerdict) {
  for (const Flaw flaw : {Flaw::kNone, Flaw::kIgnoresConditions, Flaw::kDropsMetadata}) {
    mock_.SetFaults({.slow_downs = 0.15, .cut_bodies = 0.1, .lost_replies = 0.15, .flaw = flaw});
    InParallel(10, [&](int thread) {
      EXPECT_EQ(Open()->Create(std::to_string(thread), "x").code(),
                flaw == Flaw::kNone ? StatusCode::kOk : StatusCode::kIncompatible);
    });
    EXPECT_EQ(mock_.keys().size(), 10);
  }
}

TEST_F(S3Probe, AFailureAtAnyPointIsNoVerdict) {
  for (int n = 0; n < kRequests - 1; ++n) {
    const auto store = Open();
    Once(Nth(n), [](const auto&) { return S3ErrorReply(403, "AccessDenied"); });
    EXPECT_ERROR(store->Create("a", "1"), kIoError, "403") << n;
    EXPECT_EQ(mock_.keys(), Keys{}) << n;
    EXPECT_OK(store->Create("a", "1"));
    ASSERT_OK(store->Delete("a"));
  }
}

TEST_F(S3Probe, ACancelledOneLeavesNothingAndFailsNoOtherCaller) {
  std::stop_source cancel;
  std::jthread other;
  Once([&](const MockS3::Serve& serve) {
    serve();
    other = std::jthread([&] { EXPECT_OK(store_->Create("b", "2")); });
    cancel.request_stop();
    return ServerReply{.delivery = ServerReply::Delivery::kSilence};
  });
  EXPECT_ERROR(store_->Create("a", "1", cancel.get_token()), kCancelled);
  other.join();
  EXPECT_EQ(mock_.keys(), Keys{"root/b"});
}

TEST_F(S3Probe, WhatItCannotDeleteIsHiddenAndGoesWithALaterOne) {
  mock_.SetFaults({.denied = {Action::kDelete}});
  ASSERT_OK(store_->Create("probe.mine", "1"));
  EXPECT_EQ(mock_.keys().size(), 2);
  EXPECT_EQ(NamesIn(*store_, ""), Keys{"probe.mine"});
  mock_.SetFaults({});
  mock_.Age(2h);
  ASSERT_OK(Open()->Create("a", "1"));
  EXPECT_EQ(mock_.keys(), (Keys{"root/a", "root/probe.mine"}));
}

TEST_F(S3Probe, WhatAWriterMayNotDeleteIsCollectedOnceItIsOld) {
  const auto root =
      Must(Root::Open(mock_.location().uri, {}, {.store = mock_.location().options()}));
  mock_.SetFaults({.denied = {Action::kDelete}});
  ASSERT_OK(store_->Create("probe.mine", "1"));
  EXPECT_TRUE(Must(CollectGarbage(*root, {})).failures.empty());
  mock_.Age(2h);
  EXPECT_ERROR(Must(CollectGarbage(*root, {})).failures.at(0), kIoError, "probes", "403");
  mock_.SetFaults({.denied = {Action::kPut}});
  EXPECT_TRUE(Must(CollectGarbage(*root, {})).failures.empty());
  EXPECT_EQ(mock_.keys(), Keys{"root/probe.mine"});
}

}  // namespace
}  // namespace weir::test
