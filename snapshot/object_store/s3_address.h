#pragma once

#include <map>
#include <string>
#include <string_view>

#include "snapshot/object_store/object_store.h"

namespace weir {

// Sorted by name, as signatures need.
using S3Query = std::map<std::string_view, std::string>;

// Where a store's objects are. Holds no secret.
struct S3Address {
  std::string Uri() const;
  std::string ObjectUrl(std::string_view name, const S3Query& query = {}) const;
  std::string BucketUrl(const S3Query& query) const;

  std::string bucket;
  std::string prefix;      // Empty, or ends in '/'.
  std::string bucket_url;  // Does not end in '/'.
};

// Like https://host or http://host:port/path.
bool IsEndpoint(std::string_view url);

S3Settings Overridden(S3Settings settings, const S3Options& options);

// The settings with their defaults filled in, or what is wrong with them.
Result<S3Settings> CheckS3Settings(S3Settings settings);

// `location` is what follows "s3:". REQUIRES: the settings are from CheckS3Settings().
Result<S3Address> ParseS3Address(std::string_view location, const S3Settings& settings);

}  // namespace weir
