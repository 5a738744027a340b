// The standard chain, against files and servers of the test's own. aws-c-auth reaches STS only on
// port 443, so no test here assumes a role.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "stores/s3_fixture.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using Variables = std::map<std::string, std::string>;

constexpr const char* kRoles = "/latest/meta-data/iam/security-credentials/";

class WithoutKeys : public S3Fixture {
 protected:
  // The instance's address is always that of the mock, even where it is turned off.
  Status List(Variables variables, std::chrono::milliseconds deadline = kNever,
              const std::stop_token& cancel = {}) {
    variables.insert({{"AWS_ENDPOINT_URL_S3", account_.endpoint},
                      {"AWS_EC2_METADATA_SERVICE_ENDPOINT", provider_.url()},
                      {"AWS_CONFIG_FILE", local_ / "config"},
                      {"AWS_SHARED_CREDENTIALS_FILE", local_ / "credentials"}});
    const ScopedEnvironment environment(variables);
    const auto store = Must(OpenObjectStore(mock_.location().uri, {.deadline = deadline}));
    return store->List("", cancel).status();
  }

  std::string Document(const std::string& token) const {
    const auto expiry = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    return fmt::format(R"({{"Version": 1, "Code": "Success", "AccessKeyId": "{}",
        "SecretAccessKey": "{}", "Token": "{}", "SessionToken": "{}", "Expiration": "{:%FT%TZ}"}})",
                       account_.access_key_id, account_.secret_access_key, token, token,
                       expiry + life_);
  }

  ServerReply Provide(const ServerRequest& request) {
    ++requests_;
    if (instead_) return instead_();
    if (request.path == "/latest/api/token") return {200, "session"};
    const bool is_known = request.path == "/container"
                              ? FieldOf(request.headers, "authorization") == "password"
                              : FieldOf(request.headers, "x-aws-ec2-metadata-token") == "session";
    if (!is_known) return {401};
    if (request.path == kRoles) return {200, "role"};
    return {200, Document(++documents_ <= stale_documents_ ? "stale" : account_.session_token)};
  }

  const S3Settings account_ = mock_.location().settings;
  std::chrono::seconds life_ = 1h;
  int stale_documents_ = 0;
  std::function<ServerReply()> instead_;
  std::atomic<int> requests_ = 0;
  std::atomic<int> documents_ = 0;
  const LoopbackServer provider_{[this](const ServerRequest& request) { return Provide(request); }};
  const Variables instance_ = {{"AWS_EC2_METADATA_DISABLED", "false"}};
  const Variables container_ = {
      {"AWS_CONTAINER_CREDENTIALS_FULL_URI", provider_.url() + "/container"},
      {"AWS_CONTAINER_AUTHORIZATION_TOKEN", "password"}};
};

TEST(NoCloud, EveryTestProgramStartsWithTheSearchTurnedOff) {
  EXPECT_STREQ(std::getenv("AWS_EC2_METADATA_DISABLED"), "true");
  EXPECT_STREQ(std::getenv("AWS_SHARED_CREDENTIALS_FILE"), "/dev/null");
  EXPECT_EQ(std::getenv("AWS_ACCESS_KEY_ID"), nullptr);
}

