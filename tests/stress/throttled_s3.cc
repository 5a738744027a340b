#include "stress/throttled_s3.h"

#include "support/mock_s3.h"

namespace weir::stress {

ThrottledS3 ThrottledS3::Start(std::uint64_t seed) {
  const auto server = std::make_shared<test::MockS3>(seed);
  server->SetFaults({.slow_downs = 0.02,
                     .cut_bodies = 0.02,
                     .lost_replies = 0.02,
                     .flipped_requests = 0.02,
                     .page_size = 20});
  return {server, server->location().uri, server->location().settings};
}

}  // namespace weir::stress
