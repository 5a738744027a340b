// Finding checkpoints and operators, and the filters and formats of a query, on Flink's state.

#include <filesystem>

#include "commands/helpers.h"
#include "savepoint/flink_bytes.h"
#include "support/assertions.h"
#include "support/s3.h"
#include "tools/inspect/flink/lookup.h"
#include "tools/inspect/flink/operator_id.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

class FlinkReading : public ToolTest {
 protected:
  FlinkReading() {
    fs::copy(WEIR_FLINK_FIXTURES, dir.path(), fs::copy_options::recursive);
    fs::copy(WEIR_INLINE_FIXTURES "/native", dir / "orders");
  }

  // The canonical savepoint, with another uid and title for the operator "store".
  void Rename(const std::string& copy, const std::string& uid, const std::string& title) {
    fs::copy(dir / "canonical", dir / copy);
    Write(copy + "/_metadata", Replaced(Read("canonical/_metadata"),
                                        Utf("KeyedProcess") + Utf("store"), Utf(title) + Utf(uid)));
  }

  // Flink's own format and Weir's must agree. MakeFixtures.java stored the numbers 0 to 11.
  int Count(const std::string& flags) {
    const std::string count = Weir("query canonical --count " + flags);
    EXPECT_EQ(Weir("query job --count " + flags), count) << flags;
    return std::stoi(count);
  }
};

TEST_F(FlinkReading, AJobsFolderMeansItsNewestCompleteCheckpoint) {
  fs::copy(dir / "job/chk-1", dir / "job/chk-10");
  for (const std::string other : {"chk-9", "chk-11", "chk-12.old"})
    fs::create_directory(dir / ("job/" + other));
  Write("job/chk-9/_metadata", "damaged");
  Write("job/chk-11/._metadata.inprogress.1", "");
  Write("job/chk-12.old/_metadata", "");
  for (const std::string command : {"dump job/", "inspect job", "verify job", "diff native job"}) {
    const ToolResult result = Try(command);
    EXPECT_TRUE(result.ok()) << result;
    EXPECT_TRUE(Holds(result.err, "newest complete checkpoint, " + dir / "job/chk-10\n"));
  }
  EXPECT_EQ(Try("dump job/chk-10/_metadata").err, "");

  // Damage is reported, and not hidden by an older one.
  fs::resize_file(dir / "job/chk-10/_metadata", 2);
  ExpectRefusal("dump job", 1, "_metadata");
  EXPECT_ERROR(flink::ResolveCheckpoint(dir / "job/chk-11"), kNotFound, "chk-N");
}

TEST_F(FlinkReading, AJobsFolderMayBeOnS3) {
  SKIP_WITHOUT_S3();
  const S3Location s3 = FreshS3Location();
  const auto store = Must(OpenObjectStore(s3.uri, s3.options()));
  for (const auto& file : fs::recursive_directory_iterator(dir / "job")) {
    if (!file.is_regular_file()) continue;
    Must(store->CreateOwn(fs::relative(file, dir.path()).string(), ReadFile(file.path())));
  }
  const ToolResult result = RunTool({"dump", s3.uri + "/job"}, {.environment = s3.environment()});
  EXPECT_EQ(result.out, Weir("dump job"));
  EXPECT_TRUE(Holds(result.err, s3.uri + "/job/chk-1"));
}

TEST(FlinkOperators, AreFoundByUidIdOrATitleThatOnlyOneHas) {
  const flink::Metadata metadata{.operators = {{.id = "1", .uid = "Join", .title = "Calc"},
                                               {.id = "2", .title = "Calc"},
                                               {.id = "3", .title = "Join"},
                                               {.id = "4", .title = "Rank[7]"},
                                               {.id = flink::OperatorIdOf("of 1.20")}}};
  const auto place = [&](std::string_view name) {
    return Must(flink::FindOperator(metadata, name)) - metadata.operators.data();
  };
  EXPECT_EQ(place("Join"), 0);
  EXPECT_EQ(place("2"), 1);
  EXPECT_EQ(place("Rank[7]"), 3);
  EXPECT_EQ(place("of 1.20"), 4);
  EXPECT_ERROR(flink::FindOperator(metadata, "Calc"), kInvalidArgument, "'2' (Calc)");
  EXPECT_ERROR(flink::FindOperator(metadata, "Rank"), kNotFound, "'4' (Rank[7])");
  EXPECT_ERROR(flink::FindOperator(metadata, ""), kNotFound, "no operator");
}

