#include "tools/inspect/rewrite/patch/flink_patch.h"

#include <map>

#include "base/error.h"
#include "tools/inspect/flink/key_hash.h"
#include "tools/inspect/flink/lookup.h"
#include "tools/inspect/flink/value_decoder.h"
#include "tools/inspect/rewrite/patch/keyed_patch.h"
#include "tools/inspect/rewrite/patch/operator_state_patch.h"

namespace weir::rewrite {
namespace {

using flink::KeyedEntry;
using flink::OperatorMetadata;
using flink::StateHeader;

// Nullopt if only Java can tell where it ends.
std::optional<std::string_view> WholeKeyOf(const StateHeader& header, const KeyedEntry& entry) {
  const std::string_view bytes = flink::FromKeyOn(header, entry);
  if (std::holds_alternative<flink::KeyPieces>(entry.key)) return bytes;
  flink::ValueTree key;
  if (std::string_view rest = bytes;
      flink::TakeValue(header.key, rest, key) == flink::Outcome::kDecoded) {
    return bytes.substr(0, bytes.size() - rest.size());
  }
  const flink::StateInfo& state = header.states[entry.state];
  if (state.kind == EntryKind::kMap || state.name_space.length < 0) return std::nullopt;
  return bytes.substr(0, bytes.size() - state.name_space.length);
}

// Finds the key group of a line. Flink never reads an entry that lies in another than its key's.
class KeyPlacer {
 public:
  KeyPlacer(FlinkCheckpoint& source, const OperatorMetadata& op, flink::DataType key)
      : source_(source), op_(op), key_(std::move(key)) {}

  Result<KeyGroup> GroupOf(const DumpLine& line) {
    WEIR_ASSIGN_OR_RETURN(const std::string key, EncodeMember(key_, line.key, "key"));
    if (!knows_hash_) {
      WEIR_ASSIGN_OR_RETURN(knows_hash_, FitsStoredKeys());
    }
    if (*knows_hash_) {
      if (const auto group = flink::GroupOfKey(key_, key, op_.max_parallelism)) return *group;
      return Status(StatusCode::kInvalidArgument, "key: Flink has no state for a null key");
    }
    if (line.key_group && *line.key_group < op_.max_parallelism) {
      return static_cast<KeyGroup>(*line.key_group);
    }
    return Error(StatusCode::kInvalidArgument,
                 "only Java can compute the hashCode() of {}, so the line needs the key_group that "
                 "a dump shows for this key",
                 Quote(key_.name));
  }

  void Note(const Edit& edit) {
    if (knows_hash_ == false && !edit.content.empty())
      claims_[edit.group].emplace(edit.key, edit.line);
  }

  // A line's word for its group counts only if the key has some entry there already.
  Status CheckClaims() {
    for (auto& [group, keys] : claims_) {
      const auto cross_out = [&open = keys](const StateHeader& header, const KeyedEntry& entry) {
        if (const auto key = WholeKeyOf(header, entry)) open.erase(std::string(*key));
        return !open.empty();
      };
      WEIR_RETURN_IF_ERROR(ReadWhile({group, group + 1}, cross_out));
      if (keys.empty()) continue;
      return Error(
          StatusCode::kInvalidArgument,
          "line {}: no state has its key in group {}. Only Java can compute the hashCode() "
          "of {}, and so the group of a new key",
          keys.begin()->second, group, Quote(key_.name));
    }
    return {};
  }

 private:
  // A subclass of a tuple may have a hash of its own.
  Result<bool> FitsStoredKeys() {
    constexpr int kSampledEntries = 1000;
    bool fits = flink::FindUnknownHash(key_) == nullptr;
    if (!fits) return false;
    int left = kSampledEntries;
    WEIR_RETURN_IF_ERROR(ReadWhile({0, kMaxKeyGroups}, [&](const auto& header, const auto& entry) {
      const std::string_view key = flink::FromKeyOn(header, entry);
      // A queue of other elements than timers has no keys.
      fits = key.empty() || flink::GroupOfKey(key_, key, op_.max_parallelism) == entry.group;
      return fits && --left > 0;
    }));
    return fits;
  }

