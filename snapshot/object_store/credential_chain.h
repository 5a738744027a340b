#pragma once

#include <stop_token>
#include <string>

#include "snapshot/object_store/credential_cache.h"

namespace weir {

// The standard chain after its first link, the environment: a profile, web identity, the container
// and the instance. If one is set up and fails, so does the search, since the next would be another
// identity. A build without aws-c-auth finds nothing.
Result<FoundCredentials> SearchCredentialChain(const std::string& region,
                                               const std::string& ca_bundle,
                                               const std::stop_token& cancel);

}  // namespace weir
