#include "snapshot/object_store/s3_credentials.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "snapshot/object_store/credential_chain.h"
#include "snapshot/object_store/percent_coding.h"

namespace weir {
namespace {

// A job opens several stores, and a search may take seconds. So stores share one for as long as
// nothing changes that steers it.
std::shared_ptr<CredentialCache> SharedChain(const S3Settings& settings) {
  struct Shared {
    std::mutex mutex;
    std::vector<std::string> steering;
    std::shared_ptr<CredentialCache> cache;
  };
  static auto* const shared = new Shared;  // A store may be opened while the process exits.

  std::vector<std::string> steering = {settings.region, settings.ca_bundle};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("AWS_") || text.starts_with("HOME=")) steering.emplace_back(text);
  }
  const std::lock_guard lock(shared->mutex);
  if (steering != shared->steering) {
    shared->cache = std::make_shared<CredentialCache>(
        std::bind_front(SearchCredentialChain, settings.region, settings.ca_bundle));
    shared->steering = std::move(steering);
  }
  return shared->cache;
}

}  // namespace

std::shared_ptr<CredentialCache> CredentialsFor(const S3Settings& settings) {
  if (settings.source) {
    return std::make_shared<CredentialCache>(
        [source = settings.source](const std::stop_token& cancel) -> Result<FoundCredentials> {
          WEIR_ASSIGN_OR_RETURN(S3Credentials keys, source(cancel));
          return FoundCredentials{std::move(keys), "the host's callback gave none"};
        });
  }
  if (settings.access_key_id.empty() && settings.searches_chain) return SharedChain(settings);
  FoundCredentials fixed = {
      {settings.access_key_id, settings.secret_access_key, settings.session_token},
      "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"};
  return std::make_shared<CredentialCache>(
      [fixed = std::move(fixed)](const std::stop_token&) { return fixed; });
}

std::string Redact(std::string text, const S3Credentials& keys) {
  for (const std::string* secret :
       {&keys.session_token, &keys.secret_access_key, &keys.access_key_id}) {
    if (secret->empty()) continue;
    absl::StrReplaceAll({{*secret, "***"}, {PercentEncode(*secret), "***"}}, &text);
  }
  return text;
}

}  // namespace weir
