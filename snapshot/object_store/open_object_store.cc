#include <cctype>

#include "base/error.h"
#include "base/file_system.h"
#include "snapshot/object_store/directory_store.h"
#include "snapshot/object_store/object_store.h"
#include "snapshot/object_store/percent_coding.h"
#include "snapshot/object_store/s3_store.h"

namespace weir {
namespace {

// Flink names its two clients for S3 in the scheme.
bool IsS3(std::string_view scheme) { return scheme == "s3" || scheme == "s3a" || scheme == "s3p"; }

// The scheme in lower case, or nothing for a path. "file:/x" is how Java writes file:///x.
std::string SchemeOf(std::string_view uri) {
  const std::size_t colon = uri.find(":/");
  if (colon == std::string_view::npos) return {};
  std::string scheme;
  for (const unsigned char c : uri.substr(0, colon)) {
    if (std::isalnum(c) == 0 && c != '+' && c != '-' && c != '.') return {};
    scheme += static_cast<char>(std::tolower(c));
  }
  const bool has_authority = uri.substr(colon).starts_with("://");
  return has_authority || scheme == "file" || IsS3(scheme) ? scheme : "";
}

// `rest` is what follows "file:".
Result<std::string> PathOfFileUri(std::string_view rest) {
  if (rest.starts_with("//")) {
    const std::string_view host = rest.substr(2, rest.find('/', 2) - 2);
    if (!host.empty() && host != "localhost") {
      return Status(StatusCode::kInvalidArgument,
                    "a file URI cannot name a host: write file:///absolute/path, or a plain path");
    }
    rest.remove_prefix(2 + host.size());
  }
  return PercentDecode(rest);
}

}  // namespace

Result<std::unique_ptr<ObjectStore>> OpenObjectStore(std::string_view uri,
                                                     const ObjectStoreOptions& options) {
  FileSystem& file_system = options.file_system ? *options.file_system : FileSystem::Posix();
  const std::string scheme = SchemeOf(uri);
  if (scheme.empty()) return OpenDirectoryStore(uri, file_system, options.links_files);
  const std::string_view rest = uri.substr(scheme.size() + 1);
  if (IsS3(scheme)) return OpenS3Store(rest, options, file_system);
  if (scheme == "file") {
    WEIR_ASSIGN_OR_RETURN(const std::string path, PathOfFileUri(rest));
    return OpenDirectoryStore(path, file_system, options.links_files);
  }
  // The rest is not shown, because it may hold a password.
  return Error(StatusCode::kInvalidArgument,
               "the scheme {} is not supported: use a path, file:// or s3://", Quote(scheme));
}

}  // namespace weir
