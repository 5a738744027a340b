#include "stress/cluster.h"

#include <algorithm>

#include "base/error.h"

namespace weir::stress {
namespace {

constexpr std::array<const char*, 2> kTimerNames = {"event timers", "processing timers"};

// State, key, namespace, place in the collection, and value.
using Line = std::array<std::string, 5>;

std::vector<Line> LinesOf(World& world) {
  world.Expire();
  const test::Model& model = world.keyed;
  std::vector<Line> lines;
  for (const auto& [id, map] : model.maps) {
    for (const auto& [map_key, value] : map) {
      lines.push_back({id.first, id.second.key, id.second.name_space, map_key, value.bytes});
    }
  }
  for (const auto& [scope, list] : model.lists) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      lines.push_back({"list", scope.key, scope.name_space, std::to_string(i), list[i].bytes});
    }
  }
  for (const int domain : {0, 1}) {
    for (const auto& [time, scope] : domain == 0 ? model.timers : world.processing_timers) {
      lines.push_back({kTimerNames[domain], scope.key, scope.name_space, std::to_string(time), ""});
    }
  }
  return lines;
}

void AppendLines(const Cut& cut, std::vector<Line>& lines) {
  std::map<test::ModelScope, int> lengths;
  EntryCursor entries = cut.Entries();
  while (const StateEntry* entry = Try(entries.Next())) {
    if (!entry->state->owner.empty()) continue;  // The windows are judged by their results.
    Line line = {entry->state->name, std::string(entry->key), std::string(entry->name_space),
                 std::string(entry->map_key), std::string(entry->value)};
    if (line[0] == "list") line[3] = std::to_string(lengths[{line[1], line[2]}]++);
    if (line[0].ends_with("timers")) line[3] = std::to_string(entry->time);
    lines.push_back(std::move(line));
  }
}

std::string Show(const std::vector<Line>& lines, std::vector<Line>::iterator line) {
  std::string text = line == lines.end() ? " nothing" : "";
  if (line == lines.end()) return text;
  for (const std::string& field : *line) text += " " + Quote(field);
  return text;
}

