#include <algorithm>
#include <optional>

#include "base/error.h"
#include "snapshot/object_store/parallel_parts.h"
#include "snapshot/object_store/s3_replies.h"
#include "snapshot/object_store/s3_transfers.h"

namespace weir {
namespace {

// Beyond any object, and within the signed numbers that servers parse ranges into.
constexpr std::uint64_t kFarOffset = std::uint64_t{1} << 60;

// Tells one object from another that took its name.
struct Version {
  std::uint64_t size = 0;
  std::string etag;

  bool operator==(const Version&) const = default;
};

using Sink = FunctionRef<Status(const Version&, std::uint64_t offset, std::string_view bytes)>;

Result<ContentRange> RangeOf(const HttpReply& reply) {
  return ParseContentRange(reply.Header("content-range"), reply.Header("content-length"));
}

// Hands `sink` what the object has from `begin` up to `end`, in order, and from `begin` again
// after a broken attempt. If it has nothing there, the version may be empty. REQUIRES: begin < end.
Result<Version> Fetch(const S3Object& object, std::uint64_t begin, std::uint64_t end, Sink sink,
                      const std::stop_token& cancel) {
  Version version;
  S3Request request{{"GET", object.Url(), {fmt::format("Range: bytes={}-{}", begin, end - 1)}}};
  // A server may send more than was asked for, even the whole object.
  request.http.receive = [&](const HttpReply& reply, std::string_view piece) -> Status {
    WEIR_ASSIGN_OR_RETURN(const ContentRange range, RangeOf(reply));
    if (range.begin > begin) return {StatusCode::kIoError, "the server sent another range"};
    if (reply.body_bytes == 0) version = {range.total, std::string(reply.Header("etag"))};
    const std::uint64_t at = range.begin + reply.body_bytes;
    const std::uint64_t from = std::max(at, begin);
    const std::uint64_t to = std::min({at + piece.size(), end, range.end});
    return from < to ? sink(version, from, piece.substr(from - at, to - from)) : Status();
  };
  request.check = [&](const HttpReply& reply) -> Status {
    WEIR_ASSIGN_OR_RETURN(const ContentRange range, RangeOf(reply));
    if (reply.body_bytes != range.end - range.begin || range.end < std::min(end, range.total)) {
      return {StatusCode::kIoError, "the server sent only part of the range"};
    }
    return {};
  };
  S3Outcome outcome = object.client.Send(request, cancel);
  if (outcome.reply.code == 416) return Version();  // The object ends before `begin`.
  WEIR_RETURN_IF_ERROR(outcome.status);
  return outcome.reply.body_bytes == 0 ? Version() : version;
}

// Memory grows with the bytes that arrive, never with a length that the server states.
Result<std::string> FetchString(const S3Object& object, std::uint64_t begin, std::uint64_t length,
                                std::uint64_t max_object_bytes, const std::stop_token& cancel) {
  std::string bytes;
  const auto append = [&](const Version& version, std::uint64_t offset, std::string_view piece) {
    if (version.size > max_object_bytes) {
      return Error(StatusCode::kLimitExceeded, "it is larger than the limit of {} bytes",
                   max_object_bytes);
    }
    bytes.resize(offset - begin);
    bytes += piece;
    return Status();
  };
  // There is no empty range, and even a read of nothing must tell whether the object exists.
  const std::uint64_t end = begin + std::clamp<std::uint64_t>(length, 1, kFarOffset);
  WEIR_ASSIGN_OR_RETURN(const Version version, Fetch(object, begin, end, append, cancel));
  bytes.resize(std::min({bytes.size(), length, version.size - std::min(begin, version.size)}));
  return bytes;
}

}  // namespace

Result<std::string> ReadObject(const S3Object& object, std::uint64_t max_bytes,
                               const std::stop_token& cancel) {
  return FetchString(object, 0, max_bytes, max_bytes, cancel);
}

Result<std::string> ReadObjectRange(const S3Object& object, std::uint64_t offset,
                                    std::uint64_t length, const std::stop_token& cancel) {
  return FetchString(object, std::min(offset, kFarOffset), length, UINT64_MAX, cancel);
}

Result<std::size_t> ReadObjectInto(const S3Object& object, std::uint64_t offset,
                                   std::span<char> out, const std::stop_token& cancel) {
  const std::uint64_t begin = std::min(offset, kFarOffset);
  const auto place = [&](const Version&, std::uint64_t at, std::string_view piece) {
    piece.copy(out.data() + (at - begin), out.size() - (at - begin));
    return Status();
  };
  const std::uint64_t end = begin + std::max<std::size_t>(out.size(), 1);
  WEIR_ASSIGN_OR_RETURN(const Version version, Fetch(object, begin, end, place, cancel));
  return std::min<std::uint64_t>(out.size(), version.size - std::min(begin, version.size));
}

// The first part tells the size, so that a small object takes one request.
Status DownloadObject(const S3Object& object, File& file, const PartOptions& options,
                      const std::stop_token& cancel) {
  std::optional<Version> first;  // Set before any other thread starts.
  const auto check_version = [&](const Version& version) -> Status {
    if (!first) first = version;
    if (*first == version) return {};
    return {StatusCode::kIoError, "it was replaced while it was read"};
  };
  const auto write = [&](const Version& version, std::uint64_t offset, std::string_view piece) {
    WEIR_RETURN_IF_ERROR(check_version(version));
    return file.WriteAt(offset, piece);
  };
  const auto fetch_part = [&](std::uint64_t part, const std::stop_token& stop) -> Status {
    const std::uint64_t begin = part * options.part_bytes;
    WEIR_ASSIGN_OR_RETURN(const Version version,
                          Fetch(object, begin, begin + options.part_bytes, write, stop));
    return check_version(version);
  };
  WEIR_RETURN_IF_ERROR(fetch_part(0, cancel));
  const std::uint64_t further_parts = first->size == 0 ? 0 : (first->size - 1) / options.part_bytes;
  return ForEachPart(
      further_parts, options.parallelism, cancel,
      [&](std::uint64_t part, const std::stop_token& stop) { return fetch_part(part + 1, stop); });
}

}  // namespace weir
