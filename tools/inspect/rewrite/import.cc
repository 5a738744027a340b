#include "tools/inspect/rewrite/import.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/filter_times.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/rewrite/dump_line.h"
#include "tools/inspect/rewrite/operator_writer.h"

namespace weir::rewrite {
namespace {

using query::Json;

constexpr std::size_t kFragmentBytes = 8 << 10;

Status Repeated(std::uint64_t line, std::uint64_t earlier_line) {
  return Error(StatusCode::kInvalidArgument, "line {} gives the same entry as line {}", line,
               earlier_line);
}

Status CheckSize(std::string_view member, const Status& encoding, std::size_t size,
                 std::size_t limit) {
  if (!encoding.ok()) return encoding.WithContext(member);
  if (size <= limit) return {};
  return Error(StatusCode::kLimitExceeded, "{}: it has {} bytes, and the limit is {}", member, size,
               limit);
}

// One descriptor of a state, and where it applies.
struct Variant {
  const StateDescriptor* state;
  query::StateForms forms;
  std::size_t part;
  KeyGroupRange groups;   // Of keyed state.
  std::size_t piece = 0;  // Of operator state: its place in the part.
};

// Operator state is small, so it gathers in memory.
struct Gathered {
  // By map key, or by index in big-endian: the line and the value.
  std::map<std::string, std::pair<std::uint64_t, std::string>> entries;
};

struct Operator {
  const OperatorParts* like;
  std::uint32_t number;
  std::map<std::pair<std::string, EntryKind>, std::vector<Variant>> states;  // In part order.
  std::map<std::pair<std::size_t, const Variant*>, Gathered> gathered;       // By part.
};

Operator Describe(const OperatorParts& parts, std::uint32_t number) {
  Operator op{&parts, number};
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Part& part = parts[at];
    const auto add = [&](const StateDescriptor& state, KeyGroupRange groups, std::size_t piece) {
      op.states[{FullName(state), query::EntryKindOf(state.kind)}].push_back(
          {&state, {part, state}, at, groups, piece});
    };
    for (const StoredState& state : part.states) add(state.descriptor, state.groups, 0);
    for (std::size_t piece = 0; piece < part.operator_states.size(); ++piece) {
      add(part.operator_states[piece].descriptor, {}, piece);
    }
  }
  return op;
}

Result<const std::vector<Variant>*> FindState(const Operator& op, const DumpLine& line) {
  const auto found = op.states.find({line.state, line.kind});
  if (found == op.states.end()) {
    const auto other = op.states.lower_bound({line.state, EntryKind{}});
    if (other != op.states.end() && other->first.first == line.state) {
      return Error(StatusCode::kInvalidArgument, "state {} is of kind '{}', not '{}'",
                   Quote(line.state), NameOf(other->first.second), NameOf(line.kind));
    }
    return Error(StatusCode::kNotFound, "operator {} of the --like snapshot has no state {}",
                 Quote(line.operator_name), Quote(line.state));
  }
  const std::vector<Variant>& variants = found->second;
  for (const Variant& variant : variants) {
    if (variant.state->owner != variants.front().state->owner) {
      return Error(StatusCode::kInvalidArgument, "two states are shown as {}", Quote(line.state));
    }
  }
  return &variants;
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

// The piece of the part's operator state that has this index, or else the last that there is.
const Variant& PieceFor(const Operator& op, const std::vector<Variant>& variants, std::size_t part,
                        std::uint64_t index) {
  const Variant* last = &variants.back();
  for (const Variant& variant : variants) {
    if (variant.part != part) continue;
    last = &variant;
    const std::uint64_t entries = (*op.like)[part].operator_states[variant.piece].entries;
    if (index < entries) break;
    index -= entries;
  }
  return *last;
}

}  // namespace

// Rows are sorted as: operator u32 | family | stored key  ->  line u64 | row.
class Importer::Job {
 public:
  Job(const Source& like, Draft& draft) : draft_(draft), sorter_(draft.scratch()) {
    for (const OperatorParts& parts : like.operators()) {
      operators_.push_back(Describe(parts, static_cast<std::uint32_t>(operators_.size())));
      Operator& op = operators_.back();
      numbers_[parts.front().operator_id] = op.number;
      drafts_.push_back(parts);
    }
  }

  Status Add(std::string_view text, std::uint64_t line_number) {
    line_number_ = line_number;
    WEIR_ASSIGN_OR_RETURN(const DumpLine line, DumpLine::Parse(text, parser_));
    const auto number = numbers_.find(line.operator_name);
    if (number == numbers_.end()) {
      return Error(StatusCode::kNotFound, "the --like snapshot has no operator {}",
                   Quote(line.operator_name));
    }
    Operator& op = operators_[number->second];
    WEIR_ASSIGN_OR_RETURN(const std::vector<Variant>* variants, FindState(op, line));
    ++imported_.entries;
    return IsKeyed(line.kind) ? AddKeyed(op, *variants, line) : AddUnkeyed(op, *variants, line);
  }

