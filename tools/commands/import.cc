#include "snapshot/rewrite/import.h"

#include <memory>

#include "base/error.h"
#include "snapshot/query/scan.h"
#include "tools/commands/commands.h"
#include "tools/commands/writing.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/input/line_reader.h"

namespace weir::tool {
namespace {

// A list is one line, however long. This is as much as the JSON parser takes.
constexpr std::size_t kMaxLineBytes = UINT32_MAX;

struct Options {
  std::string file;
  input::Encoding encoding;
  std::string like;
  std::string to;
  bool json = false;
};

Status AddLines(input::LineReader& lines, rewrite::Importer& importer, ProgressBar& bar) {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const bool more, lines.Next());
    if (!more) return {};
    const Status status = importer.Add(lines.line(), lines.line_number());
    if (!status.ok()) return lines.AtLine(status);
    bar.Update(lines.progress().bytes_read, lines.progress().total_bytes, "reading");
  }
}

// No lines are more likely the trace of a failed dump than a wish to lose all state.
class RefuseAnyEntry final : public query::EntrySink {
 public:
  Status Begin(const DumpEntry&) override {
    return {StatusCode::kInvalidArgument,
            "the input is empty, though the --like snapshot has entries"};
  }
  Status Continue(std::string_view) override { return {}; }
  Status End() override { return {}; }
};

Status Import(const Options& options) {
  ProgressBar bar("import");
  WEIR_ASSIGN_OR_RETURN(const auto like, query::Source::Open(options.like));
  WEIR_RETURN_IF_ERROR(like->RequireParts());
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<input::ByteSource> bytes, input::OpenSource(options.file));
  WEIR_ASSIGN_OR_RETURN(auto lines,
                        input::LineReader::Open(std::move(bytes), kMaxLineBytes, options.encoding));

  rewrite::Imported imported;
  const auto fill = [&](rewrite::Draft& draft) -> Status {
    rewrite::Importer importer(*like, draft);
    WEIR_RETURN_IF_ERROR(AddLines(lines, importer, bar));
    WEIR_ASSIGN_OR_RETURN(imported, importer.Finish());
    RefuseAnyEntry refusal;
    return imported.entries > 0 ? Status() : query::Scan(*like, {}, refusal);
  };
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo written, WriteTo(options.to, bar, fill));

  if (imported.expired > 0) {
    PrintNote(
        fmt::format("{} had expired by the clocks of the --like snapshot, and will not be seen",
                    FormatCount(imported.expired, "value")));
  }
  if (!options.json) {
    return Print(fmt::format("Read {}.\n{}", FormatCount(imported.entries, "line"),
                             DescribeWritten(written)));
  }
  JsonWriter json;
  WriteWritten(written, json.BeginObject());
  json.Key("entries").Number(imported.entries).Key("expired").Number(imported.expired);
  return Print(json.EndObject().TakeLine());
}

}  // namespace

Command ImportCommand() {
  auto options = std::make_shared<Options>();
  Command command = {.name = "import",
                     .summary = "Make a snapshot of the lines of a dump, such as an edited one",
                     .examples =
                         "  weir dump snaps > state.jsonl\n"
                         "  weir import state.jsonl --like snaps --to repaired\n"};
  Flags& flags = command.flags;
  flags
      .Text("FILE", "",
            "All entries, as `weir dump` prints them, in any order; - for standard input",
            options->file)
      .required = true;
  flags
      .Text("--like", "URI",
            "The snapshot whose states, schemas, key groups and clocks to use. None of its entries "
            "is taken",
            options->like)
      .required = true;
  AddDestinationFlag(flags, options->to).required = true;
  flags.Parsed("--encoding", "NAME", "The file's encoding, such as UTF-16 [UTF-8]",
               options->encoding, input::ParseEncoding);
  AddJsonFlag(flags, options->json);
  command.run = [options] { return Import(*options); };
  return command;
}

}  // namespace weir::tool
