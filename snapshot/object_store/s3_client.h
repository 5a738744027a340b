#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "snapshot/object_store/connection_pool.h"
#include "snapshot/object_store/http_connection.h"
#include "snapshot/object_store/object_store.h"
#include "snapshot/object_store/s3_credentials.h"

namespace weir {

struct S3Error;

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
  S3Client(S3Settings settings, const ObjectStoreOptions& options,
           std::vector<std::string> encryption_headers = {})
      : settings_(std::move(settings)),
        encryption_headers_(std::move(encryption_headers)),
        credentials_(CredentialsFor(settings_)),
        deadline_(options.deadline),
        pool_(settings_, options.max_connections) {}

  S3Outcome Send(const S3Request& request, const std::stop_token& cancel);

  // Of an object or an upload. Succeeds if that is gone already.
  Status Delete(std::string url, const std::stop_token& cancel);
  // The same for work that has failed or is cancelled: it gives up after a second, without a word.
  void DeleteInPassing(std::string url);

  // See EncryptionHeaders().
  const std::vector<std::string>& encryption_headers() const { return encryption_headers_; }

  RequestCounters counters() const;

 private:
  // One request's way through its attempts.
  struct Course {
    Deadline deadline;
    std::uint64_t attempts = 0;
    bool has_doubted_credentials = false;
  };

  // These two fill `outcome`, and tell whether its failure may pass.
  bool Attempt(const S3Request& request, Course& course, S3Outcome& outcome,
               const std::stop_token& cancel);
  bool Judge(const S3Request& request, HttpAttempt attempt, const FoundCredentials& used,
             S3Outcome& outcome) const;
  std::string Explain(const HttpReply& reply, const S3Error& error,
                      const FoundCredentials& used) const;
  void Count(const RequestCounters& traffic, bool is_retry);

  const S3Settings settings_;
  const std::vector<std::string> encryption_headers_;
  const std::shared_ptr<CredentialCache> credentials_;
  const std::chrono::milliseconds deadline_;
  ConnectionPool pool_;
  mutable std::mutex mutex_;
  RequestCounters counters_;
};

}  // namespace weir
