#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "snapshot/object_store/checked_range.h"
#include "snapshot/object_store/s3_address.h"
#include "snapshot/object_store/s3_client.h"

// How one object's bytes travel. The contracts are ObjectStore's, but the messages leave it to the
// caller to name the object.

namespace weir {

struct S3Object {
  std::string Url(const S3Query& query = {}) const { return address.ObjectUrl(name, query); }

  S3Client& client;
  const S3Address& address;
  std::string_view name;
};

struct PartOptions {
  std::uint64_t part_bytes;
  int parallelism;
};

Result<std::string> ReadObject(const S3Object& object, std::uint64_t max_bytes,
                               const std::stop_token& cancel);
Result<std::string> ReadObjectRange(const S3Object& object, std::uint64_t offset,
                                    std::uint64_t length, const std::stop_token& cancel);
Result<std::size_t> ReadObjectInto(const S3Object& object, std::uint64_t offset,
                                   std::span<char> out, const std::stop_token& cancel);
Status DownloadObject(const S3Object& object, File& file, const PartOptions& options,
                      const std::stop_token& cancel);

Status CreateObject(const S3Object& object, std::string_view bytes, const std::stop_token& cancel);
Status UploadObject(const S3Object& object, CheckedRange& bytes, const PartOptions& options,
                    const std::stop_token& cancel);

// The id of the write that made the object: empty if it bears none, nullopt if there is no object.
Result<std::optional<std::string>> ReadMark(const S3Object& object, const std::stop_token& cancel);

}  // namespace weir
