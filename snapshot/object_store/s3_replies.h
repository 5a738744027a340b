#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/object_store/object_store.h"

// Pure functions that take any bytes. A reply that is not what S3 sends is kIoError, and no message
// repeats anything from it.

namespace weir {

struct S3Error {
  std::string code;  // Like "NoSuchKey".
  std::string message;
};

// Nullopt if the body is no error document.
std::optional<S3Error> ParseS3Error(std::string_view body);

// Entries are named by their whole keys.
template <typename Entry>
struct S3Page {
  std::vector<Entry> entries;
  bool is_last = true;
  std::string next_token;  // A continuation token, or an upload's id.
  std::string next_key;    // For uploads only.
};

Result<S3Page<ObjectInfo>> ParseObjectPage(std::string_view body);
Result<S3Page<UnfinishedUpload>> ParseUploadPage(std::string_view body);

// The id from the reply that starts a multipart upload.
Result<std::string> ParseUploadId(std::string_view body);

// Checks the reply that ends one, which may bear "200 OK" and still not be a success.
Status ParseUploadCompletion(std::string_view body);

// The bytes from `begin` up to `end`, of an object of `total` bytes.
struct ContentRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t total = 0;
};

// Where a body lies in its object, by its Content-Range header or, if that is empty, its
// Content-Length header.
Result<ContentRange> ParseContentRange(std::string_view range, std::string_view length);

}  // namespace weir
