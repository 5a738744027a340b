#include "tools/inspect/commands/diff_printer.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/inspect/query/changed_fields.h"

namespace weir::tool {
namespace {

using query::Aspect;
using query::ChangedField;
using query::Difference;
using query::Side;

std::string_view NameOfAspect(Aspect aspect) {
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
  if (IsKafkas(entry.kind)) {
    members.emplace_back("key", entry.key);
    if (entry.kind != EntryKind::kKeyValue) members.emplace_back("window", entry.name_space);
    return members;
  }
  if (keyed) members.insert(members.end(), {{"key", entry.key}, {"namespace", entry.name_space}});
  if (!entry.user_key.empty()) members.emplace_back("user_key", entry.user_key);
  if (entry.kind == EntryKind::kTimer)
    members.emplace_back("timestamp", JsonInteger(entry.timestamp));
  const auto& [before, after] = difference.filter_times;
  if (!before.empty()) members.emplace_back("filter_times_before", before);
  if (!after.empty()) members.emplace_back("filter_times_after", after);
  return members;
}

// Holds the two values of a changed entry, to find the fields that differ.
class Printer : public DiffPrinter {
 public:
  explicit Printer(Titles titles) : titles_(std::move(titles)) {}

  Status Begin(const Difference& difference) final {
    // Other values are held whole anyway.
    constexpr std::size_t kLongestList = 4 << 20;
    most_held_ = difference.entry.kind == EntryKind::kList ? kLongestList : SIZE_MAX;
    holds_ = difference.change == query::Change::kChanged && difference.aspect == Aspect::kEntry;
    holds_records_ = IsKafkas(difference.entry.kind);
    for (std::string& value : held_) value.clear();
    const DumpEntry& entry = difference.entry;
    return Print(HeadOf(difference, titles_ ? titles_(entry.operator_name) : entry.operator_title));
  }
  Status BeginValue(Side side) final {
    side_ = side;
    return holds_ ? Status() : Print(LeadOf(side));
  }
  Status Continue(std::string_view text) final {
    if (!holds_) return Print(text);
    const std::string& value = held_[static_cast<int>(side_)] += text;
    if (value.size() <= most_held_) return {};
    holds_ = false;
    return PrintHeld();
  }
  Status End() final {
    if (holds_) {
      const auto& [before, after] = held_;
      WEIR_RETURN_IF_ERROR(query::HaveLikeParts(before, after) ? PrintFields(before, after)
                                                               : PrintHeld());
    }
    return Print(Ending());
  }

 protected:
  Status PrintHeld() const {
    for (const Side side : {Side::kBefore, Side::kAfter}) {
      const std::string& value = held_[static_cast<int>(side)];
      if (value.empty()) continue;
      WEIR_RETURN_IF_ERROR(Print(LeadOf(side)));
      WEIR_RETURN_IF_ERROR(Print(value));
    }
    return {};
  }

  // A record of Kafka's has the value as a member, beside its timestamp and headers.
  std::string_view PathOf(const ChangedField& field) const {
    return holds_records_ ? field.path.substr(field.path.find('.') + 1) : field.path;
  }

 private:
  virtual std::string HeadOf(const Difference& difference, std::string_view title) = 0;
  virtual std::string_view LeadOf(Side side) const = 0;
  virtual Status PrintFields(std::string_view before, std::string_view after) const = 0;
  virtual std::string_view Ending() const = 0;

  const Titles titles_;
  bool holds_ = false;
  bool holds_records_ = false;
  std::size_t most_held_ = 0;
  Side side_ = Side::kBefore;
  std::array<std::string, 2> held_;
};

class JsonPrinter final : public Printer {
 public:
  using Printer::Printer;

  Status PrintCounts() const override { return {}; }

