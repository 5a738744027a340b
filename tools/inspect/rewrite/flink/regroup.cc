#include "tools/inspect/rewrite/flink/regroup.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "tools/inspect/flink/key_hash.h"
#include "tools/inspect/flink/lookup.h"
#include "tools/inspect/flink/value_decoder.h"
#include "tools/inspect/rewrite/flink/canonical_writer.h"
#include "tools/inspect/rewrite/regroup.h"

namespace weir::rewrite {
namespace {

using flink::IncrementalHandle;
using flink::KeyedEntry;
using flink::OperatorMetadata;
using flink::StateHeader;
using flink::SubtaskMetadata;
using query::FlinkFiles;

constexpr KeyGroupRange kAllGroups = {0, kMaxKeyGroups};

// The serializers that all subtasks of an operator will have, as any of them may feed any other.
struct Serializers {
  Status AddKey(const flink::DataType& type, const std::string& stored) {
    if (const flink::DataType* unknown = flink::FindUnknownHash(type)) {
      return Error(StatusCode::kIncompatible,
                   "its keys are {}, and only Java can compute the hashCode() of {}, which decides "
                   "their group",
                   Quote(type.name), Quote(unknown->name));
    }
    if (stored_key.empty()) std::tie(key, stored_key) = std::tie(type, stored);
    if (stored == stored_key) return {};
    return {StatusCode::kIncompatible, "its keys have another serializer than in other subtasks"};
  }

  Status AddState(FlinkFiles::Form form) {
    const auto known = std::ranges::find(states, form.name, &FlinkFiles::Form::name);
    if (known == states.end()) {
      states.push_back(std::move(form));
    } else if (known->bytes != form.bytes) {
      return Error(StatusCode::kIncompatible,
                   "the state {} is stored with several serializers. Let every subtask of the job "
                   "use it, and regroup a new savepoint",
                   Quote(form.name));
    }
    return {};
  }

  flink::DataType key;
  std::string stored_key;  // Empty if the operator has no keyed state.
  std::vector<FlinkFiles::Form> states;
};

class OperatorRegrouping {
 public:
  OperatorRegrouping(FlinkCheckpoint& source, const OperatorMetadata& op, std::uint32_t key_groups)
      : source_(source), op_(op), key_groups_(key_groups) {}

  // Reads no entry.
  Status Prepare() {
    const std::string place = "operator " + flink::DescribeOperator(op_);
    if (op_.parallelism > key_groups_) {
      return Error(StatusCode::kInvalidArgument,
                   "{}: its parallelism of {} does not fit {} key groups, since each subtask needs "
                   "one",
                   place, op_.parallelism, key_groups_);
    }
    if (key_groups_ == op_.max_parallelism) return {};
    WEIR_RETURN_IF_ERROR(
        ForEachKeyedSubtask(op_, [&](const SubtaskMetadata& subtask) { return Learn(subtask); }));
    for (const SubtaskMetadata& subtask : op_.subtasks) {
      WEIR_RETURN_IF_ERROR(CheckTheRest(subtask).WithContext(PlaceOf(op_, subtask.index)));
    }
    // Every hash leads to a lone group, and these may have another than their type suggests.
    const flink::Encoding key = serializers_.key.encoding;
    if (op_.max_parallelism == 1 &&
        (key == flink::Encoding::kFields || key == flink::Encoding::kRow)) {
      return Error(StatusCode::kIncompatible, "{}: one key group cannot prove the hash of a {}",
                   place, Quote(serializers_.key.name));
    }
    return UniformStates(parts_).status().WithContext(place);
  }

  Status CheckKeys() {
    if (!moves_keys()) return {};
    return ForEachEntry([](const StateHeader&, const KeyedEntry&, KeyGroup) { return Status(); });
  }

  Status Write(SavepointDraft& draft) {
    draft.SetMaxParallelism(op_, key_groups_);
    if (!moves_keys()) return {};
    return IsNative(op_) ? WriteNative(draft) : WriteCanonical(draft);
  }

 private:
  bool moves_keys() const { return !serializers_.stored_key.empty(); }
  KeyGroupRange GroupsOf(std::uint32_t subtask) const {
    return RangeOfInstance(subtask, op_.parallelism, key_groups_);
  }

