// One state as CSV or as a table, and the fields that `diff` names.

#include <fmt/format.h>

#include "commands/helpers.h"
#include "support/assertions.h"
#include "weir/backend.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

class Columns : public ToolTest {
 protected:
  // An empty snapshot "like", whose states are named for their kinds and have values of the type.
  void Declare(const std::string& key_type, const std::string& value_type) {
    const auto backend = Must(Backend::Open({.directory = dir / "work",
                                             .operator_id = "op",
                                             .key_groups = 1,
                                             .key_schema = {key_type}}));
    const auto state = [&](const std::string& name, std::optional<Ttl> ttl = {}) {
      return StateDescriptor{.name = name,
                             .value_schema = {value_type},
                             .map_key_schema = {"tuple<string,i32>"},
                             .ttl = ttl};
    };
    Must(RawValueState::Declare(*backend, state("value")));
    Must(RawListState::Declare(*backend, state("list", Ttl{.duration = INT64_MAX / 2})));
    Must(RawMapState::Declare(*backend, state("map")));
    Must(TimerQueue::Declare(*backend, state("timer"), TimeDomain::kEventTime));
    Must(BroadcastState::Declare(*backend, state("broadcast")));
    const PendingSnapshot snapshot = Must(Must(Repository::Open(dir / "like")).Begin({"op"}));
    snapshot.Add(Must(backend->Snapshot()));
    Must(snapshot.Publish());
  }

  // Each entry is a kind, and the members of a line that follow it.
  void Store(const std::string& root,
             const std::vector<std::pair<std::string, std::string>>& entries) {
    std::string lines;
    for (const auto& [kind, members] : entries) {
      lines += fmt::format(R"({{"operator":"op","subtask":0,"state":"{0}","kind":"{0}",{1}}})",
                           kind, members) +
               '\n';
    }
    Write("lines", lines);
    Weir("import lines --like like --to " + root);
  }

  // The CSV field of each value, which get the keys 0, 1 and so on.
  Words FieldsOf(const std::string& type, const Words& values) {
    Declare("u8", type);
    std::vector<std::pair<std::string, std::string>> entries;
    entries.reserve(values.size());
    for (const std::string& value : values) {
      entries.emplace_back("value", fmt::format(R"("key":{},"value":{})", entries.size(), value));
    }
    Store("s", entries);
    Words fields = Split(Weir("dump s --state value --format csv"), '\n');
    fields.erase(fields.begin());
    for (std::string& row : fields) row.erase(0, row.find(",,") + 2);
    return fields;
  }
};

