#include "snapshot/object_store/credential_chain.h"

namespace weir {

bool HasS3CredentialChain() { return false; }

Result<FoundCredentials> SearchCredentialChain(const std::string&, const std::string&,
                                               const std::stop_token&) {
  return FoundCredentials{
      .advice =
          "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; Weir was built without aws-c-auth, so "
          "it asks no profile, web identity, container or instance"};
}

}  // namespace weir