Strings Joined(const std::vector<Strings>& lists) {
  Strings all;
  for (const Strings& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace

JobShape JobShape::Draw(Random& random) {
  JobShape shape = {
      .key_groups = random.Pick({1U, 4U, 16U, 300U}),
      .keys = random.Pick({2U, 12U, 150U}),
      .largest_value = random.Pick({20U, 600U, 6000U}),
      .windows = random.Pick({WindowShape::Tumbling(25), WindowShape::Sliding(40, 10),
                              WindowShape::Sliding(25, 10), WindowShape::Session(8)})};
  // A mix that leaves some steps out reaches states that an even one never does.
  for (std::uint32_t& weight : shape.weights) weight = random.Pick({0U, 1U, 4U, 12U});
  ++shape.weights[0];
  shape.serves_first = !random.OneIn(3);
  shape.limits_disk = shape.serves_first && random.OneIn(2);
  return shape;
}

Cluster::Cluster(const JobShape& shape, World world, const RestoreSource* source,
                 const std::string& directory, Seams seams, std::uint64_t seed)
    : shape_(shape), threads_(seams.threads), world_(std::move(world)), random_(seed) {
  BackendOptions options = {.directory = directory,
                            .parallelism = 1 + random_.Below(std::min(shape.key_groups, 4U)),
                            .key_groups = shape.key_groups,
                            .memory = MemoryBudget(random_.Pick({64 << 10, 256 << 10, 1 << 20}))};
  if (random_.OneIn(2))
    seams.max_file_bytes = seams.slice_bytes = random_.Pick({8 << 10, 40 << 10});
  if (shape.limits_disk && !random_.OneIn(4)) {
    options.local_disk = DiskBudget(random_.Pick({256 << 10, 1 << 20, 1 << 30, 1 << 30}));
    // With threads, a writer that waits for room would only wait for its deadline.
    if (threads_) options.local_disk = DiskBudget(1 << 30);
  }
  // A host may start again from earlier input, or on a machine whose clock is behind.
  const std::int64_t latest = std::ranges::max(world_.times, {}, &InstanceTime::finite).finite;
  std::vector<std::int64_t> clocks(options.parallelism, latest);
  if (random_.OneIn(4)) {
    for (std::int64_t& clock : clocks)
      clock -= random_.Below(std::min<std::int64_t>(latest, 200) + 1);
  }
  world_.key_groups = shape.key_groups;
  world_.Restart(clocks);
  if (source == nullptr || random_.OneIn(4)) {
    const Ttl ttl = {20 + random_.Below(300), static_cast<TimeDomain>(random_.Below(2)),
                     random_.OneIn(2)};
    world_.ChangeTtl(random_.OneIn(2) ? std::optional(ttl) : std::nullopt);
  }
  for (; options.instance < options.parallelism; ++options.instance) {
    instances_.push_back(Declare(Try(seams.Open(options, source)), clocks[options.instance]));
  }
  Redistribute(options.parallelism);
}

Cluster::Instance Cluster::Declare(std::unique_ptr<Backend> owned, std::int64_t now) {
  Backend& backend = *owned;
  backend.AdvanceClock(TimeDomain::kEventTime, now);
  backend.AdvanceClock(TimeDomain::kProcessingTime, now);
  const auto named = [&](const char* name) {
    return StateDescriptor{.name = name, .ttl = world_.keyed.ttl};
  };
  return {
      std::move(owned),
      Try(RawValueState::Declare(backend, named("value"))),
      Try(RawListState::Declare(backend, named("list"))),
      Try(RawMapState::Declare(backend, named("map"))),
      Try(ReducingState<std::int64_t>::Declare(backend, named("reducing"), std::plus<>())),
      Try(AggregatingState<Sum<std::int64_t>>::Declare(backend, named("aggregating"))),
      {Try(TimerQueue::Declare(backend, {.name = kTimerNames[0]}, TimeDomain::kEventTime)),
       Try(TimerQueue::Declare(backend, {.name = kTimerNames[1]}, TimeDomain::kProcessingTime))},
      Try(AggregatingWindows<Sum<std::int64_t>>::Declare(
          backend, {.shape = shape_.windows}, std::bind_front(&Cluster::OnWindow, this))),
      Try(OperatorListState::Declare(backend, {.name = "split"}, Redistribution::kSplit)),
      Try(OperatorListState::Declare(backend, {.name = "union"}, Redistribution::kUnion)),
      Try(BroadcastState::Declare(backend, {.name = "broadcast"}))};
}

void Cluster::Redistribute(std::uint32_t parallelism) {
  if (parallelism != world_.split_lists.size()) {
    const Strings split = Joined(world_.split_lists);
    world_.split_lists.assign(parallelism, {});
    for (std::size_t i = 0; i < split.size(); ++i) {
      world_.split_lists[i % parallelism].push_back(split[i]);
    }
  }
  world_.union_lists.assign(parallelism, Joined(world_.union_lists));
  CheckOperatorState();
  // One instance keeps the union, which would else grow with every restore.
  for (std::uint32_t i = 1; i < parallelism; ++i) {
    Try(instances_[i].union_list.Clear());
    world_.union_lists[i].clear();
  }
}

void Cluster::CheckOperatorState() {
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    const Instance& instance = instances_[i];
    Expect(Try(instance.split_list.Get()) == world_.split_lists[i], "split list {} differs", i);
    Expect(Try(instance.union_list.Get()) == world_.union_lists[i], "union list {} differs", i);
    std::map<std::string, std::string> broadcast;
    Try(instance.broadcast.ForEach([&](std::string_view key, std::string_view value) {
      return broadcast.emplace(key, value).second;
    }));
    Expect(broadcast == world_.broadcast, "broadcast map {} differs", i);
  }
}

void Cluster::ChangeOperatorState() {
  const std::string entry = RandomName(20);
  if (random_.OneIn(3)) {
    const bool removes = random_.OneIn(3);
    const std::string& value = world_.broadcast[entry] = RandomName(20);
    for (const Instance& instance : instances_) {
      Try(removes ? instance.broadcast.Remove(entry) : instance.broadcast.Put(entry, value));
    }
    if (removes) world_.broadcast.erase(entry);
    return;
  }
  const std::size_t i = random_.Below(instances_.size());
  const bool is_split = random_.OneIn(2);
  const OperatorListState& list = is_split ? instances_[i].split_list : instances_[i].union_list;
  Strings& model = (is_split ? world_.split_lists : world_.union_lists)[i];
  model.push_back(entry);
  if (random_.OneIn(8)) model.clear();
  Try(model.empty() ? list.Clear() : list.Append(entry));
}

void Cluster::AdvanceTo(std::size_t instance, std::int64_t time) {
  if (world_.times[instance].has_ended()) return;
  world_.times[instance].Advance(time);
  instances_[instance].backend->AdvanceClock(TimeDomain::kEventTime, time);
  instances_[instance].backend->AdvanceClock(TimeDomain::kProcessingTime, time);
}

void Cluster::AdvanceClocks() {
  const std::size_t chosen = random_.Below(instances_.size());
  if (time_may_end_ && random_.OneIn(20)) {
    AdvanceTo(chosen, INT64_MAX);
    return Fire(chosen, SIZE_MAX);
  }
  const std::uint32_t by = random_.Below(clocks_differ_ ? random_.Pick({4, 4, 60}) : 4);
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    if (i == chosen || !clocks_differ_) AdvanceTo(i, world_.times[i].finite + by);
  }
}

