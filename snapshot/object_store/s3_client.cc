#include "snapshot/object_store/s3_client.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <random>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/percent_coding.h"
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

// Between half the backoff and all of it, so that clients that failed together come back apart.
Clock::duration Jittered(Clock::duration backoff) {
  std::random_device random;
  return Clock::duration(
      std::uniform_int_distribution(backoff.count() / 2, backoff.count())(random));
}

void SleepUntil(Clock::time_point end, const std::stop_token& cancel) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, cancel, end, [] { return false; });
}

}  // namespace

S3Outcome S3Client::Send(const S3Request& request, const std::stop_token& cancel) {
  Deadline deadline = request.deadline.value_or(Deadline(deadline_));
  const Clock::duration longest_backoff = std::min(kLongestBackoff, deadline.span() / 8);
  Clock::duration backoff = std::min(kFirstBackoff, longest_backoff);
  for (std::uint64_t attempts = 0;;) {
    HttpAttempt attempt = pool_.Exchange(request.http, deadline, cancel);
    Count(attempt.traffic, attempts > 0);
    attempts += attempt.traffic.requests;
    S3Outcome outcome{.repeated = attempts > 1};
    if (!Judge(request, std::move(attempt), outcome)) return outcome;

    const Clock::time_point next = Clock::now() + Jittered(backoff);
    if (next >= deadline.end()) {
      outcome.status = Error(
          StatusCode::kIoError, "gave up at the deadline of {:g} s, after {} attempts at {}: {}",
          std::chrono::duration<double>(deadline.span()).count(), attempts,
          settings_.endpoint.empty() ? "AWS" : settings_.endpoint, outcome.status.message());
      return outcome;
    }
    SleepUntil(next, cancel);
    if (cancel.stop_requested()) return {CheckCancelled(cancel)};
    backoff = std::min(2 * backoff, longest_backoff);
  }
}

Status S3Client::Delete(std::string url, const std::stop_token& cancel) {
  const S3Outcome outcome = Send({{"DELETE", std::move(url)}}, cancel);
  const bool is_gone = outcome.error_code == "NoSuchKey" || outcome.error_code == "NoSuchUpload";
  return is_gone ? Status() : outcome.status;
}

void S3Client::DeleteInPassing(std::string url) {
  Send({.http = {"DELETE", std::move(url)}, .deadline = Deadline::Fixed(kPassingDeadline)}, {});
}

bool S3Client::Judge(const S3Request& request, HttpAttempt attempt, S3Outcome& outcome) const {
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
                    Explain(reply, error.code, error.message)};
  outcome.error_code = error.code;
  return MayPass(reply.code, error.code);
}

std::string S3Client::Explain(const HttpReply& reply, const std::string& code,
                              std::string message) const {
  std::string text = fmt::format("the server answered {}", reply.code);
  if (!code.empty()) text += " " + code;
  const std::string_view region = reply.Header("x-amz-bucket-region");
  if (!region.empty() && region != settings_.region) {
    message = fmt::format("the bucket is in another region, so set AWS_REGION={}", region);
  } else if (reply.code == 403 && settings_.access_key_id.empty()) {
    message = "no credentials were sent, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  }
  if (!message.empty()) text += ": " + message;
  // Shortened only afterwards, or half a secret could stay.
  return Printable(Redact(std::move(text)).substr(0, kLongestExplanation));
}

// Servers quote requests in their complaints.
std::string S3Client::Redact(std::string text) const {
  for (const std::string* secret :
       {&settings_.session_token, &settings_.secret_access_key, &settings_.access_key_id}) {
    if (secret->empty()) continue;
    absl::StrReplaceAll({{*secret, "***"}, {PercentEncode(*secret), "***"}}, &text);
  }
  return text;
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
