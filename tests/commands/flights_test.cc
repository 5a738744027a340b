// Pruning on a real table, clustered.

#include <map>
#include <set>

#include "support/assertions.h"
#include "support/mock_s3.h"
#include "support/tool.h"
#include "tools/input/line_reader.h"
#include "tools/inspect/query/scan.h"

namespace weir::test {
namespace {

constexpr std::string_view kFlights = "data/nycflights13.csv.gz";

// The number of keys whose last row has each destination, straight from the file.
std::map<std::string, std::uint64_t> CountByDestination() {
  auto lines = Must(input::LineReader::Open(Must(input::OpenSource(SharedPath(kFlights)))));
  Must(lines.Next());
  std::map<std::string, std::string> latest;
  std::map<std::string, std::uint64_t> counts;
  while (Must(lines.Next())) {
    const std::vector<std::string> row = Must(query::SplitValues(lines.line()));
    latest[row.at(18) + row.at(9) + row.at(10)] = row.at(13);
  }
  for (const auto& [key, destination] : latest) ++counts[destination];
  return counts;
}

struct Tally final : query::EntrySink {
  Status Begin(const DumpEntry&) override { return {}; }
  Status Continue(std::string_view) override { return {}; }
  Status End() override {
    ++entries;
    return {};
  }

  std::uint64_t entries = 0;
};

TEST(ClusteredFlights, AQueryByDestinationSkipsNineFilesInTenAndS3SeesNoMore) {
  SKIP_WITHOUT_SHARED(kFlights);
  const TempDir directory;
  MockS3 server;
  const S3Location s3 = server.location();
  MustRunTool({"replay", SharedPath(kFlights), "--key", "time_hour,carrier,flight", "--index",
               "carrier,dest,tailnum", "--snapshots", directory.path()});
  MustRunTool({"export", directory.path(), "--to", s3.uri, "--cluster-by", "carrier,dest",
               "--file-entries", "5263"},
              {.environment = s3.environment()});

  const ScopedEnvironment environment(s3.environment());
  std::uint64_t files_total = 0;
  std::uint64_t files_read = 0;
  for (const auto& [destination, count] : CountByDestination()) {
    server.ClearLog();
    const auto source = Must(query::Source::Open(s3.uri));
    Tally tally;
    ASSERT_OK(query::Scan(*source, {.conditions = {{"dest", {}, {{destination}}}}}, tally));
    EXPECT_EQ(tally.entries, count) << destination;

    std::set<std::string> files;
    std::uint64_t bytes = 0;
    for (const MockS3::LogEntry& request : server.log()) {
      if (request.key.find("/data/") == std::string::npos) continue;
      files.insert(request.key);
      bytes += request.reply_bytes;
    }
    const query::ReadStats stats = source->stats();
    EXPECT_EQ(stats.files_read, files.size());
    EXPECT_EQ(stats.files_read, server.Count("GET", "/data/"));
    EXPECT_EQ(stats.bytes_read, bytes);
    files_total += stats.files_total;
    files_read += stats.files_read;
  }
  RecordProperty("files_total", std::to_string(files_total));
  RecordProperty("files_read", std::to_string(files_read));
  EXPECT_GT(files_read, 0);
  EXPECT_LE(10 * files_read, files_total);
}

}  // namespace
}  // namespace weir::test
