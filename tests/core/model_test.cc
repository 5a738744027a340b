// Drives every kind of state and the timers against plain maps, through snapshots, crashes and
// rescales, with a budget so small that eviction and draining never stop.

#include "core/model.h"

#include <random>

#include "core/helpers.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

// Joins text, and keeps the end of it. Order matters to it, so a wrong merge shows.
std::string Join(const std::string& a, const std::string& b) {
  const std::string both = a + b;
  return both.substr(both.size() - std::min<std::size_t>(both.size(), 90));
}

struct Joiner {
  using Input = std::string;
  using Accumulator = std::string;
  static void Add(std::string& sum, const std::string& input) { sum = Join(sum, input); }
  static void Merge(std::string& sum, const std::string& other) { sum = Join(sum, other); }
  static std::string Finish(const std::string& sum) { return sum; }
};

struct Handles {
  Handles(Backend& backend, const std::optional<Ttl>& ttl)
      : value(Must(RawValueState::Declare(backend, {.name = "value", .ttl = ttl}))),
        list(Must(RawListState::Declare(backend, {.name = "list", .ttl = ttl}))),
        map(Must(RawMapState::Declare(backend, {.name = "map", .ttl = ttl}))),
        reducing(Must(
            ReducingState<std::string>::Declare(backend, {.name = "reducing", .ttl = ttl}, Join))),
        aggregating(
            Must(AggregatingState<Joiner>::Declare(backend, {.name = "aggregating", .ttl = ttl}))),
        timers(Must(TimerQueue::Declare(backend, {.name = "timers"}, TimeDomain::kEventTime))) {}

  RawValueState value;
  RawListState list;
  RawMapState map;
  ReducingState<std::string> reducing;
  AggregatingState<Joiner> aggregating;
  TimerQueue timers;
};

using Line = std::tuple<std::string, std::string, std::string, std::string, std::string>;

