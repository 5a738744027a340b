#include "snapshot/object_store/connection_pool.h"

#include <algorithm>

#include "snapshot/object_store/cancel.h"

namespace weir {
namespace {

constexpr int kRepliesPerExtraConnection = 4;

}  // namespace

HttpAttempt ConnectionPool::Exchange(const HttpRequest& request, const S3Credentials& keys,
                                     Deadline& deadline, const std::stop_token& cancel) {
  Result<std::unique_ptr<HttpConnection>> connection = Take(deadline, cancel);
  if (!connection.ok()) return {std::move(connection).status()};
  const auto note_progress = [&] { last_progress_ = Deadline::Clock::now(); };
  HttpAttempt attempt = (*connection)->Exchange(request, keys, deadline, note_progress, cancel);
  if (attempt.status.ok()) note_progress();
  GiveBack(*std::move(connection), attempt);
  return attempt;
}

Result<std::unique_ptr<HttpConnection>> ConnectionPool::Take(Deadline& deadline,
                                                             const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  const auto place = queue_.insert(queue_.end(), &deadline);
  const auto is_our_turn = [&] { return place == queue_.begin() && in_use_ < allowed_; };
  // Time spent behind requests that make progress does not count against the deadline.
  Deadline::Clock::time_point excused_until = Deadline::Clock::now();
  bool served = false;
  do {
    served = changed_.wait_until(lock, cancel, deadline.end(), is_our_turn);
    if (const auto progress = last_progress_.load(); progress > excused_until) {
      deadline.Postpone(progress - excused_until);
      excused_until = progress;
    }
  } while (!served && !cancel.stop_requested() && Deadline::Clock::now() < deadline.end());
  queue_.erase(place);
  changed_.notify_all();
  WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
  if (!served) {
    return Status(StatusCode::kIoError, "the deadline passed while no connection made progress");
  }

  if (idle_.empty()) {
    WEIR_ASSIGN_OR_RETURN(auto fresh, HttpConnection::Create(settings_));
    idle_.push_back(std::move(fresh));
  }
  std::unique_ptr<HttpConnection> connection = std::move(idle_.back());
  idle_.pop_back();
  ++in_use_;
  return connection;
}

void ConnectionPool::GiveBack(std::unique_ptr<HttpConnection> connection,
                              const HttpAttempt& attempt) {
  const std::lock_guard lock(mutex_);
  --in_use_;
  if (attempt.transient) {
    replies_in_a_row_ = 0;
    allowed_ = std::max(allowed_ - 1, 1);
  } else if (attempt.status.ok() && ++replies_in_a_row_ == kRepliesPerExtraConnection) {
    replies_in_a_row_ = 0;
    if (allowed_ < max_connections_) ++allowed_;
  }
  idle_.insert(attempt.status.ok() ? idle_.end() : idle_.begin(), std::move(connection));
  changed_.notify_all();
}

}  // namespace weir
