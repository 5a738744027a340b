#pragma once

#include <cstddef>
#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "support/loopback_server.h"

namespace weir::test {

ServerReply S3ErrorReply(int code, const std::string& name, const std::string& message = "");

// What a healthy S3 bucket answers, from memory. Checks no signature. Not thread-safe.
class MockBucket {
 public:
  // `key` is empty for the bucket itself. A listing has at most `page_size` entries.
  ServerReply Answer(const ServerRequest& request, const std::string& key, std::size_t page_size);

  std::vector<std::string> keys() const;
  void Age(std::time_t seconds);

 private:
  struct Object {
    std::string bytes;
    Fields headers;
    std::time_t written = 0;
  };
  struct Upload {
    Object object;
    std::map<int, Object> parts;
  };
  using UploadName = std::pair<std::string, std::string>;  // Key and id.

  Object ObjectFrom(const ServerRequest& request);
  ServerReply Get(const ServerRequest& request, const std::string& key) const;
  ServerReply ContinueUpload(const ServerRequest& request, const UploadName& name);
  ServerReply ListObjects(const Fields& query, std::size_t page_size) const;
  ServerReply ListUploads(const Fields& query, std::size_t page_size) const;

  std::map<std::string, Object> objects_;
  std::map<UploadName, Upload> uploads_;
  int serial_ = 0;
};

}  // namespace weir::test
