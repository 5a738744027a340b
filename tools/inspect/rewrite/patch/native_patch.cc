// KeyedPatch::OfNative(). A subtask keeps its files, and gets one more run.

#include <algorithm>
#include <iterator>
#include <map>

#include "base/check.h"
#include "tools/inspect/rewrite/line_encoder.h"
#include "tools/inspect/rewrite/patch/keyed_patch.h"
#include "tools/inspect/rewrite/patch/part_patch.h"

namespace weir::rewrite {
namespace {

using flink::IncrementalHandle;
using flink::OperatorMetadata;
using Subtask = query::FlinkFiles::Subtask;

// Null unless the subtask has the state, in this group if one is given.
const StoredState* Find(const Subtask& subtask, StateId id, std::optional<KeyGroup> group) {
  const auto found = std::ranges::find_if(subtask.part.states, [&](const StoredState& state) {
    return (!group || state.groups.Contains(*group)) && StateIdOf(state.descriptor) == id;
  });
  return found != subtask.part.states.end() ? &*found : nullptr;
}

std::size_t PositionOf(const StoredState& state, const Subtask& subtask) {
  return &state - subtask.part.states.data();
}

// Weir's TTL counts from the time with which Flink starts a value, after a map's flag for null.
Content Stamped(const Content& content, const Part& part, const StateDescriptor& state,
                PatchReport& report) {
  if (!state.ttl) return content;
  const std::size_t offset = state.kind == StateKind::kMap ? 1 : 0;
  Content stamped;
  content.ForEach([&](ListElement value) {
    value.stamp =
        value.bytes.size() >= offset + sizeof(std::int64_t)
            ? static_cast<std::int64_t>(LoadBigEndian<std::uint64_t>(&value.bytes[offset]))
            : part.latest_finite[state.ttl->domain];
    part.clocks.CutoffOf(state.ttl).Expires(value.stamp) ? report.AddExpired(1)
                                                         : stamped.Add(value);
  });
  return stamped;
}

class NativePatch final : public KeyedPatch {
 public:
  NativePatch(const OperatorMetadata& op, SavepointDraft& draft)
      : op_(op), draft_(draft), fresh_(draft.scratch(), draft.progress()) {}

  Status ReadSubtasks() {
    return ForEachKeyedSubtask(op_, [&](const flink::SubtaskMetadata& subtask) -> Status {
      const auto& handle = std::get<IncrementalHandle>(subtask.keyed);
      WEIR_ASSIGN_OR_RETURN(subtasks_[subtask.index], draft_.source().files().ReadSubtask(handle));
      return CheckGroups(handle.groups, subtask.index, op_);
    });
  }

  std::vector<const flink::StateHeader*> headers() const override {
    std::vector<const flink::StateHeader*> all;
    all.reserve(subtasks_.size());
    for (const auto& [index, subtask] : subtasks_) all.push_back(&subtask.header);
    return all;
  }

  FlinkState Declare(StateId state, KeyGroup group) override {
    const std::uint32_t owner = OwnerOf(group, op_);
    Subtask& own = subtasks_[owner];
    if (const StoredState* found = Find(own, state, group)) {
      return {&own.header, PositionOf(*found, own)};
    }
    // Its own form comes first, as one more would have to be converted.
    const Subtask* lender = &own;
    const StoredState* lent = Find(own, state, {});
    for (auto other = subtasks_.begin(); lent == nullptr; ++other) {
      WEIR_CHECK(other != subtasks_.end());
      lent = Find(*(lender = &other->second), state, {});
    }
    if (own.key_serializer.empty()) own = EmptyLike(*lender, GroupsOf(owner, op_));
    const StateDescriptor descriptor = lent->descriptor;
    flink::StateInfo info = lender->header.states[PositionOf(*lent, *lender)];
    if (lender != &own) {
      std::ranges::copy_if(lender->forms, std::back_inserter(own.forms),
                           [&](const auto& form) { return form.bytes == descriptor.host_data; });
    }
    const std::size_t position = DeclareAround(group, descriptor, own.part);
    own.header.states.insert(own.header.states.begin() + static_cast<std::ptrdiff_t>(position),
                             std::move(info));
    return {&own.header, position};
  }

  void Begin(const StateNames& dropped) override { dropped_ = dropped; }

  Status Apply(Edit edit, PatchReport& report) override {
    const std::uint32_t owner = OwnerOf(edit.group, op_);
    return ApplyTo(owner, std::move(edit), report).WithContext(PlaceOf(op_, owner));
  }

  Status Finish(PatchReport&) override {
    if (open_) WEIR_RETURN_IF_ERROR(open_->Finish());
    const auto is_dropped = [&](const auto& state) { return dropped_.contains(state.name); };
    for (auto& [index, subtask] : subtasks_) {
      if (std::erase_if(subtask.forms, is_dropped) == 0 && !edited_.contains(index)) continue;
      DropKeyedStates(subtask.part, is_dropped);
      if (subtask.forms.empty()) {
        draft_.SetKeyedState(op_, index, {});
      } else {
        WEIR_RETURN_IF_ERROR(
            draft_.SetKeyedState(op_, index, subtask, fresh_).WithContext(PlaceOf(op_, index)));
      }
    }
    return {};
  }

 private:
  static Subtask EmptyLike(const Subtask& other, KeyGroupRange groups) {
    Subtask empty = {.part = {{static_cast<const Identity&>(other.part)}},
                     .key_serializer = other.key_serializer,
                     .key_length = other.key_length,
                     .header = {.key = other.header.key}};
    empty.part.groups = groups;
    return empty;
  }

  Status ApplyTo(std::uint32_t owner, Edit edit, PatchReport& report) {
    Part& part = subtasks_[owner].part;
    if (edited_.insert(owner).second) {
      if (open_) WEIR_RETURN_IF_ERROR(open_->Finish());
      auto tables = std::make_shared<const TableSet>();
      if (!part.tables.empty()) {
        const auto& handle = std::get<IncrementalHandle>(FindSubtask(op_, owner)->keyed);
        WEIR_ASSIGN_OR_RETURN(tables, draft_.source().TablesOf(handle, part));
      }
      open_ = std::make_unique<PartPatch>(part, std::move(tables), fresh_);
    }
    const FlinkState state = Declare(edit.state, edit.group);
    const StateDescriptor& descriptor = part.states[state.position].descriptor;
    edit.content = Stamped(edit.content, part, descriptor, report);
    WEIR_ASSIGN_OR_RETURN(const Content before, open_->Apply(descriptor, edit));
    return ReportEdit(op_, state, edit, before, report);
  }

  const OperatorMetadata& op_;
  SavepointDraft& draft_;
  Draft fresh_;
  std::map<std::uint32_t, Subtask> subtasks_;
  StateNames dropped_;
  std::set<std::uint32_t> edited_;
  std::unique_ptr<PartPatch> open_;  // Of the last of those.
};

}  // namespace

Result<std::unique_ptr<KeyedPatch>> KeyedPatch::OfNative(const OperatorMetadata& op,
                                                         SavepointDraft& draft) {
  auto patch = std::make_unique<NativePatch>(op, draft);
  WEIR_RETURN_IF_ERROR(patch->ReadSubtasks());
  return std::unique_ptr<KeyedPatch>(std::move(patch));
}

}  // namespace weir::rewrite
