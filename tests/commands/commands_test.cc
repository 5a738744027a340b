// The commands as a user runs them.

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "commands/helpers.h"
#include "support/assertions.h"
#include "support/dump_text.h"
#include "support/history.h"
#include "support/s3.h"
#include "support/tool.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

// The JSON at a pointer such as "/operators/0/states".
std::string At(const std::string& json, std::string_view pointer) {
  simdjson::dom::parser parser;
  return simdjson::minify(parser.parse(json).at_pointer(pointer).value());
}

std::uint64_t NumberAt(const std::string& json, std::string_view pointer) {
  return std::stoull(At(json, pointer));
}

std::map<std::string, std::string> FilesUnder(const std::string& root) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) files[entry.path().string()] = ReadFile(entry.path());
  }
  return files;
}

testing::AssertionResult FailsWith(const Lines& arguments, const Lines& phrases,
                                   const ToolOptions& options = {}) {
  const ToolResult result = RunTool(arguments, options);
  const auto said = [&](const std::string& phrase) {
    return (result.out + result.err).find(phrase) != std::string::npos;
  };
  if ((result.exit_code == 1 || result.exit_code == 2) && std::ranges::all_of(phrases, said)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << result << result.out.substr(0, 2000);
}

class Commands : public testing::Test {
 protected:
  Commands() {
    history_.Run(300);
    entries_ = history_.Publish(root_);
  }

  std::string LargestFile() const {
    const auto files = FilesUnder(root_ + "/data");
    return std::ranges::max_element(files, {}, [](auto& file) { return file.second.size(); })
        ->first;
  }

  TempDir directory_;
  std::string root_ = directory_ / "root";
  std::string copy_ = directory_ / "copy";
  History history_{7, {}};
  std::vector<Expected> entries_;
};

TEST(CommandHelp, HasAnExampleAndJson) {
  for (const std::string name :
       {"inspect", "verify", "dump", "query", "diff", "rescale", "export", "import", "gc"}) {
    const std::string help = MustRunTool({name, "--help"});
    EXPECT_FALSE(LinesWith(help, "  weir " + name + ' ').empty()) << help;
    EXPECT_FALSE(LinesWith(help, "--json").empty()) << help;
  }
}

TEST_F(Commands, ThoseThatReadChangeNothing) {
  const auto before = FilesUnder(root_);
  for (const Lines& arguments : std::vector<Lines>{{"inspect", root_, "--filters"},
                                                   {"verify", root_},
                                                   {"dump", root_},
                                                   {"query", root_, "--where", "tag=A"},
                                                   {"diff", root_, root_ + "/snapshots/1"},
                                                   {"rescale", root_, "--parallelism", "3"},
                                                   {"export", root_, "--to", copy_},
                                                   {"gc", root_, "--dry-run"}}) {
    const std::string out = MustRunTool(arguments);
    // Keys and values hold NUL, a newline and bytes that are not UTF-8.
    EXPECT_TRUE(std::ranges::all_of(out, [](char c) {
      return c == '\n' || (c >= ' ' && c <= '~');
    })) << arguments[0];
  }
  EXPECT_TRUE(FilesUnder(root_) == before);
}

TEST_F(Commands, ThoseThatWriteOverwriteNothing) {
  const auto before = FilesUnder(root_);
  EXPECT_TRUE(FailsWith({"export", root_, "--to", root_ + "/snapshots/1"}, {"never overwritten"}));
  const Lines import_here = {"import", "-", "--like", root_, "--to", root_, "--allow-removal"};
  EXPECT_TRUE(FailsWith(import_here, {"the input is empty"}));
  const std::string one_line = entries_.at(0).line + '\n';
  MustRunTool(import_here, {.input = one_line});
  EXPECT_EQ(MustRunTool({"dump", root_}), one_line);
  EXPECT_TRUE(std::ranges::includes(FilesUnder(root_), before));
}

TEST_F(Commands, MistakesAreErrorsAndNotEmptyAnswers) {
  EXPECT_TRUE(FailsWith({"dump", copy_}, {copy_}));
  EXPECT_TRUE(FailsWith({"verify", copy_}, {copy_}));
  EXPECT_TRUE(FailsWith({"gc", copy_}, {copy_}));
  EXPECT_TRUE(FailsWith({"query", root_, "--state", "lates"}, {"'lates'", "'latest'"}));
  EXPECT_TRUE(FailsWith({"query", root_, "--where", "tga=1"}, {"'tga'", "shop, id, tag, price"}));
  EXPECT_TRUE(FailsWith({"query", root_, "--where", "price=cheap"}, {"price", "'cheap'"}));
  EXPECT_TRUE(FailsWith({"query", root_, "--key", "a"}, {"has 2 fields"}));
  EXPECT_TRUE(FailsWith({"export", root_, "--to", copy_, "--cluster-by", "tga"}, {"'tga'"}));
  EXPECT_TRUE(FailsWith({"rescale", root_, "--parallelism", "17"}, {"16 key groups"}));
  EXPECT_TRUE(FailsWith({"dump", root_}, {"No space"}, {.output_path = "/dev/full"}));
  EXPECT_FALSE(fs::exists(copy_));
}

TEST_F(Commands, AKeyReadsOnlyFilesThatCanHoldIt) {
  const std::string dump = MustRunTool({"dump", root_});
  const ToolResult answer = RunTool({"query", root_, "--key", R"(["a",5])", "--stats"});
  EXPECT_EQ(Split(answer.out, '\n'), LinesWith(dump, R"("key":["a",5])"));
  EXPECT_FALSE(answer.out.empty());
  EXPECT_LT(3 * NumberAt(answer.err, "/files_read"), NumberAt(answer.err, "/files_total"));

  const ToolResult full = RunTool({"query", root_, "--key", "a,5", "--stats", "--no-prune"});
  EXPECT_EQ(full.out, answer.out);
  EXPECT_LT(NumberAt(answer.err, "/bytes_read"), NumberAt(full.err, "/bytes_read"));

  // Only an export is sure to have no file of nothing but overwritten values.
  MustRunTool({"export", root_, "--to", copy_, "--file-entries", "10"});
  const std::string stats = RunTool({"query", copy_, "--key", "a,5", "--stats", "--no-prune"}).err;
  EXPECT_EQ(NumberAt(stats, "/files_read"), NumberAt(stats, "/files_total"));
}

TEST_F(Commands, InspectCountsWhatADumpShows) {
  MustRunTool({"export", root_, "--to", copy_});
  const std::string json = MustRunTool({"inspect", copy_, "--json", "--filters"});
  const std::string dump = MustRunTool({"dump", copy_});
  EXPECT_EQ(At(json, "/operators/0/key_columns"), R"(["shop","id"])");
  EXPECT_EQ(At(json, "/operators/0/states/1/name"), R"("due")");
  EXPECT_EQ(NumberAt(json, "/operators/0/states/1/timers/pending"),
            LinesWith(dump, "\"due\"").size());
  EXPECT_EQ(At(json, "/operators/0/states/4/name"), R"("latest")");
  EXPECT_EQ(NumberAt(json, "/operators/0/states/4/rows"), LinesWith(dump, "\"latest\"").size());
  EXPECT_EQ(At(json, "/operators/0/states/4/indexed_fields"), R"(["tag","price","shop"])");
  EXPECT_EQ(At(json, "/files/0/filters/2/field"), R"("shop")");
  EXPECT_EQ(At(json, "/snapshots/0/new_bytes"), At(json, "/snapshots/0/bytes"));
}

TEST_F(Commands, VerifyNamesEachBadFileAndItsSnapshot) {
  MustRunTool({"export", root_, "--to", root_, "--file-entries", "1"});
  EXPECT_EQ(At(MustRunTool({"verify", root_, "--json"}), "/ok"), "true");
  const auto files = FilesUnder(root_ + "/data");
  auto file = files.begin();
  const auto& [flipped, bytes] = *file++;
  WriteFile(flipped, static_cast<char>(~bytes[0]) + bytes.substr(1));
  const std::string missing = file++->first;
  fs::remove(missing);
  const std::string cut = file++->first;
  fs::resize_file(cut, 1);
  WriteFile(file->first, file->second + 'x');

  const ToolResult result = RunTool({"verify", root_});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(LinesWith(result.out, ": " + root_ + "/data"),
            (Lines{"damaged: " + flipped, "missing: " + missing, "damaged: " + cut,
                   "damaged: " + file->first}));
  const Lines affected = LinesWith(result.out, "affects");
  EXPECT_EQ(affected, Lines(4, affected.at(0)));
  EXPECT_TRUE(affected[0].ends_with('1'));
  EXPECT_TRUE(RunTool({"verify", root_ + "/snapshots/2"}).ok());

  const std::string manifest = FilesUnder(root_ + "/snapshots").rbegin()->first;
  fs::resize_file(manifest, 40);
  EXPECT_TRUE(FailsWith({"verify", root_}, {"5 files did not pass"}));
}

TEST_F(Commands, DamageIsNeverDumpedOrExported) {
  const std::string file = LargestFile();
  std::string bytes = ReadFile(file);
  bytes[20] ^= 1;
  WriteFile(file, bytes);
  const std::string name = fs::path(file).filename();
  EXPECT_TRUE(FailsWith({"dump", root_}, {name}));
  EXPECT_TRUE(FailsWith({"export", root_, "--to", copy_}, {name}));
  EXPECT_TRUE(FailsWith({"rescale", root_, "--parallelism", "3", "--to", copy_}, {name}));
  EXPECT_FALSE(fs::exists(copy_));
}

TEST_F(Commands, DumpEditImportRepairsState) {
  std::string edited;
  const std::string dump = MustRunTool({"dump", root_});
  const Lines latest = LinesWith(dump, R"("state":"latest")");
  for (std::string line : Split(dump, '\n')) {
    if (line == latest[1]) line.insert(line.rfind('"'), "!");
    if (line != latest[0]) edited += line + "\r\n";
  }
  edited += R"({"operator":"shops","state":"late","kind":"timer","key":["new",1],"timestamp":-5})";
  MustRunTool({"import", "-", "--like", root_, "--to", copy_}, {.input = edited});

  const std::string diff = MustRunTool({"diff", root_, copy_, "--json"});
  ASSERT_EQ(Split(diff, '\n').size(), 3);
  EXPECT_EQ(LinesWith(diff, R"("added")"),
            Lines{R"({"change":"added","operator":"shops","state":"late","kind":"timer",)"
                  R"("key":["new",1],"namespace":null,"timestamp":-5})"});
  EXPECT_EQ(At(LinesWith(diff, R"("removed")").at(0), "/before"), At(latest[0], "/value"));
  EXPECT_TRUE(At(LinesWith(diff, R"("changed")").at(0), "/after/note").ends_with("!\""));
  EXPECT_EQ(Split(MustRunTool({"diff", root_, copy_}), '\n').back(),
            "1 added, 1 changed, 1 removed");
}

TEST_F(Commands, ImportNamesTheLineAndTheCauseAndWritesNothing) {
  const std::string offer = R"({"tag":"t","price":1,"note":""})";
  const auto line = [](std::string_view state, std::string_view kind, std::string_view rest) {
    return fmt::format(R"({{"operator":"shops","state":"{}","kind":"{}",{}}})", state, kind, rest);
  };
  const std::string good = line("latest", "value", R"("key":["a",1],"value":)" + offer);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {good, "same entry as line 1"},
      {good.substr(0, 30), "not one line of JSON"},
      {"[]", "one JSON object"},
      {R"({"operator":"x","state":"s","kind":"timer","key":1,"timestamp":1})", "no operator 'x'"},
      {line("nope", "value", R"("key":["a",2],"value":1)"), "no state 'nope'"},
      {line("latest", "list", R"("key":["a",2],"value":[])"), "of kind 'value'"},
      {line("latest", "value", R"("key":["a","2"],"value":)" + offer), "key: element 1"},
      {line("latest", "value", R"("key":["a",2],"value":{"tag":"t"})"), "'price' is missing"},
      {line("latest", "value", R"("key":["a",2],"vaule":1)"), "unknown member 'vaule'"},
      {line("latest", "value", R"("key":["a",2],"key":["a",3])"), "'key' is repeated"},
      {line("latest", "value", R"("key":["a",2],"index":0,"value":)" + offer), "no member 'index'"},
      {line("latest", "value", R"("key":["a",2],"filter_times":{"256":1},"value":)" + offer),
       "clock"},
      {line("log", "list", R"("key":["a",2],"filter_times":{},"value":[])"),
       "no member 'filter_times'"},
      {line("leased", "value", R"("key":["a",2],"value":)" + offer), "ttl_timestamp"},
      {line("log", "list", R"("key":["a",2],"value":[)" + offer + ",3]"), "element 1"},
      {line("splits", "split", R"("subtask":2,"index":0,"value":)" + offer), "no subtask 2"}};
  for (const auto& [bad, cause] : cases) {
    EXPECT_TRUE(FailsWith({"import", "-", "--like", root_, "--to", copy_}, {"line 3", cause},
                          {.input = good + "\n\n" + bad + "\n"}));
  }
  EXPECT_FALSE(fs::exists(copy_));
}

