#include "tools/inspect/query/kafka_scan.h"

#include <algorithm>
#include <set>

#include "base/coding.h"
#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "serializers/scalar_text.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/kafka_fields.h"

namespace weir::query {
namespace {

// Those from kValue on are in the stored value.
enum class Place : std::uint8_t { kKey, kStart, kEnd, kValue, kTimestamp, kHeader };

using Keys = std::set<std::string, std::less<>>;

struct FieldTest {
  Place place;
  std::string_view path;  // Within JSON, or a header's key.
  const Condition* condition = nullptr;
  Predicate* predicate = nullptr;
  bool met_a_value = false;
};

std::string ShownHeaders(const std::vector<kafka::Header>& headers) {
  std::string json = "[";
  for (const auto& [key, value] : headers) {
    AppendJsonString(key, json += json.size() > 1 ? R"(,{"key":)" : R"({"key":)");
    json += R"(,"value":)";
    value ? AppendJsonString(*value, json) : void(json += "null");
    json += '}';
  }
  return json + ']';
}

class StoreScan {
 public:
  StoreScan(const kafka::Store& store, const kafka::Serdes& serdes, EntrySink& sink)
      : store_(store),
        sink_(sink),
        key_("key", serdes.key),
        value_("value", serdes.value),
        line_{.operator_name = store.name(), .state = store.name(), .kind = store.kind} {}

  Status Bind(Inquiry& inquiry) {
    const Query& query = inquiry.query();
    if (query.state && *query.state != store_.name()) {
      return Error(StatusCode::kNotFound, "the snapshot has no state {}; it has the store {}",
                   Quote(*query.state), Quote(store_.name()));
    }
    if (query.key) WEIR_RETURN_IF_ERROR(BindKey(*query.key));
    if (query.key_prefix) WEIR_RETURN_IF_ERROR(BindPrefix(*query.key_prefix));
    for (std::size_t i = 0; i < query.conditions.size(); ++i) {
      WEIR_RETURN_IF_ERROR(BindCondition(query.conditions[i], inquiry.predicate(i)));
    }
    return {};
  }

  Status Run(const TableSet& tables, bool prune) {
    const auto offer = [&](const kafka::Entry& entry) { return Offer(entry); };
    if (prune && only_keys_) {
      // In the order of the files, which have shorter keys first if they have windows.
      std::vector<std::string> keys(only_keys_->begin(), only_keys_->end());
      if (store_.has_windows()) std::ranges::stable_sort(keys, {}, SizeAsStored);
      for (std::string& key : keys) {
        WEIR_RETURN_IF_ERROR(store_.ForEachEntry(tables, {std::move(key), false}, offer));
      }
    } else {
      WEIR_RETURN_IF_ERROR(store_.ForEachEntry(tables, {prune ? prefix_ : ""}, offer));
    }
    for (const FieldTest& test : tests_) {
      if (test.met_a_value || test.path.empty()) continue;
      sink_.Remark("no entry that was tested has a value at " + Quote(test.condition->field));
    }
    return {};
  }

 private:
  static std::string SizeAsStored(const std::string& key) {
    std::string size;
    AppendVarint(key.size(), size);
    return size;
  }

  void Narrow(Keys keys) {
    if (only_keys_)
      std::erase_if(keys, [&](const auto& key) { return !only_keys_->contains(key); });
    only_keys_ = std::move(keys);
  }

  Status BindKey(const std::string& text) {
    WEIR_RETURN_IF_ERROR(key_.CheckIsClear(text));
    if (key_.is_json()) {
      if (!key_.Read(text).ok()) return key_.Refuse(text);
      key_.Show(json_key_.emplace());
      return {};
    }
    const Schema schema = {std::string(NameOf(key_.serde().kind))};
    Result<std::string> encoded = JsonForm(schema).EncodeText(text);
    if (!encoded.ok()) return key_.Refuse(text);
    WEIR_ASSIGN_OR_RETURN(std::string bytes, StoredKey(*std::move(encoded), text));
    Narrow({std::move(bytes)});
    return {};
  }

