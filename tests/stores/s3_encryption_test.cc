#include "stores/s3_fixture.h"

namespace weir::test {
namespace {

using Kind = S3Encryption::Kind;

const std::string kHeader = "x-amz-server-side-encryption";

class Encryption : public S3Fixture {
 protected:
  Result<std::unique_ptr<ObjectStore>> OpenWith(std::optional<S3Encryption> encryption) {
    return OpenObjectStore(mock_.location().uri,
                           {.part_bytes = kPart,
                            .s3 = mock_.location().settings,
                            .from_host = {.encryption = std::move(encryption)}});
  }

  // Goes through every kind of request.
  void ExpectHeaders(std::optional<S3Encryption> encryption, const Fields& expected) {
    mock_.ClearLog();
    const auto store = Must(OpenWith(std::move(encryption)));
    WriteFile(local_ / "small", "1");
    ASSERT_OK(store->Create("created", "1"));
    ASSERT_OK(store->CreateOwn("own", "1"));
    ASSERT_OK(store->Upload(AsItIs(local_ / "small"), "small"));
    ASSERT_OK(store->Upload(AsItIs(file_), "large"));
    EXPECT_EQ(Must(store->Read("large", kNoLimit)), bytes_);
    for (const std::string& name : NamesIn(*store, "")) ASSERT_OK(store->Delete(name));
    for (MockS3::LogEntry& request : mock_.log()) {
      const bool begins_object = (request.method == "PUT" && request.query.empty()) ||
                                 (request.method == "POST" && request.query.contains("uploads"));
      std::erase_if(request.headers,
                    [](auto& header) { return !header.first.starts_with(kHeader); });
      EXPECT_EQ(request.headers, begins_object ? expected : Fields()) << request.method;
    }
  }
};

TEST_F(Encryption, IsAskedForByJustTheRequestsThatBeginAnObject) {
  ExpectHeaders(std::nullopt, {});
  ExpectHeaders({{Kind::kS3}}, {{kHeader, "AES256"}});
  ExpectHeaders({{Kind::kDoubleKms}}, {{kHeader, "aws:kms:dsse"}});
  ExpectHeaders({{Kind::kKms, "alias/job", true}}, {{kHeader, "aws:kms"},
                                                    {kHeader + "-aws-kms-key-id", "alias/job"},
                                                    {kHeader + "-bucket-key-enabled", "true"}});
}

TEST_F(Encryption, ComesFromTheEnvironmentUnlessTheHostSetsIt) {
  const ScopedEnvironment environment({{"WEIR_S3_ENCRYPTION", "aws:kms"},
                                       {"WEIR_S3_KMS_KEY_ID", "1234"},
                                       {"WEIR_S3_BUCKET_KEY", "false"}});
  ExpectHeaders(std::nullopt, {{kHeader, "aws:kms"}, {kHeader + "-aws-kms-key-id", "1234"}});
  ExpectHeaders(S3Encryption(), {});
}

TEST_F(Encryption, BadSettingsAreRefused) {
  EXPECT_ERROR(OpenWith({{Kind::kS3, "key"}}), kInvalidArgument, "aws:kms");
  EXPECT_ERROR(OpenWith({{Kind::kDoubleKms, "", true}}), kInvalidArgument, "bucket key");
  EXPECT_ERROR(OpenWith({{Kind::kKms, "a\r\nb: c"}}), kInvalidArgument, "key id");
  for (const char* variable : {"WEIR_S3_ENCRYPTION", "WEIR_S3_BUCKET_KEY"}) {
    const ScopedEnvironment environment(Fields{{variable, "yes"}});
    EXPECT_ERROR(OpenWith(std::nullopt), kInvalidArgument, variable);
  }
}

TEST_F(Encryption, AServerThatIgnoresItIsRefused) {
  mock_.SetFaults({.flaw = MockS3::Flaw::kIgnoresEncryption});
  EXPECT_ERROR(Must(OpenWith({{Kind::kS3}}))->Create("a", "1"), kIncompatible, "encrypt");
  EXPECT_TRUE(mock_.keys().empty());
}

}  // namespace
}  // namespace weir::test
