#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "weir/s3.h"

namespace weir {

struct FoundCredentials {
  bool signs() const { return !keys.access_key_id.empty(); }

  S3Credentials keys;
  std::string advice;  // If there are no keys: why, and what to do if the server wants some.
};

// Keeps credentials fresh. The request that finds them due asks for new ones, and the others go on
// with the old ones for as long as those are valid. Thread-safe.
class CredentialCache {
 public:
  using Time = std::chrono::system_clock::time_point;
  using Found = std::shared_ptr<const FoundCredentials>;
  using Source = std::function<Result<FoundCredentials>(const std::stop_token& cancel)>;

  explicit CredentialCache(Source source,
                           std::function<Time()> now = std::chrono::system_clock::now)
      : source_(std::move(source)), now_(std::move(now)) {}

  // Fails only if there are no valid ones. If that is kIoError, another try may do better.
  Result<Found> Get(const std::stop_token& cancel);

  // The server has refused these, so the next Get() waits for the source.
  void Doubt(const Found& refused);

 private:
  bool IsUsable() const;
  Result<FoundCredentials> Ask(const std::stop_token& cancel) const;
  Status Keep(FoundCredentials found);

  const Source source_;
  const std::function<Time()> now_;

  std::mutex mutex_;
  std::condition_variable_any answered_;
  bool asking_ = false;
  std::uint64_t answers_ = 0;
  std::uint64_t failures_ = 0;
  Status last_failure_;
  Found current_;
  Time found_at_;
  Time due_;
  Time usable_until_;
};

}  // namespace weir
