#include "tools/inspect/query/verify.h"

#include <memory>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/roots_below.h"
#include "tools/inspect/commands/shared.h"

namespace weir::tool {
namespace {

struct VerifyFlags {
  std::string uri;
  query::Paths paths = query::Paths::kNearby;
  bool json = false;
};

std::string_view ProblemOf(const query::Damage& damage) {
  if (damage.cause.code() == StatusCode::kNotFound) return "missing";
  return damage.cause.code() == StatusCode::kCorruption ? "damaged" : "unreadable";
}

std::string AsJson(const query::Verdict& verdict) {
  JsonWriter json;
  json.BeginObject().Key("ok").Bool(verdict.damage.empty());
  WriteStrings(verdict.snapshots, json.Key("snapshots"));
  json.Key("files").Number(verdict.files).Key("bytes").Number(verdict.bytes);
  json.Key("problems").BeginArray();
  for (const query::Damage& damage : verdict.damage) {
    json.BeginObject().Key("file").String(damage.file).Key("problem").String(ProblemOf(damage));
    json.Key("error").String(damage.cause.message());
    WriteStrings(damage.snapshots, json.Key("snapshots"));
    json.EndObject();
  }
  WriteStrings(verdict.unchecked, json.EndArray().Key("unchecked"));
  return json.EndObject().TakeLine();
}

std::string AsText(const query::Verdict& verdict) {
  std::string text;
  for (const query::Damage& damage : verdict.damage) {
    text += fmt::format("{}: {}\n  {}\n", ProblemOf(damage), Printable(damage.file),
                        Printable(damage.cause.message()));
    for (const std::string& uri : damage.snapshots) text += "  affects " + Printable(uri) + '\n';
  }
  const char* passed =
      verdict.has_checksums ? ": every checksum matches" : ": nothing is missing or malformed";
  text += fmt::format("Checked {} with {} of {}{}.\n",
                      FormatCount(verdict.snapshots.size(), "snapshot"),
                      FormatCount(verdict.files, "file"), FormatBytes(verdict.bytes),
                      verdict.damage.empty() ? passed : "");
  if (!verdict.unchecked.empty())
    text += "Nothing can vouch for these, which a restore needs too:\n";
  for (const std::string& item : verdict.unchecked) text += "  " + Printable(item) + '\n';
  return text;
}

Status Verify(const VerifyFlags& options) {
  ProgressBar bar("verify");
  WEIR_ASSIGN_OR_RETURN(const query::Verdict verdict,
                        query::Verify(options.uri, ShowOn(bar), options.paths));
  bar.Clear();
  if (!verdict.snapshots.empty()) TellWhichCheckpoint(options.uri, verdict.snapshots.front());
  WEIR_RETURN_IF_ERROR(Print(options.json ? AsJson(verdict) : AsText(verdict)));
  if (verdict.damage.empty()) return {};
  return Error(StatusCode::kCorruption, "{} did not pass",
               FormatCount(verdict.damage.size(), "file"));
}

}  // namespace

Command VerifyCommand() {
  auto options = std::make_shared<VerifyFlags>();
  Command command = {.name = "verify",
                     .summary = "Check every checksum, and name what is damaged or missing",
                     .examples =
                         "  weir verify snaps\n"
                         "  weir verify s3://bucket/job/snapshots/12 --json\n"};
  command.flags
      .Text("URI", "",
            "A directory or s3://bucket/prefix, for all its snapshots, ROOT/snapshots/ID for one, "
            "a canonical Flink savepoint, or what Weir stored under Flink",
            options->uri)
      .required = true;
  AddJsonFlag(command.flags, options->json);
  AddFollowPathsFlag(command.flags, options->paths);
  command.run = [options] { return ListingRootsBelow(options->uri, Verify(*options)); };
  return command;
}

}  // namespace weir::tool
