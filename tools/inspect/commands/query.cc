// `weir dump` and `weir query`.

#include <memory>

#include "base/error.h"
#include "serializers/decimal.h"
#include "tools/common/console.h"
#include "tools/common/json_writer.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/shared.h"
#include "tools/inspect/query/scan.h"

namespace weir::tool {
namespace {

struct Options {
  std::string uri;
  query::Query query;
  bool stats = false;
  bool no_prune = false;
  bool json = false;  // Taken, as by every command, though these print nothing else.
};

class LinePrinter final : public query::EntrySink {
 public:
  Status Begin(const DumpEntry& entry) override {
    ++lines_;
    text_.clear();
    if (entry.kind == EntryKind::kTimer) {
      AppendDumpLine(entry, text_);
      text_.resize(text_.size() - kDumpLineEnd.size());
      return Print(text_);
    }
    AppendDumpLineBeforeValue(entry, text_);
    WEIR_RETURN_IF_ERROR(Print(text_));
    return Print(entry.value);
  }
  Status Continue(std::string_view more) override { return Print(more); }
  Status End() override { return Print(kDumpLineEnd); }
  void Remark(const std::string& text) override { PrintNote(text); }

  std::uint64_t lines() const { return lines_; }

 private:
  std::string text_;
  std::uint64_t lines_ = 0;
};

void PrintStats(const query::ReadStats& stats, std::uint64_t entries) {
  JsonWriter json;
  json.BeginObject();
  json.Key("files_total").Number(stats.files_total).Key("files_read").Number(stats.files_read);
  json.Key("bytes_total").Number(stats.bytes_total).Key("bytes_read").Number(stats.bytes_read);
  PrintToStandardError(json.Key("entries").Number(entries).EndObject().TakeLine());
}

// They are easy to overlook after a comma, and the value would then miss its entries.
void WarnOfSpaces(const query::Condition& condition) {
  for (const auto& [text, quoted] : condition.operands) {
    if (quoted || Decimal::Parse(text) || !(text.starts_with(' ') || text.ends_with(' '))) continue;
    PrintNote(fmt::format("warning: the spaces around {} count as part of the value", Quote(text)));
  }
}

Status Run(std::string name, Options& options) {
  for (const query::Condition& condition : options.query.conditions) WarnOfSpaces(condition);
  options.query.prune = !options.no_prune;
  ProgressBar bar(std::move(name), /*streams_output=*/true);
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(options.uri, ShowOn(bar)));
  LinePrinter printer;
  WEIR_RETURN_IF_ERROR(query::Scan(*source, options.query, printer));
  WEIR_RETURN_IF_ERROR(FlushOutput());
  bar.Clear();
  if (options.stats) PrintStats(source->stats(), printer.lines());
  return {};
}

void AddJsonLinesFlag(Flags& flags, Options& options) {
  flags.Switch("--json", "Changes nothing: the lines are always JSON", options.json);
}

}  // namespace

Command DumpCommand() {
  auto options = std::make_shared<Options>();
  Command command = {.name = "dump",
                     .summary = "Print every entry of a snapshot as a line of JSON",
                     .examples =
                         "  weir dump snaps > state.jsonl\n"
                         "  weir dump s3://bucket/job/snapshots/12 | jq .key\n"};
  AddUriArgument(command.flags, "URI", Reads::kSavepointsToo, options->uri);
  AddJsonLinesFlag(command.flags, *options);
  command.run = [options] { return Run("dump", *options); };
  return command;
}

Command QueryCommand() {
  auto options = std::make_shared<Options>();
  Command command = {
      .name = "query",
      .summary = "Print the entries that match, reading only files that can hold any",
      .examples =
          "  weir query snaps --where dest=SFO,LAX --where carrier=UA --stats\n"
          "  weir query snaps --state latest --key 2013-01-01T10:00:00Z,UA,1545\n"
          "  weir query savepoint-1f2e --state sum --where 'value>=100'\n"};
  Flags& flags = command.flags;
  query::Query& query = options->query;
  AddUriArgument(flags, "URI", Reads::kSavepointsToo, options->uri);
  flags.Text("--state", "S", "Only this state", query.state);
  flags.Parsed(
      "--key", "K",
      "Only this key: as a dump prints it, or as plain text with commas between its fields",
      query.key, [](std::string_view text) { return Result<std::string>(std::string(text)); });
  flags.Add({.name = "--where",
             .value_name = "FIELD=V[,V...]",
             .help = "Only entries whose field has one of the values; also FIELD<V, <=, > and >=. "
                     "FIELD is a key column, a field of the value, or a path such as key.0 or "
                     "value.offer.price. Numbers compare as numbers, also where they are stored as "
                     "text; a value in double quotes is compared with text as text",
             .set = [&query](std::string_view text) -> Status {
               WEIR_ASSIGN_OR_RETURN(query::Condition condition, query::Condition::Parse(text));
               query.conditions.push_back(std::move(condition));
               return {};
             },
             .repeatable = true});
  flags.Switch("--stats", "Print the files and bytes read to standard error, as JSON",
               options->stats);
  flags.Switch("--no-prune", "Read every file; the answer is the same", options->no_prune);
  AddJsonLinesFlag(flags, *options);
  command.run = [options] { return Run("query", *options); };
  return command;
}

}  // namespace weir::tool
