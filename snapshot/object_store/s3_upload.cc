#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "base/error.h"
#include "snapshot/object_store/digest.h"
#include "snapshot/object_store/object_name.h"
#include "snapshot/object_store/parallel_parts.h"
#include "snapshot/object_store/s3_replies.h"
#include "snapshot/object_store/s3_signature.h"
#include "snapshot/object_store/s3_transfers.h"

namespace weir {
namespace {

constexpr std::uint64_t kMostParts = 10'000;

// A write that may not happen twice marks its object with a random id. When a reply is lost, the
// repeated request is refused because the first one worked, and only the mark can tell.
constexpr std::string_view kWriteIdHeader = "x-amz-meta-weir-write";

std::string MarkWith(std::string_view write_id) {
  return fmt::format("{}: {}", kWriteIdHeader, write_id);
}

// Every put carries this. Of S3's checksums it is the one that all servers know, and it satisfies
// Object Lock. The signature covers it, and so the body.
Result<std::string> ChecksumHeader(Md5& body) {
  WEIR_ASSIGN_OR_RETURN(const std::string digest, body.Finish());
  return "Content-MD5: " + absl::Base64Escape(digest);
}

void AskForEncryption(const S3Object& object, S3Request& request) {
  const std::vector<std::string>& headers = object.client.encryption_headers();
  request.http.headers.insert(request.http.headers.end(), headers.begin(), headers.end());
}

void SetBody(HttpRequest& request, std::string_view bytes) {
  request.body_bytes = bytes.size();
  request.read_body = [bytes](std::uint64_t offset, std::span<char> out) {
    bytes.copy(out.data(), out.size(), offset);
    return Status();
  };
}

// The checksum is taken from one checked pass over the bytes, and each attempt sends another.
Result<S3Request> PutOf(std::string url, CheckedRange& bytes, const std::stop_token& cancel) {
  Md5 md5;
  const auto add = [&](std::uint64_t, std::string_view piece) {
    md5.Add(piece);
    return Status();
  };
  WEIR_RETURN_IF_ERROR(bytes.ReadAll(add, cancel));
  WEIR_ASSIGN_OR_RETURN(std::string checksum, ChecksumHeader(md5));
  S3Request request{{"PUT", std::move(url), {std::move(checksum)}, bytes.size()}};
  request.http.read_body = std::bind_front(&CheckedRange::Read, &bytes);
  return request;
}

class MultipartUpload {
 public:
  explicit MultipartUpload(const S3Object& object) : object_(object) {}

  Status Run(CheckedRange& bytes, const PartOptions& options, const std::stop_token& cancel) {
    const std::uint64_t part_bytes =
        std::max(options.part_bytes, (bytes.size() - 1) / kMostParts + 1);
    WEIR_ASSIGN_OR_RETURN(std::vector<CheckedRange> parts, bytes.Split(part_bytes, cancel));
    WEIR_RETURN_IF_ERROR(Start(cancel));
    etags_.resize(parts.size());
    const auto send_part = [&](std::uint64_t part, const std::stop_token& stop) {
      return SendPart(part, parts[part], stop);
    };
    Status status = ForEachPart(etags_.size(), options.parallelism, cancel, send_part);
    if (status.ok()) status = Complete(cancel);
    // What stays is listed as unfinished.
    if (!status.ok()) object_.client.DeleteInPassing(object_.Url({{"uploadId", id_}}));
    return status;
  }

 private:
  Status Start(const std::stop_token& cancel) {
    S3Request request{{"POST", object_.Url({{"uploads", ""}}), {MarkWith(write_id_)}}};
    AskForEncryption(object_, request);
    request.check = [&](const HttpReply& reply) -> Status {
      WEIR_ASSIGN_OR_RETURN(id_, ParseUploadId(reply.body));
      return {};
    };
    return object_.client.Send(request, cancel).status;
  }

  Status SendPart(std::uint64_t part, CheckedRange& bytes, const std::stop_token& cancel) {
    const S3Query query = {{"partNumber", std::to_string(part + 1)}, {"uploadId", id_}};
    WEIR_ASSIGN_OR_RETURN(S3Request request, PutOf(object_.Url(query), bytes, cancel));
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
    WEIR_ASSIGN_OR_RETURN(std::string checksum, SignedBodyHeader(parts));
    S3Request request{{"POST", object_.Url({{"uploadId", id_}}), {std::move(checksum)}}};
    SetBody(request.http, parts);
    request.check = [](const HttpReply& reply) { return ParseUploadCompletion(reply.body); };
    const S3Outcome outcome = object_.client.Send(request, cancel);
    if (outcome.error_code != "NoSuchUpload" || !outcome.repeated) return outcome.status;
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> mark, ReadMark(object_, cancel));
    return mark == write_id_ ? Status() : outcome.status;
  }

  const S3Object& object_;
  const std::string write_id_ = NewWriteId();
  std::string id_;
  std::vector<std::string> etags_;
};

}  // namespace

Status CreateObject(const S3Object& object, std::string_view bytes, const std::stop_token& cancel) {
  const std::string write_id = NewWriteId();
  Md5 md5;
  md5.Add(bytes);
  WEIR_ASSIGN_OR_RETURN(const std::string checksum, ChecksumHeader(md5));
  S3Request request{{"PUT", object.Url(), {"If-None-Match: *", MarkWith(write_id), checksum}}};
  AskForEncryption(object, request);
  SetBody(request.http, bytes);
  const S3Outcome outcome = object.client.Send(request, cancel);
  if (outcome.reply.code == 501 || outcome.error_code == "NotImplemented") {
    return Error(StatusCode::kIncompatible, "publishing needs a put with If-None-Match, but {}",
                 outcome.status.message());
  }
  if (outcome.reply.code != 412) return outcome.status;
  if (outcome.repeated) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> mark, ReadMark(object, cancel));
    if (mark == write_id) return {};
    if (!mark) {
      return {StatusCode::kIoError,
              "a reply was lost, and the object was deleted before its writer could be told"};
    }
  }
  return {StatusCode::kAlreadyExists, "it exists already"};
}

Status UploadObject(const S3Object& object, CheckedRange& bytes, const PartOptions& options,
                    const std::stop_token& cancel) {
  if (bytes.size() > options.part_bytes) return MultipartUpload(object).Run(bytes, options, cancel);
  WEIR_ASSIGN_OR_RETURN(S3Request request, PutOf(object.Url(), bytes, cancel));
  AskForEncryption(object, request);
  return object.client.Send(request, cancel).status;
}

Result<std::optional<std::string>> ReadMark(const S3Object& object, const std::stop_token& cancel) {
  const S3Outcome head = object.client.Send({{"HEAD", object.Url()}}, cancel);
  if (head.reply.code == 404) return std::nullopt;
  WEIR_RETURN_IF_ERROR(head.status);
  return std::string(head.reply.Header(kWriteIdHeader));
}

}  // namespace weir