TEST_F(Commands, TheRescalePlanShowsRangesAndUnionGrowth) {
  const std::string dump = MustRunTool({"dump", root_});
  const std::size_t unions = LinesWith(dump, R"("kind":"union")").size();
  const std::string plan =
      MustRunTool({"rescale", root_, "--parallelism", "3", "--json", "--to", copy_});
  EXPECT_EQ(NumberAt(plan, "/operators/0/instances/1/first_key_group"), 6);
  EXPECT_EQ(NumberAt(plan, "/operators/0/instances/1/last_key_group"), 10);
  EXPECT_GT(unions, 0);
  EXPECT_EQ(NumberAt(plan, "/operators/0/unions/0/restored_entries"), 3 * unions);
  EXPECT_EQ(LinesWith(MustRunTool({"dump", copy_}), R"("kind":"union")").size(), unions);
}

TEST_F(Commands, GcRemovesOnlyWhatNoSnapshotNeeds) {
  const auto needed = FilesUnder(root_);
  const std::string stray = root_ + "/data/0000000001-" + std::string(32, 'a');
  WriteFile(stray, "12345");
  EXPECT_EQ(NumberAt(MustRunTool({"gc", root_, "--dry-run", "--json"}), "/bytes"), 5);
  EXPECT_TRUE(fs::exists(stray));
  EXPECT_EQ(NumberAt(MustRunTool({"gc", root_, "--json"}), "/bytes"), 5);
  EXPECT_TRUE(FilesUnder(root_) == needed);
}

