// Numbers compare as numbers, whatever holds them.

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "commands/helpers.h"
#include "commands/sample_job.h"
#include "support/assertions.h"
#include "tools/input/line_reader.h"

namespace weir::test {
namespace {

using Keys = std::set<std::string>;

class Numbers : public ToolTest {
 protected:
  // The keys of the hits, which pruning must not change.
  Keys Hits(const std::string& root, const std::string& condition) {
    const std::string answer = Weir("query " + root + " --where " + condition);
    EXPECT_EQ(Weir("query " + root + " --no-prune --where " + condition), answer) << condition;
    Keys keys;
    for (const std::string& line : Split(answer, '\n')) {
      const std::size_t start = line.find(R"("key":)") + 6;
      std::string key = line.substr(start, line.find(R"(,"namespace")") - start);
      std::erase_if(key, [](char c) { return c == '[' || c == ']' || c == '"'; });
      keys.insert(key);
    }
    return keys;
  }

  // The table of fixtures/numbers.csv, in which each row has a file of its own.
  void ExpectAnswersOfTheTable(const std::string& root) {
    const std::map<std::string, Keys> answers = {
        {"n>=64", {"64", "100", "64.0", "1e3", "wide", "wider"}},
        {"n<9", {"-5", ".5", "007"}},
        {"n<=9", {"-5", ".5", "007", "9"}},
        {"n=64", {"64", "64.0"}},
        {"n=1000,0.50,-5.0", {"1e3", ".5", "-5"}},
        {"n>9007199254740992", {"wider"}},
        {"n=9007199254740992", {"wide"}},
        {"n=7", {}},
        {"n=007", {"007"}},
        {"n=\"64\"", {"64"}},
        {"n>\"9007199254740993\"", {"NA"}},
        {"n=NA,9", {"NA", "9"}},
        {"k>99", {"100", "1e3"}}};
    for (const auto& [condition, keys] : answers)
      EXPECT_EQ(Hits(root, condition), keys) << condition;
  }

