// The parts of the S3 store that need no server. Nothing here sends a request.

#include <random>

#include "snapshot/object_store/s3_address.h"
#include "snapshot/object_store/s3_replies.h"
#include "support/assertions.h"
#include "support/s3.h"

namespace weir::test {
namespace {

Result<S3Address> AddressOf(std::string_view location, const S3Settings& settings) {
  WEIR_ASSIGN_OR_RETURN(const S3Settings checked, CheckS3Settings(settings));
  return ParseS3Address(location, checked);
}

TEST(S3Address, LeadsToTheRightHost) {
  const auto url = [](std::string_view location, const S3Settings& settings) {
    return Must(AddressOf(location, settings)).ObjectUrl("a b");
  };
  EXPECT_EQ(url("//b", {}), "https://b.s3.us-east-1.amazonaws.com/a%20b");
  EXPECT_EQ(url("//b/p/", {.region = "cn-north-1"}),
            "https://b.s3.cn-north-1.amazonaws.com.cn/p/a%20b");
  EXPECT_EQ(url("//b.c/p", {.region = "eu-west-1"}),
            "https://s3.eu-west-1.amazonaws.com/b.c/p/a%20b");
  EXPECT_EQ(url("//b/p+q", {.endpoint = "http://[::1]:9000/s3/"}),
            "http://[::1]:9000/s3/b/p%2Bq/a%20b");
  EXPECT_EQ(Must(AddressOf("//b/", {})).Uri(), "s3://b");
  EXPECT_EQ(Must(AddressOf("//b/p/q//", {})).Uri(), "s3://b/p/q");
}

TEST(S3Address, BadSettingsAreRefusedWithoutBeingShown) {
  const auto refused = [](std::string_view location, const S3Settings& settings, const char* why) {
    const Status status = AddressOf(location, settings).status();
    EXPECT_ERROR(status, kInvalidArgument, why);
    EXPECT_EQ(status.message().find("hush"), std::string_view::npos) << status.message();
  };
  for (const char* location : {"/b", "//", "///p", "//../p", "//id:hush@b/p", "//id:hush/hush@b"}) {
    refused(location, {}, "s3://bucket/prefix");
  }
  refused("//b/p/../q", {}, "prefix");
  refused("//b/" + std::string(301, 'p'), {}, "300 bytes");
  for (const char* url : {"hush", "file:///hush", "http://", "http://a:hush@h", "http://h/?hush"}) {
    refused("//b", {.endpoint = url}, "AWS_ENDPOINT_URL");
  }
  refused("//b", {.region = "hush/"}, "AWS_REGION");
  refused("//b", {.secret_access_key = "hush"}, "AWS_ACCESS_KEY_ID");
  refused("//b", {.session_token = "hush"}, "AWS_SESSION_TOKEN");
  refused("//b", {.access_key_id = "a", .secret_access_key = "b", .session_token = "hush\r\nA: b"},
          "line break");
}

TEST(S3Address, TheMoreSpecificVariableWins) {
  const ScopedEnvironment environment({{"AWS_ENDPOINT_URL_S3", "http://s3"},
                                       {"AWS_ENDPOINT_URL", "http://any"},
                                       {"AWS_REGION", ""},
                                       {"AWS_DEFAULT_REGION", "eu-west-1"}});
  EXPECT_EQ(S3Settings::FromEnvironment().endpoint, "http://s3");
  EXPECT_EQ(S3Settings::FromEnvironment().region, "eu-west-1");
}

constexpr std::string_view kObjects = R"(<?xml version="1.0" encoding="UTF-8"?>
<ListBucketResult><IsTruncated>true</IsTruncated>
  <NextContinuationToken>a+b%2F=</NextContinuationToken><EncodingType>url</EncodingType>
  <Contents><Key>a+b%2Bc</Key><Size>5</Size><LastModified>1970-01-02T00:00:00.000Z</LastModified>
  </Contents></ListBucketResult>)";

constexpr std::string_view kUploads = R"(<ListMultipartUploadsResult>
  <IsTruncated>false</IsTruncated>
  <Upload><Key>a+&amp;%20</Key><UploadId>1</UploadId></Upload>
  <Upload><Key> </Key><UploadId>2</UploadId><Initiated>0001-01-01T00:00:00Z</Initiated></Upload>
</ListMultipartUploadsResult>)";

TEST(S3Replies, KeysAreDecodedOnlyIfTheServerEncodedThem) {
  const auto objects = Must(ParseObjectPage(kObjects));
  EXPECT_FALSE(objects.is_last);
  EXPECT_EQ(objects.next_token, "a+b%2F=");
  EXPECT_EQ(objects.entries.at(0).name, "a b+c");
  EXPECT_EQ(objects.entries.at(0).size, 5);
  EXPECT_EQ(objects.entries.at(0).modified.time_since_epoch(), std::chrono::days(1));

  const auto uploads = Must(ParseUploadPage(kUploads));
  EXPECT_EQ(uploads.entries.at(0).name, "a+&%20");
  EXPECT_EQ(uploads.entries.at(1).name, " ");
  for (const UnfinishedUpload& upload : uploads.entries) EXPECT_FALSE(upload.alive_at);
}

TEST(S3Replies, ACutListingNeverPassesForWhole) {
  for (std::size_t size = 0; size < kObjects.size(); ++size) {
    EXPECT_ERROR(ParseObjectPage(kObjects.substr(0, size)), kIoError) << size;
  }
  for (std::size_t size = 0; size < kUploads.size(); ++size) {
    EXPECT_ERROR(ParseUploadPage(kUploads.substr(0, size)), kIoError) << size;
  }
  EXPECT_ERROR(ParseObjectPage("<html>Welcome</html>"), kIoError, "listing");
}

TEST(S3Replies, RangesLieInsideTheirObject) {
  const ContentRange range = Must(ParseContentRange("bytes 2-4/10", "3"));
  EXPECT_EQ(std::tuple(range.begin, range.end, range.total), std::tuple(2, 5, 10));
  EXPECT_EQ(Must(ParseContentRange("", "7")).end, 7);
  for (const char* bad : {"", "bytes 4-2/10", "bytes 0-10/10", "bytes 0-1/*", "bytes -1-1/5",
                          "bytes 0-1/99999999999999999999", "bytes 0-1/5 ", "items 0-1/5"}) {
    EXPECT_ERROR(ParseContentRange(bad, ""), kIoError) << bad;
  }
}

TEST(S3Replies, DamagedListingsAreRefusedOrSound) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string body(round % 2 == 0 ? kObjects : kUploads);
    body.replace(random() % body.size(), random() % 8, random() % 2, static_cast<char>(random()));
    if (const auto page = ParseObjectPage(body); page.ok()) {
      ASSERT_TRUE(page->is_last || !page->next_token.empty()) << body;
      for (const ObjectInfo& object : page->entries) ASSERT_NE(object.name, "") << body;
    }
    if (const auto page = ParseUploadPage(body); page.ok()) {
      for (const UnfinishedUpload& upload : page->entries) ASSERT_NE(upload.id, "") << body;
    }
  }
}

}  // namespace
}  // namespace weir::test
