#include "snapshot/object_store/s3_encryption.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "snapshot/object_store/environment.h"

namespace weir {
namespace {

using Kind = S3Encryption::Kind;

constexpr std::array<std::string_view, 4> kNamesOfKinds = {"", "AES256", "aws:kms", "aws:kms:dsse"};

Status Refused(std::string message) { return {StatusCode::kInvalidArgument, std::move(message)}; }

}  // namespace

Result<S3Encryption> EncryptionFromEnvironment() {
  const auto* const name = std::ranges::find(kNamesOfKinds, FirstVariable({"WEIR_S3_ENCRYPTION"}));
  if (name == kNamesOfKinds.end()) {
    return Refused("WEIR_S3_ENCRYPTION must be AES256, aws:kms or aws:kms:dsse");
  }
  const std::string bucket_key = FirstVariable({"WEIR_S3_BUCKET_KEY"});
  if (!bucket_key.empty() && bucket_key != "true" && bucket_key != "false") {
    return Refused("WEIR_S3_BUCKET_KEY must be true or false");
  }
  return S3Encryption{static_cast<Kind>(name - kNamesOfKinds.begin()),
                      FirstVariable({"WEIR_S3_KMS_KEY_ID"}), bucket_key == "true"};
}

Result<std::vector<std::string>> EncryptionHeaders(const S3Encryption& encryption) {
  const auto& [kind, key_id, bucket_key] = encryption;
  if (kind > Kind::kDoubleKms) return Refused("there is no such kind of encryption");
  if (!key_id.empty() && kind != Kind::kKms && kind != Kind::kDoubleKms) {
    return Refused("a KMS key id needs the encryption aws:kms or aws:kms:dsse");
  }
  if (bucket_key && kind != Kind::kKms) return Refused("a bucket key needs the encryption aws:kms");
  if (std::ranges::any_of(key_id, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    return Refused("the KMS key id must be an id, an alias or an ARN");
  }
  std::vector<std::string> headers;
  const auto add = [&](std::string_view suffix, std::string_view value) {
    if (!value.empty())
      headers.push_back(fmt::format("{}{}: {}", kEncryptionHeader, suffix, value));
  };
  add("", kNamesOfKinds[static_cast<std::size_t>(kind)]);
  add("-aws-kms-key-id", key_id);
  add("-bucket-key-enabled", bucket_key ? "true" : "");
  return headers;
}

}  // namespace weir
