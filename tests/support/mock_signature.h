#pragma once

#include <optional>

#include "snapshot/object_store/object_store.h"
#include "support/loopback_server.h"

// A server's side of signatures and checksums. It shares no code with the client's, and starts from
// the decoded request, as S3 does.

namespace weir::test {

// The refusal, unless the request is signed with these credentials.
std::optional<ServerReply> CheckSignature(const ServerRequest& request, const S3Settings& account);

// The refusal, if the body does not match a checksum that came with it.
std::optional<ServerReply> CheckBody(const ServerRequest& request);

}  // namespace weir::test
