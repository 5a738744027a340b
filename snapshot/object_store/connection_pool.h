#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>

#include "snapshot/object_store/http_connection.h"

namespace weir {

// Shares a bounded number of connections, first come first served. While connections break it
// uses fewer, so that a server with a lower bound than ours starves no request. Thread-safe.
class ConnectionPool {
 public:
  // The settings must outlive the pool.
  ConnectionPool(const S3Settings& settings, int max_connections)
      : settings_(settings), max_connections_(max_connections), allowed_(max_connections) {}

  // Waits for a connection and makes one attempt on it.
  HttpAttempt Exchange(const HttpRequest& request, const S3Credentials& keys, Deadline& deadline,
                       const std::stop_token& cancel);

 private:
  Result<std::unique_ptr<HttpConnection>> Take(Deadline& deadline, const std::stop_token& cancel);
  void GiveBack(std::unique_ptr<HttpConnection> connection, const HttpAttempt& attempt);

  const S3Settings& settings_;
  const int max_connections_;
  std::atomic<Deadline::Clock::time_point> last_progress_{};  // On any connection.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<const Deadline*> queue_;
  std::deque<std::unique_ptr<HttpConnection>> idle_;  // Those most likely to be open come last.
  int in_use_ = 0;
  int allowed_;
  int replies_in_a_row_ = 0;
};

}  // namespace weir
