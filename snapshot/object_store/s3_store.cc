#include "snapshot/object_store/s3_store.h"

#include <utility>

#include "base/error.h"
#include "snapshot/object_store/s3_encryption.h"
#include "snapshot/object_store/s3_listing.h"
#include "snapshot/object_store/s3_probe.h"
#include "snapshot/object_store/s3_transfers.h"

namespace weir {
namespace {

// The other connections are for small reads, which mostly wait.
constexpr int kMaxPartsAtOnce = 8;

constexpr std::uint64_t kLargestPart = std::uint64_t{5} << 30;

class S3Store final : public ObjectStore {
 public:
  S3Store(S3Address address, S3Settings settings, std::vector<std::string> encryption_headers,
          const ObjectStoreOptions& options, FileSystem& file_system)
      : ObjectStore(address.Uri()),
        address_(std::move(address)),
        parts_{options.part_bytes, std::min(options.max_connections, kMaxPartsAtOnce)},
        file_system_(file_system),
        client_(std::move(settings), options, std::move(encryption_headers)),
        probe_(client_, address_) {}

  RequestCounters counters() const override { return client_.counters(); }

  Status RemoveLeftovers(const std::stop_token& cancel) override {
    return Naming("remove the probes in", "", probe_.RemoveLeftovers(cancel));
  }

 private:
  Result<std::string> DoRead(std::string_view name, std::uint64_t max_bytes,
                             const std::stop_token& cancel) override {
    return Naming("read", name, ReadObject(Object(name), max_bytes, cancel));
  }

  Result<std::string> DoReadRange(std::string_view name, std::uint64_t offset, std::uint64_t length,
                                  const std::stop_token& cancel) override {
    return Naming("read", name, ReadObjectRange(Object(name), offset, length, cancel));
  }

  Result<std::size_t> DoReadInto(std::string_view name, std::uint64_t offset, std::span<char> out,
                                 const std::stop_token& cancel) override {
    return Naming("read", name, ReadObjectInto(Object(name), offset, out, cancel));
  }

  Status DoDownload(std::string_view name, const std::string& local_path,
                    const std::stop_token& cancel) override {
    return FillNewFile(file_system_, local_path, [&](File& file) {
      return Naming("download", name, DownloadObject(Object(name), file, parts_, cancel));
    });
  }

  Status DoUpload(const LocalFile& file, std::string_view name,
                  const std::stop_token& cancel) override {
    WEIR_ASSIGN_OR_RETURN(CheckedRange bytes, CheckedRange::Open(file_system_, file));
    return Naming("upload", name, UploadObject(Object(name), bytes, parts_, cancel));
  }

  Status DoCreate(std::string_view name, std::string_view bytes,
                  const std::stop_token& cancel) override {
    WEIR_RETURN_IF_ERROR(Naming("create", name, probe_.CheckServer(cancel)));
    return DoCreateOwn(name, bytes, cancel);
  }

  Status DoCreateOwn(std::string_view name, std::string_view bytes,
                     const std::stop_token& cancel) override {
    return Naming("create", name, CreateObject(Object(name), bytes, cancel));
  }

  Status DoDelete(std::string_view name, const std::stop_token& cancel) override {
    return Naming("delete", name, client_.Delete(address_.ObjectUrl(name), cancel));
  }

  Result<std::vector<ObjectInfo>> DoList(std::string_view prefix,
                                         const std::stop_token& cancel) override {
    return Naming("list", prefix, ListObjects(client_, address_, prefix, cancel));
  }

  Result<std::vector<UnfinishedUpload>> DoListUnfinished(std::string_view prefix,
                                                         const std::stop_token& cancel) override {
    return Naming("list the uploads to", prefix, ListUploads(client_, address_, prefix, cancel));
  }

  Status DoRemoveUnfinished(const UnfinishedUpload& upload,
                            const std::stop_token& cancel) override {
    return Naming(
        "remove an upload to", upload.name,
        client_.Delete(address_.ObjectUrl(upload.name, {{"uploadId", upload.id}}), cancel));
  }

  std::optional<std::string> DoLocalPath(std::string_view) const override { return std::nullopt; }

  S3Object Object(std::string_view name) { return {client_, address_, name}; }

  Status Naming(std::string_view action, std::string_view name, const Status& status) const {
    if (status.ok()) return {};
    return status.WithContext(
        fmt::format("cannot {} '{}/{}'", action, Printable(uri()), Printable(name)));
  }

  template <typename T>
  Result<T> Naming(std::string_view action, std::string_view name, Result<T> result) const {
    if (result.ok()) return result;
    return Naming(action, name, result.status());
  }

  const S3Address address_;
  const PartOptions parts_;
  FileSystem& file_system_;
  S3Client client_;
  S3Probe probe_;
};

}  // namespace

Result<std::unique_ptr<ObjectStore>> OpenS3Store(std::string_view location,
                                                 const ObjectStoreOptions& options,
                                                 FileSystem& file_system) {
  if (options.deadline.count() <= 0 || options.max_connections <= 0) {
    return Status(StatusCode::kInvalidArgument, "deadline and max_connections must be positive");
  }
  if (options.part_bytes == 0 || options.part_bytes > kLargestPart) {
    return Status(StatusCode::kInvalidArgument, "part_bytes must be positive and at most 5 GiB");
  }
  const S3Options& host = options.from_host;
  WEIR_ASSIGN_OR_RETURN(
      S3Settings settings,
      CheckS3Settings(Overridden(options.s3 ? *options.s3 : S3Settings::FromEnvironment(), host)));
  WEIR_ASSIGN_OR_RETURN(S3Address address, ParseS3Address(location, settings));
  WEIR_ASSIGN_OR_RETURN(const S3Encryption encryption,
                        host.encryption ? *host.encryption : EncryptionFromEnvironment());
  WEIR_ASSIGN_OR_RETURN(std::vector<std::string> headers, EncryptionHeaders(encryption));
  return std::make_unique<S3Store>(std::move(address), std::move(settings), std::move(headers),
                                   options, file_system);
}

}  // namespace weir
