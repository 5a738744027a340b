#include "support/history.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "backend/seams.h"
#include "serializers/json_text.h"
#include "support/assertions.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr Ttl kTtl = {.duration = 400, .refresh_on_read = true};

template <typename T>
std::string Bytes(const T& value) {
  std::string bytes;
  Encode(value, bytes);
  return bytes;
}

template <typename T>
T From(std::string_view bytes) {
  T value;
  if (!Decode(bytes, value)) throw std::runtime_error("a stored value does not decode");
  return value;
}

StateDescriptor Plain(std::string name) {
  return {.name = std::move(name),
          .value_schema = SchemaOf<Offer>(),
          .map_key_schema = SchemaOf<std::string>(),
          .namespace_schema = SchemaOf<std::int64_t>()};
}

StateDescriptor Indexed(std::string name, std::optional<Ttl> ttl = {},
                        StateKind kind = StateKind::kValue) {
  StateDescriptor state = Plain(std::move(name));
  state.kind = kind;
  state.ttl = ttl;
  state.indexed_fields = {"value.tag", "value.\"price\"", "key.0"};
  state.host_data = "key-columns:" + Bytes(std::vector<std::string>{"shop", "id"});
  return state;
}

std::string Quoted(std::string_view text) {
  std::string json;
  AppendJsonString(text, json);
  return json;
}

std::string_view KindOf(const StateDescriptor& state) {
  constexpr std::array kNames = {"value",       "list",  "map",  "reducing",
                                 "aggregating", "timer", "timer"};
  return kNames.at(static_cast<std::size_t>(state.kind));
}

// The line up to where its value or timestamp begins.
std::string Head(const StateEntry& entry, std::size_t subtask) {
  const auto [shop, id] = From<ShopKey>(entry.key);
  std::string head = fmt::format(
      R"({{"operator":"shops","subtask":{},"state":"{}","kind":"{}","key_group":{},"key":[{},{}],"namespace":{})",
      subtask, entry.state->name, KindOf(*entry.state), entry.group, Quoted(shop), id,
      entry.name_space.empty() ? "null" : std::to_string(From<std::int64_t>(entry.name_space)));
  if (entry.state->kind == StateKind::kMap) head += R"(,"user_key":)" + Quoted(entry.map_key);
  return head;
}

std::string ValueOf(const StateEntry& entry) {
  const auto offer = From<Offer>(entry.value);
  const std::string json =
      fmt::format(R"({{"tag":{},"price":{},"note":{}}})", Quoted(offer.tag),
                  offer.price ? std::to_string(*offer.price) : "null", Quoted(offer.note));
  return entry.state->ttl ? fmt::format(R"({{"ttl_timestamp":{},"value":{}}})", entry.time, json)
                          : json;
}

void AddEntries(const Cut& cut, std::size_t subtask, std::vector<Expected>& all) {
  EntryCursor entries = cut.Entries();
  std::string previous;
  while (const StateEntry* entry = Must(entries.Next())) {
    const std::string head = Head(*entry, subtask);
    const bool is_list = entry->state->kind == StateKind::kList;
    const bool goes_on = std::exchange(previous, head) == head && is_list;
    if (!goes_on) all.push_back({head, entry->state->name, From<ShopKey>(entry->key)});
    Expected& expected = all.back();
    if (KindOf(*entry->state) == "timer") {
      expected.line += fmt::format(R"(,"timestamp":{}}})", entry->time);
      continue;
    }
    expected.offers.push_back(From<Offer>(entry->value));
    if (goes_on) expected.line.replace(expected.line.size() - 2, 2, ",");
    if (!goes_on) expected.line += is_list ? R"(,"value":[)" : R"(,"value":)";
    expected.line += ValueOf(*entry) + (is_list ? "]}" : "}");
  }
}

}  // namespace

struct History::Instance {
  explicit Instance(std::unique_ptr<Backend> opened) : backend(std::move(opened)) {}

  std::unique_ptr<Backend> backend;
  std::array<RawValueState, 4> values = {
      Must(RawValueState::Declare(*backend, Indexed("latest"))),
      Must(RawValueState::Declare(*backend, Indexed("leased", kTtl))),
      Must(RawValueState::Declare(*backend, Indexed("sum", {}, StateKind::kReducing))),
      Must(RawValueState::Declare(*backend, Indexed("mean", {}, StateKind::kAggregating)))};
  std::array<RawListState, 2> lists = {
      Must(RawListState::Declare(*backend, Indexed("log"))),
      Must(RawListState::Declare(*backend, Indexed("recent", kTtl)))};
  std::array<RawMapState, 2> maps = {Must(RawMapState::Declare(*backend, Indexed("guarded"))),
                                     Must(RawMapState::Declare(*backend, Indexed("cart", kTtl)))};
  std::array<TimerQueue, 2> timers = {
      Must(TimerQueue::Declare(*backend, Plain("due"), TimeDomain::kProcessingTime)),
      Must(TimerQueue::Declare(*backend, Plain("late"), TimeDomain::kEventTime))};
  std::array<OperatorListState, 2> unkeyed = {
      Must(OperatorListState::Declare(*backend, Plain("splits"), Redistribution::kSplit)),
      Must(OperatorListState::Declare(*backend, Plain("unions"), Redistribution::kUnion))};
  BroadcastState rules = Must(BroadcastState::Declare(*backend, Plain("rules")));
};

