// Credentials from a host's callback, and how they are kept fresh.

#include <latch>

#include "snapshot/object_store/credential_cache.h"
#include "stores/s3_fixture.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

class Refreshing : public ::testing::Test {
 protected:
  std::string Key() { return Must(cache_.Get({}))->keys.access_key_id; }

  CredentialCache::Time now_ = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  std::optional<std::chrono::seconds> life_ = 10min;
  Status failure_;
  bool has_keys_ = true;
  int asked_ = 0;
  std::function<void()> meanwhile_ = [] {};
  CredentialCache cache_{[this](const std::stop_token&) -> Result<FoundCredentials> {
                           ++asked_;
                           meanwhile_();
                           WEIR_RETURN_IF_ERROR(failure_);
                           if (!has_keys_) return FoundCredentials{};
                           FoundCredentials found = {{std::to_string(asked_), "secret"}};
                           if (life_) found.keys.expires = now_ + *life_;
                           return found;
                         },
                         [this] { return now_; }};
};

TEST_F(Refreshing, NoneIsEverUsedCloseToItsEndAndFewAreAskedFor) {
  for (const std::chrono::seconds life : {20s, 600s, 3600s}) {
    life_ = life;
    now_ += 2h;
    asked_ = 0;
    for (int second = 0; second < 7200; ++second, now_ += 1s) {
      ASSERT_GT(*Must(cache_.Get({}))->keys.expires - now_, std::min(life / 2, 300s)) << second;
    }
    EXPECT_EQ(asked_, 7200s / std::min(life - std::min(life / 2, 300s), 900s));
  }
}

TEST_F(Refreshing, AFailingSourceIsBorneUntilTheOldOnesExpire) {
  EXPECT_EQ(Key(), "1");
  failure_ = {StatusCode::kIoError, "the vault is down"};
  for (int second = 1; second < 600; ++second) {
    now_ += 1s;
    ASSERT_EQ(Key(), "1");
  }
  EXPECT_EQ(asked_, 1 + 30);
  now_ += 1s;
  EXPECT_ERROR(cache_.Get({}), kIoError, "cannot get credentials", "the vault is down");
  failure_ = {};
  EXPECT_NE(Key(), "1");
}

TEST_F(Refreshing, OthersGoOnWhileOneAsks) {
  EXPECT_EQ(Key(), "1");
  now_ += 6min;
  meanwhile_ = [&] { InParallel(3, [&](int) { EXPECT_EQ(Key(), "1"); }); };
  EXPECT_EQ(Key(), "2");
  EXPECT_EQ(asked_, 2);
}

TEST_F(Refreshing, AJobThatHadKeysNeverGoesOnWithout) {
  EXPECT_EQ(Key(), "1");
  has_keys_ = false;
  now_ += 6min;
  EXPECT_EQ(Key(), "1");
  now_ += 6min;
  EXPECT_ERROR(cache_.Get({}), kIoError, "none any more");
}

TEST_F(Refreshing, ASearchThatFoundNothingIsRepeatedOnlyAfterARefusalAndAPause) {
  has_keys_ = false;
  cache_.Doubt(Must(cache_.Get({})));
  cache_.Doubt(Must(cache_.Get({})));
  has_keys_ = true;
  now_ += 1h;
  EXPECT_EQ(Key(), "");
  cache_.Doubt(Must(cache_.Get({})));
  EXPECT_EQ(Key(), "3");
}

TEST_F(Refreshing, TheFirstSearchThatFoundNothingIsRepeatedAtTheFirstRefusal) {
  has_keys_ = false;
  const CredentialCache::Found nothing = Must(cache_.Get({}));
  has_keys_ = true;
  cache_.Doubt(nothing);
  EXPECT_EQ(Key(), "2");
}

class HostCredentials : public S3Fixture {
 protected:
  // The environment holds other keys, which would be refused.
  std::unique_ptr<ObjectStore> OpenWith(S3CredentialSource source,
                                        std::chrono::milliseconds deadline = kNever) {
    const ScopedEnvironment others({{"AWS_ACCESS_KEY_ID", "a"}, {"AWS_SECRET_ACCESS_KEY", "b"}});
    return Must(OpenObjectStore(
        mock_.location().uri,
        {.deadline = deadline,
         .from_host = {.endpoint = account_.endpoint, .credentials = std::move(source)}}));
  }

