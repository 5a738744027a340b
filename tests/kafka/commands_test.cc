// The other commands on the snapshots of Kafka Streams stores.

#include <gtest/gtest.h>

#include <filesystem>

#include "kafka/host.h"
#include "key_value_store.h"
#include "replay/helpers.h"
#include "support/mock_s3.h"
#include "timed_store.h"

namespace weir::test {
namespace {

TEST(KafkaInspect, DescribesTheStore) {
  const std::string json =
      MustRunTool({"inspect", Fixture("clicks"), "--json", "--keys", "--key-serde", "string"});
  EXPECT_TRUE(Holds(json, R"("format":"kafka-streams")"));
  EXPECT_TRUE(Holds(json, R"("store":{"name":"clicks","kind":"window","format":"timestamped",)"
                          R"("window_ms":60000,"duplicates":false,"retention_ms":600000,)"
                          R"("stream_time":1700050200000,"changelog":[{"topic":)"
                          R"("shop-clicks-changelog","partition":0,"offset":41}],)"
                          R"("topic_id":"q1Sh-9_ISia_zwGINzRvyQ",)"
                          R"("position":[{"topic":"web.in","partition":0,"offset":17}])"));
  EXPECT_EQ(Field(json, "rows"), 4);
  EXPECT_TRUE(Holds(json, R"("live_keys":2,"largest_keys":[{"key":"alice","entries":2,)"));

  const std::string text = MustRunTool({"inspect", Fixture("visits")});
  for (const char* phrase :
       {"Kafka Streams store 'visits'", "session", "600,000 ms", "Age",
        "shop-visits-changelog, partition 0, offset 41", "1700049720000 (2023-11-15T12:02:00Z)"}) {
    EXPECT_TRUE(Holds(text, phrase));
  }
  EXPECT_FALSE(Holds(text, "key group"));
}

TEST(KafkaCommands, ListTheRootsBelowAFolder) {
  for (const char* command : {"inspect", "dump", "verify", "gc"}) {
    const TempDir copy;
    std::filesystem::copy(WEIR_KAFKA_FIXTURES "/2", copy.path(),
                          std::filesystem::copy_options::recursive);
    const ToolResult result = RunTool({command, copy.path()});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_TRUE(Holds(result.err, "\n  " + copy / "shop/clicks/0\n  " + copy / "shop/counts/0\n"));
  }
}

TEST(KafkaCommands, FindAndReadStoresUnderAPrefixOnS3) {
  const MockS3 server;
  const S3Location s3 = server.location();
  const auto bucket = Must(OpenObjectStore(s3.uri, s3.options()));
  const auto fixtures = Must(OpenObjectStore(WEIR_KAFKA_FIXTURES "/2"));
  for (const ObjectInfo& file : Must(fixtures->List(""))) {
    Must(bucket->CreateOwn(file.name, Must(fixtures->Read(file.name, file.size))));
  }
  const ToolOptions options = {.environment = s3.environment()};
  EXPECT_TRUE(Holds(RunTool({"inspect", s3.uri}, options).err, s3.uri + "/shop/visits/0\n"));
  EXPECT_EQ(MustRunTool({"dump", s3.uri + "/shop/clicks"}, options),
            MustRunTool({"dump", Fixture("clicks")}));
}

TEST(KafkaCommands, ReadTheOneRootBelowAFolder) {
  KafkaHost host("app/0_1/weir/store/snapshots");
  Must(Must(kafka::KeyValueStore::Open(host.backend(), 0)).Put("k", "v"));
  host.Save();
  for (const char* path : {"app", "app/0_1/weir/store"}) {
    const std::string folder = host.folder() / path;
    EXPECT_TRUE(Holds(RunTool({"gc", folder, "--grace-period", "0s"}).err, host.uri()));
    EXPECT_TRUE(Holds(RunTool({"delete", folder, "--snapshots", "1"}).err, host.uri()));
    const ToolResult result = RunTool({"dump", folder, "--count"});
    EXPECT_EQ(result.out, "1\n");
    EXPECT_TRUE(Holds(result.err, host.uri()));
  }
}

class TwoSnapshots : public testing::Test {
 protected:
  TwoSnapshots() {
    const std::string lines = "kind=window\nformat=timestamped\nretention.ms=100\nwindow.ms=10\n";
    auto store = Must(kafka::TimedStore::Open(host_.backend(), {.segment = 1000}));
    const auto put = [&](const char* key, int start, char timestamp, const char* value) {
      Must(store.Put({key, start}, std::string(7, '\0') + timestamp + value));
    };
    put("old", 0, 0, "");
    put("same", 50, 50, "");
    put("changed", 50, 51, "a");
    host_.Save(lines + "stream.time=50\n");
    put("changed", 50, 52, "b");
    put("new", 120, 120, "c");
    host_.Save(lines + "stream.time=120\n");
  }

