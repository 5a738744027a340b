// The fuzz targets with any compiler: on their seeds, and on every input that once broke them.

#include <gtest/gtest.h>

#include "fuzz/target.h"
#include "support/files.h"

namespace weir::fuzz {
namespace {

namespace fs = std::filesystem;

class Fuzzer : public testing::TestWithParam<Target> {};

TEST_P(Fuzzer, TakesItsSeedsWholeAndCutShort) {
  const Seeds seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string_view seed : seeds) {
    for (const std::size_t size : {seed.size(), seed.size() / 2, std::size_t{0}}) {
      EXPECT_NO_THROW(GetParam().run(seed.substr(0, size)));
    }
  }
}

TEST_P(Fuzzer, TakesWhatOnceBrokeIt) {
  for (const fs::path& input : fs::directory_iterator(WEIR_FUZZ_FINDINGS)) {
    if (!input.filename().string().starts_with(GetParam().name)) continue;
    EXPECT_NO_THROW(GetParam().run(test::ReadFile(input))) << input;
  }
}

INSTANTIATE_TEST_SUITE_P(, Fuzzer, testing::ValuesIn(AllTargets()),
                         [](const auto& target) { return std::string(target.param.name); });

}  // namespace
}  // namespace weir::fuzz
