#pragma once

#include <memory>
#include <string>

#include "snapshot/object_store/credential_cache.h"
#include "snapshot/object_store/object_store.h"

namespace weir {

// From the host's callback, else the settings' own keys, else the chain if they allow it.
std::shared_ptr<CredentialCache> CredentialsFor(const S3Settings& settings);

// Servers quote requests in their complaints.
std::string Redact(std::string text, const S3Credentials& keys);

}  // namespace weir
