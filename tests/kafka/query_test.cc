// `weir dump` and `weir query` on the snapshots of Kafka Streams stores.

#include <gtest/gtest.h>

#include "kafka/host.h"
#include "key_value_store.h"
#include "replay/helpers.h"
#include "timed_store.h"

namespace weir::test {
namespace {

using namespace std::string_literals;

Words Command(const std::string& uri, const std::string& key, const std::string& value,
              const Words& flags) {
  Words words = {"query", uri, "--key-serde", key, "--value-serde", value};
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

Words Counts(const Words& flags = {}) {
  return Command(Fixture("counts"), "string", "long", flags);
}
Words Orders(const Words& flags = {}) { return Command(Fixture("orders"), "long", "json", flags); }
Words Clicks(const Words& flags = {}) {
  return Command(Fixture("clicks"), "string", "integer", flags);
}
Words Joined(const Words& flags = {}) {
  return Command(Fixture("joined"), "short", "float", flags);
}
Words Visits(const Words& flags = {}) {
  return Command(Fixture("visits"), "uuid", "double", flags);
}

// Pruning must not change it.
int CountOf(Words command) {
  const std::string lines = MustRunTool(command);
  command.emplace_back("--no-prune");
  EXPECT_EQ(MustRunTool(command), lines);
  command.emplace_back("--count");
  return std::stoi(MustRunTool(command));
}

testing::AssertionResult FailsWith(const Words& command, const std::string& phrase) {
  const ToolResult result = RunTool(command);
  if (result.ok() || !result.out.empty()) return testing::AssertionFailure() << result.out;
  return Holds(result.err, phrase);
}

// A snapshot with one entry, whose key is "k".
class OneValue : public KafkaHost {
 public:
  explicit OneValue(const std::string& bytes, const std::string& lines = "") {
    Must(Must(kafka::KeyValueStore::Open(backend(), 0)).Put("k", bytes));
    Save(lines);
  }

  Words As(const std::string& serde, const Words& flags = {}) const {
    return Command(uri(), "string", serde, flags);
  }
};

TEST(KafkaDump, ShowsKeyValueStores) {
  EXPECT_EQ(MustRunTool(Counts()),
            R"({"store":"counts","key":"alice","value":3,"timestamp":1700049600000}
{"store":"counts","key":"bob","value":-7,"timestamp":1700049600001}
{"store":"counts","key":"zoë","value":"9223372036854775807","timestamp":1700049600003}
)");
  EXPECT_EQ(MustRunTool(Orders()),
            R"({"store":"orders","key":1,"value":{"price":10.50,"items":["hat","sock"]},)"
            R"("timestamp":1700049600000,"headers":[{"key":"trace","value":"a1"},)"
            R"({"key":"trace","value":{"hex":"ff"}},{"key":"none","value":null}]})"
            "\n"
            R"({"store":"orders","key":-2,"value":{"price":9,"items":[]},)"
            R"("timestamp":1700049600001,"headers":[]})"
            "\n");
}

TEST(KafkaDump, ShowsWindowsThatHaveNotExpired) {
  EXPECT_EQ(MustRunTool(Clicks({"--format", "csv"})), R"(key,window.start,window.end,value,timestamp
bob,1700049720000,1700049780000,3,1700049720000
alice,1700049660000,1700049720000,2,1700049660005
alice,1700050200000,1700050260000,4,1700050200000
)");
  EXPECT_EQ(MustRunTool(Joined({"--format", "table"})), R"(key   window.start     window.end  value
  7  1700049600001  1700049660001    NaN
 -5  1700049600000  1700049660000    1.5
 -5  1700049600000  1700049660000   -0.1
)");
}

TEST(KafkaDump, ShowsSessionsWithHeadersAndNoTimestamp) {
  EXPECT_EQ(MustRunTool(Visits({"--where", "value<0"})),
            R"({"store":"visits","key":"123e4567-e89b-12d3-a456-426614174000",)"
            R"("window":{"start":1700049660000,"end":1700049720000},"value":-0.25,"headers":[]})"
            "\n");
  EXPECT_EQ(Split(MustRunTool(Visits({"--format", "csv"})), '\n').front(),
            "key,window.start,window.end,value,headers");
}

TEST(KafkaDump, ShowsBytesWithoutASerde) {
  EXPECT_EQ(MustRunTool({"dump", Fixture("counts"), "--key", "626f62"}),
            R"({"store":"counts","key":{"hex":"626f62"},"value":{"hex":"fffffffffffffff9"},)"
            R"("timestamp":1700049600001})"
            "\n");
  EXPECT_TRUE(FailsWith({"query", Fixture("counts"), "--key", "bob"}, "--key-serde string"));
  EXPECT_TRUE(FailsWith({"query", Fixture("counts"), "--where", "value>0"}, "--value-serde"));
  EXPECT_TRUE(FailsWith({"query", Fixture("counts"), "--where", "value>27"}, "--value-serde"));
  EXPECT_TRUE(FailsWith({"query", Fixture("orders"), "--key", "12"}, "--key-serde"));
}

TEST(KafkaDump, HasTheStoresEdgeOfExpiry) {
  KafkaHost host;
  auto store = Must(kafka::TimedStore::Open(host.backend(), {.segment = 1000}));
  for (const int start : {399, 400, 401, 500}) Must(store.Put({"k", start}, ""));
  const auto count_with = [&](const std::string& more) {
    host.Save("kind=window\nretention.ms=100\nwindow.ms=10\nstream.time=500\n" + more);
    return CountOf({"query", host.uri()});
  };
  EXPECT_EQ(count_with(""), 2);
  EXPECT_EQ(count_with("emits.on.close=true\n"), 3);
  EXPECT_EQ(count_with("retention.ms=9223372036854775807\n"), 4);
}

TEST(KafkaQuery, TestsKeys) {
  EXPECT_EQ(CountOf(Counts({"--key", "bob"})), 1);
  EXPECT_EQ(CountOf(Counts({"--key", "bo"})), 0);
  EXPECT_EQ(CountOf(Counts({"--key", "carol"})), 0);
  EXPECT_EQ(CountOf(Counts({"--key-prefix", "bo"})), 1);
  EXPECT_EQ(CountOf(Counts({"--where", "key=zoë,alice,nobody"})), 2);
  EXPECT_EQ(CountOf(Counts({"--where", "key=zoë,alice", "--where", "key=bob,alice"})), 1);
  EXPECT_EQ(CountOf(Counts({"--where", "key!=bob"})), 2);
  EXPECT_EQ(CountOf(Clicks({"--where", "key=alice,bob"})), 3);
  EXPECT_EQ(CountOf(Clicks({"--key-prefix", "al"})), 2);
  EXPECT_EQ(CountOf(Joined({"--key=-5"})), 2);
  EXPECT_EQ(CountOf(Orders({"--where", "key<0"})), 1);
  EXPECT_EQ(CountOf(Visits({"--key", "123E4567-E89B-12D3-A456-426614174000"})), 2);
}

TEST(KafkaQuery, TestsValuesWindowsTimestampsAndHeaders) {
  EXPECT_EQ(CountOf(Counts({"--where", "value>-7"})), 2);
  EXPECT_EQ(CountOf(Counts({"--where", "timestamp<=1700049600001", "--where", "value<0"})), 1);
  EXPECT_EQ(CountOf(Clicks({"--where", "window.start>=1700049720000"})), 2);
  EXPECT_EQ(CountOf(Clicks({"--where", "window.end=1700049720000"})), 1);
  EXPECT_EQ(CountOf(Clicks({"--limit", "2", "--state", "clicks", "--operator", "clicks"})), 2);
  EXPECT_EQ(CountOf(Joined({"--where", "value=-0.1"})), 1);
  EXPECT_EQ(CountOf(Visits({"--where", "headers.trace=a1"})), 1);
}

TEST(KafkaQuery, FollowsPathsInJson) {
  EXPECT_EQ(CountOf(Orders({"--where", "value.price=10.5"})), 1);
  EXPECT_EQ(CountOf(Orders({"--where", "value.price>=9"})), 2);
  EXPECT_EQ(CountOf(Orders({"--where", "value.items.*=sock"})), 1);
  EXPECT_EQ(CountOf(Orders({"--where", "value.items.0=sock"})), 0);
  EXPECT_TRUE(Holds(RunTool(Orders({"--where", "value.prise=9"})).err, "at 'value.prise'"));

  const OneValue odd(R"( {"a\u0062": [true, null, {}], "id": 9007199254740993, "t": "\u202e"} )");
  EXPECT_TRUE(Holds(MustRunTool(odd.As("json")),
                    R"({"ab":[true,null,{}],"id":"9007199254740993","t":"\u202e"})"));
  EXPECT_EQ(CountOf(odd.As("json", {"--where", "value.ab.0=true"})), 1);
  EXPECT_EQ(CountOf(odd.As("json", {"--where", "value.ab.1!=x"})), 0);
  EXPECT_EQ(CountOf(odd.As("json", {"--where", "value.id=9007199254740992"})), 0);
}

TEST(KafkaQuery, FindsAKeyOfJsonInAnySpacing) {
  KafkaHost host;
  auto store = Must(kafka::KeyValueStore::Open(host.backend(), 0));
  for (const char* key : {R"({ "id": 1 })", R"({"id":2})"}) Must(store.Put(key, ""));
  host.Save();
  EXPECT_EQ(CountOf(Command(host.uri(), "json", "void", {"--key", R"({"id":1})"})), 1);
  EXPECT_EQ(CountOf(Command(host.uri(), "json", "void", {"--where", "key.id>1"})), 1);
}

TEST(KafkaQuery, RefusesConditionsThatCannotApply) {
  EXPECT_TRUE(FailsWith(Counts({"--where", "window.start>0"}), "it has key, value, timestamp."));
  EXPECT_TRUE(FailsWith(Visits({"--where", "timestamp>0"}), "no field 'timestamp'"));
  EXPECT_TRUE(FailsWith(Counts({"--where", "value.price>0"}), "serde json"));
  EXPECT_TRUE(FailsWith(Counts({"--where", "value=many"}), "'many'"));
  EXPECT_TRUE(FailsWith(Counts({"--where", "timestamp>noon"}), "milliseconds"));
  EXPECT_TRUE(FailsWith(Visits({"--where", "key=123"}), "serde uuid"));
  EXPECT_TRUE(FailsWith(Orders({"--key-prefix", "1"}), "serde long"));
  EXPECT_TRUE(FailsWith(Clicks({"--state", "keys"}), "no state 'keys'"));
}

TEST(KafkaQuery, ReadsLittleForOneKey) {
  KafkaHost plain;
  KafkaHost timed;
  auto values = Must(kafka::KeyValueStore::Open(plain.backend(), 0));
  auto windows = Must(kafka::TimedStore::Open(timed.backend(), {.segment = 1000}));
  std::mt19937_64 random(1);
  for (int key = 0; key < 20'000; ++key) {
    std::string value;
    while (value.size() < 500) value += std::to_string(random());
    Must(values.Put(std::to_string(key), value));
    Must(windows.Put({std::to_string(key), 5}, value));
  }
  for (KafkaHost* host : {&plain, &timed}) {
    Must(host->backend().Compact());
    host->Save(host == &timed ? "kind=window\nretention.ms=9\nwindow.ms=1\nstream.time=5\n" : "");
    for (const Words& flags : {Words{"--key=12", "--stats"}, {"--where=key=12", "--stats"}}) {
      const std::string stats = RunTool(Command(host->uri(), "string", "string", flags)).err;
      EXPECT_EQ(Field(stats, "entries"), 1);
      EXPECT_LT(Field(stats, "bytes_read"), Field(stats, "bytes_total") / 10);
    }
  }
}

TEST(KafkaSerdes, HaveTheNamesOfKafkasClassesToo) {
  const std::string package = "org.apache.kafka.common.serialization.";
  const OneValue one("\1");
  for (const std::string& name :
       {"boolean"s, package + "Serdes$BooleanSerde", package + "BooleanDeserializer"}) {
    EXPECT_TRUE(Holds(MustRunTool(one.As(name)), R"("value":true})"));
  }
  for (const std::string& name :
       {"byte-array"s, "byte-buffer"s, package + "Serdes$ByteArraySerde"}) {
    EXPECT_TRUE(Holds(MustRunTool(one.As(name)), R"("value":{"hex":"01"}})"));
  }
  EXPECT_TRUE(Holds(MustRunTool(OneValue("").As("void")), R"("value":null})"));
  EXPECT_TRUE(FailsWith(one.As("com.example.StringSerde"), "is none of string, long"));
}

TEST(KafkaSerdes, NameTheEntryThatDoesNotFit) {
  const OneValue odd("\2\xff\0"s);
  for (const char* serde : {"string", "long", "integer", "short", "double", "float", "boolean",
                            "uuid", "void", "json"}) {
    EXPECT_TRUE(
        FailsWith(odd.As(serde), R"(key "k": its value does not fit --value-serde )"s + serde));
  }
  EXPECT_TRUE(FailsWith(OneValue("\2").As("boolean"), "neither 0 nor 1"));
  EXPECT_TRUE(FailsWith(Command(Fixture("clicks"), "long", "integer", {}),
                        R"(key {"hex":"626f62"} in window {"start":1700049720000,)"));
}

TEST(KafkaDump, RefusesWhatItsDescriptionDoesNotExplain) {
  EXPECT_TRUE(FailsWith(OneValue("short", "format=timestamped\n").As("bytes"), "timestamped"));
  for (const std::string& headers : {"\x7e"s, "\1"s, "\2\1"s, "\4\2\x7e"s}) {
    const OneValue value(headers + "12345678", "format=headers\n");
    EXPECT_TRUE(FailsWith(value.As("bytes"), "not in the store's format, headers"));
  }
  const OneValue later("", "kind=versioned\n");
  EXPECT_TRUE(FailsWith(later.As("bytes"), "its kind is 'versioned'"));
  EXPECT_TRUE(RunTool({"verify", later.uri()}).ok());
}

}  // namespace
}  // namespace weir::test
