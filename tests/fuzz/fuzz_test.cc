// The fuzz targets with any compiler: on their seeds, and on every input that once broke them.

#include <gtest/gtest.h>

#include "fuzz/target.h"
#include "support/files.h"

namespace weir::fuzz {
namespace {

namespace fs = std::filesystem;

class Fuzzer : public testing::TestWithParam<Target> {};

TEST_P(Fuzzer, TakesItsSeedsAndFindingsWholeAndCutShort) {
  Seeds inputs = GetParam().seeds();
  ASSERT_FALSE(inputs.empty());
  std::error_code no_findings;
  for (const fs::path& finding : fs::directory_iterator(WEIR_FUZZ_FINDINGS, no_findings)) {
    if (finding.filename().string().starts_with(GetParam().name)) {
      inputs.push_back(test::ReadFile(finding));
    }
  }
  for (const std::string_view input : inputs) {
    for (const std::size_t size : {input.size(), input.size() / 2, std::size_t{0}}) {
      EXPECT_NO_THROW(GetParam().run(input.substr(0, size)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Fuzzer, testing::ValuesIn(AllTargets()),
                         [](const auto& target) { return std::string(target.param.name); });

}  // namespace
}  // namespace weir::fuzz