  KafkaHost host_;
  const std::string first_ = host_.uri() + "/snapshots/1";
};

TEST_F(TwoSnapshots, DifferInKafkasTerms) {
  const std::string text = MustRunTool(
      {"diff", first_, host_.uri(), "--key-serde", "string", "--value-serde", "string"});
  EXPECT_TRUE(Holds(text, R"(~ store key="changed" window={"start":50,"end":60}
    value: "a" -> "b"
    timestamp: 51 -> 52
+ store key="new" window={"start":120,"end":130}
    after  {"value":"c","timestamp":120}
- store key="old" window={"start":0,"end":10}
)"));
  EXPECT_FALSE(Holds(text, "same"));
  EXPECT_EQ(MustRunTool({"diff", first_, first_, "--json"}), "");
}

TEST(KafkaDiff, FindsCopiesEqualThatDifferOnlyInAge) {
  const auto save = [](KafkaHost& host, const std::string& current_at) {
    auto store = Must(kafka::KeyValueStore::Open(host.backend(), 0));
    Must(store.Put("key", "value"));
    host.Save("", current_at);
  };
  KafkaHost older;
  KafkaHost newer;
  save(older, "1");
  save(newer, "2");
  EXPECT_EQ(MustRunTool({"diff", older.uri(), newer.uri(), "--json"}), "");
}

TEST_F(TwoSnapshots, AreVerifiedDeletedAndCollected) {
  EXPECT_TRUE(Holds(MustRunTool({"verify", host_.uri()}), "Checked 2 snapshots"));
  const std::string lines = MustRunTool({"dump", host_.uri()});
  MustRunTool({"delete", first_});
  MustRunTool({"gc", host_.uri()});
  EXPECT_TRUE(Holds(MustRunTool({"verify", host_.uri()}), "Checked 1 snapshot "));
  EXPECT_EQ(MustRunTool({"dump", host_.uri()}), lines);
}

TEST_F(TwoSnapshots, AreNotRewritten) {
  const std::string& uri = host_.uri();
  const std::string to = host_.folder() / "copy";
  for (const Words& command : {Words{"rescale", uri, "--parallelism", "1", "--to", to},
                               {"export", uri, "--to", to},
                               {"patch", uri, "--drop-state", "keys", "--to", to},
                               {"import", "-", "--like", uri, "--to", to}}) {
    const ToolResult result = RunTool(command);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_TRUE(Holds(result.err, "is of the Kafka Streams store 'store'"));
    EXPECT_FALSE(std::filesystem::exists(to + "/snapshots"));
  }
}

TEST(KafkaCommands, TakeNoSerdesForOtherSnapshots) {
  KafkaHost host;
  Must(kafka::KeyValueStore::Open(host.backend(), 0));
  host.Save("engine=another\n");
  for (const char* flag : {"--key-serde", "--value-serde"}) {
    const ToolResult result = RunTool({"dump", host.uri(), flag, "string"});
    EXPECT_FALSE(result.ok());
    EXPECT_TRUE(
        Holds(result.err, std::string("not of a Kafka Streams store, so it takes no ") + flag));
  }
}

}  // namespace
}  // namespace weir::test
