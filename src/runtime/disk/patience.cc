#include "runtime/disk/patience.h"

#include <algorithm>

#include "base/error.h"
#include "base/sleep.h"

namespace weir {
namespace {

using Clock = Deadlines::Clock;

constexpr std::chrono::milliseconds kFirstPause(10);
constexpr std::chrono::milliseconds kLongestPause(2000);
constexpr int kTriesWithoutThreads = 5;

}  // namespace

Status Patience::Retry(FunctionRef<Status(const std::stop_token&)> read,
                       const std::stop_token& cancel) {
  const EitherStop stop(cancel, ended_.get_token());
  const Clock::time_point deadline = Clock::now() + options_.deadline;
  // A request that hangs is given up early, but only once, since the store may just be slow.
  std::chrono::milliseconds time_to_answer = options_.deadline / 4;
  std::chrono::milliseconds pause = kFirstPause;
  Status cause;
  bool has_answered = false;
  for (int tries = 1; !stop.token().stop_requested(); ++tries) {
    const EitherStop attempt(stop.token(), {});
    const auto call = [&] { return read(attempt.token()); };
    Status status = has_threads()
                        ? disk().deadlines().Run(std::min(deadline, Clock::now() + time_to_answer),
                                                 attempt.source(), call)
                        : call();
    if (status.ok()) return {};
    if (stop.token().stop_requested()) break;
    if (attempt.token().stop_requested()) {
      time_to_answer = options_.deadline;
      if (!has_answered) cause = status.WithContext("no answer");
    } else if (status.code() == StatusCode::kIoError) {
      cause = std::move(status);
      has_answered = true;
    } else {
      return status;
    }

    if (has_threads() ? Clock::now() + pause >= deadline : tries == kTriesWithoutThreads) {
      return Error(StatusCode::kIoError, "gave up after {} tries, at the deadline of {} ms: {}",
                   tries, options_.deadline.count(), cause.message());
    }
    ++counters_.retries;
    if (has_threads()) SleepUntil(Clock::now() + pause, stop.token());
    pause = std::min({2 * pause, kLongestPause, options_.deadline / 8 + kFirstPause});
  }
  return WhyStopped();
}

Status Patience::AwaitRoom(std::uint64_t bytes, DiskUse use, const std::stop_token& cancel) {
  if (disk().Charge(bytes, use)) return {};
  if (use == DiskUse::kOptional) return {StatusCode::kLimitExceeded, "the local disk has no room"};
  const EitherStop stop(cancel, ended_.get_token());
  const Clock::time_point start = Clock::now();
  const bool charged =
      has_threads() && disk().Charge(bytes, use, start + options_.deadline, stop.token());
  counters_.nanoseconds_without_room += std::chrono::nanoseconds(Clock::now() - start).count();
  if (charged) return {};
  if (stop.token().stop_requested()) return WhyStopped();
  return Error(StatusCode::kIoError,
               "the limit of {} bytes on the local disk leaves no room for {} more: {} bytes are "
               "in use or in no confirmed snapshot, and so cannot leave; take snapshots more "
               "often, or raise the limit",
               disk().limit(), bytes, disk().pinned());
}

void Patience::End(const Status& reason) {
  if (const std::lock_guard lock(mutex_); reason_.ok()) reason_ = reason;
  ended_.request_stop();
}

Status Patience::status() const {
  if (!has_ended()) return {};
  const std::lock_guard lock(mutex_);
  return reason_;
}

Status Patience::WhyStopped() const {
  return has_ended() ? status() : Status(StatusCode::kCancelled, "the transfer was cancelled");
}

}  // namespace weir
