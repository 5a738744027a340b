#include "snapshot/object_store/s3_signature.h"

#include <gmock/gmock.h>

#include "support/assertions.h"

namespace weir::test {
namespace {

// The account, the day and the four examples are those of "Signature Calculations for the
// Authorization Header" in Amazon S3's API reference.
std::vector<std::string> Signed(std::string_view method, const std::string& url,
                                const std::vector<std::string>& headers) {
  const S3Credentials account = {.access_key_id = "AKIAIOSFODNN7EXAMPLE",
                                 .secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  const std::chrono::sys_days day = std::chrono::year(2013) / 5 / 24;
  return Must(SignHeaders(method, url, headers, account, "us-east-1", day));
}

auto Authorizes(const std::string& names, const std::string& signature) {
  return testing::Contains(
      "authorization: AWS4-HMAC-SHA256 "
      "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, SignedHeaders=" +
      names + ", Signature=" + signature);
}

TEST(S3Signature, AgreesWithThePublishedExamples) {
  const std::string bucket = "https://examplebucket.s3.amazonaws.com";
  const std::string no_body = Must(SignedBodyHeader(""));
  EXPECT_THAT(Signed("GET", bucket + "/test.txt", {"Range: bytes=0-9", no_body}),
              Authorizes("host;range;x-amz-content-sha256;x-amz-date",
                         "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
  EXPECT_THAT(
      Signed("PUT", bucket + "/test%24file.text",
             {"x-amz-storage-class: REDUCED_REDUNDANCY", "Date: Fri, 24 May 2013 00:00:00 GMT",
              Must(SignedBodyHeader("Welcome to Amazon S3."))}),
      Authorizes("date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class",
                 "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"));
  EXPECT_THAT(Signed("GET", bucket + "/?lifecycle=", {no_body}),
              Authorizes("host;x-amz-content-sha256;x-amz-date",
                         "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
  EXPECT_THAT(Signed("GET", bucket + "/?max-keys=2&prefix=J", {no_body}),
              Authorizes("host;x-amz-content-sha256;x-amz-date",
                         "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

// A proxy in between would drop the default port, and the signature would no longer match.
TEST(S3Signature, TheHostHasAPortOnlyIfItIsNotTheDefault) {
  for (const auto& [url, host] : {std::pair{"https://h:443/b/", "host: h"},
                                  {"http://h:80/b/", "host: h"},
                                  {"http://h:443/b/", "host: h:443"},
                                  {"http://[::1]:8080/b/", "host: [::1]:8080"}}) {
    EXPECT_THAT(Signed("GET", url, {}), testing::Contains(host));
  }
}

}  // namespace
}  // namespace weir::test
