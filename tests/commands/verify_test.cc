#include "tools/inspect/query/verify.h"

#include <filesystem>

#include "commands/helpers.h"
#include "commands/sample_job.h"
#include "support/assertions.h"
#include "weir/repository.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

// The root's newest outcome is a mark of abandonment, which a restore must read to get past it.
TEST(Verifying, WhateverPassesRestores) {
  const TempDir root;
  SampleJob job(1, {});
  job.Run(150);
  job.Publish(root.path());
  Must(Must(Must(Repository::Open(root.path())).Begin({"samples"})).Abort());
  const auto restored = [&] { return SampleJob(2, {.now = 150, .restore = root.path()}).Run(50); };
  const Words intact = restored();
  ASSERT_TRUE(Must(query::Verify(root.path())).damage.empty());

  std::mt19937_64 random(1);
  int refused = 0;
  for (const fs::path& file :
       std::vector<fs::path>(fs::recursive_directory_iterator(root.path()), {})) {
    if (!fs::is_regular_file(file)) continue;
    const std::string bytes = ReadFile(file);
    for (std::size_t at = 0; at < bytes.size(); at += at < 16 ? 1 : 1 + random() % 100) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
      WriteFile(file, damaged);
      const Result<query::Verdict> verdict = query::Verify(root.path());
      const bool passed = verdict.ok() && verdict->damage.empty();
      refused += passed ? 0 : 1;
      ASSERT_TRUE(!passed || restored() == intact) << file << " at " << at;
    }
    WriteFile(file, bytes);
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace weir::test
