#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/object_store/deadline.h"
#include "snapshot/object_store/object_store.h"
#include "weir/function_ref.h"

namespace weir {

struct HttpReply {
  bool succeeded() const { return code >= 200 && code < 300; }
  // Empty if the reply has none. REQUIRES: the name is in lower case.
  std::string_view Header(std::string_view name) const;

  int code = 0;
  std::map<std::string, std::string, std::less<>> headers;
  std::string body;  // Unless HttpRequest::receive took it.
  std::uint64_t body_bytes = 0;
};

// A failure of a callback ends the request for good.
struct HttpRequest {
  std::string method;
  std::string url;
  std::vector<std::string> headers;  // Like "Name: value".

  std::uint64_t body_bytes = 0;
  // Each attempt reads the body in order, from its first byte.
  std::function<Status(std::uint64_t offset, std::span<char> out)> read_body;

  // Takes the body of a successful reply piece by piece; HttpReply::body_bytes came before the
  // piece. Each attempt starts again from the first byte.
  std::function<Status(const HttpReply&, std::string_view piece)> receive;
};

struct HttpAttempt {
  Status status;           // Success if a whole reply came, whatever that says.
  bool transient = false;  // The network failed, so another attempt may do better.
  HttpReply reply;
  // May count two requests: libcurl repeats one that finds a kept connection closed.
  RequestCounters traffic;
};

// At most one connection, kept open between signed requests. For one thread at a time.
class HttpConnection {
 public:
  // The settings must outlive the connection.
  static Result<std::unique_ptr<HttpConnection>> Create(const S3Settings& settings);

  virtual ~HttpConnection() = default;

  // Calls `on_progress` whenever bytes have moved.
  virtual HttpAttempt Exchange(const HttpRequest& request, const S3Credentials& keys,
                               Deadline& deadline, FunctionRef<void()> on_progress,
                               const std::stop_token& cancel) = 0;
};

}  // namespace weir
