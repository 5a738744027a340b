#include "snapshot/object_store/s3_replies.h"

#include <tuple>

#include "fuzz/target.h"

namespace weir::fuzz {
namespace {

void Run(std::string_view body) {
  std::ignore = ParseS3Error(body);
  std::ignore = ParseUploadCompletion(body);
  if (const Result<std::string> id = ParseUploadId(body); id.ok()) {
    Require(!id->empty(), "an upload has an id");
  }
  if (const auto page = ParseObjectPage(body); page.ok()) {
    Require(page->is_last || !page->next_token.empty(), "a listing that goes on says where");
  }
  std::ignore = ParseUploadPage(body);

  const std::size_t line_end = std::min(body.find('\n'), body.size());
  const auto range =
      ParseContentRange(body.substr(0, line_end), body.substr(std::min(line_end + 1, body.size())));
  Require(!range.ok() || (range->begin <= range->end && range->end <= range->total),
          "a range lies in its object");
}

Seeds Replies() {
  return {
      "<?xml version=\"1.0\"?><Error><Code>SlowDown</Code><Message>a &amp; b</Message></Error>",
      ("<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
       "<NextContinuationToken>t</NextContinuationToken><Contents><Key>a%2Fb+c</Key><Size>12</Size>"
       "<LastModified>2024-03-05T10:11:12.345Z</LastModified></Contents></ListBucketResult>"),
      ("<ListMultipartUploadsResult><IsTruncated>true</IsTruncated><NextKeyMarker>k</NextKeyMarker>"
       "<NextUploadIdMarker>u</NextUploadIdMarker><Upload><Key>k</Key><UploadId>u</UploadId>"
       "<Initiated>2024-03-05T10:11:12Z</Initiated></Upload></ListMultipartUploadsResult>"),
      "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>",
      "<CompleteMultipartUploadResult><ETag>e</ETag></CompleteMultipartUploadResult>",
      "bytes 5-9/20\n5",
      "\n20"};
}

}  // namespace

const Target kS3Replies = {"s3_replies", Run, Replies};

}  // namespace weir::fuzz