  Status Learn(const SubtaskMetadata& subtask) {
    const auto* handle = std::get_if<IncrementalHandle>(&subtask.keyed);
    if (handle == nullptr) {
      WEIR_ASSIGN_OR_RETURN(const StateHeader header, source_.ReadHeader(subtask));
      for (const flink::StateInfo& state : header.states) {
        WEIR_RETURN_IF_ERROR(serializers_.AddState({state.name, state.stored}));
      }
      return serializers_.AddKey(header.key, header.stored_key);
    }
    WEIR_ASSIGN_OR_RETURN(FlinkFiles::Subtask own, source_.files().ReadSubtask(*handle));
    for (const FlinkFiles::Form& form : own.forms)
      WEIR_RETURN_IF_ERROR(serializers_.AddState(form));
    key_length_ = own.key_length;
    parts_.push_back(std::move(own.part));
    return serializers_.AddKey(own.header.key, own.key_serializer);
  }

  Status CheckTheRest(const SubtaskMetadata& subtask) const {
    if (subtask.raw_keyed) {
      return {StatusCode::kIncompatible,
              "it has raw keyed state, in which only the operator can find the keys"};
    }
    if (!subtask.finished || !moves_keys()) return {};
    return {StatusCode::kIncompatible, "it has finished, and so can take no keys"};
  }

  Result<KeyGroup> NewGroup(std::string_view from_key_on, KeyGroup present) const {
    const flink::DataType& type = serializers_.key;
    const std::optional<KeyGroup> group = flink::GroupOfKey(type, from_key_on, key_groups_);
    if (group && flink::GroupOfKey(type, from_key_on, op_.max_parallelism) == present)
      return *group;
    flink::ValueTree key;
    std::string shown;
    if (flink::TakeValue(type, from_key_on, key) == flink::Outcome::kDecoded) {
      flink::AppendJson(key.root(), shown);
    }
    return Error(StatusCode::kIncompatible,
                 "the key {} is in group {}, where the hashCode() of a plain {} does not put it",
                 Quote(shown), present, Quote(type.name));
  }

  Status ForEachEntry(FunctionRef<Status(const StateHeader&, const KeyedEntry&, KeyGroup)> visit) {
    return ForEachKeyedSubtask(op_, [&](const SubtaskMetadata& subtask) {
      return source_.ReadEntries(op_, subtask, kAllGroups,
                                 [&](const StateHeader& header, const KeyedEntry& entry) -> Status {
                                   WEIR_ASSIGN_OR_RETURN(
                                       const KeyGroup group,
                                       NewGroup(flink::FromKeyOn(header, entry), entry.group));
                                   return visit(header, entry, group);
                                 });
    });
  }

  // Entries are sorted as: group u16 | state u16 | joined key  ->  value.
  Status SortCanonical(query::Sorter& sorter) {
    const std::vector<FlinkFiles::Form>& states = serializers_.states;
    std::string key;
    return ForEachEntry([&](const StateHeader& header, const KeyedEntry& entry, KeyGroup group) {
      const auto state =
          std::ranges::find(states, header.states[entry.state].name, &FlinkFiles::Form::name);
      key.clear();
      AppendBigEndian(static_cast<std::uint16_t>(group), key);
      AppendBigEndian(static_cast<std::uint16_t>(state - states.begin()), key);
      return sorter.Add(key += std::get<std::string_view>(entry.key), entry.value);
    });
  }

  Status WriteCanonical(SavepointDraft& draft) {
    query::Sorter sorter(draft.scratch());
    WEIR_RETURN_IF_ERROR(SortCanonical(sorter));
    std::vector<std::string> states;
    states.reserve(serializers_.states.size());
    for (const FlinkFiles::Form& state : serializers_.states) states.push_back(state.bytes);

    std::optional<CanonicalWriter> writer;
    std::uint32_t subtask = 0;
    // Ends the subtasks below the group, and gives the writer of its owner.
    const auto advance_to = [&](KeyGroup group) -> Result<CanonicalWriter*> {
      for (; subtask < op_.parallelism; ++subtask) {
        if (!writer) {
          WEIR_ASSIGN_OR_RETURN(
              writer, CanonicalWriter::Start(draft.folder(), serializers_.stored_key, states,
                                             GroupsOf(subtask), key_groups_));
        }
        if (group < GroupsOf(subtask).end) return &*writer;
        WEIR_ASSIGN_OR_RETURN(flink::KeyGroupsHandle handle, std::move(*writer).Finish());
        writer.reset();
        draft.SetKeyedState(op_, subtask, std::move(handle));
      }
      return nullptr;
    };
    query::Counter counter(draft.progress(), "writing", sorter.size());
    WEIR_RETURN_IF_ERROR(sorter.Drain([&](std::string_view key, std::string_view value) -> Status {
      counter.Tick();
      ByteReader in(key);
      const KeyGroup group = in.BigEndian<std::uint16_t>();
      const std::size_t state = in.BigEndian<std::uint16_t>();
      WEIR_ASSIGN_OR_RETURN(CanonicalWriter* const owner, advance_to(group));
      return owner->Add(group, state, in.rest(), value);
    }));
    return advance_to(key_groups_).status();
  }

