#include "tools/inspect/rewrite/patch/snapshot_patch.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/query/filter_times.h"
#include "tools/inspect/rewrite/line_encoder.h"
#include "tools/inspect/rewrite/patch/part_patch.h"
#include "tools/inspect/rewrite/patch/unkeyed_edits.h"

namespace weir::rewrite {
namespace {

using Variant = LineEncoder::Variant;

Result<std::optional<PatchReport::Shown>> Show(const Content& content, const Variant& variant) {
  if (content.empty()) return std::nullopt;
  const StateDescriptor& state = *variant.state;
  PatchReport::Shown shown;
  if (IsTimerKind(state.kind)) return shown;
  content.ForEach([&](const ListElement& element) {
    if (!shown.value.empty()) shown.value += ',';
    const auto stamp = state.ttl ? std::optional(element.stamp) : std::nullopt;
    variant.forms.value.AppendValue(element.bytes, stamp, shown.value);
  });
  if (state.kind == StateKind::kList) shown.value = '[' + shown.value + ']';
  WEIR_RETURN_IF_ERROR(
      query::ShowFilterTimes(content.filter_times.value_or(""), shown.filter_times));
  return shown;
}

class PartsPatch final : public OperatorPatch {
 public:
  PartsPatch(Source& source, const OperatorParts& parts, Draft& draft)
      : source_(source), former_(parts), draft_(draft), encoder_(parts) {}

  const std::string& name() const override { return former_.front().operator_id; }

  Result<States> ListStates() override {
    States states;
    const auto add = [&](const auto& state) {
      states.all.emplace(FullName(state.descriptor), query::EntryKindOf(state.descriptor.kind));
    };
    for (const Part& part : former_) {
      std::ranges::for_each(part.states, add);
      std::ranges::for_each(part.operator_states, add);
    }
    return states;
  }

  Result<Edit> EncodeKeyed(const DumpLine& line) override { return encoder_.EncodeKeyed(line); }

  Status AddUnkeyed(const DumpLine& line) override {
    if (line.kind != EntryKind::kBroadcast) {
      WEIR_ASSIGN_OR_RETURN(const std::size_t part, encoder_.PartOfSubtask(line.subtask));
      return AddUnkeyed(line, part);
    }
    for (std::size_t part = 0; part < former_.size(); ++part) {
      WEIR_RETURN_IF_ERROR(AddUnkeyed(line, part));
    }
    return {};
  }

  Status Begin(const StateNames& dropped) override {
    dropped_ = dropped;
    return {};
  }

  Status Apply(Edit edit, PatchReport& report) override {
    if (const std::size_t part = encoder_.PartOf(edit); !open_ || part != open_part_) {
      WEIR_RETURN_IF_ERROR(FinishPart());
      WEIR_ASSIGN_OR_RETURN(auto tables, source_.TablesOf(former_[part]));
      open_ = std::make_unique<PartPatch>(encoder_.parts()[part], std::move(tables), draft_);
      open_part_ = part;
    }
    const Variant& variant = encoder_.VariantOf(edit);
    WEIR_ASSIGN_OR_RETURN(const Content held, open_->Apply(*variant.state, edit));
    DumpEntry entry = EntryOf(open_part_, variant);
    variant.forms.key.Append(edit.key, entry.key);
    variant.forms.name_space.AppendNamespace(edit.name_space, entry.name_space.erase());
    if (edit.kind == EntryKind::kMap) variant.forms.map_key.Append(edit.map_key, entry.user_key);
    entry.timestamp = edit.time;
    WEIR_ASSIGN_OR_RETURN(const auto before, Show(held, variant));
    WEIR_ASSIGN_OR_RETURN(const auto after, Show(edit.content, variant));
    return report.Add(edit.line, edit.deletes, entry, before, after);
  }

  Status Finish(PatchReport& report) override {
    WEIR_RETURN_IF_ERROR(FinishPart());
    for (const auto& [where, edits] : unkeyed_) {
      WEIR_RETURN_IF_ERROR(ApplyUnkeyed(where.first, *where.second, edits, report));
    }
    const auto unwanted = [&](const StateDescriptor& state) {
      return dropped_.contains(FullName(state));
    };
    for (Part& part : encoder_.parts()) {
      DropKeyedStates(part, unwanted);
      std::erase_if(part.operator_states,
                    [&](const StoredOperatorState& state) { return unwanted(state.descriptor); });
    }
    report.AddExpired(encoder_.expired());
    draft_.Add(encoder_.parts());
    return {};
  }

  Status Drop() override { return {}; }

 private:
  DumpEntry EntryOf(std::size_t part, const Variant& variant) const {
    return {.operator_name = name(),
            .subtask = former_[part].instance,
            .state = FullName(*variant.state),
            .kind = query::EntryKindOf(variant.state->kind)};
  }

  Status FinishPart() { return open_ ? std::exchange(open_, nullptr)->Finish() : Status(); }

  Status AddUnkeyed(const DumpLine& line, std::size_t part) {
    WEIR_ASSIGN_OR_RETURN(LineEncoder::Unkeyed entry, encoder_.EncodeUnkeyed(line, part));
    // An instance that lacks a broadcast map takes another's, and must not get a part of one.
    if (line.kind == EntryKind::kBroadcast && entry.variant->part != part) return {};
    return unkeyed_[{part, entry.variant}].Add(line, std::move(entry.place),
                                               std::move(entry.value));
  }

  Status ApplyUnkeyed(std::size_t part, const Variant& variant, const UnkeyedEdits& edits,
                      PatchReport& report) {
    StoredOperatorState& piece = encoder_.PieceOf(part, variant);
    WEIR_ASSIGN_OR_RETURN(OperatorEntries entries, source_.Read(piece));
    const auto show_by = [](const query::JsonForm& form) {
      return [&form](std::string_view bytes) {
        std::string json;
        form.Append(bytes, json);
        return json;
      };
    };
    WEIR_RETURN_IF_ERROR(edits.Apply(entries, EntryOf(part, variant),
                                     show_by(variant.forms.map_key), show_by(variant.forms.value),
                                     report));
    WEIR_ASSIGN_OR_RETURN(piece, draft_.Store(*variant.state, entries));
    return {};
  }

  Source& source_;
  const OperatorParts& former_;
  Draft& draft_;
  LineEncoder encoder_;
  std::map<std::pair<std::size_t, const Variant*>, UnkeyedEdits> unkeyed_;  // By part.
  StateNames dropped_;
  std::unique_ptr<PartPatch> open_;
  std::size_t open_part_ = 0;
};

}  // namespace

std::unique_ptr<Patch> PatchSnapshot(Source& source, Draft& draft) {
  std::vector<std::unique_ptr<OperatorPatch>> operators;
  for (const OperatorParts& parts : source.operators()) {
    operators.push_back(std::make_unique<PartsPatch>(source, parts, draft));
  }
  const auto find = [&source](std::string_view name) -> Result<std::size_t> {
    WEIR_RETURN_IF_ERROR(source.stored()->Descriptions(name).status());
    const std::vector<std::string>& names = source.stored()->info.operators;
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  };
  return std::make_unique<Patch>(std::move(operators), find, draft.scratch(), draft.progress());
}

}  // namespace weir::rewrite
