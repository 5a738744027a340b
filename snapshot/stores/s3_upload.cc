#include <absl/strings/str_replace.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "snapshot/stores/object_name.h"
#include "snapshot/stores/parallel_parts.h"
#include "snapshot/stores/s3_replies.h"
#include "snapshot/stores/s3_transfers.h"

namespace weir {
namespace {

constexpr std::uint64_t kMostParts = 10'000;
// Short, because a cancelled upload waits for it. What stays is listed as unfinished.
constexpr std::chrono::seconds kAbortDeadline{1};

// A write that may not happen twice marks its object with a random id. When a reply is lost, the
// repeated request is refused because the first one worked, and only the mark can tell.
constexpr std::string_view kWriteIdHeader = "x-amz-meta-weir-write";

std::string MarkWith(std::string_view write_id) {
  return fmt::format("{}: {}", kWriteIdHeader, write_id);
}

enum class Writer { kNobody, kUs, kAnother };

Result<Writer> FindWriter(const S3Object& object, std::string_view write_id,
                          const std::stop_token& cancel) {
  const S3Outcome head = object.client.Send({{"HEAD", object.Url()}}, cancel);
  if (head.reply.code == 404) return Writer::kNobody;
  WEIR_RETURN_IF_ERROR(head.status);
  return head.reply.Header(kWriteIdHeader) == write_id ? Writer::kUs : Writer::kAnother;
}

void SetBody(HttpRequest& request, std::string_view bytes) {
  request.body_bytes = bytes.size();
  request.read_body = [bytes](std::uint64_t offset, std::span<char> out) {
    bytes.copy(out.data(), out.size(), offset);
    return Status();
  };
}

S3Request PutOf(std::string url, File& file, std::uint64_t begin, std::uint64_t end) {
  const auto read = [&file, begin](std::uint64_t offset, std::span<char> out) {
    return file.ReadAt(begin + offset, out);
  };
  return {{.method = "PUT", .url = std::move(url), .body_bytes = end - begin, .read_body = read}};
}

class MultipartUpload {
 public:
  explicit MultipartUpload(const S3Object& object) : object_(object) {}

  Status Run(File& file, std::uint64_t size, const PartOptions& options,
             const std::stop_token& cancel) {
    WEIR_RETURN_IF_ERROR(Start(cancel));
    const std::uint64_t part_bytes = std::max(options.part_bytes, (size - 1) / kMostParts + 1);
    etags_.resize((size - 1) / part_bytes + 1);
    const auto send_part = [&](std::uint64_t part, const std::stop_token& stop) {
      const std::uint64_t begin = part * part_bytes;
      return SendPart(part, file, begin, std::min(begin + part_bytes, size), stop);
    };
    Status status = ForEachPart(etags_.size(), options.parallelism, cancel, send_part);
    if (status.ok()) status = Complete(cancel);
    if (!status.ok()) Abort();
    return status;
  }

 private:
  Status Start(const std::stop_token& cancel) {
    S3Request request{{"POST", object_.Url({{"uploads", ""}}), {MarkWith(write_id_)}}};
    request.check = [&](const HttpReply& reply) -> Status {
      WEIR_ASSIGN_OR_RETURN(id_, ParseUploadId(reply.body));
      return {};
    };
    return object_.client.Send(request, cancel).status;
  }

  Status SendPart(std::uint64_t part, File& file, std::uint64_t begin, std::uint64_t end,
                  const std::stop_token& cancel) {
    const S3Query query = {{"partNumber", std::to_string(part + 1)}, {"uploadId", id_}};
    S3Request request = PutOf(object_.Url(query), file, begin, end);
    request.check = [&](const HttpReply& reply) -> Status {
      etags_[part] = reply.Header("etag");
      if (etags_[part].empty()) return {StatusCode::kIoError, "the server's reply has no ETag"};
      return {};
    };
    return object_.client.Send(request, cancel).status;
  }

  Status Complete(const std::stop_token& cancel) {
    std::string parts = "<CompleteMultipartUpload>";
    for (std::size_t part = 0; part < etags_.size(); ++part) {
      parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", part + 1,
                           absl::StrReplaceAll(etags_[part], {{"&", "&amp;"}, {"<", "&lt;"}}));
    }
    parts += "</CompleteMultipartUpload>";
    S3Request request{{"POST", object_.Url({{"uploadId", id_}})}};
    SetBody(request.http, parts);
    request.check = [](const HttpReply& reply) { return ParseUploadCompletion(reply.body); };
    const S3Outcome outcome = object_.client.Send(request, cancel);
    if (outcome.error_code != "NoSuchUpload" || !outcome.repeated) return outcome.status;
    WEIR_ASSIGN_OR_RETURN(const Writer writer, FindWriter(object_, write_id_, cancel));
    return writer == Writer::kUs ? Status() : outcome.status;
  }

  void Abort() {
    object_.client.Send({.http = {"DELETE", object_.Url({{"uploadId", id_}})},
                         .deadline = Deadline::Fixed(kAbortDeadline)},
                        {});
  }

  const S3Object& object_;
  const std::string write_id_ = NewWriteId();
  std::string id_;
  std::vector<std::string> etags_;
};

}  // namespace

Status CreateObject(const S3Object& object, std::string_view bytes, const std::stop_token& cancel) {
  const std::string write_id = NewWriteId();
  S3Request request{{"PUT", object.Url(), {"If-None-Match: *", MarkWith(write_id)}}};
  SetBody(request.http, bytes);
  const S3Outcome outcome = object.client.Send(request, cancel);
  if (outcome.reply.code != 412) return outcome.status;
  if (outcome.repeated) {
    WEIR_ASSIGN_OR_RETURN(const Writer writer, FindWriter(object, write_id, cancel));
    if (writer == Writer::kUs) return {};
    if (writer == Writer::kNobody) {
      return {StatusCode::kIoError,
              "a reply was lost, and the object was deleted before its writer could be told"};
    }
  }
  return {StatusCode::kAlreadyExists, "it exists already"};
}

Status UploadObject(const S3Object& object, File& file, const PartOptions& options,
                    const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, file.Size());
  if (size > options.part_bytes) return MultipartUpload(object).Run(file, size, options, cancel);
  return object.client.Send(PutOf(object.Url(), file, 0, size), cancel).status;
}

}  // namespace weir
