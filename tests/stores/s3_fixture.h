#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "stores/helpers.h"
#include "support/files.h"
#include "support/mock_s3.h"

namespace weir::test {

inline constexpr std::uint64_t kPart = 1000;
// Longer than a test may run: a call that waits for it fails the test.
inline constexpr std::chrono::milliseconds kNever = std::chrono::hours(24);

// A store on a mock, and a file of eight parts.
class S3Fixture : public ::testing::Test {
 protected:
  S3Fixture() { WriteFile(file_, bytes_); }

  std::unique_ptr<ObjectStore> Open(std::chrono::milliseconds deadline = std::chrono::seconds(60),
                                    int connections = 8) {
    const S3Location location = mock_.location();
    return Must(OpenObjectStore(location.uri, {deadline, connections, kPart, location.settings}));
  }

  // Lets `instead` answer the first request that `matches`.
  void Once(const std::function<bool(const ServerRequest&)>& matches,
            const std::function<ServerReply(const MockS3::Serve&)>& instead) {
    auto done = std::make_shared<std::atomic<bool>>();
    mock_.Intercept([=](const ServerRequest& request, const MockS3::Serve& serve) {
      return matches(request) && !done->exchange(true) ? instead(serve) : serve();
    });
  }

  void Once(const std::function<ServerReply(const MockS3::Serve&)>& instead) {
    Once([](const ServerRequest&) { return true; }, instead);
  }

  void Always(const ServerReply& reply) {
    mock_.Intercept([=](const ServerRequest&, const MockS3::Serve&) { return reply; });
  }

  static ServerReply LoseTheReply(const MockS3::Serve& serve) {
    serve();
    return {.delivery = ServerReply::Delivery::kHangUp};
  }

  TempDir local_;
  const std::string file_ = local_ / "in";
  const std::string bytes_ = RandomBytes(7 * kPart + 1);
  MockS3 mock_;
  std::unique_ptr<ObjectStore> store_ = Open();
};

}  // namespace weir::test
