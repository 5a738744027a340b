#include "tools/inspect/rewrite/patch/operator_state_patch.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/flink/value_decoder.h"
#include "tools/inspect/rewrite/patch/flink_lines.h"

namespace weir::rewrite {
namespace {

using flink::DataType;
using flink::StateInfo;

auto FindState(auto& states, const DumpLine& line) {
  return std::ranges::find_if(states, [&](const StateInfo& state) {
    return state.name == line.state && state.kind == line.kind;
  });
}

// A broadcast map is a count, and that many keys and values back to back.
Status SplitPairs(const StateInfo& state, std::string_view bytes, OperatorEntries& entries) {
  ByteReader counted(bytes);
  auto left = counted.BigEndian<std::uint32_t>();
  bytes = counted.rest();
  flink::ValueTree tree;
  const auto take = [&](const DataType& type) -> Result<std::string> {
    const std::string_view from = bytes;
    const flink::Outcome outcome = flink::TakeValue(type, bytes, tree.Clear());
    if (outcome == flink::Outcome::kDecoded)
      return std::string(from.substr(0, from.size() - bytes.size()));
    if (outcome == flink::Outcome::kDamaged) {
      return Error(StatusCode::kCorruption, "state {} is damaged", Quote(state.name));
    }
    return Error(StatusCode::kIncompatible,
                 "state {} cannot be patched, as only Java can tell where a {} ends",
                 Quote(state.name), Quote(type.name));
  };
  for (; left > 0 && !bytes.empty(); --left) {
    WEIR_ASSIGN_OR_RETURN(std::string key, take(state.user_key));
    WEIR_ASSIGN_OR_RETURN(entries.map[std::move(key)], take(state.value));
  }
  if (left == 0 && bytes.empty()) return {};
  return Error(StatusCode::kCorruption, "state {} is damaged", Quote(state.name));
}

std::string JoinPairs(const OperatorEntries& entries) {
  std::string bytes;
  AppendBigEndian(static_cast<std::uint32_t>(entries.map.size()), bytes);
  for (const auto& [key, value] : entries.map) bytes.append(key).append(value);
  return bytes;
}

auto ShowBy(const DataType& type) {
  return [&type](std::string_view bytes) {
    flink::ValueTree tree;
    if (!flink::DecodeValue(type, bytes, tree)) tree.Clear().AddUndecoded(type, bytes);
    std::string json;
    flink::AppendJson(tree.root(), json);
    return json;
  };
}

}  // namespace

Result<std::unique_ptr<OperatorStatePatch>> OperatorStatePatch::Open(
    const flink::OperatorMetadata& op, SavepointDraft& draft) {
  std::unique_ptr<OperatorStatePatch> patch(new OperatorStatePatch(op, draft));
  for (const flink::SubtaskMetadata& subtask : op.subtasks) {
    if (!subtask.operator_state) continue;
    flink::Input in(draft.source().directory(), subtask.operator_state->stream);
    patch->format_ = in.Count();
    in.Select(0, subtask.operator_state->stream.size, /*compressed=*/false);
    Result<flink::StateHeader> header = flink::ReadOperatorHeader(in);
    if (!header.ok()) return header.status().WithContext(PlaceOf(op, subtask.index));
    patch->subtasks_[subtask.index].header = *std::move(header);
  }
  return patch;
}

std::vector<const flink::StateHeader*> OperatorStatePatch::headers() const {
  std::vector<const flink::StateHeader*> all;
  all.reserve(subtasks_.size());
  for (const auto& [index, subtask] : subtasks_) all.push_back(&subtask.header);
  return all;
}

Status OperatorStatePatch::AddTo(Subtask& subtask, const DumpLine& line) {
  const std::vector<StateInfo>& states = subtask.header.states;
  const auto state = FindState(states, line);
  if (state == states.end()) return {};
  std::string place;
  if (line.kind == EntryKind::kBroadcast) {
    WEIR_ASSIGN_OR_RETURN(place, EncodeMember(state->user_key, line.user_key, "user_key"));
  } else {
    AppendBigEndian(line.index, place);
  }
  std::string value;
  if (!line.deletes) {
    WEIR_ASSIGN_OR_RETURN(value, EncodeMember(state->value, line.value, "value"));
  }
  return subtask.edits[state - states.begin()].Add(line, std::move(place), std::move(value));
}

Status OperatorStatePatch::Add(const DumpLine& line) {
  if (line.kind == EntryKind::kBroadcast) {
    for (auto& [index, subtask] : subtasks_) WEIR_RETURN_IF_ERROR(AddTo(subtask, line));
    return {};
  }
  if (line.subtask >= op_.parallelism) return NoSuchSubtask(line.subtask, op_.parallelism);
  Subtask& own = subtasks_[static_cast<std::uint32_t>(line.subtask)];
  std::vector<StateInfo>& states = own.header.states;
  for (const auto& [index, lender] : subtasks_) {
    if (FindState(states, line) != states.end()) break;
    const auto lent = FindState(lender.header.states, line);
    if (lent != lender.header.states.end()) states.push_back(*lent);
  }
  return AddTo(own, line);
}

Status OperatorStatePatch::Finish(const StateNames& dropped, PatchReport& report) {
  const auto is_dropped = [&](const StateInfo& state) { return dropped.contains(state.name); };
  for (const auto& [index, subtask] : subtasks_) {
    if (subtask.edits.empty() && std::ranges::none_of(subtask.header.states, is_dropped)) continue;
    WEIR_RETURN_IF_ERROR(Write(index, subtask, dropped, report).WithContext(PlaceOf(op_, index)));
  }
  return {};
}

Status OperatorStatePatch::Apply(std::uint32_t index, const StateInfo& state,
                                 const UnkeyedEdits& edits, Elements& elements,
                                 PatchReport& report) const {
  const bool is_map = state.kind == EntryKind::kBroadcast;
  OperatorEntries entries;
  if (!is_map) entries.list = std::exchange(elements, {});
  for (const std::string& map : elements) WEIR_RETURN_IF_ERROR(SplitPairs(state, map, entries));
  DumpEntry entry = EntryOf(op_, state);
  entry.subtask = index;
  WEIR_RETURN_IF_ERROR(
      edits.Apply(entries, entry, ShowBy(state.user_key), ShowBy(state.value), report));
  elements = is_map ? Elements{JoinPairs(entries)} : std::move(entries.list);
  return {};
}

Status OperatorStatePatch::Write(std::uint32_t index, const Subtask& subtask,
                                 const StateNames& dropped, PatchReport& report) {
  const std::vector<StateInfo>& states = subtask.header.states;
  std::vector<Elements> elements(states.size());
  const flink::SubtaskMetadata* former = FindSubtask(op_, index);
  if (former != nullptr && former->operator_state) {
    flink::Input in(draft_.source().directory(), former->operator_state->stream);
    WEIR_ASSIGN_OR_RETURN(const flink::StateHeader stored, flink::ReadOperatorHeader(in));
    WEIR_RETURN_IF_ERROR(flink::ReadOperatorElements(
        in, *former->operator_state, stored, [&](const flink::OperatorElement& element) {
          elements[element.state].emplace_back(element.bytes);
          return Status();
        }));
  }
  for (const auto& [position, edits] : subtask.edits) {
    WEIR_RETURN_IF_ERROR(Apply(index, states[position], edits, elements[position], report));
  }
  std::vector<flink::OperatorStateToWrite> kept;
  for (std::size_t position = 0; position < states.size(); ++position) {
    if (dropped.contains(states[position].name)) continue;
    kept.push_back({&states[position], std::move(elements[position])});
  }
  std::optional<flink::OperatorStateHandle> handle;
  if (!kept.empty()) {
    std::string bytes = flink::EncodeOperatorState(format_, std::move(kept), handle.emplace());
    WEIR_ASSIGN_OR_RETURN(handle->stream, draft_.folder().AddBytes(std::move(bytes)));
  }
  draft_.SetOperatorState(op_, index, std::move(handle));
  return {};
}

}  // namespace weir::rewrite
