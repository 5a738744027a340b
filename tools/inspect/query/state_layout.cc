#include "tools/inspect/query/state_layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "serializers/json_text.h"
#include "tools/inspect/flink/avro_schema.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/kafka_scan.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/selector.h"

namespace weir::query {
namespace {

using Kind = Layout::Kind;

// Without `names`, the parts are those of an array.
Layout Record(std::vector<Layout> parts, const std::vector<std::string>& names) {
  std::string scratch;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool named = i < names.size();
    parts[i].name = named ? JsonKeyOf(names[i], scratch) : std::to_string(i);
    if (named) AppendJsonString(parts[i].name, parts[i].label);
    if (parts[i].kind == Kind::kAbsent) parts[i].kind = Kind::kOther;
  }
  return {parts.empty() ? Kind::kOther : Kind::kRecord, std::move(parts)};
}

Layout RecordOf(const auto& type, auto layout_of) {
  std::vector<Layout> parts;
  parts.reserve(type.children.size());
  for (const auto& child : type.children) parts.push_back(layout_of(child));
  return Record(std::move(parts), type.names);
}

Layout LayoutOf(const Type& type) {
  if (type.kind == TypeKind::kTuple || type.kind == TypeKind::kStruct) {
    return RecordOf(type, [](const Type& field) { return LayoutOf(field); });
  }
  if (type.kind == TypeKind::kOptional && type.children[0].kind != TypeKind::kOptional) {
    return LayoutOf(type.children[0]);
  }
  return {IsFixed(type.kind) && type.kind != TypeKind::kBool ? Kind::kNumber : Kind::kOther};
}

Layout LayoutOf(const Schema& schema) {
  const Result<Type> type = ParseType(schema.type);
  return type.ok() ? LayoutOf(*type) : Layout{Kind::kOther};
}

// A record stays whole where it holds itself. Named records can also multiply at each level, so
// there is a limit to how many parts are spread.
class AvroLayouts {
 public:
  Layout Of(const flink::AvroNode& node) {
    using enum flink::AvroNode::Kind;
    if (node.kind == kUnion && node.IsOptional()) {
      return Of(*node.parts[node.parts[0]->kind == kNull ? 1 : 0]);
    }
    if (node.kind != kRecord || std::ranges::count(open_, &node) > 0 || node.parts.size() > left_ ||
        open_.size() == kMaxTypeDepth) {
      const bool is_number =
          node.kind == kFloat || (node.kind == kInteger && !node.clock) || node.type.precision > 0;
      return {is_number ? Kind::kNumber : Kind::kOther};
    }
    left_ -= node.parts.size();
    open_.push_back(&node);
    std::vector<Layout> parts;
    parts.reserve(node.parts.size());
    for (const flink::AvroNode* part : node.parts) parts.push_back(Of(*part));
    open_.pop_back();
    return Record(std::move(parts), node.type.names);
  }

 private:
  std::vector<const flink::AvroNode*> open_;
  std::size_t left_ = 10'000;
};

// Flink gives a kind of change only to whole records, not to keys or to rows within rows.
enum class RowKinds : bool { kLeftOut, kShown };

Layout LayoutOf(const flink::DataType& type, RowKinds kinds = RowKinds::kLeftOut);

Layout RowOf(const flink::DataType& type, RowKinds kinds) {
  Layout row = RecordOf(type, [](const flink::DataType& field) { return LayoutOf(field); });
  row.is_row = row.kind == Kind::kRecord;
  if (row.is_row && kinds == RowKinds::kShown) {
    row.parts.push_back({Kind::kOther, {}, std::string(kRowKindLabel), std::string(kRowKindLabel)});
  }
  return row;
}

Layout LayoutOf(const flink::DataType& type, RowKinds kinds) {
  using enum flink::Encoding;
  const auto of_part = [&](const flink::DataType& part) { return LayoutOf(part, kinds); };
  Layout layout;
  switch (type.encoding) {
    case kNothing:
    case kFiller:
      return layout;
    case kInteger:
    case kSortedLong:
    case kFloat:
    case kBigInteger:
    case kBigDecimal:
    case kSqlDecimal:
      return {Kind::kNumber};
    case kNullIfSet:
    case kNullIfClear:
    case kSqlRaw:
    case kTagged:
      for (const flink::DataType& form : type.children) layout.Merge(of_part(form));
      return layout.kind == Kind::kAbsent ? Layout{Kind::kOther} : layout;
    case kFields:
    case kEither:
      return RecordOf(type, of_part);
    case kPojo:
      if (type.subclasses.empty()) return RecordOf(type, of_part);
      layout = Record({{Kind::kOther}}, {flink::kClassMember});
      if (!type.children.empty()) layout.Merge(RecordOf(type, of_part));
      for (const flink::DataType& subclass : type.subclasses) {
        if (subclass.encoding == kPojo && !subclass.children.empty())
          layout.Merge(of_part(subclass));
      }
      return layout;
    case kRow:
    case kSqlRow:
      return RowOf(type, kinds);
    case kAvro:
      return AvroLayouts().Of(type.avro->nodes.front());
    default:
      return {Kind::kOther};
  }
}

bool HasUserKey(EntryKind kind) { return kind == EntryKind::kMap || kind == EntryKind::kBroadcast; }

void Add(const Part& part, const StateDescriptor& state, StateLayout& layout) {
  const EntryKind kind = EntryKindOf(state.kind);
  layout.names.insert(FullName(state));
  layout.kinds.insert(kind);
  if (IsKeyed(kind)) {
    layout.key.Merge(LayoutOf(part.key_schema));
    layout.key_columns = KeyColumnsOf(part);
    // Any state may be used with namespaces, whether or not it declares their type.
    layout.name_space.Merge(LayoutOf(state.namespace_schema));
  }
  if (HasUserKey(kind)) layout.user_key.Merge(LayoutOf(state.map_key_schema));
  if (kind != EntryKind::kTimer) layout.value.Merge(LayoutOf(state.value_schema));
  layout.stamped = layout.stamped || state.ttl.has_value();
}

void Add(const flink::StateHeader& header, const flink::StateInfo& state, StateLayout& layout) {
  layout.names.insert(state.name);
  layout.kinds.insert(state.kind);
  if (IsKeyed(state.kind)) {
    layout.key.Merge(LayoutOf(header.key));
    layout.name_space.Merge(LayoutOf(state.name_space));
  }
  if (HasUserKey(state.kind)) layout.user_key.Merge(LayoutOf(state.user_key));
  if (state.kind == EntryKind::kTimer) return;
  const bool stamped = state.value.name.starts_with("Ttl<") && state.value.children.size() == 2;
  layout.value.Merge(LayoutOf(stamped ? state.value.children[1] : state.value, RowKinds::kShown));
  layout.stamped = layout.stamped || stamped;
}

// The states that a query may mean.
class Candidates {
 public:
  explicit Candidates(std::optional<std::string> only_operator, std::optional<std::string> state)
      : operator_(std::move(only_operator)), state_(std::move(state)) {}

