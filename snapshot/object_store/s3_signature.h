#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "weir/s3.h"

// AWS Signature Version 4. libcurl can sign too, but its versions disagree about queries, and some
// are wrong about them.

namespace weir {

// The header that puts `body` under the signature, and has the server check it.
Result<std::string> SignedBodyHeader(std::string_view body);

// `headers`, like "Name: value", with the host, the time, the token and a signature of them all.
// REQUIRES: the URL is encoded and its query sorted as S3Address does it, and no header is
// repeated.
Result<std::vector<std::string>> SignHeaders(std::string_view method, std::string_view url,
                                             const std::vector<std::string>& headers,
                                             const S3Credentials& keys, const std::string& region,
                                             std::chrono::system_clock::time_point now);

}  // namespace weir
