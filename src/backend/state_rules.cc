#include "backend/state_rules.h"

#include "state/indexed_field.h"
#include "table/list_elements.h"
#include "table/pruning/filter_builder.h"

namespace weir {
namespace {

struct NamedField {
  std::string name;
  IndexedField field;
};

using FieldsByState = std::map<StateId, std::vector<NamedField>>;

// Builds a pruning filter for each indexed field of the states that a file holds.
class FieldIndexer final : public TableIndexer {
 public:
  explicit FieldIndexer(std::shared_ptr<const FieldsByState> fields) : fields_(std::move(fields)) {}

  bool Indexes(StateId state) const override { return fields_->contains(state); }

  void Add(std::string_view stored_key, std::string_view bytes) override {
    if (current_ == nullptr || StateOf(stored_key) != current_id_) Enter(StateOf(stored_key));
    if (current_->empty()) return;
    ByteReader in(stored_key.substr(kStatePrefixBytes));
    const std::string_view key = in.Sized();
    in.Sized();
    if (in.BigEndian<std::uint8_t>() == static_cast<std::uint8_t>(Tag::kSide)) return;
    const std::optional<Row> row = Row::Parse(bytes);

    for (Builder& builder : *current_) {
      if (!row || !in.ok()) {
        builder.spoiled = true;
      } else if (builder.field->field.in_key) {
        Feed(builder, key);
      } else if (!row->is_list()) {
        Feed(builder, row->payload);
      } else {
        ListElements elements(*row);
        for (ListElement element; elements.Next(element);) Feed(builder, element.bytes);
        builder.spoiled |= !elements.ok();
      }
    }
  }

  std::vector<FieldSummary> Finish() override {
    std::vector<FieldSummary> summaries;
    for (const auto& [state, builders] : builders_) {
      for (const Builder& builder : builders) {
        if (builder.spoiled) continue;
        summaries.push_back({state, builder.field->name, builder.filter.Finish().Encode()});
      }
    }
    return summaries;
  }

 private:
  struct Builder {
    const NamedField* field;
    pruning::FieldFilterBuilder filter;
    bool spoiled = false;  // By bytes that do not fit the schema. The file must then be read.
  };

  void Enter(StateId state) {
    current_id_ = state;
    current_ = &builders_[state];
    const auto fields = fields_->find(state);
    if (!current_->empty() || fields == fields_->end()) return;
    for (const NamedField& field : fields->second) {
      current_->push_back({&field, pruning::FieldFilterBuilder()});
    }
  }

  void Feed(Builder& builder, std::string_view encoded) {
    const auto value = builder.field->field.reader.Extract(encoded, scratch_);
    if (!value.ok()) {
      builder.spoiled = true;
    } else if (*value) {
      builder.filter.Add(**value);
    }
  }

  std::shared_ptr<const FieldsByState> fields_;
  std::map<StateId, std::vector<Builder>> builders_;
  StateId current_id_ = 0;
  std::vector<Builder>* current_ = nullptr;
  std::string scratch_;
};

}  // namespace

StateRules::StateRules(std::span<const StoredState> states, const Schema& key_schema) {
  std::map<StateId, const StateDescriptor*> uniform;
  for (const StoredState& state : states) {
    const StateDescriptor*& seen =
        uniform.emplace(StateIdOf(state.descriptor), &state.descriptor).first->second;
    if (seen != nullptr && *seen != state.descriptor) seen = nullptr;
  }

  auto fields = std::make_shared<FieldsByState>();
  for (const auto& [id, state] : uniform) {
    if (state == nullptr) continue;
    if (state->ttl) ttls_[id] = *state->ttl;
    for (const std::string& name : state->indexed_fields) {
      Result<IndexedField> field = IndexedField::Resolve(name, key_schema, state->value_schema);
      if (field.ok()) (*fields)[id].push_back({name, *std::move(field)});
    }
  }
  if (!fields->empty()) new_indexer_ = [fields] { return std::make_unique<FieldIndexer>(fields); };
}

std::shared_ptr<const RowRules> StateRules::At(const ClockTimes& clocks) const {
  auto rules = std::make_shared<RowRules>();
  for (const auto& [id, ttl] : ttls_) rules->cutoffs[id] = clocks.CutoffOf(ttl);
  rules->new_indexer = new_indexer_;
  return rules;
}

}  // namespace weir