  const S3Settings account_ = mock_.location().settings;
  const S3Credentials right_ = {account_.access_key_id, account_.secret_access_key,
                                account_.session_token};
  const S3Credentials stale_ = {account_.access_key_id, account_.secret_access_key, "hush"};
  std::atomic<int> asked_ = 0;
};

TEST_F(HostCredentials, AreAskedForOnceByAllThreads) {
  const auto store = OpenWith([&](auto&) { return ++asked_, right_; });
  EXPECT_EQ(asked_, 0);
  InParallel(8, [&](int thread) { EXPECT_OK(store->Create(std::to_string(thread), "x")); });
  EXPECT_EQ(asked_, 1);
}

TEST_F(HostCredentials, AreReplacedWhenTheServerRefusesThem) {
  const auto store = OpenWith([&](auto&) { return ++asked_ == 1 ? stale_ : right_; });
  InParallel(8, [&](int) { EXPECT_OK(store->List("")); });
  EXPECT_EQ(asked_, 2);
}

TEST_F(HostCredentials, ThatStayWrongFailAtOnceAndReachNoMessage) {
  mock_.Intercept([&](const ServerRequest& request, const MockS3::Serve&) {
    return S3ErrorReply(400, "ExpiredToken", request.headers.at("x-amz-security-token") + "!");
  });
  const auto store = OpenWith(
      [&](auto&) { return S3Credentials{"id", "key", "hush" + std::to_string(++asked_)}; });
  EXPECT_ERROR(store->List(""), kIoError, "ExpiredToken: ***!");
  EXPECT_EQ(mock_.log().size(), 2);
}

TEST_F(HostCredentials, AreNotBlamedForADeniedAction) {
  mock_.SetFaults({.denied = {MockS3::Action::kPut}});
  EXPECT_ERROR(OpenWith([&](auto&) { return ++asked_, right_; })->CreateOwn("a", ""), kIoError);
  EXPECT_EQ(asked_, 1);
  EXPECT_EQ(mock_.log().size(), 1);
}

TEST_F(HostCredentials, AFailureIsRetriedOnlyIfItMayPass) {
  const auto failing = [&](StatusCode code, int times) {
    asked_ = 0;
    return [=, this](auto&) -> Result<S3Credentials> {
      if (++asked_ > times) return right_;
      return Status(code, "no vault");
    };
  };
  EXPECT_OK(OpenWith(failing(StatusCode::kIoError, 3))->List(""));
  EXPECT_ERROR(OpenWith(failing(StatusCode::kIoError, 1000), 200ms)->List(""), kIoError, "deadline",
               "cannot get credentials: no vault");
  // It must not pass for a missing object.
  EXPECT_ERROR(OpenWith(failing(StatusCode::kNotFound, 1))->Read("a", 1), kIoError, "no vault");
  EXPECT_EQ(asked_, 1);
}

TEST_F(HostCredentials, MalformedOnesAreNeverSent) {
  for (const S3Credentials& keys : {S3Credentials{"id"}, {"id", "key", "hush\r\nA: b"}}) {
    const Status status = OpenWith([&](auto&) { return keys; })->List("").status();
    EXPECT_ERROR(status, kIoError, "cannot get credentials");
    EXPECT_EQ(status.message().find("hush"), std::string_view::npos);
  }
  EXPECT_EQ(mock_.connections().accepted, 0);
}

TEST_F(HostCredentials, CancellingEndsTheWaitOfTheAskerAndOfOthers) {
  std::latch is_asking(1);
  const auto store = OpenWith([&](const std::stop_token& stop) -> Result<S3Credentials> {
    if (++asked_ > 1) return right_;
    is_asking.count_down();
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
    return Status(StatusCode::kCancelled, "stopped");
  });
  std::jthread asker(
      [&](const std::stop_token& stop) { EXPECT_ERROR(store->List("", stop), kCancelled); });
  is_asking.wait();
  std::jthread([&](const std::stop_token& stop) {
    EXPECT_ERROR(store->List("", stop), kCancelled);
  }).request_stop();
  asker = {};
  EXPECT_OK(store->List(""));
}

}  // namespace
}  // namespace weir::test
