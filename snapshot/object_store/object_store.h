#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "weir/s3.h"
#include "weir/status.h"

namespace weir {

class FileSystem;

struct ObjectInfo {
  std::string name;
  std::uint64_t size = 0;
  // By the store's clock, which may differ from ours and may count whole seconds.
  std::chrono::system_clock::time_point modified;
};

// A file on this machine, and what it must hold.
struct LocalFile {
  std::string path;
  std::uint64_t size = 0;
  ContentHash hash;
};

// What an upload leaves until it ends, and for ever if its process is killed: a temporary file or
// an S3 multipart upload. A running upload looks just like a dead one.
struct UnfinishedUpload {
  std::string name;  // The object that it was meant to become.
  std::string id;
  // A moment at which the upload was alive: its last write in a directory, its start on S3. Some
  // S3 servers do not tell.
  std::optional<std::chrono::system_clock::time_point> alive_at;
};

// Network traffic since the store was opened. All zero for a directory.
struct RequestCounters {
  std::uint64_t requests = 0;  // Retries included.
  std::uint64_t retries = 0;
  std::uint64_t connections = 0;
  std::uint64_t bytes_sent = 0;  // Bodies only, as below.
  std::uint64_t bytes_received = 0;
};

// Named byte strings under one root. Every call is thread-safe, and other processes may use the
// same root meanwhile.
//
// Names are relative to the root, like "data/x.sst"; see CheckObjectName(). No name may also be
// used as the folder of another. A missing object is kNotFound, and a call that `cancel` stops is
// kCancelled. A write that fails or is cancelled may still have taken effect, but never in part.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;
  ObjectStore(const ObjectStore&) = delete;
  ObjectStore& operator=(const ObjectStore&) = delete;

  // The whole object, or kLimitExceeded if it is larger than `max_bytes`.
  Result<std::string> Read(std::string_view name, std::uint64_t max_bytes,
                           const std::stop_token& cancel = {});

  // `length` bytes from `offset`, or as many of them as the object has.
  Result<std::string> ReadRange(std::string_view name, std::uint64_t offset, std::uint64_t length,
                                const std::stop_token& cancel = {});

  // The same, straight into `out`. Returns how many bytes that is.
  Result<std::size_t> ReadInto(std::string_view name, std::uint64_t offset, std::span<char> out,
                               const std::stop_token& cancel = {});

  // Makes the new file `local_path`, or fails and leaves none; kAlreadyExists if there is one. The
  // file is not synced. It may be a hard link to the object, so it must never be written to.
  Status Download(std::string_view name, const std::string& local_path,
                  const std::stop_token& cancel = {});

  // Stores a durable copy of the file, in place of any object of that name. Bytes that do not
  // match its size and hash are never stored: the call is then kCorruption.
  Status Upload(const LocalFile& file, std::string_view name, const std::stop_token& cancel = {});

  // Stores the bytes durably if the name is free, and is kAlreadyExists otherwise. Of several
  // callers exactly one succeeds, even if they bring the same bytes. A server or a file system that
  // cannot promise this is kIncompatible, and stores nothing.
  Status Create(std::string_view name, std::string_view bytes, const std::stop_token& cancel = {});

  // Create() for a name that no other writer can choose. So the server need not be tested first.
  Status CreateOwn(std::string_view name, std::string_view bytes,
                   const std::stop_token& cancel = {});

  // Durable, and succeeds whether or not the object exists.
  Status Delete(std::string_view name, const std::stop_token& cancel = {});

  // Every object whose name starts with `prefix`, in the byte order of the names, however many
  // pages that takes. A root that does not exist is empty; a bucket that does not is kNotFound.
  Result<std::vector<ObjectInfo>> List(std::string_view prefix, const std::stop_token& cancel = {});

  // The same for uploads, which List() never shows.
  Result<std::vector<UnfinishedUpload>> ListUnfinished(std::string_view prefix,
                                                       const std::stop_token& cancel = {});

  // Frees what the upload holds, and so makes it fail if it still runs. Never touches a finished
  // object, and succeeds if the upload has ended.
  Status RemoveUnfinished(const UnfinishedUpload& upload, const std::stop_token& cancel = {});