class StateModel : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    Seams seams{.threads = GetParam() % 3 == 0};
    if (GetParam() % 2 == 0) seams.max_file_bytes = seams.slice_bytes = 24 << 10;
    job_.emplace(1,
                 BackendOptions{.key_groups = std::array{3U, 16U, 300U}[Below(3)],
                                .memory = MemoryBudget(64 << 10)},
                 seams);
    keys_ = std::array{3U, 40U, 400U}[Below(3)];
    model_.ttl = RandomTtl();
    Declare();
  }

  std::uint32_t Below(std::uint64_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

  std::optional<Ttl> RandomTtl() {
    if (Below(2) == 0) return std::nullopt;
    return Ttl{50 + Below(400), static_cast<TimeDomain>(Below(2)), Below(2) == 0};
  }

  // Few different values, so that repeats are likely.
  std::string RandomValue() {
    const std::uint32_t kind = Below(6);
    return std::string(std::array{0, 5, 40, 41, 300, 900}[kind], static_cast<char>('a' + kind));
  }

  // Some are prefixes of others, and some agree in their first sixteen bytes.
  std::string RandomName(std::uint32_t choices) {
    const std::uint32_t number = Below(choices);
    if (number == 0) return "";
    return std::string(number % 3 * 9, '\0') + std::to_string(number) +
           (number % 7 == 0 ? "\xFF" : "");
  }

  RawWriteFilter RandomFilter() {
    RawWriteFilter filter{.skip_equal_bytes = Below(2) == 0};
    if (Below(3) == 0) filter.clock = static_cast<std::uint8_t>(Below(2));
    return filter;
  }

  void SetClocks() {
    for (std::uint32_t i = 0; i < job_->parallelism(); ++i) {
      (*job_)[i].AdvanceClock(TimeDomain::kEventTime, model_.now);
      (*job_)[i].AdvanceClock(TimeDomain::kProcessingTime, model_.now);
    }
  }

  void Declare() {
    SetClocks();
    handles_.clear();
    for (std::uint32_t i = 0; i < job_->parallelism(); ++i)
      handles_.emplace_back((*job_)[i], model_.ttl);
  }

  void UseValue(const Handles& state, const ModelScope& scope) {
    ModelMap& cell = model_.Map("value", scope);
    const std::string value = RandomValue();
    if (const auto roll = Below(10); roll < 2) {
      ASSERT_OK(state.value.Put(value));
      model_.Put(cell, "", value);
    } else if (roll < 6) {
      const RawWriteFilter filter = RandomFilter();
      ASSERT_EQ(Must(state.value.Put(value, filter, model_.event_time)),
                model_.Put(cell, "", value, filter, model_.event_time));
    } else if (roll < 9) {
      ASSERT_EQ(Owned(Must(state.value.Get())), model_.Get(cell, ""));
    } else {
      ASSERT_OK(state.value.Clear());
      cell.clear();
    }
  }

  void UseMap(const Handles& state, const ModelScope& scope) {
    ModelMap& map = model_.Map("map", scope);
    const std::string key = RandomName(80);
    if (const auto roll = Below(100); roll < 20) {
      const std::string value = RandomValue();
      ASSERT_OK(state.map.PutIfChanged(key, value));
      model_.Put(map, key, value, {.skip_equal_bytes = true});
    } else if (roll < 55) {
      const std::string value = RandomValue();
      const RawWriteFilter filter = RandomFilter();
      ASSERT_EQ(Must(state.map.Put(key, value, filter, model_.event_time)),
                model_.Put(map, key, value, filter, model_.event_time));
    } else if (roll < 70) {
      ASSERT_EQ(Owned(Must(state.map.Get(key))), model_.Get(map, key));
    } else if (roll < 85) {
      ASSERT_OK(state.map.Remove(key));
      map.erase(key);
    } else if (roll < 99) {
      ScanMap(state.map, map, Below(2) == 0 ? "" : key);
    } else {
      ASSERT_OK(state.map.Clear());
      map.clear();
    }
  }

  void ScanMap(const RawMapState& state, ModelMap& map, const std::string& from) {
    const auto to = Below(2) == 0 ? std::optional(RandomName(80)) : std::nullopt;
    const std::size_t limit = 1 + Below(100);
    const bool removes = Below(10) == 0;
    std::vector<std::pair<std::string, std::string>> actual, expected;
    const bool backwards = Below(3) == 0;
    const auto visit = [&](std::string_view key, std::string_view value) {
      if (removes) Must(state.Remove(key));
      actual.emplace_back(key, value);
      return actual.size() < limit;
    };
    ASSERT_OK(backwards ? state.ForEachBackwards(from, to, visit) : state.ForEach(from, to, visit));

    std::vector<std::string> keys;
    for (auto entry = map.lower_bound(from); entry != map.end() && (!to || entry->first < *to);) {
      keys.push_back(entry++->first);
    }
    if (backwards) std::ranges::reverse(keys);
    keys.resize(std::min(keys.size(), limit));
    for (const std::string& key : keys) {
      expected.emplace_back(key, *model_.Get(map, key));
      if (removes) map.erase(key);
    }
    ASSERT_EQ(actual, expected);
  }

  void UseList(const Handles& state, const ModelScope& scope) {
    ModelList& list = model_.List(scope);
    if (const auto roll = Below(100); roll < 75) {
      list.push_back({RandomValue() + std::to_string(Below(100)), model_.Stamp()});
      ASSERT_OK(state.list.Append(list.back().bytes));
    } else if (roll < 92) {
      std::vector<std::string> expected;
      for (ModelValue& element : list) {
        model_.Read(element);
        expected.push_back(element.bytes);
      }
      ASSERT_EQ(ElementsOf(state.list), expected);
    } else if (roll < 96) {
      const std::vector<std::string> sources = {RandomName(3), RandomName(3)};
      ASSERT_OK(state.list.MergeNamespaces(sources));
      for (const std::string& source : sources) {
        if (source == scope.name_space) continue;
        ModelList& moved = model_.List({scope.key, source});
        list.insert(list.end(), moved.begin(), moved.end());
        moved.clear();
      }
    } else {
      ASSERT_OK(state.list.Clear());
      list.clear();
    }
  }

  void UseFolding(const auto& state, const std::string& name, const ModelScope& scope) {
    ModelMap& cell = model_.Map(name, scope);
    const auto fold = [&](const std::string& part) {
      model_.Put(cell, "", cell.empty() ? part : Join(cell[""].bytes, part));
    };
    if (const auto roll = Below(10); roll < 5) {
      const std::string input = std::to_string(random_());
      ASSERT_OK(state.Add(input));
      fold(input);
    } else if (roll < 8) {
      ASSERT_EQ(Must(state.Get()), model_.Get(cell, ""));
    } else if (roll < 9) {
      const std::vector<std::string> sources = {RandomName(3), RandomName(3)};
      ASSERT_OK(state.MergeNamespaces(sources));
      for (const std::string& source : sources) {
        ModelMap& other = model_.Map(name, {scope.key, source});
        if (source == scope.name_space || other.empty()) continue;
        fold(other[""].bytes);
        cell[""].stamp = std::max(cell[""].stamp, other[""].stamp);
        other.clear();
      }
    } else {
      ASSERT_OK(state.Clear());
      cell.clear();
    }
  }

  void UseTimers(const Handles& state, const ModelScope& scope) {
    const std::int64_t time = model_.now - 5 + Below(Below(2) == 0 ? 20 : 600);
    if (Below(4) == 0) {
      ASSERT_OK(state.timers.Delete(time));
      model_.timers.erase({time, scope});
    } else {
      ASSERT_OK(state.timers.Register(time));
      model_.timers.insert({time, scope});
    }
  }

  std::optional<std::int64_t> NextTimeOf(std::uint32_t instance) {
    for (const ModelTimer& timer : model_.timers) {
      if (job_->InstanceOf(timer.scope.key) == instance) return timer.time;
    }
    return std::nullopt;
  }

  void FireTimers() {
    const std::uint32_t instance = Below(job_->parallelism());
    Backend& backend = (*job_)[instance];
    const Handles& state = handles_[instance];
    const std::size_t limit = Below(12);
    const std::size_t fired = Must(state.timers.Fire(
        [&](std::int64_t time) {
          const ModelScope scope = {std::string(backend.key()), std::string(backend.name_space())};
          EXPECT_EQ(time, NextTimeOf(instance));
          EXPECT_EQ(model_.timers.erase({time, scope}), 1U);
          if (Below(4) == 0) UseTimers(state, scope);
          return Status();
        },
        limit));
    const std::optional<Timer> next = Must(state.timers.Peek());
    ASSERT_EQ(next ? std::optional(next->time) : std::nullopt, NextTimeOf(instance));
    ASSERT_TRUE(fired == limit || !next || next->time > model_.now);
  }

  // The model knows nothing of it.
  void Prefetch(const Handles& state, const ModelScope& scope) {
    const std::array names = {RandomName(keys_), RandomName(3), RandomName(80)};
    const std::vector<StateAddress> addresses = {{scope.key, scope.name_space},
                                                 {scope.key, scope.name_space, names[2]},
                                                 {names[0], names[1]}};
    state.value.Prefetch(addresses);
    state.list.Prefetch(addresses);
    state.map.Prefetch(addresses);
    state.reducing.Prefetch(addresses);
    state.aggregating.Prefetch(addresses);
  }

  void UseState() {
    const ModelScope scope = {RandomName(keys_), RandomName(3)};
    const std::uint32_t instance = job_->Enter(scope.key, scope.name_space);
    model_.event_time = model_.now - 10 + Below(20);
    (*job_)[instance].SetEventTime(model_.event_time);
    const Handles& state = handles_[instance];
    if (Below(20) == 0) Prefetch(state, scope);
    const auto roll = Below(100);
    if (roll < 20) return UseValue(state, scope);
    if (roll < 50) return UseMap(state, scope);
    if (roll < 70) return UseList(state, scope);
    if (roll < 76) return UseFolding(state.reducing, "reducing", scope);
    if (roll < 82) return UseFolding(state.aggregating, "aggregating", scope);
    UseTimers(state, scope);
  }

  static std::vector<Line> LinesOf(Model model) {
    std::vector<Line> lines;
    for (const auto& [id, unused] : model.maps) {
      for (const auto& [map_key, value] : model.Map(id.first, id.second)) {
        lines.emplace_back(id.first, id.second.key, id.second.name_space, map_key, value.bytes);
      }
    }
    for (const auto& [scope, unused] : model.lists) {
      int position = 0;
      for (const ModelValue& element : model.List(scope)) {
        lines.emplace_back("list", scope.key, scope.name_space, std::to_string(position++),
                           element.bytes);
      }
    }
    for (const auto& [time, scope] : model.timers) {
      lines.emplace_back("timers", scope.key, scope.name_space, std::to_string(time), "");
    }
    std::ranges::sort(lines);
    return lines;
  }

  static std::vector<Line> LinesOf(const std::vector<PendingCut>& cuts) {
    std::vector<Line> lines;
    std::map<ModelScope, int> positions;
    for (const PendingCut& cut : cuts) {
      EntryCursor entries = Must(cut.Wait()).Entries();
      while (const StateEntry* entry = Must(entries.Next())) {
        const ModelScope scope = {std::string(entry->key), std::string(entry->name_space)};
        std::string place(entry->map_key);
        if (entry->state->name == "list") place = std::to_string(positions[scope]++);
        if (entry->state->name == "timers") place = std::to_string(entry->time);
        lines.emplace_back(entry->state->name, scope.key, scope.name_space, place, entry->value);
      }
    }
    std::ranges::sort(lines);
    return lines;
  }

  // Writes go on between a freeze and its completion.
  void SnapshotStep() {
    if (frozen_.empty()) {
      frozen_ = job_->Freeze();
      frozen_model_ = model_;
      return;
    }
    ASSERT_TRUE(LinesOf(frozen_) == LinesOf(frozen_model_));
    saved_ = SavedSnapshot::Of(std::exchange(frozen_, {}));
    saved_model_ = frozen_model_;
  }

  void CrashAndRescale() {
    if (!saved_) return;
    drains_ += job_->Total(&Metrics::drains);
    disk_reads_ += job_->Total(&Metrics::disk_reads);
    frozen_.clear();
    job_->Restore(*saved_, 1 + Below(3));
    model_ = saved_model_;
    if (Below(3) == 0)
      model_.ChangeTtl(RandomTtl(), [&](const std::string&) { return model_.now; });
    Declare();
  }

  void ListKeys() {
    std::vector<ModelScope> actual, expected;
    for (std::uint32_t i = 0; i < job_->parallelism(); ++i) {
      ASSERT_OK(
          (*job_)[i].ForEachKey("", "map", [&](std::string_view key, std::string_view name_space) {
            actual.push_back({std::string(key), std::string(name_space)});
            return true;
          }));
    }
    for (const auto& [id, unused] : model_.maps) {
      if (id.first == "map" && !model_.Map("map", id.second).empty()) expected.push_back(id.second);
    }
    std::ranges::sort(actual);
    ASSERT_TRUE(actual == expected);
  }

  void DropAndDeclare() {
    const std::string name = std::array{"value", "map", "list", "timers"}[Below(4)];
    for (std::uint32_t i = 0; i < job_->parallelism(); ++i)
      ASSERT_OK((*job_)[i].DropState("", name));
    std::erase_if(model_.maps, [&](const auto& entry) { return entry.first.first == name; });
    if (name == "list") model_.lists.clear();
    if (name == "timers") model_.timers.clear();
    Declare();
  }

  void Step() {
    const auto roll = Below(10'000);
    Backend& any = (*job_)[Below(job_->parallelism())];
    if (roll < 9'000) return UseState();
    if (roll < 9'400) return FireTimers();
    if (roll < 9'900) {
      ++model_.now;
      return SetClocks();
    }
    if (roll < 9'930) return void(Seams::StepDrain(any));
    if (roll < 9'980) return void(GetParam() % 3 != 0 && Seams::StepCompaction(any));
    if (roll < 9'993) return SnapshotStep();
    if (roll < 9'996) return CrashAndRescale();
    if (roll < 9'998) return ListKeys();
    if (roll < 9'999) return Must(any.Compact());
    DropAndDeclare();
  }

  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
  std::uint32_t keys_ = 0;
  std::optional<TestJob> job_;
  std::vector<Handles> handles_;
  Model model_, frozen_model_, saved_model_;
  std::vector<PendingCut> frozen_;
  std::optional<SavedSnapshot> saved_;
  std::uint64_t drains_ = 0;
  std::uint64_t disk_reads_ = 0;
};

TEST_P(StateModel, AgreesWithPlainMaps) {
  for (int step = 0; step < 20'000; ++step) {
    Step();
    ASSERT_FALSE(HasFailure()) << "at step " << step;
  }
  EXPECT_TRUE(LinesOf(job_->Freeze()) == LinesOf(model_));
  EXPECT_GT(drains_ + job_->Total(&Metrics::drains), 15U);
  EXPECT_GT(disk_reads_ + job_->Total(&Metrics::disk_reads), 100U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, StateModel, testing::Range(0, 16));

}  // namespace
}  // namespace weir::test
