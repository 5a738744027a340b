#include "snapshot/object_store/s3_client.h"

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"
#include "base/sleep.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/s3_replies.h"

namespace weir {
namespace {

using Clock = Deadline::Clock;

constexpr Clock::duration kFirstBackoff = std::chrono::milliseconds(25);
constexpr Clock::duration kLongestBackoff = std::chrono::seconds(5);
constexpr std::chrono::seconds kPassingDeadline{1};
constexpr std::size_t kLongestExplanation = 400;

bool MayPass(int http_code, std::string_view error_code) {
  constexpr std::array kHttpCodes = {408, 429, 500, 502, 503, 504};
  constexpr std::array<std::string_view, 9> kErrorCodes = {"BadDigest",
                                                           "ConditionalRequestConflict",
                                                           "IncompleteBody",
                                                           "InternalError",
                                                           "OperationAborted",
                                                           "RequestTimeout",
                                                           "ServiceUnavailable",
                                                           "SlowDown",
                                                           "XAmzContentSHA256Mismatch"};
  return std::ranges::count(kHttpCodes, http_code) + std::ranges::count(kErrorCodes, error_code) >
         0;
}

// Whether newer credentials might do. The reply to a HEAD has no body to say why it was refused.
bool BlamesCredentials(const S3Outcome& outcome, const FoundCredentials& used) {
  constexpr std::array<std::string_view, 6> kErrorCodes = {"",
                                                           "ExpiredToken",
                                                           "InvalidAccessKeyId",
                                                           "InvalidToken",
                                                           "SignatureDoesNotMatch",
                                                           "TokenRefreshRequired"};
  if (!used.signs()) return outcome.reply.code == 403;
  return (outcome.reply.code == 400 || outcome.reply.code == 403) &&
         std::ranges::count(kErrorCodes, outcome.error_code) > 0;
}

bool AreSame(const S3Credentials& a, const S3Credentials& b) {
  return a.access_key_id == b.access_key_id && a.secret_access_key == b.secret_access_key &&
         a.session_token == b.session_token;
}

// A source's own code, such as kNotFound, would be taken to speak of the object.
Status AsFailureOfRequest(const Status& status) {
  if (status.code() == StatusCode::kOutOfMemory) return status;
  return {StatusCode::kIoError, std::string(status.message())};
}

// Between half the backoff and all of it, so that clients that failed together come back apart.
Clock::duration Jittered(Clock::duration backoff) {
  std::random_device random;
  return Clock::duration(
      std::uniform_int_distribution(backoff.count() / 2, backoff.count())(random));
}

}  // namespace

S3Outcome S3Client::Send(const S3Request& request, const std::stop_token& cancel) {
  Course course = {request.deadline.value_or(Deadline(deadline_))};
  const Clock::duration longest_backoff = std::min(kLongestBackoff, course.deadline.span() / 8);
  Clock::duration backoff = std::min(kFirstBackoff, longest_backoff);
  const auto after_attempts = [&](const Status& cause) {
    if (course.attempts == 0) return fmt::format("before any request: {}", cause.message());
    return fmt::format("after {} attempts at {}: {}", course.attempts,
                       settings_.endpoint.empty() ? "AWS" : settings_.endpoint, cause.message());
  };
  Status cause;  // Why the attempt before failed.
  while (!cancel.stop_requested()) {
    S3Outcome outcome;
    const std::uint64_t attempts = course.attempts;
    const bool may_pass = Attempt(request, course, outcome, cancel);
    if (outcome.status.code() == StatusCode::kCancelled) break;
    if (!may_pass && course.attempts == attempts && !cause.ok()) {
      return {
          Error(outcome.status.code(), "{}, {}", outcome.status.message(), after_attempts(cause))};
    }
    if (!may_pass) return outcome;
    cause = outcome.status;

    const Clock::time_point next = Clock::now() + Jittered(backoff);
    if (next >= course.deadline.end()) {
      outcome.status = Error(StatusCode::kIoError, "gave up at the deadline of {:g} s, {}",
                             std::chrono::duration<double>(course.deadline.span()).count(),
                             after_attempts(cause));
      return outcome;
    }
    SleepUntil(next, cancel);
    backoff = std::min(2 * backoff, longest_backoff);
  }
  // A caller with a deadline of its own cancels, and has to tell its user why there was no answer.
  return {Error(StatusCode::kCancelled, "the transfer was cancelled{}",
                cause.ok() ? "" : " " + after_attempts(cause))};
}

bool S3Client::Attempt(const S3Request& request, Course& course, S3Outcome& outcome,
                       const std::stop_token& cancel) {
  Result<CredentialCache::Found> found = credentials_->Get(cancel);
  if (found.ok()) {
    const CredentialCache::Found used = *found;
    HttpAttempt attempt = pool_.Exchange(request.http, used->keys, course.deadline, cancel);
    Count(attempt.traffic, course.attempts > 0);
    course.attempts += attempt.traffic.requests;
    outcome.repeated = course.attempts > 1;
    if (Judge(request, std::move(attempt), *used, outcome)) return true;
    if (course.has_doubted_credentials || !BlamesCredentials(outcome, *used)) return false;

    course.has_doubted_credentials = true;
    credentials_->Doubt(used);
    found = credentials_->Get(cancel);
    if (found.ok()) return !AreSame((*found)->keys, used->keys);
    outcome = {};
  }
  outcome.status =
      cancel.stop_requested() ? CheckCancelled(cancel) : AsFailureOfRequest(found.status());
  return found.status().code() == StatusCode::kIoError;
}

Status S3Client::Delete(std::string url, const std::stop_token& cancel) {
  const S3Outcome outcome = Send({{"DELETE", std::move(url)}}, cancel);
  const bool is_gone = outcome.error_code == "NoSuchKey" || outcome.error_code == "NoSuchUpload";
  return is_gone ? Status() : outcome.status;
}

void S3Client::DeleteInPassing(std::string url) {
  Send({.http = {"DELETE", std::move(url)}, .deadline = Deadline::Fixed(kPassingDeadline)}, {});
}

bool S3Client::Judge(const S3Request& request, HttpAttempt attempt, const FoundCredentials& used,
                     S3Outcome& outcome) const {
  if (!attempt.status.ok()) {
    outcome.status = std::move(attempt.status);
    return attempt.transient;
  }
  const HttpReply& reply = outcome.reply = std::move(attempt.reply);
  if (reply.succeeded()) {
    if (request.check) outcome.status = request.check(reply);
    if (outcome.status.ok()) return false;
  }
  const S3Error error = ParseS3Error(reply.body).value_or(S3Error());
  if (reply.succeeded() && error.code.empty()) return true;

  // A bare 404 may be a proxy's or another service's, and says nothing about the object.
  const bool is_missing = error.code == "NoSuchKey" || error.code == "NoSuchBucket";
  outcome.status = {is_missing ? StatusCode::kNotFound : StatusCode::kIoError,
                    Explain(reply, error, used)};
  outcome.error_code = error.code;
  return MayPass(reply.code, error.code);
}

std::string S3Client::Explain(const HttpReply& reply, const S3Error& error,
                              const FoundCredentials& used) const {
  std::string message = error.message;
  std::string text = fmt::format("the server answered {}", reply.code);
  if (!error.code.empty()) text += " " + error.code;
  const std::string_view region = reply.Header("x-amz-bucket-region");
  if (!region.empty() && region != settings_.region) {
    message = fmt::format("the bucket is in another region, so set AWS_REGION={}", region);
  } else if (reply.code == 403 && !used.signs()) {
    message = "no credentials were sent: " + used.advice;
  }
  if (!message.empty()) text += ": " + message;
  // Shortened only afterwards, or half a secret could stay.
  return Printable(Redact(std::move(text), used.keys).substr(0, kLongestExplanation));
}

void S3Client::Count(const RequestCounters& traffic, bool is_retry) {
  if (traffic.requests == 0) return;
  const std::lock_guard lock(mutex_);
  counters_.requests += traffic.requests;
  counters_.retries += traffic.requests - (is_retry ? 0 : 1);
  counters_.connections += traffic.connections;
  counters_.bytes_sent += traffic.bytes_sent;
  counters_.bytes_received += traffic.bytes_received;
}

RequestCounters S3Client::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

}  // namespace weir
