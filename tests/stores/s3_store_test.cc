// The S3 store against servers that fail.

#include <atomic>
#include <latch>
#include <thread>

#include "snapshot/object_store/object_store.h"
#include "snapshot/object_store/s3_address.h"
#include "snapshot/object_store/s3_client.h"
#include "stores/s3_fixture.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/mock_s3.h"
#include "support/s3.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using Delivery = ServerReply::Delivery;
using Outage = MockS3::Outage;

bool Completes(const ServerRequest& request) {
  return request.method == "POST" && request.query.contains("uploadId");
}

class S3Store : public S3Fixture {
 protected:
  // So that the next request of Create() is its put.
  void GetPastTheProbe() { Must(store_->Create("earlier", "")); }
};

TEST_F(S3Store, TransfersFinishDespiteThrottlingCutBodiesAndFourConnections) {
  mock_.SetFaults({.slow_downs = 0.3,
                   .cut_bodies = 0.1,
                   .lost_replies = 0.05,
                   .max_connections = 4,
                   .page_size = 5});
  InParallel(12, [&](int thread) {
    const std::string name = std::to_string(thread);
    ASSERT_OK(store_->Upload(AsItIs(file_), "data/" + name));
    ASSERT_OK(store_->Create("manifests/" + name, name));
    EXPECT_ERROR(store_->Create("manifests/" + name, name), kAlreadyExists);
    ASSERT_OK(store_->Download("data/" + name, local_ / name));
    EXPECT_TRUE(ReadFile(local_ / name) == bytes_);
    EXPECT_EQ(Must(store_->Read("manifests/" + name, 2)), name);
  });
  EXPECT_EQ(NamesIn(*store_, "").size(), 24);
  EXPECT_GT(store_->counters().retries, 50);
}

TEST_F(S3Store, AnOutageEndsInAClearErrorAfterBackingOff) {
  for (const Outage outage : {Outage::kHangUp, Outage::kSilence, Outage::kSlowDown}) {
    mock_.SetFaults({.outage = outage});
    mock_.ClearLog();
    const auto store = Open(300ms);
    EXPECT_ERROR(store->Create("a", "1"), kIoError, "s3://mock/root/a", "deadline");
    EXPECT_LE(mock_.Count("PUT"), 20);  // No pause is shorter than 12 ms.
    InParallel(20, [&](int) { EXPECT_ERROR(store->List(""), kIoError, "deadline"); });
  }
}

TEST_F(S3Store, CancellingEndsEveryKindOfWait) {
  // With one connection, some callers wait for it, and the others for a reply or a retry.
  for (const Outage outage : {Outage::kSilence, Outage::kSlowDown}) {
    mock_.SetFaults({.outage = outage});
    mock_.ClearLog();
    const auto store = Open(kNever, 1);
    std::stop_source cancel;
    const std::jthread canceller([&] {
      while (mock_.Count("GET") == 0) std::this_thread::sleep_for(20ms);
      cancel.request_stop();
    });
    InParallel(3, [&](int thread) {
      const std::string path = local_ / std::to_string(thread);
      EXPECT_ERROR(store->Download("a", path, cancel.get_token()), kCancelled);
      EXPECT_FALSE(std::filesystem::exists(path));
    });
  }
}

TEST_F(S3Store, ABodyThatIsAlwaysCutIsNoProgress) {
  ASSERT_OK(store_->Create("a", bytes_));
  mock_.SetFaults({.cut_bodies = 1});
  EXPECT_ERROR(Open(200ms)->Read("a", kNoLimit), kIoError, "deadline");
}

TEST_F(S3Store, WaitingBehindWorkThatAdvancesIsNoOutage) {
  mock_.Intercept([](const ServerRequest&, const MockS3::Serve& serve) {
    std::this_thread::sleep_for(40ms);
    return serve();
  });
  const auto store = Open(1s, 1);
  InParallel(40, [&](int) { EXPECT_OK(store->Delete("a")); });
}

TEST(Deadline, OnlyNewProgressPutsItOffAndNothingAFixedOne) {
  Deadline deadline(1h);
  deadline.Reach(10);
  const auto end = deadline.end();
  deadline.Reach(10);
  EXPECT_EQ(deadline.end(), end);
  deadline.Postpone(-1min);
  deadline.Reach(11);
  EXPECT_GE(deadline.end(), end);
  EXPECT_GT(deadline.EndOfSilence(end + 1h), end + 1h);

  Deadline fixed = Deadline::Fixed(1h);
  const auto fixed_end = fixed.end();
  fixed.Reach(10);
  fixed.Postpone(1h);
  EXPECT_EQ(fixed.end(), fixed_end);
}

