// An input is a `_metadata` file, which holds its state inline or names the files beside it.

#include <simdjson.h>

#include <tuple>

#include "fuzz/target.h"
#include "snapshot/object_store/object_name.h"
#include "support/assertions.h"
#include "support/files.h"
#include "tools/inspect/flink/savepoint.h"

namespace weir::fuzz {
namespace {

namespace fs = std::filesystem;

const fs::path kTests = WEIR_TESTS_DIR;
const fs::path kWithFiles = kTests / "flink/fixtures/canonical";

const test::TempDir& Folder() {
  static const test::TempDir kFolder;
  if (fs::is_empty(kFolder.path())) fs::copy(kWithFiles, kFolder.path());
  return kFolder;
}

Status CheckLine(const flink::Entry& decoded) {
  static simdjson::dom::parser parser;
  DumpEntry entry;
  ToDumpEntry(decoded, entry);
  std::string line;
  AppendDumpLine(entry, line);
  // Errors of numbers do not count, as Java's are longer than any that this parser takes.
  const simdjson::error_code error = parser.parse(line).error();
  for (const auto malformed : {simdjson::TAPE_ERROR, simdjson::STRING_ERROR, simdjson::UTF8_ERROR,
                               simdjson::UNESCAPED_CHARS, simdjson::UNCLOSED_STRING}) {
    Require(error != malformed, "every line of a dump is JSON");
  }
  return {};
}

void Run(std::string_view metadata) {
  test::WriteFile(Folder() / flink::kMetadataName, metadata);
  const auto store = test::Must(OpenObjectStore(Folder().path()));
  const auto savepoint =
      flink::Savepoint::Open({store.get(), [](std::string_view file, std::uint64_t /*size*/) {
                                Require(CheckObjectName(file).ok(), "reads stay in the directory");
                              }});
  if (!savepoint.ok()) return;
  std::ignore = savepoint->Describe();
  std::ignore = savepoint->Scan({}, [](const flink::Entry& entry) { return CheckLine(entry); });
}

Seeds Savepoints() {
  Seeds seeds = {test::ReadFile(kWithFiles / flink::kMetadataName)};
  for (const fs::path& fixture : fs::directory_iterator(kTests / "savepoint/fixtures")) {
    if (is_directory(fixture)) seeds.push_back(test::ReadFile(fixture / flink::kMetadataName));
  }
  return seeds;
}

}  // namespace

const Target kSavepoints = {"savepoints", Run, Savepoints};

}  // namespace weir::fuzz
