#include "snapshot/object_store/s3_address.h"

#include <algorithm>

#include "base/error.h"
#include "snapshot/object_store/environment.h"
#include "snapshot/object_store/object_name.h"
#include "snapshot/object_store/percent_coding.h"

// Settings and bucket names are refused without being shown: a misplaced secret may be in them.

namespace weir {
namespace {

constexpr std::size_t kLongestPrefix = 300;  // With the longest name, within S3's 1,024 bytes.

Status Invalid(std::string message) { return {StatusCode::kInvalidArgument, std::move(message)}; }

// Letters, digits, "-._~" and `others`.
bool IsPlain(std::string_view text, std::string_view others = {}) {
  return PercentEncode(text, others) == text;
}

std::string BucketUrlOf(const std::string& bucket, const S3Settings& settings) {
  if (!settings.endpoint.empty()) return settings.endpoint + "/" + bucket;
  const std::string host = fmt::format("s3.{}.amazonaws.com{}", settings.region,
                                       settings.region.starts_with("cn-") ? ".cn" : "");
  // Other names are no host names, or not ones that the certificate covers.
  const bool fits_host =
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  return fits_host ? fmt::format("https://{}.{}", bucket, host)
                   : fmt::format("https://{}/{}", host, bucket);
}

std::string WithQuery(std::string url, const S3Query& query) {
  char separator = '?';
  for (const auto& [name, value] : query) {
    url += fmt::format("{}{}={}", separator, name, PercentEncode(value));
    separator = '&';
  }
  return url;
}

}  // namespace

bool IsEndpoint(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return false;
  url.remove_prefix(url.find("//") + 2);
  return !url.empty() && url[0] != '/' && url[0] != ':' && IsPlain(url, ":/[]");
}

S3Settings S3Settings::FromEnvironment() {
  return {.endpoint = FirstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
          .region = FirstVariable({"AWS_REGION", "AWS_DEFAULT_REGION"}),
          .access_key_id = FirstVariable({"AWS_ACCESS_KEY_ID"}),
          .secret_access_key = FirstVariable({"AWS_SECRET_ACCESS_KEY"}),
          .session_token = FirstVariable({"AWS_SESSION_TOKEN"}),
          .ca_bundle = FirstVariable({"AWS_CA_BUNDLE"}),
          .searches_chain = true};
}

S3Settings Overridden(S3Settings settings, const S3Options& options) {
  if (!options.endpoint.empty()) settings.endpoint = options.endpoint;
  if (!options.region.empty()) settings.region = options.region;
  if (!options.credentials) return settings;
  settings.source = options.credentials;
  settings.access_key_id = settings.secret_access_key = settings.session_token = "";
  return settings;
}

Result<S3Settings> CheckS3Settings(S3Settings settings) {
  if (!settings.endpoint.empty() && !IsEndpoint(settings.endpoint)) {
    return Invalid(
        "the endpoint, as in AWS_ENDPOINT_URL, must look like https://host or http://host:port, "
        "with no user, password or query");
  }
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  if (settings.region.empty()) settings.region = "us-east-1";
  if (!IsPlain(settings.region)) {
    return Invalid("the region, as in AWS_REGION, must look like eu-west-1");
  }
  if (settings.access_key_id.empty() != settings.secret_access_key.empty()) {
    return Invalid("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  }
  if (settings.access_key_id.empty() && !settings.session_token.empty()) {
    return Invalid("AWS_SESSION_TOKEN needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  for (const auto& [name, value] : {std::pair{"AWS_ACCESS_KEY_ID", &settings.access_key_id},
                                    {"AWS_SECRET_ACCESS_KEY", &settings.secret_access_key},
                                    {"AWS_SESSION_TOKEN", &settings.session_token}}) {
    if (std::ranges::any_of(*value, [](unsigned char c) { return c < ' '; })) {
      return Invalid(fmt::format("{} holds a line break or another control character", name));
    }
  }
  return settings;
}

Result<S3Address> ParseS3Address(std::string_view location, const S3Settings& settings) {
  if (!location.starts_with("//")) return Invalid("an S3 URI looks like s3://bucket/prefix");
  location.remove_prefix(2);
  S3Address address{.bucket = std::string(location.substr(0, location.find('/')))};
  if (address.bucket.empty() || address.bucket[0] == '.' || !IsPlain(address.bucket)) {
    return Invalid(
        "an S3 URI looks like s3://bucket/prefix, and a bucket's name has only letters, digits, "
        "'.', '-' and '_'; credentials and the endpoint go in the AWS_* variables");
  }
  while (location.ends_with('/')) location.remove_suffix(1);
  if (location.size() > address.bucket.size()) {
    const std::string_view prefix = location.substr(address.bucket.size() + 1);
    if (prefix.size() > kLongestPrefix) return Invalid("the S3 prefix is longer than 300 bytes");
    WEIR_RETURN_IF_ERROR(CheckObjectName(prefix).WithContext("the S3 prefix"));
    address.prefix = std::string(prefix) + "/";
  }
  address.bucket_url = BucketUrlOf(address.bucket, settings);
  return address;
}

std::string S3Address::Uri() const {
  std::string uri = fmt::format("s3://{}/{}", bucket, prefix);
  uri.pop_back();
  return uri;
}

std::string S3Address::ObjectUrl(std::string_view name, const S3Query& query) const {
  return WithQuery(bucket_url + "/" + PercentEncode(prefix + std::string(name), "/"), query);
}

std::string S3Address::BucketUrl(const S3Query& query) const {
  return WithQuery(bucket_url + "/", query);
}

}  // namespace weir
