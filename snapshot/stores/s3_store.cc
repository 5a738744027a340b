#include "snapshot/stores/s3_store.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "snapshot/stores/s3_replies.h"
#include "snapshot/stores/s3_transfers.h"

namespace weir {
namespace {

constexpr std::uint64_t kLargestPart = std::uint64_t{5} << 30;

class S3Store final : public ObjectStore {
 public:
  S3Store(S3Address address, S3Settings settings, const ObjectStoreOptions& options,
          FileSystem& file_system)
      : ObjectStore(address.Uri()),
        address_(std::move(address)),
        parts_{options.part_bytes, options.max_connections},
        file_system_(file_system),
        client_(std::move(settings), options) {}

  RequestCounters counters() const override { return client_.counters(); }

 private:
  Result<std::string> DoRead(std::string_view name, std::uint64_t max_bytes,
                             const std::stop_token& cancel) override {
    return Naming("read", name, ReadObject(Object(name), max_bytes, cancel));
  }

  Result<std::string> DoReadRange(std::string_view name, std::uint64_t offset, std::uint64_t length,
                                  const std::stop_token& cancel) override {
    return Naming("read", name, ReadObjectRange(Object(name), offset, length, cancel));
  }

  Status DoDownload(std::string_view name, const std::string& local_path,
                    const std::stop_token& cancel) override {
    return FillNewFile(file_system_, local_path, [&](File& file) {
      return Naming("download", name, DownloadObject(Object(name), file, parts_, cancel));
    });
  }

  Status DoUpload(const std::string& local_path, std::string_view name,
                  const std::stop_token& cancel) override {
    WEIR_ASSIGN_OR_RETURN(const auto file, file_system_.OpenFile(local_path));
    return Naming("upload", name, UploadObject(Object(name), *file, parts_, cancel));
  }

  Status DoCreate(std::string_view name, std::string_view bytes,
                  const std::stop_token& cancel) override {
    return Naming("create", name, CreateObject(Object(name), bytes, cancel));
  }

  Status DoDelete(std::string_view name, const std::stop_token& cancel) override {
    return Naming("delete", name, Remove(address_.ObjectUrl(name), cancel));
  }

  Result<std::vector<ObjectInfo>> DoList(std::string_view prefix,
                                         const std::stop_token& cancel) override {
    return Naming("list", prefix,
                  ListPages(prefix, {{"encoding-type", "url"}, {"list-type", "2"}},
                            "continuation-token", ParseObjectPage, cancel));
  }

  Result<std::vector<UnfinishedUpload>> DoListUnfinished(std::string_view prefix,
                                                         const std::stop_token& cancel) override {
    // Keys are not asked for in encoded form, which SeaweedFS would claim to send and not send.
    return Naming(
        "list the uploads to", prefix,
        ListPages(prefix, {{"uploads", ""}}, "upload-id-marker", ParseUploadPage, cancel));
  }

  Status DoRemoveUnfinished(const UnfinishedUpload& upload,
                            const std::stop_token& cancel) override {
    return Naming("remove an upload to", upload.name,
                  Remove(address_.ObjectUrl(upload.name, {{"uploadId", upload.id}}), cancel));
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

  Status Remove(std::string url, const std::stop_token& cancel) {
    const S3Outcome outcome = client_.Send({{"DELETE", std::move(url)}}, cancel);
    const bool is_gone = outcome.error_code == "NoSuchKey" || outcome.error_code == "NoSuchUpload";
    return is_gone ? Status() : outcome.status;
  }

  template <typename Entry>
  Result<std::vector<Entry>> ListPages(std::string_view prefix, S3Query query,
                                       std::string_view token_parameter,
                                       Result<S3Page<Entry>> (*parse)(std::string_view),
                                       const std::stop_token& cancel) {
    const std::string key_prefix = address_.prefix + std::string(prefix);
    if (!key_prefix.empty()) query["prefix"] = key_prefix;
    std::vector<Entry> entries;
    std::set<S3Query> asked;
    while (asked.insert(query).second) {
      S3Page<Entry> page;
      S3Request request{{"GET", address_.BucketUrl(query)}};
      request.check = [&](const HttpReply& reply) -> Status {
        WEIR_ASSIGN_OR_RETURN(page, parse(reply.body));
        return {};
      };
      WEIR_RETURN_IF_ERROR(client_.Send(request, cancel).status);
      for (Entry& entry : page.entries) {
        if (!entry.name.starts_with(key_prefix)) continue;
        entry.name.erase(0, address_.prefix.size());
        entries.push_back(std::move(entry));
      }
      if (page.is_last) return entries;
      query[token_parameter] = page.next_token;
      if (!page.next_key.empty()) query["key-marker"] = page.next_key;
    }
    return Status(StatusCode::kIoError, "the server's pages go round in a circle");
  }

  const S3Address address_;
  const PartOptions parts_;
  FileSystem& file_system_;
  S3Client client_;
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
  WEIR_ASSIGN_OR_RETURN(S3Settings settings,
                        CheckS3Settings(options.s3 ? *options.s3 : S3Settings::FromEnvironment()));
  WEIR_ASSIGN_OR_RETURN(S3Address address, ParseS3Address(location, settings));
  return std::make_unique<S3Store>(std::move(address), std::move(settings), options, file_system);
}

}  // namespace weir
