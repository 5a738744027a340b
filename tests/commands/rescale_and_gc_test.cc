// What the tool's rescale and gc must do just as the library does.

#include <gmock/gmock.h>

#include "repository/fixtures.h"
#include "support/tool.h"
#include "weir/operator_state.h"

namespace weir::test {
namespace {

class ToolRescale : public testing::TestWithParam<std::uint32_t> {
 protected:
  static RawValueState Expiring(Backend& backend) {
    return Must(RawValueState::Declare(backend, {.name = "ttl", .ttl = Ttl{100, kEvent}}));
  }

  // Returns how many of the keys went to the second instance.
  int WriteKeys() {
    int in_second = 0;
    for (int key = 0; key < kKeys; ++key) {
      const std::uint32_t instance = job_.Enter(std::to_string(key));
      Must(Expiring(*job_.backends[instance]).Put("x"));
      in_second += static_cast<int>(instance);
    }
    for (const auto& backend : job_.backends) Must(backend->Flush());
    return in_second;
  }

  std::unique_ptr<Operator> Rescaled(std::uint32_t parallelism) {
    job_.Save(Place{directory_ / "from"}.Open());
    MustRunTool({"rescale", directory_ / "from", "--parallelism", std::to_string(parallelism),
                 "--max-parallelism", std::to_string(GetParam()), "--to", directory_ / "to"});
    const Snapshot snapshot = Place{directory_ / "to"}.Load();
    return std::make_unique<Operator>(parallelism, &snapshot,
                                      BackendOptions{.key_groups = GetParam()});
  }

  static int KeysAt(std::int64_t time, Backend& backend) {
    backend.AdvanceClock(kEvent, time);
    int keys = 0;
    Must(backend.ForEachKey("", "ttl", [&](auto, auto) { return ++keys > 0; }));
    return keys;
  }

  static constexpr int kKeys = 1'000;
  TempDir directory_;
  Operator job_{2};
};
INSTANTIATE_TEST_SUITE_P(KeyGroups, ToolRescale, testing::Values(128, 50));

TEST_P(ToolRescale, KeepsOfEachInstanceWhatWasAliveInIt) {
  for (const auto& backend : job_.backends) backend->AdvanceClock(kEvent, 0);
  const int idle = WriteKeys();
  job_.backends[0]->AdvanceClock(kEvent, 5'000);
  const auto merged = Rescaled(1);
  EXPECT_EQ(KeysAt(99, *merged->backends[0]), idle);
  EXPECT_EQ(KeysAt(100, *merged->backends[0]), 0);
}

TEST_P(ToolRescale, LetsTimeGoOnAfterAFinalWatermark) {
  for (const auto& backend : job_.backends) {
    backend->AdvanceClock(kEvent, 1'000);
    backend->AdvanceClock(kEvent, INT64_MAX);
  }
  WriteKeys();
  const auto merged = Rescaled(1);
  EXPECT_EQ(KeysAt(1'099, *merged->backends[0]), kKeys);
  EXPECT_EQ(KeysAt(1'100, *merged->backends[0]), 0);
}

TEST_P(ToolRescale, LeavesSplitListsWhereTheyAreAtTheSameParallelism) {
  const auto list = [](Backend& backend) {
    return Must(OperatorListState::Declare(backend, {.name = "l"}, Redistribution::kSplit));
  };
  for (const char* entry : {"a", "b"}) Must(list(*job_.backends[1]).Append(entry));
  const auto same = Rescaled(2);
  EXPECT_EQ(Must(list(*same->backends[0]).Get()).size(), 0);
  EXPECT_EQ(Must(list(*same->backends[1]).Get()).size(), 2);
}

class ToolGc : public OnAMock {};

TEST_F(ToolGc, GoesOnPastADeniedStepAndPrintsIt) {
  Operator().Save(place_.Open());
  Must(place_.Store()->Create("data/0000000001-" + std::string(32, 'a'), "stray"));
  s3_.SetFaults({.denied = {MockS3::Action::kListUploads}});
  const ToolResult result =
      RunTool({"gc", place_.uri, "--json"}, {.environment = s3_.location().environment()});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("could not list unfinished uploads"));
  EXPECT_THAT(result.out, testing::HasSubstr(R"("failures":["the collector could not list)"));
  EXPECT_TRUE(place_.Names("data/").empty());
}

}  // namespace
}  // namespace weir::test
