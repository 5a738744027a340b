#pragma once

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <string>

#include "snapshot/object_store/object_store.h"

namespace weir::test {

// A store's root on a test server. The endpoint is always set, so nothing can reach AWS.
struct S3Location {
  ObjectStoreOptions options() const { return {.s3 = settings}; }
  // The AWS_* variables that lead a child process there. Empty ones count as unset.
  std::map<std::string, std::string> environment() const;

  std::string uri;
  S3Settings settings;
};

// An empty root of its own on the SeaweedFS of scripts/with-s3. Call SKIP_WITHOUT_S3() first.
S3Location FreshS3Location();

// Sets variables of this process while it lives, for code that takes no options.
class ScopedEnvironment {
 public:
  explicit ScopedEnvironment(const std::map<std::string, std::string>& variables);
  ~ScopedEnvironment();
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

// With CI=true, a missing server also fails the current test.
bool HaveS3();

}  // namespace weir::test

#define SKIP_WITHOUT_S3() \
  if (!::weir::test::HaveS3()) GTEST_SKIP() << "skipped: no SeaweedFS; see scripts/with-s3"