TEST_F(FlinkReading, AnOperatorWithoutAUidShowsItsTitleAndIsPairedByItsId) {
  Rename("before", "", "Join[5]");
  Rename("after", "", "Join[6]");
  const std::string id = flink::OperatorIdOf("store");
  const std::string start = R"({"operator":")" + id + R"(","operator_name":"Join[5]","subtask":)";
  EXPECT_EQ(LinesWith(Weir("dump before --operator Join[5]"), start).size(), 36);
  EXPECT_TRUE(Holds(Weir("inspect before"), id + "' (Join[5])"));
  EXPECT_EQ(Weir("diff before after --json"), "");
  EXPECT_EQ(Weir("diff before canonical --json"), "");
  EXPECT_TRUE(Holds(Weir("diff before orders --json"), id + R"(","operator_name":"Join[5]")"));
}

TEST_F(FlinkReading, ConditionsReachMapKeysTimersAndPrefixes) {
  EXPECT_EQ(Count("--operator source"), 1);
  EXPECT_EQ(Count("--where user_key>=9"), 3);
  EXPECT_EQ(Count("--where timestamp<0 --where key!=key0,key1"), 2);
  EXPECT_EQ(Count("--state map --where value^=v1"), 2);
  EXPECT_EQ(Count("--state map --where value!=v4"), 7);  // Four are null.
  EXPECT_EQ(Count("--state sum --key-prefix key"), 4);
  EXPECT_EQ(Count("--key-prefix key3"), 9);
  EXPECT_EQ(Count("--limit 5"), 5);
  EXPECT_EQ(Weir("query orders --state order --where at^=1970-01-01T00:00:09 --count"), "2\n");
  EXPECT_EQ(Weir("query orders --where user_key=r --state rules --count"), "2\n");
  ExpectRefusal("query native --state sum --where value!=x", 1, "Long");
  ExpectRefusal("query native --operator source --state sum", 1, "operator 'source' has no state");
}

TEST_F(FlinkReading, WhatFollowsAnOpaqueKeyIsNotTakenForAbsent) {
  ExpectRefusal("query orders --state visits --where user_key=1", 1, "Kryo");
  ExpectRefusal("query orders --state kryo --key-prefix u", 1, "Kryo");
  const std::string json = Weir("inspect orders --keys --json");
  EXPECT_EQ(Field(json.substr(json.find(R"("name":"kryo")")), "live_keys"), 4);
  EXPECT_EQ(LinesWith(Weir("inspect orders --keys"), "unknown").size(), 1);
}

TEST_F(FlinkReading, ALimitStopsTheReading) {
  for (const std::string form : {"canonical", "native"}) {
    const std::string dump = "dump " + form + " --stats";
    EXPECT_LT(Field(Try(dump + " --limit 1").err, "files_read"),
              Field(Try(dump).err, "files_read"));
  }
}

TEST_F(FlinkReading, ColumnsComeFromTheSerializers) {
  const Words rows = Split(Weir("query orders --state order --key u3 --format csv"), '\n');
  EXPECT_EQ(rows.at(0), "subtask,key_group,key,amount,at,count,label,ratio,serial");
  EXPECT_TRUE(Holds(rows.at(1), ",u3,1.2E+9,1970-01-01T00:00:10Z,1180591620717411303424,"));
  EXPECT_TRUE(
      Holds(Weir("dump canonical --state recent --format csv"), "key,value,ttl_timestamp\n"));
  EXPECT_TRUE(Holds(Weir("dump job --state list --format csv"), ",key1,2,\"n,9\"\n"));
}

TEST_F(FlinkReading, BothFormatsHaveTheSameLiveKeys) {
  const auto keys = [&](const std::string& form) {
    const std::string json = Weir("inspect --keys --json " + form);
    const std::size_t largest = json.find(R"("largest_keys":[{)");
    const std::size_t start = json.rfind(R"("live_keys")", largest);
    return json.substr(start, json.find(']', largest) - start);
  };
  EXPECT_EQ(Field(keys("canonical"), "live_keys"), 4);
  EXPECT_EQ(Field(keys("canonical"), "items"), 2 + 3 * 3);
  EXPECT_EQ(keys("native"), keys("canonical"));
}

TEST_F(FlinkReading, VerifyNoticesTheLossOfAnyFileOfACanonicalSavepoint) {
  EXPECT_TRUE(Holds(Weir("verify canonical"), "operator 'store': the bytes of its keyed state"));
  for (const auto& file : fs::directory_iterator(dir / "canonical")) {
    const std::string intact = ReadFile(file.path());
    fs::resize_file(file, intact.size() - 1);
    EXPECT_EQ(Try("verify canonical").exit_code, 1) << file;
    WriteFile(file.path(), intact);
  }
}

}  // namespace
}  // namespace weir::test
