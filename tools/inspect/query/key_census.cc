#include "tools/inspect/query/key_census.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/coding.h"
#include "base/error.h"
#include "state/entry_reader.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/kafka_fields.h"

namespace weir::query {
namespace {

constexpr std::size_t kLargestKeys = 10;

struct Size {
  void Add(Size more) {
    items += more.items;
    bytes += more.bytes;
  }

  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
};

// Of one operator. A record of the sort is
//
//   key group | sized JSON of the key | name of the state  ->  items | bytes
class Census {
 public:
  Census(const Scratch& scratch, OperatorSummary& op) : sorter_(scratch), op_(op) {}

  // Neighbours with one key and state make one record.
  Status Add(KeyGroup group, std::string_view key, std::string_view state, Size size) {
    next_.clear();
    AppendBigEndian<std::uint32_t>(group, next_);
    AppendSized(key, next_);
    next_ += state;
    if (next_ != run_) {
      WEIR_RETURN_IF_ERROR(EndRun());
      run_.swap(next_);
    }
    run_size_.Add(size);
    return {};
  }

  // Its keys cannot be told apart.
  void LeaveOut(const std::string& state) { left_out_.insert(state); }

  Status Finish() {
    WEIR_RETURN_IF_ERROR(EndRun());
    WEIR_RETURN_IF_ERROR(sorter_.Drain([&](std::string_view run, std::string_view size) {
      Take(run, size);
      return Status();
    }));
    EndKey();
    if (left_out_.empty()) op_.live_keys = keys_;
    for (StateSummary& state : op_.states) {
      if (!IsKeyed(state.kind) || left_out_.contains(state.name)) continue;
      state.live_keys = keys_by_state_[state.name];
    }
    return {};
  }

 private:
  Status EndRun() {
    if (run_.empty()) return {};
    std::string size;
    AppendBigEndian(run_size_.items, size);
    AppendBigEndian(std::exchange(run_size_, {}).bytes, size);
    return sorter_.Add(run_, size);
  }

  void Take(std::string_view run, std::string_view size) {
    ByteReader in(run);
    const auto group = in.BigEndian<std::uint32_t>();
    const std::string_view key = in.Sized();
    if (group != key_.group || key != key_.key) {
      EndKey();
      key_ = {std::string(key), group};
    }
    ByteReader numbers(size);
    key_.items += numbers.BigEndian<std::uint64_t>();
    const auto bytes = numbers.BigEndian<std::uint64_t>();
    key_.bytes += bytes;
    key_.bytes_by_state[std::string(in.rest())] += bytes;
  }

  void EndKey() {
    if (key_.bytes_by_state.empty()) return;
    ++keys_;
    for (const auto& [state, bytes] : key_.bytes_by_state) ++keys_by_state_[state];
    std::vector<LargeKey>& largest = op_.largest_keys;
    const auto place =
        std::ranges::upper_bound(largest, key_.bytes, std::greater(), &LargeKey::bytes);
    largest.insert(place, std::exchange(key_, {}));
    if (largest.size() > kLargestKeys) largest.pop_back();
  }

  Sorter sorter_;
  OperatorSummary& op_;
  std::string run_;
  std::string next_;
  Size run_size_;
  std::set<std::string> left_out_;

  LargeKey key_;  // The one that the sort is at.
  std::uint64_t keys_ = 0;
  std::map<std::string, std::uint64_t> keys_by_state_;
};

Status AddPart(Source& source, const Part& part, Census& census) {
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<const TableSet> tables, source.TablesOf(part));
  EntryReader entries(std::move(tables), part.states, part.clocks);
  const JsonForm form(part.key_schema);
  const StateDescriptor* state = nullptr;
  std::string name;
  std::string key;
  std::string previous_key;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
    if (entry == nullptr) return {};
    const bool is_new_state = std::exchange(state, entry->state) != entry->state;
    if (is_new_state) name = FullName(*state);
    key.swap(previous_key);
    key.clear();
    form.Append(entry->key, key);
    Size size = {1, entry->map_key.size() + entry->value.size()};
    if (IsTimerKind(state->kind)) size.bytes += sizeof entry->time;
    if (state->kind != StateKind::kList || is_new_state || key != previous_key) {
      size.bytes += entry->key.size() + entry->name_space.size();
    }
    WEIR_RETURN_IF_ERROR(census.Add(entry->group, key, name, size));
  }
}

Status AddKafkaStore(Source& source, Census& census) {
  WEIR_ASSIGN_OR_RETURN(const kafka::Store store, source.ReadKafkaStore());
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(*store.part));
  SerdeField field("key", source.serdes().key);
  std::string key;
  return store.ForEachEntry(*tables, {}, [&](const kafka::Entry& entry) {
    const Status read = field.Read(entry.key);
    if (!read.ok()) return read.WithContext("the entry with key " + Quote(entry.key));
    field.Show(key);
    return census.Add(0, key, store.name(), {1, entry.key.size() + entry.stored_value.size()});
  });
}

Status AddOperator(const flink::Savepoint& savepoint, const std::string& name, Census& census) {
  std::string key;
  return savepoint.ScanKeyed({name}, [&](const flink::Entry& entry, std::uint64_t bytes) {
    const flink::StateInfo& state = *entry.state;
    // The bytes of such a key go on with what follows it.
    if (entry.key.root().is_undecoded() &&
        (state.kind == EntryKind::kMap || state.name_space.length < 0)) {
      census.LeaveOut(state.name);
      return Status();
    }
    Size size = {entry.elements ? 0U : 1U, bytes};
    if (entry.elements)
      flink::ForEachElement(entry, [&](flink::Value) { return ++size.items > 0; });
    key.clear();
    flink::AppendJson(entry.key.root(), key);
    return census.Add(entry.key_group, key, state.name, size);
  });
}

}  // namespace

Status CountKeys(Source& source, const Scratch& scratch, Summary& summary) {
  for (std::size_t i = 0; i < summary.operators.size(); ++i) {
    OperatorSummary& op = summary.operators[i];
    Census census(scratch, op);
    if (const flink::Savepoint* savepoint = source.savepoint()) {
      const Status status = AddOperator(*savepoint, op.name, census);
      // The summary has the cause of a hidden header already, and a count would be too low.
      if (status.code() == StatusCode::kIncompatible && !summary.incomplete.ok()) continue;
      WEIR_RETURN_IF_ERROR(status);
    } else if (source.is_kafka_store()) {
      WEIR_RETURN_IF_ERROR(AddKafkaStore(source, census));
    } else {
      for (const Part& part : source.operators()[i]) {
        WEIR_RETURN_IF_ERROR(AddPart(source, part, census));
      }
    }
    WEIR_RETURN_IF_ERROR(census.Finish());
  }
  return {};
}

}  // namespace weir::query