  // Where the state's types go, or null if it is not meant.
  StateLayout* Offer(const std::string& op, const std::string& name, bool has_wanted_name) {
    if (operator_ && op != *operator_) return nullptr;
    all_.insert({op, name});
    if (state_ && !has_wanted_name) return nullptr;
    meant_.insert({op, name});
    return &layouts_[{op, state_.value_or(name)}];
  }

  bool empty() const { return layouts_.empty(); }

  Result<StateLayout> TakeTheOne(const Source& source) && {
    if (layouts_.size() == 1) return std::move(layouts_.begin()->second);
    std::string list;
    for (const auto& [op, name] : empty() ? all_ : meant_) {
      list += fmt::format("\n  --operator {} --state {}", Quote(op), Quote(name));
      const std::string_view title = source.TitleOf(op);
      if (!title.empty()) list += "  # " + Printable(title);
    }
    if (all_.empty()) return Status(StatusCode::kNotFound, "there are no states to show");
    if (empty()) {
      return Error(StatusCode::kNotFound, "there is no state {}; there are:{}",
                   Quote(state_.value_or("")), list);
    }
    return Error(StatusCode::kInvalidArgument,
                 "columns are those of one state, so choose one of these:{}", list);
  }

 private:
  using Name = std::pair<std::string, std::string>;

  std::optional<std::string> operator_;
  std::optional<std::string> state_;
  std::set<Name> all_;
  std::set<Name> meant_;
  std::map<Name, StateLayout> layouts_;
};

void OfferStatesOf(const Part& part, const Query& query, Candidates& candidates) {
  const auto offer = [&](const StateDescriptor& state, bool has_filter_times) {
    StateLayout* layout = candidates.Offer(part.operator_id, FullName(state),
                                           query.state && IsNamed(state, *query.state));
    if (layout == nullptr) return;
    Add(part, state, *layout);
    layout->has_filter_times = layout->has_filter_times || has_filter_times;
  };
  for (const StoredState& state : part.states) offer(state.descriptor, state.has_filter_times);
  for (const StoredOperatorState& state : part.operator_states) offer(state.descriptor, false);
}

}  // namespace

void Layout::Merge(const Layout& other) {
  if (other.kind == Kind::kAbsent) return;
  if (kind != Kind::kAbsent && kind != other.kind) {
    kind = Kind::kOther;
    parts.clear();
    return;
  }
  kind = other.kind;
  is_row = is_row || other.is_row;
  for (const Layout& part : other.parts) {
    const auto same = std::ranges::find_if(
        parts, [&](const Layout& own) { return own.name == part.name && own.label == part.label; });
    same == parts.end() ? parts.push_back(part) : same->Merge(part);
  }
}

Result<StateLayout> LayoutOfChosenState(const Source& source, const Query& query) {
  std::optional<std::string> only_operator;
  if (query.operator_name) {
    WEIR_ASSIGN_OR_RETURN(only_operator, ResolveOperator(source, *query.operator_name));
  }
  if (source.is_kafka_store()) return LayoutOfKafkaStore(source);
  Candidates candidates(only_operator, query.state);
  for (const OperatorParts& parts : source.operators()) {
    for (const Part& part : parts) OfferStatesOf(part, query, candidates);
  }
  if (const flink::Savepoint* savepoint = source.savepoint()) {
    const Status read = savepoint->ScanHeaders(
        {.operator_name = only_operator},
        [&](const flink::OperatorMetadata& op, const flink::StateHeader& header) {
          for (const flink::StateInfo& state : header.states) {
            StateLayout* layout =
                candidates.Offer(op.name(), state.name, state.name == query.state);
            if (layout != nullptr) Add(header, state, *layout);
          }
        });
    // A header that is hidden is for the scan to report, unless it may be why nothing was found.
    if (read.code() != StatusCode::kIncompatible || candidates.empty()) WEIR_RETURN_IF_ERROR(read);
  }
  return std::move(candidates).TakeTheOne(source);
}

}  // namespace weir::query