TEST_F(WithoutKeys, APublicBucketIsReadUnsigned) {
  Always({200, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"});
  EXPECT_OK(List({}));
  EXPECT_OK(List({{"AWS_PROFILE", "missing"}}));
  instead_ = [] { return ServerReply{404}; };
  EXPECT_OK(List(instance_));
  ASSERT_EQ(mock_.log().size(), 3);
  for (const auto& request : mock_.log()) EXPECT_FALSE(request.headers.contains("authorization"));
}

TEST_F(WithoutKeys, ARefusalSaysWhereWeirHasLooked) {
  EXPECT_ERROR(List({}), kIoError, "no credentials were sent", "AWS_ACCESS_KEY_ID",
               HasS3CredentialChain() ? "AWS_EC2_METADATA_DISABLED" : "built without aws-c-auth");
  EXPECT_EQ(mock_.log().size(), 1);
  EXPECT_EQ(provider_.connections().accepted, 0);
}

class Chain : public WithoutKeys {
 protected:
  void SetUp() override {
    if (!HasS3CredentialChain()) GTEST_SKIP() << "skipped: built without aws-c-auth";
  }

  std::string Keys() const {
    return fmt::format(
        "aws_access_key_id = {}\naws_secret_access_key = {}\naws_session_token = {}\n",
        account_.access_key_id, account_.secret_access_key, account_.session_token);
  }
};

TEST_F(Chain, TakesTheDefaultProfileOrTheNamedOne) {
  WriteFile(local_ / "credentials", "[default]\n" + Keys());
  WriteFile(local_ / "config", "[profile other]\naws_access_key_id=A1\naws_secret_access_key=B1\n");
  EXPECT_OK(List(container_));
  EXPECT_ERROR(List({{"AWS_PROFILE", "other"}}), kIoError, "SignatureDoesNotMatch");
  EXPECT_ERROR(List({{"AWS_ACCESS_KEY_ID", "A1"}, {"AWS_SECRET_ACCESS_KEY", "B1"}}), kIoError,
               "SignatureDoesNotMatch");
  EXPECT_EQ(requests_, 0);
}

TEST_F(Chain, RunsAProfilesProcess) {
  WriteFile(local_ / "keys", Document(account_.session_token));
  WriteFile(local_ / "config", "[default]\ncredential_process = cat " + local_ / "keys" + "\n");
  EXPECT_OK(List({}));
}

TEST_F(Chain, AsksTheContainerOnceForAllStores) {
  for (int store = 0; store < 3; ++store) EXPECT_OK(List(container_));
  EXPECT_EQ(requests_, 1);
}

TEST_F(Chain, AsksTheInstance) {
  EXPECT_OK(List(instance_));
  EXPECT_EQ(documents_, 1);
}

TEST_F(Chain, AsksAgainAfterARefusal) {
  stale_documents_ = 1;
  EXPECT_OK(List(container_));
  EXPECT_EQ(documents_, 2);
}

TEST_F(Chain, AsksAgainAsCredentialsExpire) {
  life_ = 2s;
  while (documents_ < 2) {
    ASSERT_OK(List(container_));
    std::this_thread::sleep_for(50ms);
  }
}

TEST_F(Chain, NeverPassesOnToAnotherIdentity) {
  Variables variables = instance_;
  WriteFile(local_ / "config", "[profile people]\nsso_session = work\n");
  for (const auto& [profile, why] :
       {std::pair{"typo", "'typo' does not exist"}, {"people", "credential_process"}}) {
    variables["AWS_PROFILE"] = profile;
    EXPECT_ERROR(List(variables), kIoError, "no credentials were sent", why);
  }
  variables = instance_;
  variables.insert({{"AWS_WEB_IDENTITY_TOKEN_FILE", local_ / "token"},
                    {"AWS_ENDPOINT_URL_STS", provider_.url()}});
  EXPECT_ERROR(List(variables), kIoError, "web identity", "AWS_ROLE_ARN");
  variables["AWS_ROLE_ARN"] = "arn:aws:iam::1:role/job";
  EXPECT_ERROR(List(variables), kIoError, "web identity", "AWS_ENDPOINT_URL_S3");
  EXPECT_EQ(requests_, 0);

  variables = instance_;
  variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = provider_.url() + "/container";
  EXPECT_ERROR(List(variables, 100ms), kIoError, "cannot get credentials: the container");
  EXPECT_EQ(documents_, 0);
}

TEST_F(Chain, AProfileCannotAskAnInstanceThatIsTurnedOff) {
  instead_ = [] { return ServerReply{404}; };  // So even a failure of this test gets no further.
  WriteFile(local_ / "config",
            "[default]\nrole_arn = a\nsource_profile = base\n"
            "[profile base]\nrole_arn = b\ncredential_source = Ec2InstanceMetadata\n");
  EXPECT_ERROR(List({}, 100ms), kIoError, "AWS_EC2_METADATA_DISABLED");
  EXPECT_EQ(provider_.connections().accepted, 0);
}

TEST_F(Chain, CancellingEndsTheWaitForASilentProvider) {
  std::stop_source cancel;
  instead_ = [&] {
    cancel.request_stop();
    return ServerReply{.delivery = ServerReply::Delivery::kSilence};
  };
  EXPECT_ERROR(List(container_, kNever, cancel.get_token()), kCancelled);
}

}  // namespace
}  // namespace weir::test
