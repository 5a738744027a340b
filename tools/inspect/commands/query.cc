// `weir dump` and `weir query`.

#include <memory>

#include "base/error.h"
#include "serializers/decimal.h"
#include "tools/common/console.h"
#include "tools/common/json_writer.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/entry_printers.h"
#include "tools/inspect/commands/shared.h"
#include "tools/inspect/query/scan.h"

namespace weir::tool {
namespace {

enum class Format { kJsonLines, kTable, kCsv };

struct QueryFlags {
  std::string uri;
  query::Query query;
  Format format = Format::kJsonLines;
  query::Paths paths = query::Paths::kNearby;
  kafka::Serdes serdes;
  bool count = false;
  bool stats = false;
  bool no_prune = false;
  bool no_formula_guard = false;
  bool json = false;  // Taken, as by every command, though it is the default.
};

Result<Format> ParseFormat(std::string_view text) {
  if (text == "jsonl") return Format::kJsonLines;
  if (text == "table") return Format::kTable;
  if (text == "csv") return Format::kCsv;
  return Error(StatusCode::kInvalidArgument, "{} is none of jsonl, table and csv", Quote(text));
}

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

Result<std::unique_ptr<EntryPrinter>> PrinterFor(const query::Source& source,
                                                 const QueryFlags& options) {
  if (options.count) return PrintCount();
  if (options.format == Format::kJsonLines) return PrintJsonLines();
  WEIR_ASSIGN_OR_RETURN(query::StateLayout layout,
                        query::LayoutOfChosenState(source, options.query));
  if (options.format == Format::kTable) return PrintTable(std::move(layout));
  using enum input::FormulaGuard;
  return PrintCsv(std::move(layout), options.no_formula_guard ? kOff : kOn);
}

Status Run(std::string name, QueryFlags& options) {
  for (const query::Condition& condition : options.query.conditions) WarnOfSpaces(condition);
  options.query.prune = !options.no_prune;
  ProgressBar bar(std::move(name), /*streams_output=*/!options.count);
  WEIR_ASSIGN_OR_RETURN(const auto source,
                        OpenSource(options.uri, bar, options.paths, options.serdes));
  WEIR_ASSIGN_OR_RETURN(const auto printer, PrinterFor(*source, options));
  const Status scanned = query::Scan(*source, options.query, *printer);
  bar.Clear();
  const Status finished = printer->Finish(/*is_whole=*/scanned.ok());
  WEIR_RETURN_IF_ERROR(scanned.ok() ? finished : scanned);
  WEIR_RETURN_IF_ERROR(FlushOutput());
  if (options.stats) PrintStats(source->stats(), printer->entries());
  return {};
}

Status Check(const QueryFlags& options) {
  if (options.no_formula_guard && options.format != Format::kCsv) {
    return {StatusCode::kInvalidArgument, "--no-formula-guard goes only with --format csv"};
  }
  if (options.format == Format::kJsonLines || !(options.count || options.json)) return {};
  return Error(StatusCode::kInvalidArgument, "{} does not go with --format table or csv",
               options.count ? "--count" : "--json");
}

void AddFilterFlags(Flags& flags, query::Query& query) {
  flags.Text("--operator", "OP", "Only this operator; under Flink by its uid, id or name",
             query.operator_name);
  flags.Text("--state", "S", "Only this state", query.state);
  flags.Parsed(
      "--key", "K",
      "Only this key: as a dump prints it, or as plain text with commas between its fields",
      query.key, [](std::string_view text) { return Result<std::string>(std::string(text)); });
  flags.Text("--key-prefix", "P",
             "Only keys that start with this text, or with these fields between commas",
             query.key_prefix);
  flags.Add({.name = "--where",
             .value_name = "FIELD=V[,V...]",
             .help =
                 "Only entries whose field has one of the values; != for none of them, ^= for "
                 "a prefix, and FIELD<V, <=, > and >=. FIELD is a key column, a field of the "
                 "value, a path such as key.0, value.offer.price, user_key or namespace.end, or "
                 "a timer's timestamp. Kafka's stores have key, value, window.start, window.end, "
                 "timestamp and headers.NAME. Under Flink and in JSON, the step * is any element "
                 "of an array. Numbers "
                 "compare as numbers, also where they are stored "
                 "as text; a value in double quotes is compared with text as text",
             .set = [&query](std::string_view text) -> Status {
               WEIR_ASSIGN_OR_RETURN(query::Condition condition, query::Condition::Parse(text));
               query.conditions.push_back(std::move(condition));
               return {};
             },
             .repeatable = true});
  flags.Number<std::uint64_t>("--limit", "N", "Stop after this many entries", query.limit, 1);
}

// The two commands differ only in what they are called.
Command WithFlags(Command command) {
  auto options = std::make_shared<QueryFlags>();
  Flags& flags = command.flags;
  AddUriArgument(flags, "URI", Reads::kSavepointsToo, options->uri);
  AddFilterFlags(flags, options->query);
  AddSerdeFlags(flags, options->serdes);
  flags.Switch("--count", "Print only the number of entries", options->count);
  flags.Parsed("--format", "FORMAT",
               "jsonl, the default; or table or csv, for one state in flat columns",
               options->format, ParseFormat);
  flags.Switch("--no-formula-guard",
               "In CSV, put no apostrophe before text such as =1+1 or @bob; not for spreadsheets",
               options->no_formula_guard);
  flags.Switch("--stats", "Print the files and bytes read to standard error, as JSON",
               options->stats);
  flags.Switch("--no-prune", "Read every file; the answer is the same", options->no_prune);
  AddFollowPathsFlag(flags, options->paths);
  flags.Switch("--json", "The same as --format jsonl", options->json);
  command.check = [options] { return Check(*options); };
  command.run = [options, name = command.name] { return Run(name, *options); };
  return command;
}

}  // namespace

Command DumpCommand() {
  return WithFlags(
      {.name = "dump",
       .summary = "Print every entry of a snapshot as a line of JSON, or a state as CSV",
       .examples = "  weir dump snaps > state.jsonl\n"
                   "  weir dump s3://bucket/job/snapshots/12 | jq .key\n"
                   "  weir dump snaps --state latest --format csv > latest.csv\n"
                   "  weir dump s3://bucket/app/counts/0 --key-serde string --value-serde long\n"});
}

Command QueryCommand() {
  return WithFlags(
      {.name = "query",
       .summary = "Print the entries that match, reading only files that can hold any",
       .examples =
           "  weir query snaps --where dest=SFO,LAX --where 'carrier != UA' --count\n"
           "  weir query snaps --state latest --key 2013-01-01T10:00:00Z,UA,1545\n"
           "  weir query snaps --state latest --key-prefix 2013-01-01 --format table --limit 20\n"
           "  weir query checkpoints/JOB_ID --operator 'Join[5]' --where "
           "'timestamp<1700000000000'\n"});
}

}  // namespace weir::tool
