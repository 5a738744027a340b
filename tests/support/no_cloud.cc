#include "support/no_cloud.h"

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace weir::test {
namespace {

// Ahead of every static object, and however the program is started.
[[gnu::constructor(101)]] void KeepFromTheCloud() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("AWS_") || text.starts_with("WEIR_S3_")) {
      names.push_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  for (const auto& [name, value] : kNoCloud) setenv(name, value, 1);
}

}  // namespace
}  // namespace weir::test