TEST_F(S3Store, ACancelledUploadIsAborted) {
  std::stop_source cancel;
  Once([](const ServerRequest& request) { return request.method == "PUT"; },
       [&](const MockS3::Serve&) {
         cancel.request_stop();
         return ServerReply{.delivery = Delivery::kSilence};
       });
  EXPECT_ERROR(Open(kNever)->Upload(AsItIs(file_), "a", cancel.get_token()), kCancelled);
  EXPECT_TRUE(NamesIn(*store_, "").empty());
  EXPECT_TRUE(Must(store_->ListUnfinished("")).empty());
}

TEST_F(S3Store, CreateKnowsWhoWonAfterALostReply) {
  // On a fresh connection we repeat the request, and on a kept one libcurl does.
  mock_.Intercept([](const ServerRequest&, const MockS3::Serve& serve) {
    ServerReply reply = serve();
    reply.headers["Connection"] = "close";
    return reply;
  });
  GetPastTheProbe();
  for (const char* name : {"fresh", "kept"}) {
    Once(LoseTheReply);
    EXPECT_OK(store_->Create(name, "same"));
    Once(LoseTheReply);
    EXPECT_ERROR(store_->Create(name, "same"), kAlreadyExists, name);
  }
  Once(LoseTheReply);
  EXPECT_OK(store_->Create("empty", ""));
}

TEST_F(S3Store, CreateLosesToARivalBetweenItsAttempts) {
  GetPastTheProbe();
  Once([&](const MockS3::Serve&) {
    EXPECT_OK(Open()->Create("a", "same"));
    return S3ErrorReply(409, "ConditionalRequestConflict");
  });
  EXPECT_ERROR(store_->Create("a", "same"), kAlreadyExists);
}

TEST_F(S3Store, CreateAdmitsWhenItCannotTell) {
  GetPastTheProbe();
  std::atomic<int> requests = 0;
  mock_.Intercept([&](const ServerRequest& request, const MockS3::Serve& serve) {
    if (request.method == "HEAD") Must(Open()->Delete("a"));
    return ++requests == 1 ? LoseTheReply(serve) : serve();
  });
  EXPECT_ERROR(store_->Create("a", "1"), kIoError, "a reply was lost");
}

TEST_F(S3Store, AnUploadSurvivesALostOrFalseConfirmation) {
  Once(Completes, LoseTheReply);
  EXPECT_OK(store_->Upload(AsItIs(file_), "lost"));
  Once(Completes, [](const MockS3::Serve&) { return S3ErrorReply(200, "InternalError"); });
  EXPECT_OK(store_->Upload(AsItIs(file_), "false"));
  for (const char* name : {"lost", "false"}) EXPECT_EQ(Must(store_->Read(name, kNoLimit)), bytes_);
}

TEST_F(S3Store, ARemovedUploadIsNotMistakenForAnOlderObject) {
  ASSERT_OK(store_->Upload(AsItIs(file_), "a"));
  Once(Completes, [&](const MockS3::Serve&) {
    EXPECT_OK(store_->RemoveUnfinished(Must(store_->ListUnfinished("")).at(0)));
    return S3ErrorReply(503, "SlowDown");
  });
  EXPECT_ERROR(store_->Upload(AsItIs(file_), "a"), kIoError, "NoSuchUpload");
}

TEST_F(S3Store, UnfinishedUploadsAreListedInPagesAndRemoved) {
  mock_.Intercept([](const ServerRequest& request, const MockS3::Serve& serve) {
    return request.query.contains("uploadId") ? S3ErrorReply(403, "AccessDenied") : serve();
  });
  for (const char* name : {"a b", "a b", "a b", "a+", "z"}) {
    EXPECT_ERROR(store_->Upload(AsItIs(file_), name), kIoError, "403 AccessDenied");
  }
  mock_.Intercept(nullptr);
  mock_.SetFaults({.page_size = 2});
  const auto uploads = Must(store_->ListUnfinished("a"));
  EXPECT_EQ(uploads.size(), 4);
  for (const UnfinishedUpload& upload : uploads) {
    EXPECT_TRUE(upload.alive_at);
    EXPECT_OK(store_->RemoveUnfinished(upload));
    EXPECT_OK(store_->RemoveUnfinished(upload));
  }
  EXPECT_EQ(Must(store_->ListUnfinished("")).size(), 1);
}

