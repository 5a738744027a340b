#include <map>
#include <sstream>

#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "support/assertions.h"
#include "support/files.h"
#include "tools/input/line_reader.h"
#include "tools/inspect/rewrite/import.h"

namespace weir::fuzz {
namespace {

using test::Must;

// What `weir import` and then `weir dump` make of the text.
Result<std::string> ImportAndDump(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(auto lines,
                        input::LineReader::Open(input::StringSource(std::string(text))));
  const test::TempDir root;
  rewrite::Draft draft = NewDraft(root.path());
  rewrite::Importer importer(Sample(), draft);
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const bool more, lines.Next());
    if (!more) break;
    WEIR_RETURN_IF_ERROR(importer.Add(lines.line(), lines.line_number()));
  }
  WEIR_RETURN_IF_ERROR(importer.Finish().status());
  // Whatever was accepted must be readable.
  return Must(Dump(*Must(query::Source::Open(Must(draft.Publish()).uri))));
}

void Run(std::string_view input) {
  const Result<std::string> dump = ImportAndDump(input);
  if (!dump.ok() || dump->empty()) return;
  Require(Must(ImportAndDump(*dump)) == *dump, "dump, import, dump is the identity");
}

// The shortest line of each state.
Seeds SampleLines() {
  std::map<std::string, std::string> shortest;
  std::istringstream dump(Must(Dump(Sample())));
  for (std::string line; std::getline(dump, line);) {
    std::string& kept = shortest[line.substr(0, line.find("\"kind\""))];
    if (kept.empty() || line.size() < kept.size()) kept = line + "\n";
  }
  Seeds seeds;
  for (const auto& [state, line] : shortest) seeds.push_back(line);
  return seeds;
}

}  // namespace

const Target kDumpLines = {"dump_lines", Run, SampleLines};

}  // namespace weir::fuzz
