#include "support/s3.h"

#include <cstdlib>
#include <stdexcept>

#include "snapshot/object_store/object_name.h"

namespace weir::test {
namespace {

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::string TestEndpoint() { return Variable("WEIR_TEST_S3_ENDPOINT").value_or(""); }

}  // namespace

std::map<std::string, std::string> S3Location::environment() const {
  return {{"AWS_ENDPOINT_URL", settings.endpoint},
          {"AWS_ENDPOINT_URL_S3", ""},
          {"AWS_REGION", settings.region},
          {"AWS_DEFAULT_REGION", ""},
          {"AWS_ACCESS_KEY_ID", settings.access_key_id},
          {"AWS_SECRET_ACCESS_KEY", settings.secret_access_key},
          {"AWS_SESSION_TOKEN", settings.session_token},
          {"AWS_CA_BUNDLE", settings.ca_bundle}};
}

S3Location FreshS3Location() {
  if (TestEndpoint().empty()) throw std::runtime_error("call SKIP_WITHOUT_S3() first");
  return {"s3://weir-test/" + NewWriteId(),
          {.endpoint = TestEndpoint(),
           .access_key_id = Variable("WEIR_TEST_S3_KEY").value_or(""),
           .secret_access_key = Variable("WEIR_TEST_S3_SECRET").value_or("")}};
}

ScopedEnvironment::ScopedEnvironment(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    before_[name] = Variable(name.c_str());
    setenv(name.c_str(), value.c_str(), 1);
  }
}

ScopedEnvironment::~ScopedEnvironment() {
  for (const auto& [name, value] : before_) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
}

bool HaveS3() {
  if (!TestEndpoint().empty()) return true;
  // A fatal failure, or GoogleTest would run the test of a fixture that has not been set up.
  if (Variable("CI") == "true") [] { FAIL() << "with CI=true, this test needs scripts/with-s3"; }();
  return false;
}

}  // namespace weir::test