TEST_F(S3Store, ADownloadNeverMixesTwoObjects) {
  ASSERT_OK(store_->Upload(AsItIs(file_), "a"));
  // Requests for later parts may still be on their way from the download before.
  const auto is_first_part = [](const ServerRequest& request) {
    return request.method == "GET" && request.headers.at("range").starts_with("bytes=0-");
  };
  for (const Delivery delivery : {Delivery::kWhole, Delivery::kHalfTheBody}) {
    Once(is_first_part, [&](const MockS3::Serve& serve) {
      ServerReply reply = serve();
      reply.delivery = delivery;
      EXPECT_OK(Open()->Upload(AsItIs(file_), "a"));
      return reply;
    });
    EXPECT_ERROR(store_->Download("a", local_ / "out"), kIoError, "replaced");
    EXPECT_FALSE(std::filesystem::exists(local_ / "out"));
  }
}

TEST_F(S3Store, RangesAreRightOrRefusedWhateverTheServerSends) {
  Always({200, "0123456789"});
  EXPECT_EQ(Must(store_->ReadRange("a", 3, 4)), "3456");
  EXPECT_EQ(Must(store_->ReadRange("a", 30, 4)), "");
  Always({206, "456", {{"Content-Range", "bytes 4-6/10"}}});
  EXPECT_ERROR(store_->ReadRange("a", 3, 4), kIoError, "another range");
  Always({206, "34", {{"Content-Range", "bytes 3-6/10"}}});
  EXPECT_ERROR(Open(200ms)->ReadRange("a", 3, 4), kIoError);
}

TEST_F(S3Store, PartsTravelTogetherOnFewReusedConnections) {
  const auto store = Open(kNever, 3);
  std::latch three_parts(3);
  std::atomic<int> puts = 0;
  mock_.Intercept([&](const ServerRequest& request, const MockS3::Serve& serve) {
    if (request.method == "PUT" && ++puts <= 3) three_parts.arrive_and_wait();
    return serve();
  });
  ASSERT_OK(store->Upload(AsItIs(file_), "a"));
  InParallel(10,
             [&](int thread) { EXPECT_OK(store->Download("a", local_ / std::to_string(thread))); });
  EXPECT_EQ(mock_.connections().accepted, 3);
  EXPECT_EQ(mock_.Count("GET"), 10 * 8);
  const RequestCounters counters = store->counters();
  EXPECT_EQ(counters.connections, 3);
  EXPECT_EQ(counters.requests, mock_.log().size());
  EXPECT_EQ(counters.retries, 0);
}

TEST_F(S3Store, ASmallObjectTakesOneRequestEachWay) {
  WriteFile(file_, RandomBytes(kPart));
  ASSERT_OK(store_->Upload(AsItIs(file_), "a"));
  ASSERT_OK(store_->Download("a", local_ / "out"));
  EXPECT_EQ(mock_.log().size(), 2);
  EXPECT_EQ(store_->counters().bytes_sent, kPart);
  EXPECT_EQ(store_->counters().bytes_received, kPart);
}

TEST_F(S3Store, LastingFailuresAreNotRetriedAndSayWhatToDo) {
  const MockS3 elsewhere;
  Always({301,
          "",
          {{"x-amz-bucket-region", "eu-west-1"},
           {"Location", elsewhere.location().settings.endpoint}}});
  EXPECT_ERROR(store_->List(""), kIoError, "AWS_REGION=eu-west-1");
  EXPECT_EQ(elsewhere.connections().accepted, 0);
  Always({404, "<html>Not here</html>"});
  EXPECT_ERROR(store_->Read("a", 1), kIoError, "404");
  EXPECT_ERROR(store_->Delete("a"), kIoError, "404");
  Always({200,
          "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>1"
          "</NextContinuationToken></ListBucketResult>"});
  EXPECT_ERROR(store_->List(""), kIoError, "circle");
  EXPECT_EQ(store_->counters().retries, 0);
}

TEST_F(S3Store, SecretsComeFromTheEnvironmentAndReachNoMessage) {
  const S3Location location = mock_.location();
  const ScopedEnvironment environment(location.environment());
  const auto store = Must(OpenObjectStore(location.uri));
  mock_.Intercept([&](const ServerRequest& request, const MockS3::Serve&) {
    return S3ErrorReply(403, "InvalidToken",
                        request.headers.at("x-amz-security-token") + " mock%2Fsecret%2Bkey " +
                            location.settings.access_key_id + " \x1b[2J");
  });
  EXPECT_ERROR(store->Read("a", 1), kIoError, "InvalidToken: *** *** *** \\x1");
  const std::string authorization = mock_.log().at(0).headers.at("authorization");
  EXPECT_NE(authorization.find("x-amz-security-token"), std::string::npos) << authorization;
}