  // Deletes what stores wrote for their own needs and left behind, which no listing shows.
  virtual Status RemoveLeftovers(const std::stop_token& /*cancel*/) { return {}; }

  // Where the object can be read in place, if it exists. Nullopt on S3 and for a bad name.
  std::optional<std::string> LocalPath(std::string_view name) const;

  // The root, as an absolute path or as s3://bucket/prefix. Holds no secret.
  const std::string& uri() const { return uri_; }

  virtual RequestCounters counters() const { return {}; }

 protected:
  explicit ObjectStore(std::string uri) : uri_(std::move(uri)) {}

 private:
  // The calls above, once names are checked. Listings may be in any order.
  virtual Result<std::string> DoRead(std::string_view name, std::uint64_t max_bytes,
                                     const std::stop_token& cancel) = 0;
  virtual Result<std::string> DoReadRange(std::string_view name, std::uint64_t offset,
                                          std::uint64_t length, const std::stop_token& cancel) = 0;
  virtual Result<std::size_t> DoReadInto(std::string_view name, std::uint64_t offset,
                                         std::span<char> out, const std::stop_token& cancel) = 0;
  virtual Status DoDownload(std::string_view name, const std::string& local_path,
                            const std::stop_token& cancel) = 0;
  virtual Status DoUpload(const LocalFile& file, std::string_view name,
                          const std::stop_token& cancel) = 0;
  virtual Status DoCreate(std::string_view name, std::string_view bytes,
                          const std::stop_token& cancel) = 0;
  virtual Status DoCreateOwn(std::string_view name, std::string_view bytes,
                             const std::stop_token& cancel) {
    return DoCreate(name, bytes, cancel);
  }
  virtual Status DoDelete(std::string_view name, const std::stop_token& cancel) = 0;
  virtual Result<std::vector<ObjectInfo>> DoList(std::string_view prefix,
                                                 const std::stop_token& cancel) = 0;
  virtual Result<std::vector<UnfinishedUpload>> DoListUnfinished(std::string_view prefix,
                                                                 const std::stop_token& cancel) = 0;
  virtual Status DoRemoveUnfinished(const UnfinishedUpload& upload,
                                    const std::stop_token& cancel) = 0;
  virtual std::optional<std::string> DoLocalPath(std::string_view name) const = 0;

  std::string uri_;
};

// Where S3 is, and who we are to it.
struct S3Settings {
  // From the AWS_* variables.
  static S3Settings FromEnvironment();

  std::string endpoint;           // Like "http://127.0.0.1:9000". Empty for AWS.
  std::string region;             // Empty for us-east-1.
  std::string access_key_id;      // Empty for those of the chain, or for unsigned requests.
  std::string secret_access_key;  // Secret.
  std::string session_token;      // Secret.
  std::string ca_bundle;          // Empty for the system's certificates.
  bool searches_chain = false;    // If it has no keys.
  S3CredentialSource source;      // In place of the keys and the chain.
};

struct ObjectStoreOptions {
  // How long an S3 request may go without progress, over all its retries.
  std::chrono::milliseconds deadline = std::chrono::seconds(60);
  // The most connections to S3 that all calls to this store hold together.
  int max_connections = 48;
  // Larger files travel in parallel parts. AWS refuses to assemble parts under 5 MiB.
  std::uint64_t part_bytes = std::uint64_t{16} << 20;
  // Taken from the environment if absent.
  std::optional<S3Settings> s3;
  // Must outlive the store. Null for the operating system's.
  FileSystem* file_system = nullptr;
  // What is set here prevails over `s3` and the environment.
  S3Options from_host;
  // A directory takes an upload as a hard link, where it can.
  bool links_files = false;
};

// Opens a path, a file:// URI or s3://bucket/prefix, which Flink also spells s3a:// and s3p://.
// Neither this nor any call that reads creates or changes anything; the first write makes a missing
// directory.
Result<std::unique_ptr<ObjectStore>> OpenObjectStore(std::string_view uri,
                                                     const ObjectStoreOptions& options = {});

}  // namespace weir