  Result<Imported> Finish() {
    std::vector<std::unique_ptr<OperatorWriter>> writers;
    for (const Operator& op : operators_) {
      WEIR_RETURN_IF_ERROR(StoreOperatorState(op));
      writers.push_back(std::make_unique<OperatorWriter>(draft_, drafts_[op.number]));
    }
    query::Counter counter(draft_.progress(), "writing", sorter_.size());
    std::string previous;
    WEIR_RETURN_IF_ERROR(sorter_.Drain([&](std::string_view key, std::string_view record) {
      counter.Tick();
      ByteReader row(record);
      const std::uint64_t earlier = std::exchange(line_number_, row.BigEndian<std::uint64_t>());
      if (key == previous) return Repeated(line_number_, earlier);
      previous = key;
      ByteReader in(key);
      OperatorWriter& writer = *writers[in.BigEndian<std::uint32_t>()];
      const auto family = static_cast<Family>(in.BigEndian<std::uint8_t>());
      return writer.Add(family, in.rest(), row.rest());
    }));
    for (const auto& writer : writers) WEIR_RETURN_IF_ERROR(writer->Finish());
    return imported_;
  }

 private:
  // Where the rows of the current line go.
  struct Place {
    const Operator& op;
    const Variant& variant;
    Cutoff cutoff;
    KeyParts key;
  };

  // A state that the group's instance had not declared yet is declared for it.
  const Variant& VariantFor(Operator& op, const std::vector<Variant>& variants, KeyGroup group,
                            Part& part) {
    const auto applies = [&](const auto& state) { return state.groups.Contains(group); };
    if (const auto own = std::ranges::find_if(variants, applies); own != variants.end())
      return *own;
    const Variant& variant = variants.front();
    if (declared_.emplace(op.number, variant.state, group).second) {
      part.states.push_back({*variant.state, {group, group + 1}});
    }
    return variant;
  }

  Status AddKeyed(Operator& op, const std::vector<Variant>& variants, const DumpLine& line) {
    OperatorParts& parts = drafts_[op.number];
    std::string key;
    Status status = variants.front().forms.key.Encode(line.key, key);
    WEIR_RETURN_IF_ERROR(CheckSize("key", status, key.size(), kMaxKeyBytes));
    WEIR_ASSIGN_OR_RETURN(const KeyGroup group, GroupOf(parts.front(), line, key));
    Part& part = *std::ranges::partition_point(
        parts, [&](const Part& candidate) { return candidate.groups.end <= group; });
    const Variant& variant = VariantFor(op, variants, group, part);

    std::string name_space;
    if (line.name_space)
      status = variant.forms.name_space.EncodeNamespace(*line.name_space, name_space);
    WEIR_RETURN_IF_ERROR(CheckSize("namespace", status, name_space.size(), kMaxKeyBytes));
    std::string map_key;
    if (line.kind == EntryKind::kMap) status = variant.forms.map_key.Encode(line.user_key, map_key);
    WEIR_RETURN_IF_ERROR(CheckSize("user_key", status, map_key.size(), kMaxKeyBytes));

    const Tag tag = line.kind == EntryKind::kMap ? Tag::kMember : Tag::kValue;
    const Place place{
        op,
        variant,
        part.clocks.CutoffOf(variant.state->ttl),
        {group, StateIdOf(*variant.state), key, name_space, tag, map_key, line.timestamp}};
    if (line.kind == EntryKind::kTimer) return AddRow(place, {});
    if (line.kind == EntryKind::kList) return AddList(place, line.value);
    WEIR_ASSIGN_OR_RETURN(const ListElement value, EncodeValue(place, line.value));
    const Row row{.flags = variant.state->ttl ? Row::kStamped : std::uint8_t{0},
                  .stamp = value.stamp,
                  .payload = value.bytes};
    WEIR_RETURN_IF_ERROR(AddRow(place, row));
    return line.filter_times ? AddFilterTimes(place, row, *line.filter_times, part) : Status();
  }

  // They live exactly as long as their value, so their row has its stamp.
  Status AddFilterTimes(Place place, Row row, const Json& json, Part& part) {
    const Result<std::string> times = query::EncodeFilterTimes(json);
    if (!times.ok()) return times.status().WithContext("filter_times");
    if (times->empty()) return {};
    const StateDescriptor& own = *place.variant.state;
    for (StoredState& state : part.states) {
      state.has_filter_times |=
          state.descriptor.name == own.name && state.descriptor.owner == own.owner;
    }
    place.key.tag = Tag::kSide;
    row.payload = *times;
    return AddRow(place, row);
  }

  // Valid until the next call.
  Result<ListElement> EncodeValue(const Place& place, const Json& json) {
    value_.clear();
    const bool stamped = place.variant.state->ttl.has_value();
    const Result<std::int64_t> stamp = place.variant.forms.value.EncodeValue(json, stamped, value_);
    WEIR_RETURN_IF_ERROR(CheckSize("value", stamp.status(), value_.size(), kMaxValueBytes));
    if (stamped && place.cutoff.Expires(*stamp)) ++imported_.expired;
    return ListElement{value_, *stamp};
  }