 private:
  std::string HeadOf(const Difference& difference, std::string_view title) override {
    static constexpr std::array<std::string_view, 3> kNames = {"added", "changed", "removed"};
    const DumpEntry& entry = difference.entry;
    std::string text =
        fmt::format(R"({{"change":"{}")", kNames[static_cast<int>(difference.change)]);
    if (difference.aspect != Aspect::kEntry) {
      text += fmt::format(R"(,"aspect":"{}")", NameOfAspect(difference.aspect));
    }
    AppendJsonString(entry.operator_name, text += R"(,"operator":)");
    if (!title.empty()) AppendJsonString(title, text += R"(,"operator_name":)");
    if (difference.aspect < Aspect::kOperator) {
      AppendJsonString(entry.state, text += R"(,"state":)");
      text += fmt::format(R"(,"kind":"{}")", NameOf(entry.kind));
    }
    for (const auto& [name, json] : DetailsOf(difference)) {
      text += fmt::format(R"(,"{}":{})", name, json);
    }
    return text;
  }
  std::string_view LeadOf(Side side) const override {
    return side == Side::kBefore ? R"(,"before":)" : R"(,"after":)";
  }
  Status PrintFields(std::string_view before, std::string_view after) const override {
    WEIR_RETURN_IF_ERROR(PrintHeld());
    WEIR_RETURN_IF_ERROR(Print(R"(,"fields":[)"));
    bool first = true;
    WEIR_RETURN_IF_ERROR(query::ForEachChangedField(before, after, [&](const ChangedField& field) {
      std::string text = std::exchange(first, false) ? R"({"field":)" : R"(,{"field":)";
      AppendJsonString(PathOf(field), text);
      if (!field.before.empty()) text.append(LeadOf(Side::kBefore)).append(field.before);
      if (!field.after.empty()) text.append(LeadOf(Side::kAfter)).append(field.after);
      return Print(text += '}');
    }));
    return Print("]");
  }
  std::string_view Ending() const override { return "}\n"; }
};

class TextPrinter final : public Printer {
 public:
  using Printer::Printer;

  Status PrintCounts() const override {
    return Print(fmt::format("{} added, {} changed, {} removed\n", FormatCount(counts_[0]),
                             FormatCount(counts_[1]), FormatCount(counts_[2])));
  }

 private:
  std::string HeadOf(const Difference& difference, std::string_view title) override {
    static constexpr std::array<char, 3> kSigns = {'+', '~', '-'};
    const DumpEntry& entry = difference.entry;
    ++counts_[static_cast<int>(difference.change)];
    std::string text = {kSigns[static_cast<int>(difference.change)], ' '};
    if (difference.aspect != Aspect::kEntry)
      text += fmt::format("({}) ", NameOfAspect(difference.aspect));
    text += Printable(entry.operator_name);
    if (!title.empty()) text += " (" + Printable(title) + ')';
    if (difference.aspect < Aspect::kOperator && !IsKafkas(entry.kind))
      text += ' ' + Printable(entry.state);
    for (const auto& [name, json] : DetailsOf(difference)) {
      if (name != "namespace" || json != "null") text += fmt::format(" {}={}", name, json);
    }
    return text;
  }
  std::string_view LeadOf(Side side) const override {
    return side == Side::kBefore ? "\n    before " : "\n    after  ";
  }
  Status PrintFields(std::string_view before, std::string_view after) const override {
    return query::ForEachChangedField(before, after, [&](const ChangedField& field) {
      const auto shown = [](std::string_view json) { return json.empty() ? "(none)" : json; };
      return Print(fmt::format("\n    {}: {} -> {}", Printable(PathOf(field)), shown(field.before),
                               shown(field.after)));
    });
  }
  std::string_view Ending() const override { return "\n"; }

  std::array<std::uint64_t, 3> counts_ = {};  // By change.
};

}  // namespace

std::unique_ptr<DiffPrinter> NewDiffPrinter(bool json, DiffPrinter::Titles titles) {
  if (json) return std::make_unique<JsonPrinter>(std::move(titles));
  return std::make_unique<TextPrinter>(std::move(titles));
}

}  // namespace weir::tool
