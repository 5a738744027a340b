#pragma once

// How a repository reaches S3. docs/object-stores.md has the guide.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "weir/status.h"

namespace weir {

// With no key at all, requests are unsigned.
struct S3Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
  std::optional<std::chrono::system_clock::time_point> expires;
};

// Weir calls it before the first request, before its credentials expire or every 15 minutes, and
// when the server refuses them. That may be on any thread, also of a backend, so it must not use
// one. It should return soon after `cancel` fires. After kIoError, Weir tries again.
using S3CredentialSource = std::function<Result<S3Credentials>(const std::stop_token& cancel)>;

// What the server is asked to do with each object that Weir writes.
struct S3Encryption {
  enum class Kind : std::uint8_t {
    kBucketDefault,
    kS3,         // SSE-S3
    kKms,        // SSE-KMS
    kDoubleKms,  // DSSE-KMS
  };

  Kind kind = Kind::kBucketDefault;
  std::string kms_key_id;   // An id, alias or ARN. Empty for the key that AWS manages.
  bool bucket_key = false;  // For kKms: spares KMS a call for each read.
};

// What is not set here comes from the environment.
struct S3Options {
  std::string endpoint;  // Like "http://127.0.0.1:9000".
  std::string region;
  S3CredentialSource credentials;  // In place of the standard chain.
  std::optional<S3Encryption> encryption;
};

// Whether this build finds credentials in profiles, by web identity, and from a container or an
// instance. If not, they come only from the environment or from S3Options::credentials.
bool HasS3CredentialChain();

}  // namespace weir