// The mock puts such characters into its tokens and upload ids too.
TEST_F(S3Store, SignaturesHoldWhateverIsInAQuery) {
  const S3Location location = mock_.location("a+b c%2B=é&");
  const auto store = Must(OpenObjectStore(location.uri, {60s, 8, kPart, location.settings}));
  mock_.SetFaults({.page_size = 1});
  const std::vector<std::string> names = {"+ %20=日", "+ %20=日+", "+ %20=日~"};
  for (const std::string& name : names) ASSERT_OK(store->Upload(AsItIs(file_), name));
  EXPECT_EQ(NamesIn(*store, "+ %20="), names);
}

TEST_F(S3Store, TheMockRefusesAWrongSignature) {
  S3Location location = mock_.location();
  location.settings.secret_access_key += "x";
  EXPECT_ERROR(Must(OpenObjectStore(location.uri, location.options()))->List(""), kIoError,
               "SignatureDoesNotMatch");
}

TEST_F(S3Store, BadOptionsAreRefused) {
  const auto [uri, settings] = mock_.location();
  EXPECT_ERROR(OpenObjectStore(uri, {.deadline = 0s, .s3 = settings}), kInvalidArgument);
  EXPECT_ERROR(OpenObjectStore(uri, {.max_connections = 0, .s3 = settings}), kInvalidArgument);
  EXPECT_ERROR(OpenObjectStore(uri, {.part_bytes = 0, .s3 = settings}), kInvalidArgument);
  EXPECT_OK(Open(std::chrono::milliseconds::max())->Create("a", "1"));
}

TEST(SeaweedFs, ListingsGoOnPastTheFirstPage) {
  SKIP_WITHOUT_S3();
  const S3Location location = FreshS3Location();
  const auto store = Must(OpenObjectStore(location.uri, location.options()));
  std::vector<std::string> names;
  for (int index = 1000; index < 2010; ++index) {
    names.push_back(std::to_string(index / 300) + "/a+b %20" + std::to_string(index));
    ASSERT_OK(store->Create(names.back(), ""));
  }
  const auto reader = Must(OpenObjectStore(location.uri, location.options()));
  EXPECT_EQ(NamesIn(*reader, ""), names);
  EXPECT_EQ(reader->counters().requests - reader->counters().retries, 2);
}

TEST(SeaweedFs, AbandonedUploadsAreListedAndRemoved) {
  SKIP_WITHOUT_S3();
  const S3Location location = FreshS3Location();
  const S3Settings settings = Must(CheckS3Settings(location.settings));
  const S3Address address = Must(ParseS3Address(location.uri.substr(3), settings));
  const std::string name = "a b+%20&é";
  ASSERT_OK(S3Client(settings, {})
                .Send({{"POST", address.ObjectUrl(name, {{"uploads", ""}})}}, {})
                .status);

  const auto store = Must(OpenObjectStore(location.uri, location.options()));
  const auto uploads = Must(store->ListUnfinished("a b+"));
  ASSERT_EQ(uploads.size(), 1);
  EXPECT_EQ(uploads[0].name, name);
  EXPECT_OK(store->RemoveUnfinished(uploads[0]));
  EXPECT_OK(store->RemoveUnfinished(uploads[0]));
  EXPECT_TRUE(Must(store->ListUnfinished("")).empty());
}

TEST(SeaweedFs, WrongCredentialsAndBucketsAreNamed) {
  SKIP_WITHOUT_S3();
  auto [uri, settings] = FreshS3Location();
  const auto list = [&](const std::string& root) {
    return Must(OpenObjectStore(root, {.s3 = settings}))->List("");
  };
  EXPECT_ERROR(list("s3://no-such-bucket/a"), kNotFound, "NoSuchBucket", "no-such-bucket");
  settings.secret_access_key = "wrong";
  EXPECT_ERROR(list(uri), kIoError, "403 SignatureDoesNotMatch");
  settings = {.endpoint = settings.endpoint};
  EXPECT_ERROR(list(uri), kIoError, "AWS_ACCESS_KEY_ID");
}

}  // namespace
}  // namespace weir::test
