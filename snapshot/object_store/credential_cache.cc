#include "snapshot/object_store/credential_cache.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Duration = CredentialCache::Time::duration;

// An instance has its next credentials ready this long before the old ones expire.
constexpr Duration kMargin = 5min;
// Files and a host's secrets change without notice.
constexpr Duration kLongestKept = 15min;
constexpr Duration kShortestKept = 1s;
constexpr Duration kPauseAfterFailure = 10s;
// A search that finds nothing takes seconds, and public buckets refuse every write.
constexpr Duration kPauseAfterNothing = 1min;

// They go into headers. No message shows them.
Status CheckKeys(const S3Credentials& keys) {
  if (keys.access_key_id.empty() != keys.secret_access_key.empty() ||
      (keys.access_key_id.empty() && !keys.session_token.empty())) {
    return {StatusCode::kInvalidArgument, "they need both an access key id and a secret key"};
  }
  const std::string all = keys.access_key_id + keys.secret_access_key + keys.session_token;
  if (std::ranges::none_of(all, [](unsigned char c) { return c < ' '; })) return {};
  return {StatusCode::kInvalidArgument, "they hold a line break or another control character"};
}

}  // namespace

Result<CredentialCache::Found> CredentialCache::Get(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  const std::uint64_t earlier_failures = failures_;
  if (!answered_.wait(lock, cancel, [&] { return !asking_ || IsUsable(); })) {
    return CheckCancelled(cancel);
  }
  if (IsUsable() && (asking_ || now_() < due_)) return current_;
  if (!IsUsable() && failures_ != earlier_failures) return last_failure_;

  asking_ = true;
  const absl::Cleanup end_asking = [&] {
    if (!lock) lock.lock();
    asking_ = false;
    answered_.notify_all();
  };
  lock.unlock();
  Result<FoundCredentials> found = Ask(cancel);
  lock.lock();
  const Status status = found.ok() ? Keep(*std::move(found)) : found.status();
  if (status.ok()) return current_;
  due_ = now_() + kPauseAfterFailure;
  WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
  if (IsUsable()) return current_;
  ++failures_;
  last_failure_ = status.WithContext("cannot get credentials");
  return last_failure_;
}

void CredentialCache::Doubt(const Found& refused) {
  const std::lock_guard lock(mutex_);
  if (refused != current_) return;
  // The first search may have met an instance that was only slow.
  if (refused->signs() || answers_ == 1 || now_() >= found_at_ + kPauseAfterNothing) {
    usable_until_ = Time::min();
  }
}

bool CredentialCache::IsUsable() const { return current_ && now_() < usable_until_; }

Result<FoundCredentials> CredentialCache::Ask(const std::stop_token& cancel) const {
  WEIR_ASSIGN_OR_RETURN(FoundCredentials found, source_(cancel));
  WEIR_RETURN_IF_ERROR(CheckKeys(found.keys));
  return found;
}

Status CredentialCache::Keep(FoundCredentials found) {
  // A source that is silent for a moment must not turn a job into a stranger.
  if (current_ && current_->signs() && !found.signs()) {
    return Error(StatusCode::kIoError, "their source has none any more: {}", found.advice);
  }
  current_ = std::make_shared<const FoundCredentials>(std::move(found));
  ++answers_;
  found_at_ = now_();
  // Those that seem to have expired already are for the server to judge: our clock may be ahead.
  usable_until_ = std::max(current_->keys.expires.value_or(Time::max()), found_at_ + kShortestKept);
  const Duration life = usable_until_ - found_at_;
  due_ = found_at_ + std::clamp(life - std::min(kMargin, life / 2), kShortestKept, kLongestKept);
  if (!current_->signs()) due_ = Time::max();
  return {};
}

}  // namespace weir
