#include "commands/sample_job.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "backend/seams.h"
#include "support/assertions.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr std::uint32_t kGroups = 8;
constexpr Ttl kByReads = {.duration = 300, .refresh_on_read = true};
constexpr Ttl kByEvents = {.duration = 200, .domain = TimeDomain::kEventTime};

template <typename T>
std::string Encoded(const T& value) {
  std::string bytes;
  Encode(value, bytes);
  return bytes;
}

}  // namespace

struct SampleJob::Instance {
  Instance(std::unique_ptr<Backend> opened, const Setup& of_job)
      : backend(std::move(opened)), setup(of_job) {}

  StateDescriptor State(const std::string& name, std::optional<Ttl> ttl = {},
                        StateKind kind = StateKind::kValue) const {
    StateDescriptor state{.name = name,
                          .kind = kind,
                          .value_schema = SchemaOf<Sample>(),
                          .map_key_schema = SchemaOf<std::uint64_t>(),
                          .namespace_schema = SchemaOf<std::int64_t>(),
                          .ttl = ttl,
                          .host_data = "of \xff" + name};
    if (name == "value") {
      state.indexed_fields = {"value.id", "value.mask", "value.ratio", "value.weight",
                              "value.label"};
    }
    if (setup.redeclare) setup.redeclare(state);
    return state;
  }

  std::unique_ptr<Backend> backend;
  const Setup& setup;
  std::array<RawValueState, 5> values = {
      Must(RawValueState::Declare(*backend, State("value"))),
      Must(RawValueState::Declare(*backend, State("leased", kByReads))),
      Must(RawValueState::Declare(*backend, State("recent", kByEvents))),
      Must(RawValueState::Declare(*backend, State("sum", {}, StateKind::kReducing))),
      Must(RawValueState::Declare(*backend, State("mean", kByReads, StateKind::kAggregating)))};
  std::array<RawListState, 2> lists = {
      Must(RawListState::Declare(*backend, State("log"))),
      Must(RawListState::Declare(*backend, State("tail", kByEvents)))};
  std::array<RawMapState, 2> maps = {Must(RawMapState::Declare(*backend, State("map"))),
                                     Must(RawMapState::Declare(*backend, State("cart", kByReads)))};
  std::array<TimerQueue, 2> timers = {
      Must(TimerQueue::Declare(*backend, State("due"), TimeDomain::kProcessingTime)),
      Must(TimerQueue::Declare(*backend, State("late"), TimeDomain::kEventTime))};
  std::array<OperatorListState, 2> unkeyed = {
      Must(OperatorListState::Declare(*backend, State("splits"), Redistribution::kSplit)),
      Must(OperatorListState::Declare(*backend, State("unions"), Redistribution::kUnion))};
  BroadcastState rules = Must(BroadcastState::Declare(*backend, State("rules")));
};

SampleJob::SampleJob(std::uint64_t seed, const Setup& setup) : random_(seed), setup_(setup) {
  std::optional<RestoreSource> source;
  if (!setup.restore.empty()) source = Must(Must(Snapshot::Load(setup.restore)).Source("samples"));
  const Seams seams{.threads = false};
  for (std::uint32_t i = 0; i < setup.parallelism; ++i) {
    const BackendOptions options{.directory = directory_.path(),
                                 .operator_id = "samples",
                                 .instance = i,
                                 .parallelism = setup.parallelism,
                                 .key_groups = kGroups,
                                 .key_hash = setup.key_hash,
                                 .key_schema = SchemaOf<std::int64_t>()};
    instances_.push_back(
        std::make_unique<Instance>(Must(seams.Open(options, source ? &*source : nullptr)), setup_));
  }
}

SampleJob::~SampleJob() = default;

Sample SampleJob::RandomSample() {
  constexpr std::int64_t kExact = std::int64_t{1} << 53;
  constexpr auto kIds =
      std::to_array<std::int64_t>({0, 9, 10, -1, kExact - 1, kExact, kExact + 1, -kExact - 1,
                                   1'700'000'000'123'000'000, INT64_MIN, INT64_MAX});
  constexpr auto kRatios =
      std::to_array<double>({0.0, -0.0, 0.1, 9, 10, 0x1p53, 1.2345678901234567e19,
                             -1.2345678901234567e25, 5e-324, HUGE_VAL, -HUGE_VAL, NAN, -NAN});
  static const auto kLabels = std::to_array<std::optional<std::string>>(
      {std::nullopt, "", "NA", "-0", "9", "10.50", "1e1", "9007199254740992", "\"\\", "\xff"});
  const auto any = [&](const auto& values) { return values[random_() % values.size()]; };
  return {any(kIds), random_() >> (random_() % 64), any(kRatios), static_cast<float>(any(kRatios)),
          any(kLabels)};
}

