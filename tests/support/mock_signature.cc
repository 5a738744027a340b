#include "support/mock_signature.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <cctype>
#include <sstream>
#include <string>

#include "support/mock_bucket.h"

namespace weir::test {
namespace {

using Sha256Digest = std::array<unsigned char, 32>;

std::string Hex(const Sha256Digest& bytes) {
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

Sha256Digest Digest(const std::string& text, const EVP_MD* kind) {
  Sha256Digest digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, kind, nullptr);
  return digest;
}

Sha256Digest Keyed(const auto& key, const std::string& text) {
  Sha256Digest code{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), code.data(), nullptr);
  return code;
}

std::string Escaped(const std::string& text, bool is_path) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool stays = (c < 128 && std::isalnum(c) != 0) || c == '-' || c == '.' || c == '_' ||
                       c == '~' || (is_path && c == '/');
    escaped += stays ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

std::string WithSingleSpaces(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

// From "name=value," in the Authorization header.
std::string Claim(const ServerRequest& request, const std::string& name) {
  const std::string header = FieldOf(request.headers, "authorization");
  const std::size_t at = header.find(name + "=");
  if (at == std::string::npos) return "";
  const std::string rest = header.substr(at + name.size() + 1);
  return rest.substr(0, rest.find(','));
}

std::string CanonicalForm(const ServerRequest& request, const std::string& signed_names) {
  std::string query;
  for (const auto& [name, value] : request.query) {
    query += (query.empty() ? "" : "&") + name + "=" + Escaped(value, false);
  }
  std::string form = request.method + "\n" + Escaped(request.path, true) + "\n" + query + "\n";
  std::istringstream names(signed_names);
  for (std::string name; std::getline(names, name, ';');) {
    form += name + ":" + WithSingleSpaces(FieldOf(request.headers, name)) + "\n";
  }
  return form + "\n" + signed_names + "\n" + FieldOf(request.headers, "x-amz-content-sha256");
}

}  // namespace

std::optional<ServerReply> CheckSignature(const ServerRequest& request, const S3Settings& account) {
  const std::string signed_names = Claim(request, "SignedHeaders");
  for (const auto& [name, value] : request.headers) {
    const bool must_be_signed = name == "host" || name.starts_with("x-amz-");
    if (must_be_signed && (";" + signed_names + ";").find(";" + name + ";") == std::string::npos) {
      return S3ErrorReply(403, "AccessDenied", name + " is not signed");
    }
  }
  const std::string time = FieldOf(request.headers, "x-amz-date");
  const std::string day = time.substr(0, 8);
  const std::string scope = day + "/us-east-1/s3/aws4_request";
  const Sha256Digest key =
      Keyed(Keyed(Keyed(Keyed("AWS4" + account.secret_access_key, day), "us-east-1"), "s3"),
            "aws4_request");
  const std::string text = "AWS4-HMAC-SHA256\n" + time + "\n" + scope + "\n" +
                           Hex(Digest(CanonicalForm(request, signed_names), EVP_sha256()));
  if (Claim(request, "Credential") != account.access_key_id + "/" + scope ||
      Claim(request, "Signature") != Hex(Keyed(key, text))) {
    return S3ErrorReply(403, "SignatureDoesNotMatch");
  }
  if (FieldOf(request.headers, "x-amz-security-token") != account.session_token) {
    return S3ErrorReply(400, "InvalidToken");
  }
  return std::nullopt;
}

std::optional<ServerReply> CheckBody(const ServerRequest& request) {
  if (request.headers.contains("content-md5")) {
    Sha256Digest base64{};
    EVP_EncodeBlock(base64.data(), Digest(request.body, EVP_md5()).data(), 16);
    if (request.headers.at("content-md5") != reinterpret_cast<const char*>(base64.data())) {
      return S3ErrorReply(400, "BadDigest");
    }
  }
  const std::string sha256 = FieldOf(request.headers, "x-amz-content-sha256");
  if (sha256 != "UNSIGNED-PAYLOAD" && sha256 != Hex(Digest(request.body, EVP_sha256()))) {
    return S3ErrorReply(400, "XAmzContentSHA256Mismatch");
  }
  return std::nullopt;
}

}  // namespace weir::test