  Status AddList(const Place& place, const Json& json) {
    simdjson::dom::array elements;
    if (json.get(elements) != simdjson::SUCCESS) {
      return Error(StatusCode::kInvalidArgument, "value: a list is an array, not {}",
                   Quote(simdjson::minify(json)));
    }
    const bool stamped = place.variant.state->ttl.has_value();
    Row row{.flags = stamped ? std::uint8_t{Row::kList | Row::kStamped} : Row::kList,
            .stamp = INT64_MIN};
    std::string payload;
    std::uint64_t position = 0;
    std::uint64_t fragments = 0;
    const auto add_fragment = [&] {
      std::string number;
      AppendBigEndian(fragments++, number);
      Place fragment = place;
      fragment.key.tag = Tag::kFragment;
      fragment.key.suffix = number;
      return AddRow(fragment, row);
    };
    for (const Json element : elements) {
      if (payload.size() >= kFragmentBytes) {
        WEIR_RETURN_IF_ERROR(add_fragment());
        payload.clear();
        row.stamp = INT64_MIN;
      }
      const Result<ListElement> encoded = EncodeValue(place, element);
      if (!encoded.ok()) return encoded.status().WithContext(fmt::format("element {}", position));
      AppendElement(*encoded, stamped, payload);
      row.payload = payload;
      row.stamp = std::max(row.stamp, encoded->stamp);
      ++position;
    }
    return position == 0 ? Status() : add_fragment();
  }

  Status AddRow(const Place& place, const Row& row) {
    const Family family = FamilyOf(place.variant.state->kind);
    sort_key_.clear();
    AppendBigEndian(place.op.number, sort_key_);
    sort_key_ += static_cast<char>(family);
    AppendKey(family, place.key, sort_key_);
    record_.clear();
    AppendBigEndian(line_number_, record_);
    return sorter_.Add(sort_key_, record_.append(RowHeader(row).bytes()).append(row.payload));
  }

  Status AddUnkeyed(Operator& op, const std::vector<Variant>& variants,
                    const DumpLine& line) const {
    const auto owner = std::ranges::find(*op.like, line.subtask, &Part::instance);
    if (owner == op.like->end()) {
      return Error(StatusCode::kInvalidArgument,
                   "there is no subtask {}: the --like snapshot has a parallelism of {}",
                   line.subtask, op.like->size());
    }
    const auto part = static_cast<std::size_t>(owner - op.like->begin());
    const Variant& variant = PieceFor(op, variants, part, line.index);
    std::string place;
    Status status;
    if (line.kind == EntryKind::kBroadcast) {
      status = variant.forms.map_key.Encode(line.user_key, place);
    } else {
      AppendBigEndian(line.index, place);
    }
    WEIR_RETURN_IF_ERROR(CheckSize("user_key", status, place.size(), kMaxKeyBytes));
    std::string value;
    status = variant.forms.value.Encode(line.value, value);
    WEIR_RETURN_IF_ERROR(CheckSize("value", status, value.size(), kMaxValueBytes));
    const auto [entry, is_new] = op.gathered[{part, &variant}].entries.try_emplace(
        std::move(place), line_number_, std::move(value));
    if (is_new) return {};
    return Error(StatusCode::kInvalidArgument, "it gives the same entry as line {}",
                 entry->second.first);
  }

  Status StoreOperatorState(const Operator& op) {
    for (Part& part : drafts_[op.number]) {
      part.load = {};
      for (StoredOperatorState& state : part.operator_states) state = {state.descriptor};
    }
    for (const auto& [where, gathered] : op.gathered) {
      const auto& [part, variant] = where;
      OperatorEntries entries;
      for (const auto& [place, entry] : gathered.entries) {
        if (variant->state->kind == StateKind::kBroadcastMap) {
          entries.map.emplace(place, entry.second);
        } else {
          entries.list.push_back(entry.second);
        }
      }
      auto& pieces = drafts_[op.number][part].operator_states;
      StoredOperatorState& piece =
          variant->part == part ? pieces[variant->piece] : pieces.emplace_back();
      WEIR_ASSIGN_OR_RETURN(piece, draft_.Store(*variant->state, entries));
    }
    return {};
  }

  Draft& draft_;
  query::Sorter sorter_;
  std::vector<Operator> operators_;
  std::vector<OperatorParts> drafts_;
  std::map<std::string, std::uint32_t> numbers_;
  std::set<std::tuple<std::uint32_t, const StateDescriptor*, KeyGroup>> declared_;
  Imported imported_;
  simdjson::dom::parser parser_;
  std::uint64_t line_number_ = 0;
  std::string value_;
  std::string sort_key_;
  std::string record_;
};

Importer::Importer(const Source& like, Draft& draft) : job_(std::make_unique<Job>(like, draft)) {}
Importer::~Importer() = default;

Status Importer::Add(std::string_view line, std::uint64_t line_number) {
  return job_->Add(line, line_number);
}

Result<Imported> Importer::Finish() { return job_->Finish(); }

}  // namespace weir::rewrite
