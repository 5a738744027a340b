#include "snapshot/object_store/s3_probe.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/object_name.h"
#include "snapshot/object_store/s3_encryption.h"
#include "snapshot/object_store/s3_listing.h"
#include "snapshot/object_store/s3_transfers.h"

namespace weir {
namespace {

// Each probe has a name of its own, "probe.<id>.weir-upload", so that none disturbs another.
constexpr std::string_view kPrefix = "probe.";
constexpr std::string_view kContent = "Weir wrote this to test the server. It can be deleted.\n";
// Far more than the 15 minutes by which S3 lets a client's clock differ from its own.
constexpr std::chrono::hours kLongestLife{1};

Status Unfit(std::string_view flaw) {
  return Error(StatusCode::kIncompatible, "the server cannot keep snapshots safe: {}", flaw);
}

bool IsUnfit(const Status& status) { return status.code() == StatusCode::kIncompatible; }

}  // namespace

Status S3Probe::CheckServer(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  if (!ended_.wait(lock, cancel, [&] { return !running_; })) return CheckCancelled(cancel);
  if (verdict_) return *verdict_;
  running_ = true;
  lock.unlock();

  Status status = TryOnce(cancel);
  // A sound server looks unfit too if someone deletes the object halfway.
  if (IsUnfit(status)) status = TryOnce(cancel);

  lock.lock();
  if (status.ok() || IsUnfit(status)) verdict_ = status;
  running_ = false;
  ended_.notify_all();
  return status;
}

Status S3Probe::RemoveLeftovers(const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const auto listed, ListObjects(client_, address_, kPrefix, cancel));
  return DeleteOld(listed, cancel);
}

// A writer needs no right to delete, so what cannot be deleted is left to RemoveLeftovers().
Status S3Probe::TryOnce(const std::stop_token& cancel) {
  const std::string name = fmt::format("{}{}{}", kPrefix, NewWriteId(), kUploadSuffix);
  const std::string url = address_.ObjectUrl(name);
  Status status = Examine(name, cancel);
  const bool was_answered = status.ok() || IsUnfit(status);
  if (!was_answered || client_.Delete(url, cancel).code() == StatusCode::kCancelled) {
    client_.DeleteInPassing(url);
  }
  return status;
}

Status S3Probe::Examine(const std::string& name, const std::stop_token& cancel) {
  const S3Object object{client_, address_, name};
  // The name is ours alone. If it seems taken, a reply was lost and the mark with it.
  Status first = CreateObject(object, kContent, cancel);
  if (!first.ok() && first.code() != StatusCode::kAlreadyExists) return first;
  Status second = CreateObject(object, kContent, cancel);
  if (second.ok()) return Unfit("it ignores If-None-Match, so two writers could both publish");
  if (second.code() != StatusCode::kAlreadyExists) return second;

  WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> mark, ReadMark(object, cancel));
  if (mark && mark->empty()) {
    return Unfit("it drops user metadata, by which a writer knows its object after a lost reply");
  }
  WEIR_ASSIGN_OR_RETURN(const auto listed, ListObjects(client_, address_, kPrefix, cancel));
  if (!mark || std::ranges::count(listed, name, &ObjectInfo::name) == 0) {
    return Unfit(
        "it does not show and list a new object at once, so files in use could be deleted");
  }
  std::ignore = DeleteOld(listed, cancel);
  if (client_.encryption_headers().empty()) return {};
  const S3Outcome head = client_.Send({{"HEAD", object.Url()}}, cancel);
  if (head.reply.code != 404) WEIR_RETURN_IF_ERROR(head.status);
  if (!head.reply.Header(kEncryptionHeader).empty()) return {};
  return Unfit("it ignores the request to encrypt an object");
}

Status S3Probe::DeleteOld(const std::vector<ObjectInfo>& listed, const std::stop_token& cancel) {
  const auto now = std::chrono::system_clock::now();
  for (const ObjectInfo& object : listed) {
    if (!object.name.ends_with(kUploadSuffix) || now - object.modified < kLongestLife) continue;
    WEIR_RETURN_IF_ERROR(client_.Delete(address_.ObjectUrl(object.name), cancel));
  }
  return {};
}

}  // namespace weir