  std::int64_t FilesRead(const std::string& query) {
    return Field(Try("query --stats " + query).err, "files_read");
  }
};

TEST_F(Numbers, InTheTextColumnsOfAReplay) {
  Replay(WEIR_COMMANDS_FIXTURES
         "/numbers.csv --key k --index n --snapshot-every 3 --snapshots snaps");
  ExpectAnswersOfTheTable("snaps");
  Weir("export snaps --to copy --cluster-by n --file-entries 1");
  ExpectAnswersOfTheTable("copy");
  EXPECT_EQ(FilesRead("copy --state latest --where n<0"), 1);
  EXPECT_EQ(FilesRead("copy --state latest --where n=64"), 2);
}

TEST_F(Numbers, BehindFiltersOfFormat1) {
  ExpectAnswersOfTheTable(WEIR_COMMANDS_FIXTURES "/numbers-format-1");
}

TEST_F(Numbers, ThatAreCloseShareAClusteredFile) {
  std::string rows = "k,n\n";
  for (int n = 0; n < 200; ++n) rows += fmt::format("{0},{0}\n", n);
  Write("in.csv", rows);
  Replay("in.csv --key k --snapshots snaps");
  Weir("export snaps --to copy --cluster-by n --file-entries 20");
  EXPECT_EQ(Hits("copy", "n<15").size(), 15);
  EXPECT_EQ(FilesRead("copy --state latest --where n<15"), 1);
}

TEST_F(Numbers, TextThatOnlyLooksLikeOneIsNamed) {
  Write("in.csv", "k,day,price\na,2013-01-31,\"1,5\"\nb,2012-01-31,7\nc,2012-01-31,NA\n");
  Replay("in.csv --key k --index day,price --snapshots snaps");
  for (const std::string flag : {"", " --no-prune"}) {
    ExpectRefusal("query snaps --where day>=2013" + flag, 1, "put '2013' in double quotes");
    EXPECT_TRUE(Holds(Try("query snaps --where price>1" + flag).err, "such as '1,5'"));
  }
  EXPECT_EQ(Hits("snaps", "day>=\"2013\""), Keys{"a"});
  EXPECT_EQ(Hits("snaps", "day>=2013-01"), Keys{"a"});
  EXPECT_EQ(Hits("snaps", "price>1"), Keys{"b"});
}

TEST_F(Numbers, InOneStateAreFoundBesideTextInAnother) {
  Write("in.csv", "k,rows\na,x1\n");  // The input's position has a number of this name.
  Replay("in.csv --key k --snapshots snaps");
  const ToolResult result = Try("query snaps --where rows>0");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(Holds(result.out, R"("rows":1,)"));
}

TEST_F(Numbers, AreNotOrderedByAValueThatOnlyLooksLikeOne) {
  Write("in.csv", "k,price,hash\na,10,12\nb,7,3f\nc,NA,c4\n");
  Replay("in.csv --key k --index price,hash --snapshots snaps");
  for (const std::string condition : {"price>$8", "price<$8", "price<8EUR --no-prune"}) {
    const ToolResult result = Try("query snaps --where " + condition);
    EXPECT_EQ(result.exit_code, 1) << condition;
    EXPECT_TRUE(Holds(result.err, "field 'price' holds numbers, but")) << condition;
  }
  EXPECT_EQ(Hits("snaps", "price<\"8EUR\""), (Keys{"a", "b"}));
  EXPECT_EQ(Hits("snaps", "hash<4a"), (Keys{"a", "b"}));
}

TEST_F(Numbers, AndTextInConditionsAsPeopleTypeThem) {
  Write("in.csv", "k,n,dest\na,10,SFO\nb,7,LAX\nc,>9, LAX\n");
  Replay("in.csv --key k --snapshots snaps");
  const std::map<std::string, std::string> spellings = {{"n >= 8", "n>=8"},
                                                        {"dest = SFO", "dest=SFO"},
                                                        {"dest = SFO, LAX ", "dest=SFO,LAX"},
                                                        {R"(dest = SFO, "LAX")", "dest=SFO,LAX"},
                                                        {R"(dest=" LAX")", "k=c"},
                                                        {R"(n=">9")", "k=c"}};
  for (const auto& [typed, plain] : spellings) {
    EXPECT_EQ(RunTool({"query", "snaps", "--where", typed}, options).out,
              Weir("query snaps --where " + plain))
        << typed;
  }
  EXPECT_TRUE(Holds(RunTool({"query", "snaps", "--where", "dest=SFO, LAX"}, options).err,
                    "the spaces around ' LAX' count"));
  ExpectRefusal("query snaps --where n=>9", 2, "write >= to compare");
  ExpectRefusal("query snaps --where n=<9", 2, "write <= to compare");
}

TEST_F(Numbers, InAPriceList) {
  SKIP_WITHOUT_SHARED(kPrices);
  auto lines = Must(input::LineReader::Open(Must(input::OpenSource(SharedPath(kPrices)))));
  Must(lines.Next());
  Keys large;
  while (Must(lines.Next())) {
    const Words row = Split(std::string(lines.line()), ',');
    large.erase(row.at(1));
    if (std::stod(row.at(3)) >= 64) large.insert(row[1]);
  }
  Link(kPrices, "prices.csv.gz");
  Replay("prices.csv.gz --key machine_type --index cpu --snapshots snaps");
  EXPECT_GT(large.size(), 100);
  EXPECT_EQ(Hits("snaps", "cpu>=64"), large);
}

// A long double holds each of these integers and floats exactly, and compares as IEEE 754 says.
TEST_F(Numbers, InTypedFieldsWhateverTheOperand) {
  SampleJob job(1, {});
  std::map<std::string, std::map<std::string, long double>> fields;
  for (int key = 0; key < 60; ++key) {
    const Sample sample = job.RandomSample();
    std::string bytes;
    Encode(sample, bytes);
    job.Put(key, bytes);
    fields["id"][std::to_string(key)] = sample.id;
    fields["mask"][std::to_string(key)] = sample.mask;
    fields["ratio"][std::to_string(key)] = sample.ratio;
    fields["weight"][std::to_string(key)] = sample.weight;
  }
  job.Publish(dir / "root");
  Weir("export root --to copy --cluster-by id,ratio --file-entries 4");
  for (const auto& [field, values] : fields) {
    for (const std::string operand : {"0", "-0", "9.5", "1e1", "-1e30", "1e30"}) {
      const long double number = std::stold(operand);
      std::map<std::string, Keys> expected = {
          {"=", {}}, {"<", {}}, {"<=", {}}, {">", {}}, {">=", {}}};
      for (const auto& [key, value] : values) {
        if (value == number) expected["="].insert(key);
        if (value < number) expected["<"].insert(key);
        if (value <= number) expected["<="].insert(key);
        if (value > number) expected[">"].insert(key);
        if (value >= number) expected[">="].insert(key);
      }
      for (const auto& [sign, keys] : expected) {
        const std::string condition = fmt::format("{}{}{}", field, sign, operand);
        EXPECT_EQ(Hits("copy", condition), keys) << condition;
      }
    }
  }
  for (const std::string sign : {"<", "<=", ">", ">="}) {
    EXPECT_EQ(Hits("copy", "ratio" + sign + "NaN"), Keys()) << sign;
  }
}

TEST_F(Numbers, ThatAFloatCannotHoldLieBetweenItsValues) {
  SampleJob job(1, {});
  const std::map<int, Sample> samples = {{1, {.ratio = 0x1p53, .weight = 0x1p24F}},
                                         {2, {.ratio = 0x1p53 + 2, .weight = 0x1p24F + 2}},
                                         {3, {.ratio = 0.1, .weight = 0.1F}},
                                         {4, {.ratio = 0, .weight = -0.0F}},
                                         {5, {.ratio = HUGE_VAL, .weight = HUGE_VALF}},
                                         {6, {.ratio = -0x1p100, .weight = -0x1p50F}}};
  for (const auto& [key, sample] : samples) {
    std::string bytes;
    Encode(sample, bytes);
    job.Put(key, bytes);
  }
  job.Publish(dir / "root");
  Weir("export root --to copy --cluster-by weight --file-entries 1");
  const std::map<std::string, std::string> answers = {
      {"weight<16777217", "1346"},
      {"weight<=16777217", "1346"},
      {"weight>=16777217", "25"},
      {"weight=16777217", ""},
      {"weight>16777215.9", "125"},
      {"weight<=16777215.9", "346"},
      {"weight=16777217,16777218", "2"},
      {"weight=0.1", "3"},
      {"weight>0.1", "125"},
      {"weight<0.1000000001", "346"},
      {"weight=-1.1258999e15", "6"},
      {"weight=-1125899906842624", "6"},
      {"weight<1e39", "12346"},
      {"weight>1e39", "5"},
      {"weight=1e39", ""},
      {"weight>-1e39", "123456"},
      {"weight<1e-50", "46"},
      {"weight<=-1e-50", "6"},
      {"weight=1e-50", ""},
      {"ratio<9007199254740993", "1346"},
      {"ratio>=9007199254740993", "25"},
      {"ratio=9007199254740993", ""},
      {"ratio=-1267650600228229401496703205376", "6"},
      {"ratio<=1e400", "12346"},
      {"ratio>-1e-400", "12345"},
      {"id<Infinity", "123456"},
      {"mask<=-Infinity", ""}};
  for (const auto& [condition, keys] : answers) {
    EXPECT_EQ(fmt::format("{}", fmt::join(Hits("copy", condition), "")), keys) << condition;
  }
  EXPECT_EQ(FilesRead("copy --where weight=16777217"), 0);
}

TEST_F(Numbers, AmongOtherValuesMatchInEachStateThatCanHoldThem) {
  Write("in.csv", "k,rows\na,abc\nb,x\n");  // The input's position has a number of this name.
  Replay("in.csv --key k --snapshots snaps");
  for (const std::string values : {"2,abc", "abc,2"}) {
    const std::string answer = Weir("query snaps --where rows=" + values);
    EXPECT_EQ(Split(answer, '\n').size(), 2);
    EXPECT_TRUE(Holds(answer, R"("rows":2,)"));
    EXPECT_TRUE(Holds(answer, R"("rows":"abc")"));
  }
}

TEST_F(Numbers, BesideAValueThatFitsNoStateAreRefused) {
  SampleJob(1, {}).Publish(dir / "root");
  ExpectRefusal("query root --where id=5,abc", 1, "'abc' is not a valid i64");
}

TEST_F(Numbers, AValueThatDoesNotFitItsSchemaIsAnErrorAfterTheHits) {
  SampleJob job(1, {});
  std::string bytes;
  Encode(Sample{.ratio = 1}, bytes);
  job.Put(1, "short");
  job.Put(2, bytes);
  job.Publish(dir / "root");
  const ToolResult result = Try("query root --where ratio>0");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(Holds(result.err, "state 'value' has a value that is not a valid struct<id:i64"));
  EXPECT_TRUE(Holds(result.out, R"("key":2,)"));

  job.Put(1, bytes);
  job.Publish(dir / "root");
  EXPECT_EQ(Hits("root", "ratio>0"), (Keys{"1", "2"}));
}

}  // namespace
}  // namespace weir::test
