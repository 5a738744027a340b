#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/loopback_server.h"
#include "support/mock_bucket.h"
#include "support/s3.h"

namespace weir::test {

// An S3 server inside the test's process, with one bucket. It checks signatures and checksums.
// Child processes can use it too. Thread-safe. One seed gives one sequence of faults, dealt to
// requests in the order they arrive.
class MockS3 {
 public:
  enum class Outage { kNone, kHangUp, kSilence, kSlowDown };
  // What a policy can deny.
  enum class Action { kGet, kPut, kDelete, kList, kListUploads, kAbortUpload };
  // How a server can differ from S3.
  enum class Flaw {
    kNone,
    kIgnoresConditions,
    kRefusesConditions,
    kDropsMetadata,
    kListsLate,
    kIgnoresChecksums,
    kIgnoresEncryption,
  };

  struct Faults {
    // Shares of all requests, from 0 to 1.
    double slow_downs = 0;    // Answered with 503, and not carried out.
    double cut_bodies = 0;    // Carried out, but the connection closes halfway through the reply.
    double lost_replies = 0;  // Carried out, but the connection closes before the reply.
    double flipped_requests = 0;    // A bit of the body is wrong when it arrives.
    int max_connections = 0;        // Further ones are closed at once. Zero for no limit.
    Outage outage = Outage::kNone;  // What all requests meet. None is carried out.
    std::size_t page_size = 1000;
    std::set<Action> denied;  // Answered with 403 AccessDenied.
    Flaw flaw = Flaw::kNone;
    bool object_lock = false;  // A put without a checksum is refused.
  };

  struct LogEntry {
    std::string method;
    std::string key;  // With the root's prefix. Empty for a listing.
    Fields query;
    Fields headers;
    std::size_t request_bytes = 0;
    std::size_t reply_bytes = 0;
    int code = 0;
  };

  // Answers in the server's place, and may call `serve` for what that would answer. Runs on many
  // threads with no lock held, so it may block to hold a request up.
  using Serve = std::function<ServerReply()>;
  using Interceptor = std::function<ServerReply(const ServerRequest&, const Serve& serve)>;

  explicit MockS3(std::uint64_t seed = 1);

  // s3://mock/<prefix>, with made-up credentials.
  S3Location location(const std::string& prefix = "root") const;

  void SetFaults(const Faults& faults);
  void Intercept(Interceptor interceptor);  // Null to stop.

  // Of all objects in the bucket.
  std::vector<std::string> keys() const;
  // Makes them that much older.
  void Age(std::chrono::seconds time);

  // A request is logged before its reply is sent.
  std::vector<LogEntry> log() const;
  void ClearLog();
  // Logged requests for objects whose key holds `key_part`. Listings do not count.
  std::size_t Count(const std::string& method, const std::string& key_part = "") const;
  LoopbackServer::Connections connections() const { return server_.connections(); }

 private:
  ServerReply Handle(const ServerRequest& request);
  ServerReply ServeWithFaults(ServerRequest request);
  ServerReply Answer(ServerRequest request);

  mutable std::mutex mutex_;
  std::mt19937_64 random_;
  Faults faults_;
  Interceptor interceptor_;
  MockBucket bucket_;
  std::vector<LogEntry> log_;
  LoopbackServer server_;  // Last, so that its threads end first.
};

}  // namespace weir::test