TEST_F(Commands, WorkOnARealS3Server) {
  SKIP_WITHOUT_S3();
  const S3Location s3 = FreshS3Location();
  const std::string dump = MustRunTool({"dump", root_});
  const ToolOptions options{.environment = s3.environment()};
  MustRunTool({"export", root_, "--to", s3.uri, "--cluster-by", "tag"}, options);
  MustRunTool({"rescale", s3.uri, "--parallelism", "3", "--to", s3.uri}, options);
  EXPECT_EQ(MustRunTool({"diff", root_, s3.uri, "--json"}, options), "");
  MustRunTool({"import", "-", "--like", s3.uri + "/snapshots/1", "--to", s3.uri},
              {.input = dump, .environment = s3.environment()});
  MustRunTool({"gc", s3.uri}, options);
  MustRunTool({"verify", s3.uri}, options);
  EXPECT_EQ(NumberAt(MustRunTool({"inspect", s3.uri, "--json"}, options), "/snapshots/2/id"), 3);
  EXPECT_EQ(MustRunTool({"dump", s3.uri}, options), dump);
}

// Without "unordered", and with such lists sorted.
Lines Normalized(const std::string& text, const std::set<std::string>& unordered_states) {
  simdjson::dom::parser parser;
  Lines lines;
  for (const std::string& line : Split(text, '\n')) {
    const simdjson::dom::object entry = parser.parse(line).get_object().value();
    std::multiset<std::string> members;
    for (const auto [name, value] : entry) {
      if (name == "value" && unordered_states.contains(simdjson::minify(entry["state"].value()))) {
        const simdjson::dom::array elements = value.get_array().value();
        for (const auto element : elements) members.insert(simdjson::minify(element));
      } else if (name != "unordered") {
        members.insert(std::string(name) + '=' + simdjson::minify(value));
      }
    }
    lines.emplace_back();
    for (const std::string& member : members) lines.back() += member + ' ';
  }
  std::ranges::sort(lines);
  return lines;
}

