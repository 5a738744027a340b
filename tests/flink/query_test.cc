// Queries on what inline/MakeInlineFixtures.java stored.

#include <bit>
#include <map>

#include "commands/helpers.h"
#include "savepoint/flink_bytes.h"

namespace weir::test {
namespace {

class FlinkQuery : public ToolTest {
 protected:
  FlinkQuery() { std::filesystem::copy(WEIR_INLINE_FIXTURES "/native", dir.path()); }

  // The numbers of the keys u0 to u3.
  std::string Orders(const std::string& flags) {
    const std::string answer = Weir("query . --state order " + flags);
    std::string numbers;
    for (const char number : {'0', '1', '2', '3'}) {
      if (Holds(answer, std::string(R"("key":"u)") + number)) numbers += number;
    }
    return numbers;
  }
};

TEST_F(FlinkQuery, NumbersAndTimesCompareByTheirValues) {
  const std::map<std::string, std::string> answers = {{"amount>9", "03"},
                                                      {"amount=10.5,1200000000", "03"},
                                                      {"amount<-0.049", "2"},
                                                      {"count>=100", "03"},
                                                      {"count>1180591620717411303423", "3"},
                                                      {"count>1180591620717411303424", ""},
                                                      {"label>99", "03"},
                                                      {"label>\"8\"", "1"},
                                                      {"ratio>=0", "13"},
                                                      {"ratio<0", "2"},
                                                      {"ratio=NaN", "0"},
                                                      {"ratio>=NaN", ""},
                                                      {"ratio<NaN", ""},
                                                      {"serial>9223372036854775805.5", "01"},
                                                      {"at>1970-01-01T00:00:09Z", "13"},
                                                      {"at=1970-01-01T00:00:09.12Z", "1"}};
  for (const auto& [condition, keys] : answers)
    EXPECT_EQ(Orders("--where " + condition), keys) << condition;
}

TEST_F(FlinkQuery, AFloatIsTheNumberThatADumpShows) {
  const std::string header = KeyedHeader(Simple("Float"));
  const std::string data = header + Group(0, 1, Int(std::bit_cast<std::uint32_t>(0.1F)));
  Write("data", data);
  Write("_metadata",
        MetadataWith(CanonicalHandle({header.size()}, RelativeFile("data", data.size()))));
  for (const std::string condition : {"=0.1", "<=0.1", "<0.1000000001", "<1e39"}) {
    EXPECT_TRUE(Holds(Weir("query . --where value" + condition), R"("value":0.1})")) << condition;
  }
  EXPECT_EQ(Weir("query . --where value>0.1"), "");
}

TEST_F(FlinkQuery, OnlyTheFilesWithTheStateAreRead) {
  const std::string query = "query " WEIR_FLINK_FIXTURES "/job/chk-1 --stats --state sum";
  const ToolResult pruned = Try(query);
  const ToolResult whole = Try(query + " --no-prune");
  EXPECT_EQ(Field(pruned.err, "entries"), 4);
  EXPECT_EQ(pruned.out, whole.out);
  EXPECT_LT(Field(pruned.err, "files_read"), Field(whole.err, "files_read"));
}

TEST_F(FlinkQuery, NumbersInOneStateAreFoundBesideTextInAnother) {
  for (const std::string form : {"/native", "/canonical"}) {
    const ToolResult result = Try("query " WEIR_FLINK_FIXTURES + form + " --where value>9");
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_TRUE(Holds(result.out, R"("state":"sum")"));
    EXPECT_TRUE(Holds(result.err, "also holds text that is no number"));
  }
}

TEST_F(FlinkQuery, EachValueOfAConditionMatchesInTheStatesThatCanHoldIt) {
  const std::string query = "query " WEIR_FLINK_FIXTURES "/native --where value=";
  const Words sums = LinesWith(Weir(query + "15"), R"("state":"sum")");
  EXPECT_EQ(sums.size(), 1);
  EXPECT_EQ(LinesWith(Weir(query + "15,abc"), R"("state":"sum")"), sums);
  EXPECT_EQ(Try(query + "15,abc --state sum").exit_code, 1);
}

TEST_F(FlinkQuery, AKeyOrValueThatOnlyJavaCanDecodeIsAnErrorThatNamesTheSerializer) {
  for (const std::string flags :
       {"--key u2", "--key 12", "--where key=u2", "--state visits --where name=u2"}) {
    const std::string state = flags.starts_with("--state") ? "" : "--state kryo ";
    ExpectRefusal("query . " + state + flags, 1, "Kryo<java.lang.String>");
  }
  for (const std::string condition : {"value=2", "value.price>2", "price>2"}) {
    ExpectRefusal("query . --state kryo --where " + condition, 1, "Kryo<java.lang.Long>");
  }
}

TEST_F(FlinkQuery, TheCertainHitsComeBeforeTheError) {
  const ToolResult result = Try("query . --key u2");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(LinesWith(result.out, R"("key":"u2")").size(), 2);
}

TEST_F(FlinkQuery, AnOpaqueKeyIsFoundByItsHexInMapsToo) {
  const std::string line = Split(Weir("query . --state kryo"), '\n').at(0);
  const std::size_t start = line.find(R"({"hex")");
  const std::string key = line.substr(start, line.find('}', start) + 1 - start);
  const std::string answer = Weir("query . --key " + key);
  EXPECT_EQ(LinesWith(answer, line).size(), 1);
  EXPECT_EQ(LinesWith(answer, R"("state":"visits")").size(), 1);
}

TEST_F(FlinkQuery, AnOperandOfAnotherTypeIsAnError) {
  ExpectRefusal("query . --state order --where amount>cheap", 1, "BigDec");
  ExpectRefusal("query . --state order --where at>1700000000000", 1, "Instant");
  ExpectRefusal("query . --state order --where value=1", 1, "Order");
  EXPECT_EQ(Orders("--key u9"), "");
  EXPECT_EQ(Orders("--key \"u1\""), "1");
}

TEST_F(FlinkQuery, DiffSeesTheStateOfACoordinator) {
  EXPECT_EQ(Weir("diff . " WEIR_INLINE_FIXTURES "/native --json"), "");
  std::string metadata = Read("_metadata");
  const std::string uid = "whose uid is long";
  // Its id, parallelism and max parallelism, and a handle: a type, a name, a size and the bytes.
  std::size_t at = metadata.rfind(uid) + uid.size() + 16 + 4 + 4 + 1;
  at += 2 + static_cast<unsigned char>(metadata[at + 1]) + 4;
  metadata[at] ^= 1;
  Write("_metadata", metadata);
  EXPECT_TRUE(
      Holds(Weir("diff . " WEIR_INLINE_FIXTURES "/native --json"), R"("aspect":"unnamed")"));
}

}  // namespace
}  // namespace weir::test
