#include "tools/inspect/rewrite/line_encoder.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/filter_times.h"

namespace weir::rewrite {
namespace {

using query::Json;

Status CheckSize(std::string_view member, const Status& encoding, std::size_t size,
                 std::size_t limit) {
  if (!encoding.ok()) return encoding.WithContext(member);
  if (size <= limit) return {};
  return Error(StatusCode::kLimitExceeded, "{}: it has {} bytes, and the limit is {}", member, size,
               limit);
}

Result<KeyGroup> GroupOf(const Part& part, const DumpLine& line, std::string_view key) {
  if (part.key_hash != KeyHash::kHost) {
    if (const std::optional<KeyGroup> group = query::GroupOfKey(part, key)) return *group;
    return Error(StatusCode::kInvalidArgument, "key: Flink's hash cannot take {}", Quote(key));
  }
  if (line.key_group && *line.key_group < part.key_groups) {
    return static_cast<KeyGroup>(*line.key_group);
  }
  return Error(StatusCode::kInvalidArgument,
               "the host assigns the groups, so the line needs a key_group below {}",
               part.key_groups);
}

bool IsSameState(const StateDescriptor& a, const StateDescriptor& b) {
  return a.name == b.name && a.owner == b.owner;
}

}  // namespace

// A restore relies on the ranges of a state to ascend.
std::size_t DeclareAround(KeyGroup group, const StateDescriptor& state, Part& part) {
  KeyGroupRange gap = part.groups;
  std::size_t place = 0;
  for (; place < part.states.size(); ++place) {
    const StoredState& other = part.states[place];
    if (!IsSameState(other.descriptor, state)) continue;
    if (other.groups.begin > group) {
      gap.end = other.groups.begin;
      break;
    }
    gap.begin = other.groups.end;
  }
  part.states.insert(part.states.begin() + static_cast<std::ptrdiff_t>(place), {state, gap});
  return place;
}

LineEncoder::LineEncoder(const query::OperatorParts& like) : like_(like), parts_(like) {
  for (std::size_t at = 0; at < like.size(); ++at) {
    const Part& part = like[at];
    const auto add = [&](const StateDescriptor& state, KeyGroupRange groups, std::size_t piece) {
      std::vector<Variant>& variants = variants_[StateIdOf(state)];
      if (variants.empty()) by_name_.emplace(FullName(state), StateIdOf(state));
      variants.push_back({&state, {part, state}, at, groups, piece});
    };
    for (const StoredState& state : part.states) add(state.descriptor, state.groups, 0);
    for (std::size_t piece = 0; piece < part.operator_states.size(); ++piece) {
      add(part.operator_states[piece].descriptor, {}, piece);
    }
  }
}

Result<const std::vector<LineEncoder::Variant>*> LineEncoder::FindState(
    const DumpLine& line) const {
  const auto [first, end] = by_name_.equal_range(line.state);
  if (first == end) {
    return Error(StatusCode::kNotFound, "operator {} of the --like snapshot has no state {}",
                 Quote(like_.front().operator_id), Quote(line.state));
  }
  const auto kind_of = [&](StateId id) {
    return query::EntryKindOf(variants_.at(id).front().state->kind);
  };
  const auto fits = [&](const auto& named) { return kind_of(named.second) == line.kind; };
  const auto found = std::find_if(first, end, fits);
  if (found == end) return WrongKind(line.state, kind_of(first->second), line.kind);
  if (std::any_of(std::next(found), end, fits)) {
    return Error(StatusCode::kInvalidArgument, "two states are shown as {}", Quote(line.state));
  }
  return &variants_.at(found->second);
}

std::size_t LineEncoder::PartOf(const Edit& edit) const {
  const auto is_below = [&](const Part& part) { return part.groups.end <= edit.group; };
  return std::ranges::partition_point(like_, is_below) - like_.begin();
}

const LineEncoder::Variant& LineEncoder::VariantOf(const Edit& edit) const {
  const std::vector<Variant>& variants = variants_.at(edit.state);
  const auto own = std::ranges::find_if(
      variants, [&](const Variant& variant) { return variant.groups.Contains(edit.group); });
  return own != variants.end() ? *own : variants.front();
}

Result<Edit> LineEncoder::EncodeKeyed(const DumpLine& line) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Variant>* variants, FindState(line));
  Edit edit = {line.number, StateIdOf(*variants->front().state), line.kind, line.deletes};
  edit.time = line.timestamp;
  Status status = variants->front().forms.key.Encode(line.key, edit.key);
  WEIR_RETURN_IF_ERROR(CheckSize("key", status, edit.key.size(), kMaxKeyBytes));
  WEIR_ASSIGN_OR_RETURN(edit.group, GroupOf(like_.front(), line, edit.key));
  Part& part = parts_[PartOf(edit)];
  const Variant& variant = VariantOf(edit);
  const auto declares = [&](const StoredState& state) {
    return state.groups.Contains(edit.group) && IsSameState(state.descriptor, *variant.state);
  };
  if (!variant.groups.Contains(edit.group) && std::ranges::none_of(part.states, declares)) {
    DeclareAround(edit.group, *variant.state, part);
  }

  const query::StateForms& forms = variant.forms;
  if (line.name_space) status = forms.name_space.EncodeNamespace(*line.name_space, edit.name_space);
  WEIR_RETURN_IF_ERROR(CheckSize("namespace", status, edit.name_space.size(), kMaxKeyBytes));
  if (line.kind == EntryKind::kMap) status = forms.map_key.Encode(line.user_key, edit.map_key);
  WEIR_RETURN_IF_ERROR(CheckSize("user_key", status, edit.map_key.size(), kMaxKeyBytes));
  if (!line.deletes) WEIR_RETURN_IF_ERROR(EncodeContent(line, variant, part, edit.content));
  return edit;
}