  Status ReadWhile(KeyGroupRange groups,
                   FunctionRef<bool(const StateHeader&, const KeyedEntry&)> goes_on) {
    bool stopped = false;
    const Status status = ForEachKeyedSubtask(op_, [&](const flink::SubtaskMetadata& subtask) {
      if (GroupsOf(subtask.index, op_).Intersect(groups).empty()) return Status();
      return source_.ReadEntries(op_, subtask, groups, [&](const auto& header, const auto& entry) {
        stopped = !goes_on(header, entry);
        return stopped ? Status(StatusCode::kCancelled, "it has seen enough") : Status();
      });
    });
    return stopped ? Status() : status;
  }

  FlinkCheckpoint& source_;
  const OperatorMetadata& op_;
  const flink::DataType key_;
  std::optional<bool> knows_hash_;
  // By group and key, the line.
  std::map<KeyGroup, std::map<std::string, std::uint64_t>> claims_;
};

// It reads nothing of an operator whose states are never listed.
class FlinkOperatorPatch final : public OperatorPatch {
 public:
  FlinkOperatorPatch(const OperatorMetadata& op, SavepointDraft& draft) : op_(op), draft_(draft) {}

  const std::string& name() const override { return op_.name(); }

  Result<States> ListStates() override {
    States states;
    // An unknown serializer in one of the two headers keeps only that one from being patched.
    const auto adopt = [&](auto opened, auto& patch) {
      if (opened.status().code() == StatusCode::kIncompatible) {
        states.hidden = opened.status();
        return Status();
      }
      if (!opened.ok()) return opened.status();
      patch = *std::move(opened);
      for (const StateHeader* header : patch->headers()) {
        for (const flink::StateInfo& state : header->states)
          states.all.emplace(state.name, state.kind);
      }
      return Status();
    };
    const auto open_keyed = IsNative(op_) ? KeyedPatch::OfNative : KeyedPatch::OfCanonical;
    WEIR_RETURN_IF_ERROR(adopt(open_keyed(op_, draft_), keyed_));
    WEIR_RETURN_IF_ERROR(adopt(OperatorStatePatch::Open(op_, draft_), unkeyed_));
    return states;
  }

  Result<Edit> EncodeKeyed(const DumpLine& line) override {
    if (!placer_) {
      placer_ = std::make_unique<KeyPlacer>(draft_.source(), op_, keyed_->headers().front()->key);
    }
    Edit edit = {line.number, StateIdOf("", line.state), line.kind, line.deletes};
    WEIR_ASSIGN_OR_RETURN(edit.group, placer_->GroupOf(line));
    WEIR_RETURN_IF_ERROR(EncodeLine(line, keyed_->Declare(edit.state, edit.group), edit));
    placer_->Note(edit);
    return edit;
  }

  Status AddUnkeyed(const DumpLine& line) override { return unkeyed_->Add(line); }

  Status Begin(const StateNames& dropped) override {
    dropped_ = dropped;
    if (keyed_) keyed_->Begin(dropped);
    return placer_ ? placer_->CheckClaims() : Status();
  }

  Status Apply(Edit edit, PatchReport& report) override {
    return keyed_->Apply(std::move(edit), report);
  }

  Status Finish(PatchReport& report) override {
    if (keyed_) WEIR_RETURN_IF_ERROR(std::exchange(keyed_, nullptr)->Finish(report));
    return unkeyed_ ? unkeyed_->Finish(dropped_, report) : Status();
  }

  Status Drop() override {
    draft_.Drop(op_);
    return CheckNoneInFlight(op_);
  }

 private:
  const OperatorMetadata& op_;
  SavepointDraft& draft_;
  std::unique_ptr<KeyedPatch> keyed_;
  std::unique_ptr<OperatorStatePatch> unkeyed_;
  std::unique_ptr<KeyPlacer> placer_;
  StateNames dropped_;
};

}  // namespace

std::unique_ptr<Patch> PatchFlinkState(SavepointDraft& draft) {
  const flink::Metadata& metadata = draft.source().metadata();
  std::vector<std::unique_ptr<OperatorPatch>> operators;
  operators.reserve(metadata.operators.size());
  for (const OperatorMetadata& op : metadata.operators) {
    operators.push_back(std::make_unique<FlinkOperatorPatch>(op, draft));
  }
  const auto find = [&metadata](std::string_view name) -> Result<std::size_t> {
    WEIR_ASSIGN_OR_RETURN(const OperatorMetadata* op, flink::FindOperator(metadata, name));
    return static_cast<std::size_t>(op - metadata.operators.data());
  };
  return std::make_unique<Patch>(std::move(operators), find, draft.scratch(), draft.progress());
}

}  // namespace weir::rewrite