std::string SavepointPath(const std::string& name) {
  return SharedPath("flink/savepoints/" + name + "/savepoint");
}

TEST(SavepointCommands, DumpPrintsWhatTheJobsStored) {
  SKIP_WITHOUT_SHARED("flink/savepoints");
  for (const std::string name :
       {"1-long-keys", "2-string-keys-windows", "3-compressed-ttl-files"}) {
    const std::string expected =
        WithWideIntegersQuoted(ReadFile(SavepointPath(name) + "/../expected.jsonl"));
    std::set<std::string> unordered;
    for (const auto& line : LinesWith(expected, "\"unordered\""))
      unordered.insert(At(line, "/state"));
    EXPECT_EQ(Normalized(MustRunTool({"dump", SavepointPath(name) + "/_metadata"}), unordered),
              Normalized(expected, unordered));
  }
}

TEST(SavepointCommands, QueryInspectAndDiffAgreeWithTheDump) {
  SKIP_WITHOUT_SHARED("flink/savepoints");
  const std::string plain = SavepointPath("1-long-keys");
  const std::string with_ttl = SavepointPath("3-compressed-ttl-files");
  const std::string dump = MustRunTool({"dump", plain});
  EXPECT_EQ(Split(MustRunTool({"query", plain, "--key", "-9223372036854775808"}), '\n'),
            LinesWith(dump, R"("key":"-9223372036854775808",)"));
  EXPECT_EQ(MustRunTool({"query", plain, "--key", "-9223372036854775807"}), "");
  for (const std::string& uri : {plain, with_ttl}) {
    Lines expected = LinesWith(MustRunTool({"dump", uri}), R"("state":"last")");
    std::erase_if(expected, [](auto& line) { return line.find(":44}") == std::string::npos; });
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(Split(MustRunTool({"query", uri, "--state", "last", "--where", "value=44"}), '\n'),
              expected);
  }
  EXPECT_TRUE(FailsWith({"query", plain, "--state", "lost"}, {"'lost'", "'last'"}));
  EXPECT_TRUE(FailsWith({"query", plain, "--where", "price=1"}, {"'price'"}));
  EXPECT_TRUE(FailsWith({"query", plain, "--key", "u12"}, {"'u12' is no Long"}));
  EXPECT_EQ(At(MustRunTool({"verify", plain, "--json"}), "/ok"), "true");

  EXPECT_EQ(At(MustRunTool({"inspect", plain, "--json"}), "/format"), R"("flink-savepoint")");
  EXPECT_EQ(MustRunTool({"diff", plain, plain, "--json"}), "");
  EXPECT_EQ(LinesWith(MustRunTool({"diff", plain, with_ttl}), "~ process last ").size(),
            LinesWith(dump, R"("state":"last")").size());
}

}  // namespace
}  // namespace weir::test