TEST_F(Columns, RecordsAreSpreadAndListsInThemStayJson) {
  Declare("tuple<string,i64>",
          "struct<a:optional<struct<b:i32,c:string>>,tags:list<string>,raw:bytes>");
  Store("s",
        {{"value",
          R"("key":["x",1],"value":{"a":{"b":-5,"c":"y,]\""},"tags":["t"],"raw":{"hex":"00"}})"},
         {"value", R"("key":["y",2],"value":{"a":null,"tags":[],"raw":{"hex":""}})"},
         {"value", R"("key":["z",3],"value":{"raw_hex":"07"})"}});
  EXPECT_EQ(Weir("dump s --state value --format csv"),
            R"(subtask,key_group,key.0,key.1,namespace,a.b,a.c,tags,raw
0,0,x,1,,-5,"y,]""","[""t""]","{""hex"":""00""}"
0,0,y,2,,,,[],"{""hex"":""""}"
0,0,z,3,,"{""raw_hex"":""07""}",,,
)");
}

TEST_F(Columns, EachKindHasTheColumnsOfItsLines) {
  Declare("string", "i32");
  Store("s",
        {{"list",
          R"("key":"k","value":[{"ttl_timestamp":7,"value":1},{"ttl_timestamp":8,"value":2}])"},
         {"map", R"("key":"k","user_key":["u",4],"filter_times":{"0":9},"value":3)"},
         {"timer", R"("key":"k","namespace":{"hex":"01"},"timestamp":-1)"},
         {"broadcast", R"("user_key":["u",5],"value":6)"},
         {"broadcast", R"("user_key":["v",5],"value":7)"}});
  const auto csv = [&](const std::string& flags) {
    return Weir("query s --format csv --state " + flags);
  };
  EXPECT_EQ(
      csv("list"),
      "subtask,key_group,key,namespace,index,value,ttl_timestamp\n0,0,k,,0,1,7\n0,0,k,,1,2,8\n");
  EXPECT_EQ(csv("map"), R"(subtask,key_group,key,namespace,user_key.0,user_key.1,value,filter_times
0,0,k,,u,4,3,"{""0"":9}"
)");
  EXPECT_EQ(csv("timer"), R"(subtask,key_group,key,namespace,timestamp
0,0,k,"{""hex"":""01""}",-1
)");
  EXPECT_EQ(csv("broadcast --where user_key.0!=u"),
            "subtask,user_key.0,user_key.1,value\n0,v,5,7\n");
  EXPECT_EQ(csv("value"), "subtask,key_group,key,namespace,value\n");
  EXPECT_EQ(Weir("dump s --count"), "5\n");
  EXPECT_EQ(Weir("dump s --operator op --limit 2 --count"), "2\n");
}

TEST_F(Columns, TextStaysTextAndNullDiffersFromEmptyText) {
  EXPECT_EQ(FieldsOf("optional<string>", {"null", R"("")", R"("null")", R"("=1+1")", R"("-5")",
                                          R"("@x")", R"(" é")", R"({"hex":"ff"})"}),
            (Words{"", R"("")", "null", R"("'=1+1")", "-5", R"("'@x")", R"(" é")",
                   R"("{""hex"":""ff""}")"}));
}

TEST_F(Columns, WithoutTheGuardTextThatLooksLikeAFormulaIsUnchanged) {
  Declare("string", "string");
  Store("s", {{"value", R"("key":"@bob","value":"=1,2")"}});
  const std::string csv = Weir("dump s --state value --format csv --no-formula-guard");
  EXPECT_TRUE(csv.ends_with(",@bob,,\"=1,2\"\n")) << csv;
  ExpectRefusal("dump s --no-formula-guard", 2, "only with --format csv");
}

TEST_F(Columns, AStarInAPathIsRefusedAsFlinksOnly) {
  Declare("string", "list<i32>");
  ExpectRefusal("query like --state value --where value.*=1", 1, "the step * is for Flink's state");
}

TEST_F(Columns, NumbersStayNumbersWithAllTheirDigits) {
  EXPECT_EQ(FieldsOf("tuple<i64,f64>", {R"(["-9223372036854775808","-Infinity"])", "[-1,-0.1]",
                                        R"([0,"NaN:fff8000000000000"])"}),
            (Words{"-9223372036854775808,-Infinity", "-1,-0.1", "0,NaN"}));
}

TEST_F(Columns, NoTwoHaveOneNameInAnyLetterCase) {
  Declare("struct<id:i32,shop:i32>", R"(struct<id:i32,Subtask:i32,n:i32,N:i32,"=x":i32>)");
  EXPECT_EQ(Weir("dump like --state value --format csv"),
            "subtask,key_group,key.id,shop,namespace,value.id,value.Subtask,value.n,value.N_2,"
            "value.=x\n");
}

TEST_F(Columns, ATableIsAlignedAndSafeOnATerminal) {
  Declare("string", "tuple<i32,optional<string>>");
  Store("s", {{"value", R"("key":"a","value":[-100,"\u001b[2J\n"])"},
              {"value", R"("key":"b","value":[5,null])"},
              {"value", R"("key":"c","value":[5,"null"])"},
              {"value", R"("key":"long","value":[5,""])"}});
  EXPECT_EQ(Weir("dump s --state value --format table"),
            R"(subtask  key_group  key   namespace  value.0  value.1
      0          0  a     null          -100  "\u001b[2J\n"
      0          0  b     null             5  null
      0          0  c     null             5  "null"
      0          0  long  null             5  ""
)");
}

TEST_F(Columns, MistakesAreErrorsThatPrintNoHeader) {
  Declare("i64", "i32");
  ExpectRefusal("dump like --format csv", 1, "--operator 'op' --state 'map'");
  ExpectRefusal("dump like --format table --state lost", 1, "--state 'list'");
  ExpectRefusal("dump like --format csv --state map --where x=1", 1, "user_key.0, user_key.1");
  ExpectRefusal("dump like --operator po --count", 1, "it has 'op'");
  ExpectRefusal("dump like --where value^=1", 1, "only text and bytes have prefixes");
  ExpectRefusal("dump like --where value!=x", 1, "'x'");
  ExpectRefusal("dump like --key-prefix 1", 1, "no prefix of a key of type i64");
  ExpectRefusal("dump like --format csv --count", 2, "--count");
  ExpectRefusal("dump like --format xml", 2, "'xml'");
}

TEST_F(Columns, AFieldOfTheValueComesBeforeAMemberOfItsName) {
  Declare("i64", "struct<user_key:i32>");
  Store("s", {{"map", R"("key":1,"user_key":["u",4],"value":{"user_key":5})"}});
  EXPECT_EQ(Weir("query s --state map --count --where user_key=5 --where .user_key.1=4"), "1\n");
}

using ChangedFields = Columns;

TEST_F(ChangedFields, AreNamedByTheirPaths) {
  Declare("i32", "struct<a:struct<b:i32,c:string>,tags:list<string>>");
  const std::string one = R"({"a":{"b":1,"c":"},"},"tags":["x","y"]})";
  const std::string two = R"({"a":{"b":2,"c":"},"},"tags":["w","x","y"]})";
  const auto stamped = [](int stamp, const std::string& value) {
    return fmt::format(R"({{"ttl_timestamp":{},"value":{}}})", stamp, value);
  };
  Store("before",
        {{"value", R"("key":1,"value":)" + one},
         {"list", R"("key":1,"value":[)" + stamped(1, one) + ',' + stamped(1, one) + ']'}});
  Store("after",
        {{"value", R"("key":1,"value":)" + two},
         {"list", R"("key":1,"value":[)" + stamped(1, one) + ',' + stamped(2, two) + ']'}});
  EXPECT_EQ(Weir("diff before after"), R"(~ op list key=1
    value.1.ttl_timestamp: 1 -> 2
    value.1.a.b: 1 -> 2
    value.1.tags.0: (none) -> "w"
~ op value key=1
    value.a.b: 1 -> 2
    value.tags.0: (none) -> "w"
0 added, 2 changed, 0 removed
)");
  EXPECT_TRUE(Holds(Weir("diff after before --json"),
                    R"("before":)" + two + R"(,"after":)" + one +
                        R"(,"fields":[{"field":"value.a.b","before":2,"after":1},)"
                        R"({"field":"value.tags.0","before":"w"}]})"));
}

TEST_F(ChangedFields, OfAListTooLongToHoldAreLeftOutAndBothSidesPrinted) {
  Declare("i32", "string");
  const std::string large = R"({"ttl_timestamp":1,"value":")" + std::string(3 << 20, 'x') + "\"}";
  const std::string before = '[' + large + ']';
  const std::string after = '[' + large + ',' + large + ']';
  Store("before", {{"list", R"("key":1,"value":)" + before}});
  Store("after", {{"list", R"("key":1,"value":)" + after}});
  EXPECT_TRUE(Weir("diff before after --json")
                  .ends_with(R"("before":)" + before + R"(,"after":)" + after + "}\n"));
}

}  // namespace
}  // namespace weir::test