Status LineEncoder::EncodeContent(const DumpLine& line, const Variant& variant, Part& part,
                                  Content& content) {
  const std::optional<Ttl>& ttl = variant.state->ttl;
  std::string bytes;
  if (line.kind == EntryKind::kTimer) content.Add({});
  WEIR_RETURN_IF_ERROR(line.ForEachValue([&](const Json& json) -> Status {
    bytes.clear();
    const Result<std::int64_t> stamp =
        variant.forms.value.EncodeValue(json, ttl.has_value(), bytes);
    WEIR_RETURN_IF_ERROR(CheckSize("value", stamp.status(), bytes.size(), kMaxValueBytes));
    if (ttl && part.clocks.CutoffOf(ttl).Expires(*stamp)) {
      ++expired_;
    } else {
      content.Add({bytes, ttl ? *stamp : 0});
    }
    return {};
  }));
  if (!line.filter_times) return {};
  const Result<std::string> times = query::EncodeFilterTimes(*line.filter_times);
  if (!times.ok()) return times.status().WithContext("filter_times");
  content.filter_times = *times;
  for (StoredState& state : part.states) {
    state.has_filter_times |= !times->empty() && IsSameState(state.descriptor, *variant.state);
  }
  return {};
}

Result<std::size_t> LineEncoder::PartOfSubtask(std::uint64_t subtask) const {
  const auto owner = std::ranges::find(like_, subtask, &Part::instance);
  if (owner == like_.end()) return NoSuchSubtask(subtask, like_.size());
  return static_cast<std::size_t>(owner - like_.begin());
}

Result<LineEncoder::Unkeyed> LineEncoder::EncodeUnkeyed(const DumpLine& line,
                                                        std::size_t part) const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Variant>* variants, FindState(line));
  // The piece that has the index, or else the last that there is.
  Unkeyed entry = {&variants->back()};
  std::uint64_t first = 0;
  for (std::uint64_t end = 0; const Variant& variant : *variants) {
    if (variant.part != part) continue;
    entry.variant = &variant;
    first = end;
    end += like_[part].operator_states[variant.piece].entries;
    if (line.index < end) break;
  }
  const query::StateForms& forms = entry.variant->forms;
  Status status;
  if (line.kind == EntryKind::kBroadcast) {
    status = forms.map_key.Encode(line.user_key, entry.place);
  } else {
    AppendBigEndian(line.index - first, entry.place);
  }
  WEIR_RETURN_IF_ERROR(CheckSize("user_key", status, entry.place.size(), kMaxKeyBytes));
  if (!line.deletes) status = forms.value.Encode(line.value, entry.value);
  WEIR_RETURN_IF_ERROR(CheckSize("value", status, entry.value.size(), kMaxValueBytes));
  return entry;
}

StoredOperatorState& LineEncoder::PieceOf(std::size_t part, const Variant& variant) {
  std::vector<StoredOperatorState>& pieces = parts_[part].operator_states;
  return variant.part == part ? pieces[variant.piece]
                              : pieces.emplace_back(StoredOperatorState{*variant.state});
}

}  // namespace weir::rewrite
