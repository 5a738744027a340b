#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "snapshot/object_store/connection_pool.h"
#include "snapshot/object_store/http_connection.h"
#include "snapshot/object_store/object_store.h"

namespace weir {

struct S3Request {
  HttpRequest http;
  // Judges a successful reply. One that fails is taken as damaged on its way, and asked for again.
  std::function<Status(const HttpReply&)> check;
  // In place of the client's.
  std::optional<Deadline> deadline;
};

struct S3Outcome {
  // A missing object or bucket is kNotFound. The message holds no secret.
  Status status;
  HttpReply reply;         // To the last attempt. Its code is 0 unless it came whole.
  std::string error_code;  // From that reply, like "NoSuchKey".
  bool repeated = false;   // An earlier attempt may have taken effect.
};

// Repeats each request until it has a lasting answer or its deadline passes. Thread-safe.
class S3Client {
 public:
  // REQUIRES: the settings are from CheckS3Settings().
  S3Client(S3Settings settings, const ObjectStoreOptions& options)
      : settings_(std::move(settings)),
        deadline_(options.deadline),
        pool_(settings_, options.max_connections) {}

  S3Outcome Send(const S3Request& request, const std::stop_token& cancel);

  // Of an object or an upload. Succeeds if that is gone already.
  Status Delete(std::string url, const std::stop_token& cancel);
  // The same for work that has failed or is cancelled: it gives up after a second, without a word.
  void DeleteInPassing(std::string url);

  RequestCounters counters() const;

 private:
  // Fills `outcome`, and tells whether its failure may pass.
  bool Judge(const S3Request& request, HttpAttempt attempt, S3Outcome& outcome) const;
  std::string Explain(const HttpReply& reply, const std::string& code, std::string message) const;
  std::string Redact(std::string text) const;
  void Count(const RequestCounters& traffic, bool is_retry);

  const S3Settings settings_;
  const std::chrono::milliseconds deadline_;
  ConnectionPool pool_;
  mutable std::mutex mutex_;
  RequestCounters counters_;
};

}  // namespace weir