  Result<std::string> StoredKey(std::string encoded, std::string_view text) {
    std::string bytes = key_.serde().Write(std::move(encoded));
    if (!key_.Read(bytes).ok()) return key_.Refuse(text);
    return bytes;
  }

  Status BindPrefix(const std::string& text) {
    WEIR_RETURN_IF_ERROR(key_.CheckIsClear(text));
    const TypeKind kind = key_.serde().kind;
    if (IsFixed(kind) || !ParseScalar(kind, text, prefix_).ok()) return key_.Refuse(text);
    prefix_ = key_.serde().Write(std::move(prefix_));
    return {};
  }

  // Keys are equal if their bytes are, as in the store.
  Status BindKeys(const Condition& condition) {
    Keys keys;
    for (const Operand& operand : condition.operands) {
      std::string encoded;
      if (!ParseScalar(key_.serde().kind, operand.text, encoded).ok())
        return key_.Refuse(operand.text);
      WEIR_ASSIGN_OR_RETURN(std::string bytes, StoredKey(std::move(encoded), operand.text));
      keys.insert(std::move(bytes));
    }
    condition.negated ? other_than_.merge(keys) : Narrow(std::move(keys));
    return {};
  }

  Status BindCondition(const Condition& condition, Predicate& predicate) {
    WEIR_ASSIGN_OR_RETURN(FieldTest test, Resolve(condition.field));
    test.condition = &condition;
    test.predicate = &predicate;
    const SerdeField* field = test.place == Place::kKey     ? &key_
                              : test.place == Place::kValue ? &value_
                                                            : nullptr;
    for (const Operand& operand : condition.operands) {
      if (field != nullptr) WEIR_RETURN_IF_ERROR(field->CheckIsClear(operand.text));
    }
    if (test.place != Place::kHeader && (field == nullptr || !field->is_json())) {
      if (field == &key_ && condition.comparison == Comparison::kEqual) return BindKeys(condition);
      predicate.For({.type = {field != nullptr ? field->serde().kind : TypeKind::kI64}});
      if (const Operand* unfit = predicate.untaken_operand()) {
        if (field != nullptr) return field->Refuse(unfit->text);
        return Error(StatusCode::kInvalidArgument,
                     "{1} does not fit this condition on {0}, a number of milliseconds",
                     Quote(condition.field), Quote(unfit->text));
      }
    }
    tests_.push_back(test);
    return {};
  }

  Result<FieldTest> Resolve(std::string_view name) const {
    const auto in_key = Below("key", name);
    const auto in_value = Below("value", name);
    const std::string_view header = Below("headers", name).value_or("");
    if (in_key && (in_key->empty() || key_.is_json())) return FieldTest{Place::kKey, *in_key};
    if (in_value && (in_value->empty() || value_.is_json()))
      return FieldTest{Place::kValue, *in_value};
    if (store_.has_windows() && name == "window.start") return FieldTest{Place::kStart};
    if (store_.has_windows() && name == "window.end") return FieldTest{Place::kEnd};
    if (store_.has_timestamps() && name == "timestamp") return FieldTest{Place::kTimestamp};
    if (store_.has_headers() && !header.empty()) return FieldTest{Place::kHeader, header};
    return Error(
        StatusCode::kNotFound,
        "store {} has no field {}; it has key, {}value{}{}. With the serde json, a key or "
        "value has paths such as value.price",
        Quote(store_.name()), Quote(name), store_.has_windows() ? "window.start, window.end, " : "",
        store_.has_timestamps() ? ", timestamp" : "", store_.has_headers() ? ", headers.NAME" : "");
  }

  // The record is null until the tests of the key and the window have passed.
  bool Passes(FieldTest& test, const kafka::Entry& entry, const kafka::Record* record) const {
    if ((test.place >= Place::kValue) != (record != nullptr)) return true;
    const auto passes = [&](const Scalar& scalar) {
      test.met_a_value = true;
      return test.predicate->For(scalar).Passes(scalar.bytes);
    };
    if (test.place == Place::kKey) return key_.AnyAt(test.path, passes);
    if (test.place == Place::kValue) return value_.AnyAt(test.path, passes);
    if (test.place == Place::kHeader) {
      return std::ranges::any_of(record->headers, [&](const kafka::Header& header) {
        return header.key == test.path && header.value && passes({kTextType, *header.value});
      });
    }
    const std::int64_t edge = test.place == Place::kStart ? entry.start : entry.end;
    std::string time;
    AppendTime(record != nullptr ? record->timestamp : edge, time);
    return passes({{TypeKind::kI64}, time});
  }