History::History(std::uint64_t seed, Shape shape, const std::string& restore)
    : random_(seed), shape_(shape) {
  std::optional<RestoreSource> source;
  if (!restore.empty()) source = Must(Must(Snapshot::Load(restore)).Source("shops"));
  const Seams seams{.threads = false, .max_file_bytes = 1500, .slice_bytes = 3000};
  for (std::uint32_t i = 0; i < shape.parallelism; ++i) {
    const BackendOptions options{.directory = directory_.path(),
                                 .operator_id = "shops",
                                 .instance = i,
                                 .parallelism = shape.parallelism,
                                 .key_groups = shape.key_groups,
                                 .key_hash = shape.key_hash,
                                 .key_schema = SchemaOf<ShopKey>()};
    instances_.push_back(
        std::make_unique<Instance>(Must(seams.Open(options, source ? &*source : nullptr))));
  }
}

History::~History() = default;

ShopKey History::RandomKey() {
  static const std::array<std::string, 4> kShops = {"a", "ab", "", std::string("x,\0\xff", 4)};
  const auto id = static_cast<std::int64_t>(random_() % kIds);
  return {kShops[id % 7 == 0 ? 1 + id % 3 : 0], id};
}

// Rare enough for most files to lack each.
std::string History::RandomTag() {
  static const std::array<std::string, 6> kOdd = {"", "A", "a\nb", "\xff\xfe", ".*", "t1,t2"};
  const std::size_t pick = random_() % 40;
  return pick < kOdd.size() ? kOdd[pick] : fmt::format("t{}", pick);
}

Offer History::RandomOffer() {
  Offer offer{RandomTag(), static_cast<std::int64_t>(random_() % 200) - 100};
  if (random_() % 8 == 0) offer.price.reset();
  // The first length takes a lease, and the second a place in a value file.
  const std::size_t length = std::array{700, 1100, 0, 0, 0, 0}[random_() % 6];
  offer.note = length > 0 ? std::string(length, 'n') : fmt::format("note {:012}", random_() % 3);
  return offer;
}

History::Instance& History::Enter(const ShopKey& key) {
  const std::string bytes = Bytes(key);
  const bool by_host = shape_.key_hash == KeyHash::kHost;
  const KeyGroup group = by_host ? static_cast<KeyGroup>(std::get<1>(key)) % shape_.key_groups
                                 : Xxh3KeyGroup(bytes, shape_.key_groups);
  Instance& owner = *instances_[InstanceOfGroup(group, shape_.parallelism, shape_.key_groups)];
  Must(by_host ? owner.backend->SetKey(bytes, group) : owner.backend->SetKey(bytes));
  return owner;
}

void History::WriteKeyed() {
  Instance& at = Enter(RandomKey());
  if (random_() % 8 == 0) Must(at.backend->SetNamespace(Bytes(std::int64_t{-1})));
  const auto any = [&](const auto& states) { return states[random_() % states.size()]; };
  const std::string value = Bytes(RandomOffer());
  const std::string map_key(random_() % 3, 'k');
  const std::int64_t soon = now_ / 50 * 50 + 50 * static_cast<std::int64_t>(random_() % 8);
  const std::uint64_t roll = random_() % 100;
  if (roll < 30) return Must(any(at.values).Put(value));
  if (roll < 38) return Must(any(at.values).Clear());
  if (roll < 50) return Must(at.values[1].Get().status());
  if (roll < 52) return Must(any(at.lists).Clear());
  if (roll < 54) return Must(at.lists[1].ForEach([](std::string_view) { return true; }));
  if (roll < 68) return Must(any(at.maps).Put(map_key, value, {.clock = 0}, now_).status());
  if (roll < 70) return Must(any(at.maps).Clear());
  if (roll < 72) return Must(any(at.maps).Remove(map_key));
  if (roll < 76) return Must(at.maps[1].Get(map_key).status());
  if (roll < 86) return Must(any(at.timers).Register(soon));
  if (roll < 90) return Must(any(at.timers).Delete(soon));
  const RawListState list = any(at.lists);
  for (std::uint64_t left = 1 + random_() % 8; left > 0; --left) {
    Must(list.Append(Bytes(RandomOffer())));
  }
}

void History::WriteUnkeyed() {
  const std::string value = Bytes(RandomOffer());
  const Instance& at = *instances_[random_() % instances_.size()];
  Must(at.unkeyed[random_() % 2].Append(value));
  const std::string key = RandomTag();
  for (const auto& instance : instances_) Must(instance->rules.Put(key, value));
}

void History::Run(int steps) {
  for (int step = 0; step < steps; ++step) {
    ++now_;
    for (const auto& instance : instances_) {
      instance->backend->AdvanceClock(TimeDomain::kProcessingTime, now_);
      Must(instance->timers[0].Fire([](std::int64_t) { return Status(); }));
    }
    random_() % 50 == 0 ? WriteUnkeyed() : WriteKeyed();
    Backend& backend = *instances_[random_() % instances_.size()]->backend;
    if (random_() % 40 == 0) Must(Must(backend.Snapshot()).Wait());
    if (random_() % 60 == 0) Seams::StepCompaction(backend);
  }
}

bool History::PutGuarded(const ShopKey& key, std::int64_t event_time) {
  const RawMapState& map = Enter(key).maps[0];
  return Must(map.Put("k", Bytes(RandomOffer()), {.clock = 0}, event_time)) ==
         WriteOutcome::kWritten;
}

void History::Append(const ShopKey& key, const Offer& offer) {
  Must(Enter(key).lists[0].Append(Bytes(offer)));
}

void History::ClearLog(const ShopKey& key) { Must(Enter(key).lists[0].Clear()); }

std::vector<Expected> History::Publish(const std::string& root) {
  const PendingSnapshot snapshot = Must(Must(Repository::Open(root)).Begin({"shops"}));
  std::vector<Expected> entries;
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    const PendingCut cut = Must(instances_[i]->backend->Snapshot());
    AddEntries(Must(cut.Wait()), i, entries);
    snapshot.Add(cut);
  }
  Must(snapshot.Publish());
  return entries;
}

}  // namespace weir::test
