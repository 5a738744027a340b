#include "tools/inspect/query/diff.h"

#include <array>
#include <memory>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/shared.h"

namespace weir::tool {
namespace {

using query::Aspect;
using query::Difference;
using query::Side;

struct Options {
  std::string before;
  std::string after;
  bool json = false;
};

std::string_view NameOf(Aspect aspect) {
  static constexpr std::array<std::string_view, 5> kNames = {"entry", "order", "declaration",
                                                             "operator", "unnamed"};
  return kNames[static_cast<int>(aspect)];
}

// The members that tell an entry from others of its state, and its filter times, as JSON.
std::vector<std::pair<std::string_view, std::string>> DetailsOf(const Difference& difference) {
  const DumpEntry& entry = difference.entry;
  const bool keyed = IsKeyed(entry.kind);
  std::vector<std::pair<std::string_view, std::string>> members;
  if (difference.placed) {
    members.emplace_back(keyed ? "key_group" : "subtask",
                         std::to_string(keyed ? entry.key_group : entry.subtask));
  }
  if (difference.aspect != Aspect::kEntry) return members;
  if (keyed) members.insert(members.end(), {{"key", entry.key}, {"namespace", entry.name_space}});
  if (!entry.user_key.empty()) members.emplace_back("user_key", entry.user_key);
  if (entry.kind == EntryKind::kTimer)
    members.emplace_back("timestamp", JsonInteger(entry.timestamp));
  const auto& [before, after] = difference.filter_times;
  if (!before.empty()) members.emplace_back("filter_times_before", before);
  if (!after.empty()) members.emplace_back("filter_times_after", after);
  return members;
}

class JsonPrinter final : public query::DiffSink {
 public:
  Status Begin(const Difference& difference) override {
    static constexpr std::array<std::string_view, 3> kNames = {"added", "changed", "removed"};
    const DumpEntry& entry = difference.entry;
    std::string text =
        fmt::format(R"({{"change":"{}")", kNames[static_cast<int>(difference.change)]);
    if (difference.aspect != Aspect::kEntry) {
      text += fmt::format(R"(,"aspect":"{}")", NameOf(difference.aspect));
    }
    AppendJsonString(entry.operator_name, text += R"(,"operator":)");
    if (difference.aspect < Aspect::kOperator) {
      AppendJsonString(entry.state, text += R"(,"state":)");
      text += fmt::format(R"(,"kind":"{}")", NameOf(entry.kind));
    }
    for (const auto& [name, json] : DetailsOf(difference)) {
      text += fmt::format(R"(,"{}":{})", name, json);
    }
    return Print(text);
  }
  Status BeginValue(Side side) override {
    return Print(side == Side::kBefore ? R"(,"before":)" : R"(,"after":)");
  }
  Status Continue(std::string_view text) override { return Print(text); }
  Status End() override { return Print("}\n"); }
};

class TextPrinter final : public query::DiffSink {
 public:
  Status Begin(const Difference& difference) override {
    static constexpr std::array<char, 3> kSigns = {'+', '~', '-'};
    const DumpEntry& entry = difference.entry;
    ++counts_[static_cast<int>(difference.change)];
    std::string text = {kSigns[static_cast<int>(difference.change)], ' '};
    if (difference.aspect != Aspect::kEntry)
      text += fmt::format("({}) ", NameOf(difference.aspect));
    text += Printable(entry.operator_name);
    if (difference.aspect < Aspect::kOperator) text += ' ' + Printable(entry.state);
    for (const auto& [name, json] : DetailsOf(difference)) {
      if (name != "namespace" || json != "null") text += fmt::format(" {}={}", name, json);
    }
    return Print(text);
  }
  Status BeginValue(Side side) override {
    return Print(side == Side::kBefore ? "\n    before " : "\n    after  ");
  }
  Status Continue(std::string_view text) override { return Print(text); }
  Status End() override { return Print("\n"); }

  Status PrintCounts() const {
    return Print(fmt::format("{} added, {} changed, {} removed\n", FormatCount(counts_[0]),
                             FormatCount(counts_[1]), FormatCount(counts_[2])));
  }

 private:
  std::array<std::uint64_t, 3> counts_ = {};  // By change.
};

Status Diff(const Options& options) {
  ProgressBar bar("diff", /*streams_output=*/true);
  WEIR_ASSIGN_OR_RETURN(const auto before, query::Source::Open(options.before, ShowOn(bar)));
  WEIR_ASSIGN_OR_RETURN(const auto after, query::Source::Open(options.after, ShowOn(bar)));
  WEIR_ASSIGN_OR_RETURN(const query::Scratch scratch, query::Scratch::Create());
  if (options.json) {
    JsonPrinter printer;
    return query::Diff(*before, *after, scratch, printer, ShowOn(bar)).status();
  }
  TextPrinter printer;
  WEIR_RETURN_IF_ERROR(query::Diff(*before, *after, scratch, printer, ShowOn(bar)).status());
  return printer.PrintCounts();
}

}  // namespace

Command DiffCommand() {
  auto options = std::make_shared<Options>();
  Command command = {.name = "diff",
                     .summary = "List what was added, changed and removed from A to B",
                     .examples =
                         "  weir diff snaps/snapshots/3 snaps\n"
                         "  weir diff savepoint-1f2e savepoint-9c4a --json\n"};
  AddUriArgument(command.flags, "A", Reads::kSavepointsToo, options->before);
  command.flags.Text("B", "", "The same for the later one, at any parallelism", options->after)
      .required = true;
  command.flags.Switch("--json", "Print a line of JSON for each difference", options->json);
  command.run = [options] { return Diff(*options); };
  return command;
}

}  // namespace weir::tool
