#include "snapshot/object_store/s3_signature.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <map>

#include "snapshot/object_store/digest.h"

namespace weir {
namespace {

constexpr const char* kAlgorithm = "AWS4-HMAC-SHA256";
constexpr const char* kBodyHash = "x-amz-content-sha256";

// By their names in lower case, and so in the order that is signed.
using Headers = std::map<std::string, std::string>;

// Takes what comes before `end`, or everything, off the front of the text.
std::string_view TakeUpTo(std::string_view& text, std::string_view end) {
  const std::string_view front = text.substr(0, text.find(end));
  text.remove_prefix(front.size());
  return front;
}

struct Target {
  std::string_view host;
  std::string_view path;
  std::string_view query;
};

Target TargetOf(std::string_view url) {
  const std::string_view default_port = url.starts_with("https:") ? ":443" : ":80";
  url.remove_prefix(url.find("//") + 2);
  Target target{.host = TakeUpTo(url, "/"), .path = TakeUpTo(url, "?")};
  if (!url.empty()) target.query = url.substr(1);
  if (target.host.ends_with(default_port)) target.host.remove_suffix(default_port.size());
  return target;
}

Result<std::string> InHex(Result<std::string> bytes) {
  if (!bytes.ok()) return bytes;
  return absl::BytesToHexString(*bytes);
}

std::string NamesOf(const Headers& headers) {
  std::string names;
  for (const auto& [name, value] : headers) names += (names.empty() ? "" : ";") + name;
  return names;
}

std::string CanonicalRequest(std::string_view method, const Target& target,
                             const Headers& headers) {
  std::string text = fmt::format("{}\n{}\n{}\n", method, target.path, target.query);
  for (auto [name, value] : headers) {
    absl::RemoveExtraAsciiWhitespace(&value);
    text += fmt::format("{}:{}\n", name, value);
  }
  return fmt::format("{}\n{}\n{}", text, NamesOf(headers), headers.at(kBodyHash));
}

Result<std::string> Authorization(std::string_view method, const Target& target,
                                  const Headers& headers, const S3Credentials& keys,
                                  const std::string& region) {
  const std::string& time = headers.at("x-amz-date");
  const std::string day = time.substr(0, time.find('T'));
  std::string key = "AWS4" + keys.secret_access_key;
  std::string scope;
  for (const char* step : {day.c_str(), region.c_str(), "s3", "aws4_request"}) {
    WEIR_ASSIGN_OR_RETURN(key, HmacSha256(key, step));
    scope += fmt::format("{}{}", scope.empty() ? "" : "/", step);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string request,
                        InHex(Sha256(CanonicalRequest(method, target, headers))));
  const std::string statement = fmt::format("{}\n{}\n{}\n{}", kAlgorithm, time, scope, request);
  WEIR_ASSIGN_OR_RETURN(const std::string signature, InHex(HmacSha256(key, statement)));
  return fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                     keys.access_key_id, scope, NamesOf(headers), signature);
}

}  // namespace

Result<std::string> SignedBodyHeader(std::string_view body) {
  WEIR_ASSIGN_OR_RETURN(const std::string hash, InHex(Sha256(body)));
  return fmt::format("{}: {}", kBodyHash, hash);
}

Result<std::vector<std::string>> SignHeaders(std::string_view method, std::string_view url,
                                             const std::vector<std::string>& headers,
                                             const S3Credentials& keys, const std::string& region,
                                             std::chrono::system_clock::time_point now) {
  const Target target = TargetOf(url);
  Headers all = {{"host", std::string(target.host)},
                 {kBodyHash, "UNSIGNED-PAYLOAD"},
                 {"x-amz-date",
                  absl::FormatTime("%Y%m%dT%H%M%SZ", absl::FromChrono(now), absl::UTCTimeZone())}};
  if (!keys.session_token.empty()) all["x-amz-security-token"] = keys.session_token;
  for (const std::string& header : headers) {
    const std::size_t colon = header.find(": ");
    all[absl::AsciiStrToLower(header.substr(0, colon))] = header.substr(colon + 2);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string authorization,
                        Authorization(method, target, all, keys, region));
  std::vector<std::string> lines = {"authorization: " + authorization};
  for (const auto& [name, value] : all) lines.push_back(name + ": " + value);
  return lines;
}

}  // namespace weir
