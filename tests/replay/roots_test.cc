// What a run does when its root fails, or another run uses it.

#include <atomic>
#include <functional>

#include "replay/helpers.h"
#include "support/mock_s3.h"

namespace weir::test {
namespace {

class RootTest : public ToolTest {
 protected:
  void SetUp() override {
    options.environment = s3.location().environment();
    Write("in.csv", ToCsv(RandomReadings(1, 500)));
  }

  // Holds up the first request that `matches` until `work` is done.
  void Interpose(const std::function<bool(const ServerRequest&)>& matches,
                 const std::function<void()>& work) {
    s3.Intercept([=, this](const ServerRequest& request, const MockS3::Serve& serve) {
      if (!interposed && matches(request) && !interposed.exchange(true)) work();
      return serve();
    });
  }

  static bool UploadsFile(const ServerRequest& request) {
    return request.method == "PUT" && Holds(request.path, "/data/");
  }

  std::atomic<bool> interposed = false;
  MockS3 s3;
  const std::string root = s3.location().uri;
  const std::string job = "replay in.csv --key k --snapshots " + root;
  const std::string resumed = job + " --restore " + root;
};

TEST_F(RootTest, ADestinationThatCannotBeWrittenFailsBeforeAnyRowIsRead) {
  Write("in.csv", "k,v\na,1\na row that stops the run\n");
  Write("out.csv", "precious");
  s3.SetFaults({.denied = {MockS3::Action::kPut}});
  for (const std::string mode : {"", " --compare"}) {
    ExpectRefusal(job + " --output out.csv" + mode, 1, "AccessDenied");
    ExpectRefusal("replay in.csv --key k --snapshots /proc/weir" + mode, 1, "/proc/weir");
    ExpectRefusal("replay in.csv --key k --output no/out.csv" + mode, 1, "no/out.csv");
  }
  EXPECT_EQ(Read("out.csv"), "precious");
}

TEST_F(RootTest, AResumeFindsANewRootUnwritableBeforeItReadsTheInput) {
  Replay("in.csv --key k --snapshots old --stop-after 100");
  Write("in.csv", "k,t,a,b\nanother,1,1,1\n");
  s3.SetFaults({.denied = {MockS3::Action::kPut}});
  ExpectRefusal(job + " --restore old", 1, "AccessDenied");
}

TEST_F(RootTest, CheckingARootLeavesNothingBehind) {
  ExpectRefusal("replay in.csv --key sku --snapshots new", 1, "no column 'sku'");
  EXPECT_FALSE(std::filesystem::exists(dir / "new"));
  EXPECT_TRUE(
      Holds(Replay("in.csv --key k --snapshots new"), "0001\",\"hot_keys\""));  // The first id.
  for (const auto& entry : std::filesystem::directory_iterator(dir / "new")) {
    EXPECT_TRUE(entry.is_directory()) << entry.path();
  }
}

TEST_F(RootTest, EachFailureOfTheCollectorIsPrintedAndCounted) {
  const std::string run = job + " --snapshot-every 48 --retain 2";
  s3.SetFaults({.denied = {MockS3::Action::kListUploads}});
  const ToolResult result = Try(run + " --json");
  ASSERT_TRUE(result.ok()) << result;
  const Words warnings = Split(result.err, '\n');
  EXPECT_EQ(Field(result.out, "snapshots"), 11);
  EXPECT_GE(warnings.size(), 11U);
  for (const std::string& warning : warnings) EXPECT_TRUE(Holds(warning, "AccessDenied"));
  EXPECT_EQ(Field(result.out, "collector_failures"), std::ssize(warnings));
  EXPECT_FALSE(Try("verify " + root + "/snapshots/9").ok());
  EXPECT_TRUE(Try("verify " + root + "/snapshots/10").ok());
  EXPECT_TRUE(Holds(Weir(run), "so the root may hold more than it needs"));

  s3.SetFaults({});
  EXPECT_EQ(Field(Weir(run + " --json"), "collector_failures"), 0);
}

TEST_F(RootTest, ARunStopsOnceAnotherHasResumedItsJob) {
  Weir(job + " --stop-after 100");
  Interpose(UploadsFile, [&] {
    const ToolResult successor = Try(resumed + " --stop-after 150");
    EXPECT_TRUE(successor.ok()) << successor;
  });
  ExpectRefusal(resumed + " --snapshot-every 100 --retain 1", 1,
                "another run has resumed this job");
  EXPECT_TRUE(interposed);
  EXPECT_EQ(Field(Weir(resumed + " --json"), "events"), 350);
}

TEST_F(RootTest, ARefusedRunDoesNotStopTheOneThatOwnsTheJob) {
  Write("other.csv", ToCsv(RandomReadings(2, 500)));
  Weir(job + " --stop-after 100");
  Interpose(UploadsFile, [&] {
    const std::string flags = " --snapshots " + root + " --restore " + root;
    ExpectRefusal("replay other.csv --key k" + flags, 1, "another input");
    ExpectRefusal("replay in.csv --key a" + flags, 1, "taken with --key");
    ExpectRefusal(resumed + " --max-parallelism 64", 1, "128");
    ExpectRefusal(resumed + " --index sku", 1, "no column 'sku'");
    ExpectRefusal(resumed + " --output .", 1, "cannot create");
  });
  EXPECT_EQ(Field(Weir(resumed + " --snapshot-every 100 --json"), "events"), 400);
  EXPECT_TRUE(interposed);
}

TEST_F(RootTest, ARunWhoseSnapshotExpiresAsItStartsDoesNotBecomeASecondOwner) {
  Weir(job + " --stop-after 100");
  std::atomic<bool> has_restored = false;
  const auto claims = [&](const ServerRequest& request) {
    if (Holds(request.path, "/data/")) has_restored = true;
    return has_restored && Holds(request.path, "/snapshots/");
  };
  Interpose(claims, [&] { EXPECT_TRUE(Try(resumed + " --stop-after 300 --retain 1").ok()); });
  ExpectRefusal(resumed + " --stop-after 150", 1, "expired while this run started");
  EXPECT_EQ(Field(Weir(resumed + " --json"), "events"), 200);
}

}  // namespace
}  // namespace weir::test