  // It puts every test, so that each learns whether its field exists.
  bool PassesAll(const kafka::Entry& entry, const kafka::Record* record) {
    const auto fails = [&](FieldTest& test) { return !Passes(test, entry, record); };
    return std::ranges::count_if(tests_, fails) == 0;
  }

  Status Offer(const kafka::Entry& entry) {
    if (!entry.key.starts_with(prefix_) || other_than_.contains(entry.key) ||
        (only_keys_ && !only_keys_->contains(entry.key))) {
      return {};
    }
    if (store_.has_windows()) {
      line_.name_space = fmt::format(R"({{"start":{},"end":{}}})", JsonInteger(entry.start),
                                     JsonInteger(entry.end));
    }
    if (const Status read = key_.Read(entry.key); !read.ok()) {
      AppendJsonHex(entry.key, line_.key = "");
      return InEntry(read);
    }
    key_.Show(line_.key);
    if ((json_key_ && *json_key_ != line_.key) || !PassesAll(entry, nullptr)) return {};

    const std::optional<kafka::Record> record = store_.Unpack(entry.stored_value);
    if (!record) {
      return InEntry(Error(StatusCode::kIncompatible, "its value is not in the store's format, {}",
                           NameOf(store_.format)));
    }
    if (const Status read = value_.Read(record->value); !read.ok()) return InEntry(read);
    if (!PassesAll(entry, &*record)) return {};
    value_.Show(line_.value);
    if (store_.has_timestamps()) line_.record_timestamp = JsonInteger(record->timestamp);
    if (store_.has_headers()) line_.headers = ShownHeaders(record->headers);
    return sink_.Add(line_);
  }

  Status InEntry(const Status& failure) const {
    return failure.WithContext(
        fmt::format("store {}, the entry with key {}{}", Quote(store_.name()), line_.key,
                    store_.has_windows() ? " in window " + line_.name_space : ""));
  }

  const kafka::Store& store_;
  EntrySink& sink_;
  SerdeField key_;
  SerdeField value_;
  DumpEntry line_;

  // What the query says of a key's bytes.
  std::optional<Keys> only_keys_;
  Keys other_than_;
  std::string prefix_;

  std::optional<std::string> json_key_;  // As shown, since JSON has many spellings.
  std::vector<FieldTest> tests_;
};

Layout LayoutOf(const std::optional<kafka::Serde>& serde) {
  const bool is_number = serde && IsFixed(serde->kind) && serde->kind != TypeKind::kBool;
  return {is_number ? Layout::Kind::kNumber : Layout::Kind::kOther};
}

}  // namespace

Status ScanKafkaStore(Source& source, Inquiry& inquiry, EntrySink& sink) {
  WEIR_ASSIGN_OR_RETURN(const kafka::Store store, source.ReadKafkaStore());
  StoreScan scan(store, source.serdes(), sink);
  WEIR_RETURN_IF_ERROR(scan.Bind(inquiry));
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(*store.part));
  return scan.Run(*tables, inquiry.query().prune);
}

Result<StateLayout> LayoutOfKafkaStore(const Source& source) {
  using enum Layout::Kind;
  WEIR_ASSIGN_OR_RETURN(const kafka::Store store, source.ReadKafkaStore());
  const Layout window = {kRecord,
                         {{kNumber, {}, "start", R"("start")"}, {kNumber, {}, "end", R"("end")"}}};
  return StateLayout{.names = {store.name()},
                     .kinds = {store.kind},
                     .key = LayoutOf(source.serdes().key),
                     .name_space = store.has_windows() ? window : Layout(),
                     .value = LayoutOf(source.serdes().value),
                     .has_record_timestamps = store.has_timestamps(),
                     .has_headers = store.has_headers()};
}

}  // namespace weir::query
