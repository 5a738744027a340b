// Several files, nested columns and dumps of Kafka, from the input to the output and a resume.

#include <fmt/format.h>

#include "replay/helpers.h"

namespace weir::test {
namespace {

using FilesTest = ToolTest;

std::string Kcat(int offset, const std::string& key, int price) {
  return fmt::format(
      R"({{"topic":"t","partition":0,"offset":{},"key":"{}","payload":"{{\"p\":{}}}"}})"
      "\n",
      offset, key, price);
}

TEST_F(FilesTest, SeveralFilesAreOneStreamThatCanStopAnywhereAndGrow) {
  Write("1.csv", "k,v\na,1\nb,1\n");
  Write("2.csv", "v;k\n1;a\n2;b\n");
  Write("3.csv", "k,v,w\nb,2,\nc,1,x\n");
  EXPECT_EQ(Weir("replay 1.csv --key k 2.csv 3.csv --output -"),
            "k,v,w\na,1,\nb,1,\nb,2,\nc,1,x\n");
  Replay("1.csv 2.csv 3.csv --key k --snapshots whole");
  for (const std::string first :
       {"1.csv", "1.csv 2.csv --stop-after 2", "1.csv 2.csv --stop-after 3"}) {
    std::filesystem::remove_all(dir / "s");
    Replay(first + " --key k --snapshots s");
    EXPECT_EQ(Field(Replay("1.csv 2.csv 3.csv --key k --snapshots s --restore s"), "position"), 6);
    EXPECT_EQ(KeyedState("s"), KeyedState("whole")) << first;
  }
  ExpectRefusal("replay 1.csv 3.csv 2.csv --key k --restore s", 1, "another input");
  ExpectRefusal("replay 1.csv 2.csv --key k --output 2.csv", 1, "would overwrite the input");
  ExpectRefusal("replay - 1.csv - --key k", 2, "only once");
  Write("bad.csv", "k,v\nd\n");
  ExpectRefusal("replay 1.csv bad.csv --key k", 1, "bad.csv: line 2");
  options.input = "k,v\nd,1\n";
  EXPECT_EQ(Field(Replay("1.csv - --key k --compare"), "keys"), 3);
}

TEST_F(FilesTest, APositionOfFormat1GoesOnIntoAFurtherFile) {
  std::filesystem::copy(WEIR_FORMAT_1_DIR "/filter", dir.path(),
                        std::filesystem::copy_options::recursive);
  Write("more.csv", Split(Read("in.csv"), '\n')[0] + "\nb,6,A\nb,7,B\n");
  Replay("in.csv more.csv --key k --time t --restore s --output out.csv");
  EXPECT_EQ(Rows("out.csv"), Words{"b,7,B"});
}

TEST_F(FilesTest, AFileWithNoHeaderResumesOnlyUnderItsNames) {
  Write("in.csv", "a,1\na,1\na,2\n");
  Replay("in.csv --columns k,v --key k --snapshots s --stop-after 1");
  EXPECT_EQ(Weir("replay in.csv --columns k,v --key k --restore s --output -"), "k,v\na,2\n");
  ExpectRefusal("replay in.csv --columns v,k --key k --restore s", 1, "another input");
}

TEST_F(FilesTest, NestedColumnsAreStoredIndexedAndKeptAcrossAResume) {
  Write("in.jsonl", R"({"repo":{"id":1,"name":"a"},"by":{"id":7}})"
                    "\n"
                    R"({"repo":{"name":"a","id":1},"by":{"id":7}})"
                    "\n");
  Replay("in.jsonl --key repo.id --index repo.name --snapshots s --stop-after 1");
  EXPECT_TRUE(Holds(Weir("query s --where repo.name=a"), R"("key":["1"])"));
  EXPECT_EQ(Field(Replay("in.jsonl --key repo.id --restore s"), "skipped_unchanged"), 1);
  ExpectRefusal("replay in.jsonl --key repo.id --content by.id --restore s", 1,
                "paths lead into 'by, repo'");
}

TEST_F(FilesTest, AResumedRunReadsADumpAsTheFirstRunDid) {
  Write("in.json", Kcat(0, "a", 1) + Kcat(1, "a", 1));
  for (const auto& [format, skipped] : {std::pair("jsonl", 0), {"kcat", 1}}) {
    Replay(fmt::format("in.json --key key --stop-after 1 --format {0} --snapshots {0}", format));
    EXPECT_EQ(
        Field(Replay(fmt::format("in.json --key key --restore {}", format)), "skipped_unchanged"),
        skipped);
  }
  ExpectRefusal("replay in.json --key key --restore jsonl --format kcat", 1,
                "taken with --format 'jsonl'");
}

TEST_F(FilesTest, JsonLinesComeOutAsTheyCameWhileCsvKeepsItsGuard) {
  const std::string first = R"( {"v": 1.50, "k":"=A1" ,"w":{"a":"\u00e9"}})"
                            "\n";
  const std::string last = R"({"k":"=A1","v":null})"
                           "\n";
  Write("in.jsonl", first +
                        R"({"k":"=A1","v":"1.50","w":{"a":"\u00e9"}})"
                        "\n" +
                        last);
  Replay("in.jsonl --key k --output OUT.JSONL");
  EXPECT_EQ(Read("OUT.JSONL"), first + last);
  EXPECT_TRUE(Holds(Weir("replay in.jsonl --key k --output -"), "\"'=A1\""));

  options.input = "k,v\n=A1,\"a\"\"\nb\"\n";
  EXPECT_EQ(Weir("replay - --key k --output - --output-format jsonl"), R"({"k":"=A1","v":"a\"\nb"})"
                                                                       "\n");
  options.input = "Offset:3\ta\t{\"p\": 1}\n";
  EXPECT_EQ(Weir("replay - --key key --output - --output-format jsonl"),
            R"({"offset":"3","key":"a","payload":"{\"p\": 1}"})"
            "\n");
}

}  // namespace
}  // namespace weir::test