SampleJob::Instance& SampleJob::Enter(std::int64_t key, KeyGroup host_group) {
  const std::string bytes = Encoded(key);
  const bool by_host = setup_.key_hash == KeyHash::kHost;
  const KeyGroup group = by_host ? host_group : Xxh3KeyGroup(bytes, kGroups);
  Instance& owner = *instances_[InstanceOfGroup(group, setup_.parallelism, kGroups)];
  Must(by_host ? owner.backend->SetKey(bytes, group) : owner.backend->SetKey(bytes));
  return owner;
}

void SampleJob::StepKeyed() {
  const auto any = [&](const auto& states) { return states[random_() % states.size()]; };
  const auto see = [&](std::string_view answer) { return !seen_.emplace_back(answer).empty(); };
  const auto see_outcome = [&](WriteOutcome outcome) {
    see(fmt::to_string(static_cast<int>(outcome)));
  };
  const std::int64_t key = any(std::array<std::int64_t, 3>{1, INT64_MIN, INT64_MAX - 1});
  Instance& at = Enter(key, any(std::array<KeyGroup, 2>{0, kGroups - 1}));
  if (random_() % 8 == 0) Must(at.backend->SetNamespace(Encoded(INT64_MAX)));

  Sample sample = random_() % 2 == 0 ? Sample() : RandomSample();
  if (sample.mask % 3 == 1) sample.label = std::string(1100, 'l');  // It goes to a value file.
  const std::string value = Encoded(sample);
  const std::string map_key = Encoded(UINT64_MAX - random_() % 2);
  const RawWriteFilter filter{.clock = any(std::array<std::uint8_t, 3>{200, 0, 1}),
                              .skip_equal_bytes = random_() % 2 == 0};
  const std::int64_t time = setup_.now + 200 - static_cast<std::int64_t>(random_() % 400);
  const std::uint64_t roll = random_() % 100;
  if (roll < 25) return see_outcome(Must(any(at.values).Put(value, filter, time)));
  if (roll < 45) return see_outcome(Must(any(at.maps).Put(map_key, value, filter, time)));
  if (roll < 49) return Must(any(at.values).Put(value));
  if (roll < 53) return Must(any(at.values).Clear());
  if (roll < 54) return Must(any(at.maps).Clear());
  if (roll < 56) return Must(any(at.maps).Remove(map_key));
  if (roll < 57) return Must(any(at.lists).Clear());
  if (roll < 70) return void(see(Must(any(at.values).Get()).value_or("none")));
  if (roll < 76) return void(see(Must(any(at.maps).Get(map_key)).value_or("none")));
  if (roll < 81) return Must(any(at.lists).ForEach(see));
  if (roll < 90) return Must(any(at.lists).Append(value));
  Must(any(at.timers).Register(roll == 99 ? INT64_MAX : time));
}

void SampleJob::StepUnkeyed() {
  const Instance& at = *instances_[random_() % instances_.size()];
  const std::string value = Encoded(RandomSample());
  const std::uint64_t roll = random_() % 3;
  Must(roll < 2 ? at.unkeyed[roll].Append(value) : at.rules.Put(Encoded(random_() % 4), value));
}

void SampleJob::FireTimers() {
  for (const auto& instance : instances_) {
    instance->backend->AdvanceClock(TimeDomain::kProcessingTime, setup_.now);
    instance->backend->AdvanceClock(TimeDomain::kEventTime, setup_.now);
    for (const TimerQueue& queue : instance->timers) {
      for (auto next = Must(queue.Peek()); next && next->time <= setup_.now;
           next = Must(queue.Peek())) {
        seen_.push_back(
            fmt::format("{} {} {} {}", next->time, next->group, next->key, next->name_space));
        Must(queue.Pop());
      }
    }
  }
}

void SampleJob::ReadUnkeyed() {
  for (const auto& instance : instances_) {
    for (const OperatorListState& list : instance->unkeyed) {
      for (const std::string& entry : Must(list.Get())) seen_.push_back(entry);
      seen_.emplace_back("end");
    }
    Must(instance->rules.ForEach([&](std::string_view key, std::string_view value) {
      seen_.push_back(std::string(key).append(value));
      return true;
    }));
  }
}

std::vector<std::string> SampleJob::Run(int steps) {
  ReadUnkeyed();
  for (int step = 0; step < steps; ++step, ++setup_.now) {
    FireTimers();
    random_() % 20 == 0 ? StepUnkeyed() : StepKeyed();
    Backend& backend = *instances_[random_() % instances_.size()]->backend;
    if (random_() % 60 == 0) Must(Must(backend.Snapshot()).Wait());
  }
  return std::exchange(seen_, {});
}

void SampleJob::Put(std::int64_t key, const std::string& bytes) {
  Must(Enter(key, 0).values[0].Put(bytes));
}

void SampleJob::Publish(const std::string& root) { Publish(Must(Repository::Open(root))); }

void SampleJob::Publish(const Repository& repository) {
  const PendingSnapshot snapshot = Must(repository.Begin({"samples"}));
  for (const auto& instance : instances_) {
    const PendingCut cut = Must(instance->backend->Snapshot());
    Must(cut.Wait());
    snapshot.Add(cut);
  }
  Must(snapshot.Publish());
}

}  // namespace weir::test