  Result<OperatorParts> NewParts() const {
    Part all{{static_cast<const Identity&>(parts_.front())}};
    all.key_groups = key_groups_;
    WEIR_ASSIGN_OR_RETURN(all.states, UniformStates(parts_));
    for (const Part& part : parts_) all.latest_finite.Advance(part.latest_finite);
    OperatorParts parts(op_.parallelism, all);
    for (std::uint32_t subtask = 0; subtask < op_.parallelism; ++subtask) {
      parts[subtask].groups = GroupsOf(subtask);
      for (StoredState& state : parts[subtask].states) state.groups = GroupsOf(subtask);
    }
    return parts;
  }

  Status WriteNative(SavepointDraft& draft) {
    Draft fresh(draft.scratch(), draft.progress());
    Regrouper regrouper(fresh);
    auto part = parts_.begin();
    WEIR_RETURN_IF_ERROR(ForEachKeyedSubtask(op_, [&](const SubtaskMetadata& subtask) {
      const auto open = [&](const Part& settled) {
        return source_.TablesOf(std::get<IncrementalHandle>(subtask.keyed), settled);
      };
      return regrouper.Add(*part++, open,
                           [&](const KeyParts& row) { return NewGroup(row.key, row.group); });
    }));
    WEIR_ASSIGN_OR_RETURN(const OperatorParts parts, NewParts());
    WEIR_RETURN_IF_ERROR(regrouper.Finish(parts));
    FlinkFiles::Subtask state = {.key_serializer = serializers_.stored_key,
                                 .key_length = key_length_,
                                 .forms = serializers_.states};
    for (std::uint32_t subtask = 0; subtask < op_.parallelism; ++subtask) {
      state.part = fresh.parts()[subtask];
      WEIR_RETURN_IF_ERROR(draft.SetKeyedState(op_, subtask, state, fresh));
    }
    return {};
  }

  FlinkCheckpoint& source_;
  const OperatorMetadata& op_;
  const std::uint32_t key_groups_;
  Serializers serializers_;
  // Only of state in Weir's own files.
  OperatorParts parts_;
  std::optional<std::int32_t> key_length_;
};

// So that most refusals come before any work.
Result<std::vector<OperatorRegrouping>> PrepareAll(FlinkCheckpoint& source, std::uint32_t groups) {
  const flink::Metadata& metadata = source.metadata();
  const bool changes = std::ranges::any_of(metadata.operators, [&](const OperatorMetadata& op) {
    return NewKeyGroups(metadata, op, groups) != op.max_parallelism;
  });
  std::vector<OperatorRegrouping> operators;
  for (const OperatorMetadata& op : metadata.operators) {
    // They would reach the wrong subtasks, also from an operator that stays as it is.
    if (changes) WEIR_RETURN_IF_ERROR(CheckNoneInFlight(op));
    WEIR_RETURN_IF_ERROR(
        operators.emplace_back(source, op, NewKeyGroups(metadata, op, groups)).Prepare());
  }
  return operators;
}

}  // namespace

std::uint32_t NewKeyGroups(const flink::Metadata& metadata, const OperatorMetadata& op,
                           std::uint32_t wanted) {
  const auto is_parallel = [](const OperatorMetadata& any) { return any.max_parallelism > 1; };
  return !is_parallel(op) && std::ranges::any_of(metadata.operators, is_parallel) ? 1 : wanted;
}

Status CheckRegrouping(FlinkCheckpoint& checkpoint, std::uint32_t key_groups) {
  WEIR_ASSIGN_OR_RETURN(auto operators, PrepareAll(checkpoint, key_groups));
  for (OperatorRegrouping& op : operators) WEIR_RETURN_IF_ERROR(op.CheckKeys());
  return {};
}

Status Regroup(SavepointDraft& draft, std::uint32_t key_groups) {
  WEIR_ASSIGN_OR_RETURN(auto operators, PrepareAll(draft.source(), key_groups));
  for (OperatorRegrouping& op : operators) WEIR_RETURN_IF_ERROR(op.Write(draft));
  return {};
}

}  // namespace weir::rewrite
