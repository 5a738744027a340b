#include "support/mock_s3.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "support/mock_signature.h"

namespace weir::test {
namespace {

using Delivery = ServerReply::Delivery;

constexpr std::string_view kBucketPath = "/mock/";

std::string KeyOf(const ServerRequest& request) {
  return request.path.substr(request.path.find('/', 1) + 1);
}

MockS3::Action ActionOf(const ServerRequest& request) {
  using enum MockS3::Action;
  if (KeyOf(request).empty()) return request.query.contains("uploads") ? kListUploads : kList;
  if (request.method == "DELETE")
    return request.query.contains("uploadId") ? kAbortUpload : kDelete;
  return request.method == "PUT" || request.method == "POST" ? kPut : kGet;
}

}  // namespace

MockS3::MockS3(std::uint64_t seed)
    : random_(seed), server_([this](const ServerRequest& request) { return Handle(request); }) {}

S3Location MockS3::location(const std::string& prefix) const {
  return {"s3://mock/" + prefix,
          {.endpoint = server_.url(),
           .access_key_id = "MOCKKEYID",
           .secret_access_key = "mock/secret+key",
           .session_token = "mock/session+token  %2Bé=="}};
}

void MockS3::SetFaults(const Faults& faults) {
  server_.LimitConnections(faults.max_connections);
  const std::lock_guard lock(mutex_);
  faults_ = faults;
}

void MockS3::Intercept(Interceptor interceptor) {
  const std::lock_guard lock(mutex_);
  interceptor_ = std::move(interceptor);
}

std::vector<std::string> MockS3::keys() const {
  const std::lock_guard lock(mutex_);
  return bucket_.keys();
}

void MockS3::Age(std::chrono::seconds time) {
  const std::lock_guard lock(mutex_);
  bucket_.Age(time.count());
}

std::vector<MockS3::LogEntry> MockS3::log() const {
  const std::lock_guard lock(mutex_);
  return log_;
}

void MockS3::ClearLog() {
  const std::lock_guard lock(mutex_);
  log_.clear();
}

std::size_t MockS3::Count(const std::string& method, const std::string& key_part) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(log_, [&](const LogEntry& entry) {
    return entry.method == method && !entry.key.empty() &&
           entry.key.find(key_part) != std::string::npos;
  });
}

ServerReply MockS3::Handle(const ServerRequest& request) {
  std::unique_lock lock(mutex_);
  const Interceptor interceptor = interceptor_;
  lock.unlock();
  const Serve serve = [&] { return ServeWithFaults(request); };
  ServerReply reply = interceptor ? interceptor(request, serve) : serve();
  lock.lock();
  log_.push_back({request.method, KeyOf(request), request.query, request.headers,
                  request.body.size(), reply.body.size(), reply.code});
  return reply;
}

ServerReply MockS3::ServeWithFaults(ServerRequest request) {
  const std::lock_guard lock(mutex_);
  if (faults_.outage == Outage::kHangUp) return {.code = 0, .delivery = Delivery::kHangUp};
  if (faults_.outage == Outage::kSilence) return {.code = 0, .delivery = Delivery::kSilence};
  double roll = std::uniform_real_distribution()(random_);
  const auto befalls = [&](double share) { return (roll -= share) < 0; };
  if (faults_.outage == Outage::kSlowDown || befalls(faults_.slow_downs)) {
    return S3ErrorReply(503, "SlowDown", "too many requests");
  }
  Delivery delivery = Delivery::kWhole;
  if (befalls(faults_.cut_bodies)) {
    delivery = Delivery::kHalfTheBody;
  } else if (befalls(faults_.lost_replies)) {
    delivery = Delivery::kHangUp;
  } else if (befalls(faults_.flipped_requests) && !request.body.empty()) {
    request.body[random_() % request.body.size()] ^= 1;
  }
  ServerReply reply = Answer(std::move(request));
  reply.delivery = delivery;
  return reply;
}

ServerReply MockS3::Answer(ServerRequest request) {
  if (auto refusal = CheckSignature(request, location().settings)) return *std::move(refusal);
  if (!request.path.starts_with(kBucketPath)) return S3ErrorReply(404, "NoSuchBucket");
  if (faults_.denied.contains(ActionOf(request))) return S3ErrorReply(403, "AccessDenied");
  Fields& headers = request.headers;
  if (faults_.object_lock && request.method == "PUT" && !headers.contains("content-md5")) {
    return S3ErrorReply(400, "InvalidRequest", "Object Lock needs a checksum");
  }

  const Flaw flaw = faults_.flaw;
  if (flaw == Flaw::kRefusesConditions && headers.contains("if-none-match")) {
    return S3ErrorReply(501, "NotImplemented");
  }
  if (flaw == Flaw::kListsLate && ActionOf(request) == Action::kList) {
    return MockBucket().Answer(request, "", faults_.page_size);
  }
  std::erase_if(headers, [&](const auto& header) {
    return (flaw == Flaw::kIgnoresConditions && header.first == "if-none-match") ||
           (flaw == Flaw::kDropsMetadata && header.first.starts_with("x-amz-meta-")) ||
           (flaw == Flaw::kIgnoresEncryption && header.first.starts_with("x-amz-server-side-")) ||
           (flaw == Flaw::kIgnoresChecksums && header.first == "content-md5");
  });
  if (auto refusal = CheckBody(request)) return *std::move(refusal);
  return bucket_.Answer(request, KeyOf(request), faults_.page_size);
}

}  // namespace weir::test