void Cluster::Step() {
  static constexpr std::array kKeyedSteps = {&Cluster::UseValue,  &Cluster::UseList,
                                             &Cluster::UseMap,    &Cluster::UseSums,
                                             &Cluster::UseTimers, &Cluster::UseWindows};
  const std::size_t kind = random_.Weighted(shape_.weights);
  if (kind < kKeyedSteps.size()) {
    (this->*kKeyedSteps[kind])({RandomName(shape_.keys), RandomName(2)});
  } else if (kind == kKeyedSteps.size()) {
    AdvanceClocks();
  } else if (kind == kKeyedSteps.size() + 1) {
    const std::size_t instance = random_.Below(instances_.size());
    Fire(instance, random_.Below(10));
  } else {
    ChangeOperatorState();
  }
  CheckInvariants();
}

void Cluster::CheckInvariants() const {
  for (const Instance& instance : instances_) Seams::CheckInvariants(*instance.backend);
}

// Many small drains, which also come between the start and the end of a compaction.
void Cluster::PileUpRuns() {
  if (random_.OneIn(2)) AddBallast();
  for (std::uint32_t round = random_.Below(16); round > 0; --round) {
    for (std::uint32_t i = random_.Below(20); i > 0; --i) Step();
    Freeze();
    for (const Instance& instance : instances_) {
      if (threads_) continue;
      Seams::StepDrain(*instance.backend);
      Seams::StepCompaction(*instance.backend);
    }
  }
}

void Cluster::StepBackground() {
  Backend& backend = *instances_[random_.Below(instances_.size())].backend;
  const std::uint32_t roll = random_.Below(20);
  if (shape_.limits_disk && random_.OneIn(2))
    Seams::Evict(backend, random_.Pick({1, 1 << 16, 1 << 24}));
  if (!threads_ && random_.OneIn(3)) Seams::StepFetch(backend);
  if (roll == 0) {
    const Status compacted = backend.Compact();
    return Try(compacted.code() == StatusCode::kLimitExceeded ? Status() : compacted);
  }
  if (roll == 1) return Try(backend.Flush());
  if (roll == 2) return PileUpRuns();
  if (threads_) return;
  if (roll < 8) {
    Seams::StepDrain(backend);
  } else {
    Seams::StepCompaction(backend);
  }
  CheckInvariants();
}

std::uint64_t Cluster::evictions() const {
  std::uint64_t sum = 0;
  for (const Instance& instance : instances_) sum += instance.backend->metrics().evictions;
  return sum;
}

std::vector<PendingCut> Cluster::Freeze() {
  std::vector<PendingCut> cuts;
  cuts.reserve(instances_.size());
  for (const Instance& instance : instances_) cuts.push_back(Try(instance.backend->Snapshot()));
  return cuts;
}

void Cluster::CheckEntries() {
  std::vector<Line> actual;
  for (const PendingCut& cut : Freeze())
    AppendLines(Try(cut.Wait({}, shape_.limits_disk || random_.OneIn(2) ? CutFiles::kAnywhere
                                                                        : CutFiles::kOnDisk)),
                actual);
  std::vector<Line> expected = LinesOf(world_);
  std::ranges::sort(actual);
  std::ranges::sort(expected);
  const auto [found, wanted] = std::ranges::mismatch(actual, expected);
  Expect(actual == expected, "the state has{} where the model has{}", Show(actual, found),
         Show(expected, wanted));
  CheckOperatorState();
}

void Cluster::CheckToTheEnd() {
  CheckEntries();
  for (std::size_t instance = 0; instance < instances_.size(); ++instance) {
    AdvanceTo(instance, INT64_MAX);
    Fire(instance, SIZE_MAX);
  }
}

}  // namespace weir::stress
