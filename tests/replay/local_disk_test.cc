// Runs whose files are in a store: --local-disk, and resumes that serve at once.

#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "replay/helpers.h"
#include "support/mock_s3.h"
#include "weir/s3.h"

namespace weir::test {
namespace {

constexpr int kKeys = 40'000;
constexpr std::int64_t kLimit = 2 << 20;

class LocalDiskTest : public ToolTest {
 protected:
  // About 10 MB that do not compress, in the keys or beside them. A third of the keys come twice.
  void WriteInput(std::size_t key_bytes, std::size_t value_bytes) {
    const auto noise = [](std::uint32_t seed, std::size_t size) {
      std::minstd_rand random(seed * 2654435761U);
      std::string text(size, ' ');
      for (char& c : text) c = static_cast<char>('0' + (random() >> 8) % 64);
      return text;
    };
    std::string text = "k,t,v\n";
    for (int row = 0; row < kKeys + kKeys / 3; ++row) {
      const int key = row < kKeys ? row : (row - kKeys) * 3;
      text += noise(key + 1, key_bytes) + std::to_string(key) + "," +
              std::to_string(1000 + row / 10) + "," + noise(row + kKeys + 1, value_bytes) + "\n";
    }
    Write("in.csv", text);
  }

  // Also checks from outside that the working files keep to the limit.
  std::string ReplayWithinLimit(const std::string& arguments) {
    std::filesystem::create_directory(dir / "work");
    std::jthread gauge([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
        ASSERT_LE(WorkingBytes(), kLimit);
      }
    });
    return Replay(arguments + " --work-dir work --local-disk 2MiB");
  }

  // Of the files that exist both before and after they are measured, so at one moment.
  std::int64_t WorkingBytes() const {
    std::map<std::string, std::int64_t> sizes;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator at(dir / "work", error), end;
         !error && at != end; at.increment(error)) {
      struct stat file{};
      if (stat(at->path().c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
      // Whole blocks count for a file with holes.
      sizes[at->path()] = std::min<std::int64_t>(file.st_size, 512 * file.st_blocks);
    }
    std::int64_t bytes = 0;
    for (const auto& [path, size] : sizes) bytes += std::filesystem::exists(path, error) ? size : 0;
    return bytes;
  }

  // Through the mock, which counts the requests.
  void UseS3() { options.environment = s3.location().environment(); }

  MockS3 s3;
};

TEST_F(LocalDiskTest, AStateOfSeveralTimesTheLimitIsExactAcrossARescale) {
  WriteInput(0, 250);
  const std::string job = "in.csv --key k --snapshots ";
  const std::string free = Replay(job + "free");
  ASSERT_GT(Field(free, "snapshot_bytes"), 4 * kLimit);
  EXPECT_EQ(Field(free, "evictions") + Field(free, "remote_reads"), 0);

  const std::string first = ReplayWithinLimit(job + "limited --stop-after 45000");
  EXPECT_GT(Field(first, "evictions"), 0);
  EXPECT_LT(Field(first, "snapshots"), 100);
  const std::string second = ReplayWithinLimit(job + "limited --restore limited --parallelism 2");
  EXPECT_GT(Field(second, "remote_reads"), 0);
  EXPECT_EQ(Field(second, "keys"), kKeys);
  EXPECT_TRUE(KeyedState("limited") == KeyedState("free"));
}

TEST_F(LocalDiskTest, ClosingMoreWindowsThanFitTakesSnapshotsInBetween) {
  WriteInput(100, 0);
  const std::string job = "in.csv --key k --time t --window tumbling:1d --parallelism 2";
  Replay(job + " --output free.csv");
  const Words expected = Sorted(Rows("free.csv"));
  ASSERT_EQ(expected.size(), kKeys);
  for (const std::string salt : {"", " --salt 2"}) {
    std::filesystem::remove_all(dir / "s");
    const std::string report =
        ReplayWithinLimit(job + salt + " --snapshots s --retain 0 --output out.csv");
    EXPECT_TRUE(Sorted(Rows("out.csv")) == expected) << salt;

    // As after a kill while they closed: the rest is given, with its whole counts.
    Replay(job + salt + " --output rest.csv --restore s/snapshots/" +
           std::to_string(Field(report, "snapshots") - 5));
    const Words rest = Sorted(Rows("rest.csv"));
    EXPECT_GT(rest.size(), 0U);
    EXPECT_LT(rest.size(), expected.size());
    EXPECT_TRUE(std::ranges::includes(expected, rest)) << salt;
    std::filesystem::remove(dir / "rest.csv");
  }
}

TEST_F(LocalDiskTest, WhatItCannotDoIsRefusedByName) {
  WriteInput(0, 50);
  const std::string job = "replay in.csv --key k --time t --local-disk 2MiB";
  ExpectRefusal(job, 2, "--local-disk needs --snapshots");
  ExpectRefusal(job + " --write-through", 2, "no --local-disk");
  ExpectRefusal(job + " --snapshots s --compare", 2, "--compare");
  ExpectRefusal(job + " --snapshots s --parallelism 3", 2, "for each instance");
  Replay("in.csv --key k --time t --snapshots s");
  ExpectRefusal(job + " --snapshots s --restore s --ttl 1d", 1, "rewrite all");
}

TEST_F(LocalDiskTest, AResumeFromS3ReadsInPlaceAndGcKeepsWhatItHolds) {
  UseS3();
  WriteInput(0, 150);
  const std::string job = "in.csv --key k --snapshots s3a://mock/root";
  Replay(job + " --stop-after 45000");

  std::atomic<bool> collected = false;
  s3.Intercept([&](const ServerRequest& request, const MockS3::Serve& serve) {
    if (request.method == "GET" && Holds(request.path, "/data/") && !collected.exchange(true)) {
      EXPECT_TRUE(Holds(Weir("gc s3p://mock/root"), "Snapshot 1 is held"));
      EXPECT_TRUE(Holds(Weir("gc s3://mock/root --json"), "\"held\":[1]"));
      Weir("verify s3://mock/root");
    }
    return serve();
  });
  EXPECT_TRUE(Holds(Weir("replay " + job + " --restore s3p://mock/root"), "Remote reads"));
  EXPECT_TRUE(collected);
  for (const std::string& key : s3.keys()) EXPECT_FALSE(Holds(key, "holds/"));
  Replay("in.csv --key k --snapshots whole");
  EXPECT_TRUE(KeyedState("s3://mock/root") == KeyedState("whole"));
}

TEST_F(LocalDiskTest, TheToolEncryptsWhatItWritesAndSaysWhereItFindsCredentials) {
  UseS3();
  options.environment["WEIR_S3_ENCRYPTION"] = "AES256";
  Write("in.csv", "k,v\na,1\n");
  Replay("in.csv --key k --snapshots s3://mock/root");
  Weir("export s3://mock/root --to s3://mock/copy");
  ASSERT_GT(s3.Count("PUT", "copy/data/"), 0U);
  for (const MockS3::LogEntry& request : s3.log()) {
    EXPECT_EQ(FieldOf(request.headers, "x-amz-server-side-encryption"),
              request.method == "PUT" ? "AES256" : "");
  }
  EXPECT_TRUE(Holds(Weir("--version"), HasS3CredentialChain() ? "instance" : "without aws-c-auth"));
}

}  // namespace
}  // namespace weir::test
