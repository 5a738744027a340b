// Queries and columns on rows of Flink SQL, Avro records and subclasses.

#include <array>
#include <filesystem>

#include "commands/helpers.h"
#include "support/assertions.h"
#include "tools/inspect/query/changed_fields.h"

namespace weir::test {
namespace {

class FlinkTypes : public ToolTest {
 protected:
  FlinkTypes() {
    for (const std::string name : {"sql", "serializers"}) {
      std::filesystem::copy(WEIR_SAVEPOINTS "/" + name, dir / name);
    }
  }

  // The flags are not split at spaces.
  ToolResult Query(const std::string& state, const std::string& flag, const std::string& value) {
    return RunTool({"query", dir / "serializers", "--count", "--state", state, flag, value});
  }
  void ExpectHits(const std::string& state, const Words& conditions, int hits) {
    for (const std::string& condition : conditions) {
      const ToolResult result = Query(state, "--where", condition);
      EXPECT_EQ(result.out, std::to_string(hits) + '\n') << condition << ' ' << result.err;
    }
  }
};

TEST_F(FlinkTypes, ASqlKeyIsFoundAsJsonOrAsText) {
  for (const std::string key : {"k", R"(["k"])", R"({"kind":"+I","fields":["k"]})"}) {
    EXPECT_EQ(Weir("query sql --count --key " + key), "2\n") << key;
  }
  EXPECT_EQ(Weir("query sql --count --key K"), "0\n");
  EXPECT_EQ(Weir(R"(query serializers --count --state texts --key ["k",null])"), "1\n");
  for (const std::string unfit : {"k,1", R"({"hex":"00000000000000006b00000000000081"})"}) {
    EXPECT_TRUE(Holds(Try("query sql --key " + unfit).err, "is no RowData<STRING>"));
  }
}

TEST_F(FlinkTypes, ConditionsReachIntoRowsAndRecords) {
  for (const auto& [state, holds, fails] : std::vector<std::array<std::string, 3>>{
           {"numbers", "value.8<-5", "value.7>0.1"},
           {"texts", "value.2=12345678", "value.1=12345678"},
           {"times", "value.0<1970-01-01", "value.4>1971-01-01"},
           {"nested", "value.0.0.on=true", "value.0.0.0=false"},
           {"external", "n=1", "value.1=2"},
           {"avro", "part.next.weight<0", "price>0"},
           {"subclasses", "radius=1.5", "side=t"}}) {
    const std::string query = "query serializers --count --state " + state + " --where ";
    EXPECT_EQ(Weir(query + holds), "1\n") << holds;
    EXPECT_EQ(Weir(query + fails), "0\n") << fails;
  }
}

// The row has 1969-12-31, 23:59:59.123, the two together, the same with 7 ns more, and the instant
// 1970-01-01T00:00:01.000002Z.
TEST_F(FlinkTypes, TimesCompareAsTimesHoweverTheyAreSpelled) {
  ExpectHits("times",
             {"value.0=1969-12-31T00:00", "value.0>1969-2-1", "value.0>1969", "value.1>9:00:00",
              "value.1=23:59:59.1230", "value.2=1969-12-31 23:59:59.123", "value.2^=1969-12-31 23",
              "value.3>1969-12-31 23:59:59.123", "value.4=1970-01-01T01:00:01.000002+01:00",
              "value.4=1969-12-31 18:30:01.000002-0530", "value.4>1970-01-01 00:00:01"},
             1);
  ExpectHits("times",
             {"value.0<1969-2-1", "value.1<9:00", "value.2!=1969-12-31 23:59:59.123",
              "value.2>1969-12-31 23:59:59.5", "value.4<1970-01-01T00:30:00+01:00"},
             0);
  ExpectHits("external", {"at<=1970-01-01T00:00", "at=1970"}, 1);
}

TEST_F(FlinkTypes, WhatIsNoTimeOfTheFieldsFormIsRefused) {
  for (const std::string condition :
       {"value.0>12-banana", "value.0<1970-02-30", "value.0>9:00", "value.1>1970-01-01",
        "value.1<24:00", "value.2<1970-01-01T00:00:00Z", "value.2!=1970-01-01T00:00+01:00",
        "value.4>1970-01-01T00:00+25:00", "value.4>1700000000"}) {
    const ToolResult result = Query("times", "--where", condition);
    EXPECT_EQ(result.exit_code, 1) << condition;
    EXPECT_TRUE(Holds(result.err, "write a time")) << condition;
  }
}

TEST_F(FlinkTypes, BothSortsOfRowHaveTheSamePaths) {
  ExpectHits("texts",
             {"row_kind=DELETE", "value.row_kind=-D", "row_kind!=+I", "value.fields.2=12345678"},
             1);
  ExpectHits("texts", {"row_kind=INSERT", "row_kind!=DELETE", "row_kind!=-D"}, 0);
  for (const std::string condition : {"value.1=a", "value.fields.1=a", "row_kind=UPDATE_AFTER"}) {
    const std::string query = "query " WEIR_SAVEPOINTS "/types --operator built-in --state row ";
    EXPECT_EQ(Weir(query + "--count --where " + condition), "1\n") << condition;
  }
}

TEST(ChangedRows, AreNamedAsConditionsNameThem) {
  const auto changes = [](std::string_view before, std::string_view after) {
    std::string text;
    Must(query::ForEachChangedField(before, after, [&](const query::ChangedField& field) {
      text.append(field.path).append(" ").append(field.before).append(field.after) += ';';
      return Status();
    }));
    return text;
  };
  const std::string deleted = R"({"kind":"-D","fields":[1,2]})";
  EXPECT_EQ(changes("[1,3]", deleted), R"(value.row_kind "+I""-D";value.1 32;)");
  EXPECT_EQ(changes(R"({"kind":"-D","fields":[1,4]})", deleted), "value.1 42;");
  EXPECT_EQ(changes(R"({"kind":"a","fields":[1]})", R"({"kind":"a","fields":[2]})"),
            "value.fields.0 12;");
}

TEST_F(FlinkTypes, AStarIsAnyElementOfAnArray) {
  ExpectHits("nested", {"value.0.*.on=true"}, 1);
  ExpectHits("nested", {"value.0.*.on=false"}, 0);
  const std::string query = "query " WEIR_SAVEPOINTS "/types --operator built-in --state list ";
  EXPECT_EQ(Weir(query + "--count --where value.*=2"), "1\n");
  EXPECT_EQ(Weir(query + "--count --where value.*>2"), "0\n");
  ExpectRefusal(query + "--where value.*.price=2", 1, "no entry has a field");
}

TEST_F(FlinkTypes, TimersHaveATimestampThoughNoneIsPending) {
  EXPECT_EQ(Weir("query sql --count --where timestamp<5"), "0\n");
  EXPECT_EQ(Weir("query sql --count --where .timestamp>5"), "0\n");
  ExpectRefusal("query serializers --state texts --where timestamp<5", 1, "no entry has a field");
}

TEST_F(FlinkTypes, AnUnquotedNullIsANullFieldOfAKey) {
  for (const std::string flag : {"--key", "--key-prefix"}) {
    EXPECT_EQ(Query("texts", flag, "k,null").out, "1\n") << flag;
    EXPECT_EQ(Query("texts", flag, R"(k,"null")").out, "0\n") << flag;
  }
}

TEST_F(FlinkTypes, ACommaEndsTheOnlyFieldOfAKey) {
  EXPECT_EQ(Weir("query sql --count --key-prefix k,"), "2\n");
  EXPECT_EQ(Weir("query sql --count --key-prefix ,"), "0\n");
}

TEST_F(FlinkTypes, EachFieldHasAColumn) {
  const auto csv = [&](const std::string& state) {
    return Weir("dump serializers --format csv --state " + state);
  };
  EXPECT_TRUE(Holds(csv("external"), "key.0,key.1,at,n,row_kind\n"));
  EXPECT_TRUE(Holds(csv("external"), ",k,,1970-01-01T00:00:00Z,1,"));
  EXPECT_TRUE(Holds(csv("texts"), R"(,k,,"",1234567,12345678,)"));
  EXPECT_TRUE(csv("texts").ends_with(",DELETE\n"));
  EXPECT_TRUE(csv("padded --key-prefix k").ends_with(",k,,v,,INSERT\n"));
  EXPECT_TRUE(Holds(csv("subclasses"), "index,value.@class,id,radius,side\n"));
  EXPECT_TRUE(Holds(csv("avro"), ",price,day,at,part.ok,part.weight,part.next\n"));
  EXPECT_TRUE(Holds(csv("subclasses"), ",k,2,MakeSerializers$Square,0,,s\n"));
}

}  // namespace
}  // namespace weir::test
