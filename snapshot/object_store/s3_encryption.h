#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/s3.h"

namespace weir {

// A server that has encrypted an object names the kind in this header of its replies.
inline constexpr std::string_view kEncryptionHeader = "x-amz-server-side-encryption";

// From the WEIR_S3_* variables.
Result<S3Encryption> EncryptionFromEnvironment();

// For the requests that begin an object: a put, and the start of a multipart upload. S3 refuses
// them on a part and on a read.
Result<std::vector<std::string>> EncryptionHeaders(const S3Encryption& encryption);

}  // namespace weir
