// One call on keyed state, timers or windows, made on both the backend and the model.

#include <algorithm>

#include "base/error.h"
#include "stress/cluster.h"

namespace weir::stress {
namespace {

void ExpectSame(bool same, std::string_view call, const test::ModelScope& scope) {
  if (same) return;
  throw Violation(fmt::format("{} differs from the model for key {}, namespace {}", call,
                              Quote(scope.key), Quote(scope.name_space)));
}

std::optional<std::int64_t> AsNumber(const std::optional<std::string>& bytes) {
  std::int64_t number = 0;
  return bytes && Decode(*bytes, number) ? std::optional(number) : std::nullopt;
}

}  // namespace

// Some are empty, some are prefixes of others, and some share a long start.
std::string Cluster::RandomName(std::uint32_t choices) {
  const std::uint32_t number = random_.Below(choices);
  return number == 0 ? "" : std::string(number % 4 == 0 ? 17 : 0, '\xFF') + std::to_string(number);
}

// Few enough that a filter often meets an equal one.
std::string Cluster::RandomValue() {
  const std::uint32_t size = random_.Pick({0U, 7U, shape_.largest_value / 8, shape_.largest_value});
  return std::string(size, random_.Pick({'a', 'b', '\0'}));
}

RawWriteFilter Cluster::RandomFilter() {
  return {.clock = random_.Pick<std::optional<std::uint8_t>>({{}, {}, {0}, {1}}),
          .skip_equal_bytes = random_.OneIn(2)};
}

Cluster::Instance& Cluster::Enter(const Scope& scope) {
  Instance& instance = instances_[world_.OwnerOf(scope.key)];
  Try(instance.backend->SetKey(scope.key));
  Try(instance.backend->SetNamespace(scope.name_space));
  InstanceTime& time = world_.TimeOf(scope.key);
  world_.keyed.now = time.now;
  world_.keyed.event_time = time.finite - 15 + random_.Below(50);
  std::int64_t& latest = time.latest[static_cast<int>(TimeDomain::kEventTime)];
  latest = std::max(latest, world_.keyed.event_time);
  instance.backend->SetEventTime(world_.keyed.event_time);
  return instance;
}

std::set<test::ModelTimer>& Cluster::TimersOf(std::size_t domain) {
  return domain == 0 ? world_.keyed.timers : world_.processing_timers;
}

void Cluster::UseValue(const Scope& scope) {
  const RawValueState& state = Enter(scope).value;
  test::Model& model = world_.keyed;
  test::ModelMap& cell = model.Map("value", scope);
  const std::uint32_t roll = random_.Below(10);
  if (roll < 2) {
    cell.clear();
    return Try(state.Clear());
  }
  if (roll < 5) return ExpectSame(Try(state.Get()) == model.Get(cell, ""), "a value", scope);
  const std::string value = RandomValue();
  if (roll < 7) {
    model.Put(cell, "", value);
    return Try(state.Put(value));
  }
  const RawWriteFilter filter = RandomFilter();
  const WriteOutcome outcome = Try(state.Put(value, filter, model.event_time));
  ExpectSame(outcome == model.Put(cell, "", value, filter, model.event_time), "a filter", scope);
}

void Cluster::UseList(const Scope& scope) {
  const RawListState& state = Enter(scope).list;
  test::Model& model = world_.keyed;
  test::ModelList& list = model.List(scope);
  const std::uint32_t roll = random_.Below(20);
  if (roll == 0) {
    list.clear();
    Try(state.Clear());
  } else if (roll == 1) {
    const Strings source = {scope.name_space.empty() ? "1" : ""};
    std::ranges::move(std::exchange(model.List({scope.key, source[0]}), {}),
                      std::back_inserter(list));
    Try(state.MergeNamespaces(source));
  } else if (roll < 6) {
    std::size_t seen = 0;
    Try(state.ForEach([&](std::string_view element) {
      ExpectSame(seen < list.size() && element == list[seen].bytes, "a list's element", scope);
      model.Read(list[seen++]);
      return true;
    }));
    ExpectSame(seen == list.size(), "a list's length", scope);
  } else {
    list.push_back({RandomValue(), model.Stamp()});
    list.back().bytes += RandomName(100);
    Try(state.Append(list.back().bytes));
  }
}

void Cluster::UseMap(const Scope& scope) {
  const RawMapState& state = Enter(scope).map;
  test::Model& model = world_.keyed;
  test::ModelMap& map = model.Map("map", scope);
  const std::string key = RandomName(30);
  const std::uint32_t roll = random_.Below(40);
  if (roll == 0) {
    map.clear();
    Try(state.Clear());
  } else if (roll < 8) {
    map.erase(key);
    Try(state.Remove(key));
  } else if (roll < 14) {
    ExpectSame(Try(state.Get(key)) == model.Get(map, key), "a map's entry", scope);
  } else if (roll < 16) {
    auto next = std::make_reverse_iterator(map.lower_bound(key));
    Try(state.ForEachBackwards({}, key, [&](std::string_view map_key, std::string_view value) {
      ExpectSame(next != map.rend() && map_key == next->first && value == next->second.bytes,
                 "an entry of a backward scan", scope);
      model.Read(next++->second);
      return true;
    }));
    ExpectSame(next == map.rend(), "the end of a backward scan", scope);
  } else if (roll < 20) {
    auto next = map.lower_bound(key);
    Try(state.ForEach(key, std::nullopt, [&](std::string_view map_key, std::string_view value) {
      ExpectSame(next != map.end() && map_key == next->first && value == next->second.bytes,
                 "a scanned entry", scope);
      model.Read(next++->second);
      return true;
    }));
    ExpectSame(next == map.end(), "the end of a scan", scope);
  } else {
    const std::string value = RandomValue();
    const RawWriteFilter filter = RandomFilter();
    const WriteOutcome outcome = Try(state.Put(key, value, filter, model.event_time));
    ExpectSame(outcome == model.Put(map, key, value, filter, model.event_time), "a filter", scope);
  }
}

void Cluster::UseSums(const Scope& scope) {
  const Instance& instance = Enter(scope);
  test::Model& model = world_.keyed;
  const auto use = [&](const auto& state, const char* name) {
    test::ModelMap& cell = model.Map(name, scope);
    if (random_.OneIn(10)) {
      cell.clear();
      Try(state.Clear());
    } else if (random_.OneIn(3)) {
      ExpectSame(Try(state.Get()) == AsNumber(model.Get(cell, "")), name, scope);
    } else {
      const std::int64_t addend = random_.Below(1000);
      model.Put(cell, "", Encoded(AsNumber(model.Get(cell, "")).value_or(0) + addend));
      Try(state.Add(addend));
    }
  };
  use(instance.reducing, "reducing");
  use(instance.aggregating, "aggregating");
}

void Cluster::UseTimers(const Scope& scope) {
  const std::size_t domain = random_.Below(2);
  std::set<test::ModelTimer>& timers = TimersOf(domain);
  const test::ModelTimer timer = {
      world_.TimeOf(scope.key).finite - 5 + random_.Below(random_.Pick({10, 200})), scope};
  const auto existing = timers.lower_bound(timer);
  if (existing != timers.end() && random_.OneIn(4)) {
    Try(Enter(existing->scope).timers[domain].Delete(existing->time));
    timers.erase(existing);
  } else {
    timers.insert(timer);
    Try(Enter(scope).timers[domain].Register(timer.time));
  }
}

void Cluster::UseWindows(const Scope& scope) {
  Instance& instance = Enter(scope);
  // Until the watermark is back, an event could reopen a window that has fired.
  if (world_.keyed.now < world_.latest_of_earlier_runs) return;
  const std::int64_t time = world_.keyed.event_time;
  const std::int64_t addend = 1 + random_.Below(1000);
  const Arrival arrival = Try(instance.windows.Add(time, addend));

  const auto is_open = [&](Window window) { return window.end - 1 > world_.keyed.now; };
  const auto [kind, size, slide] = shape_.windows;
  auto& windows = world_.windows;
  bool accepted = false;
  const auto add = [&](Window window, std::int64_t sum) {
    if (is_open(window)) windows[{scope.key, window}] += sum;
    accepted |= is_open(window);
  };
  if (kind == WindowShape::Kind::kSession) {
    Window merged = {time, time + shape_.windows.size};
    std::int64_t sum = addend;
    std::erase_if(windows, [&](const auto& entry) {
      const Window other = entry.first.second;
      if (entry.first.first != scope.key || !is_open(other)) return false;
      if (other.start > merged.end || other.end < merged.start) return false;
      merged = {std::min(merged.start, other.start), std::max(merged.end, other.end)};
      sum += entry.second;
      return true;
    });
    add(merged, sum);
  } else {
    const std::int64_t step = kind == WindowShape::Kind::kSliding ? slide : size;
    for (std::int64_t start = time - size + 1; start <= time; ++start) {
      if (start % step == 0) add({start, start + size}, addend);
    }
  }
  ExpectSame(accepted == (arrival == Arrival::kAccepted), "an event's lateness", scope);
}

// A large old file keeps the merges of newer ones from reaching the bottom.
void Cluster::AddBallast() {
  std::string noise;
  while (noise.size() < 40'000) Encode(random_.Next(), noise);
  for (const char* key : {"ballast", "more ballast", "yet more"}) {
    Try(Enter({key}).value.Put(noise));
    world_.keyed.Put(world_.keyed.Map("value", {key}), "", noise);
  }
}

Status Cluster::OnWindow(std::string_view key, Window window, std::int64_t sum) {
  const auto open = world_.windows.extract({std::string(key), window});
  Expect(open && open.mapped() == sum && window.end - 1 <= world_.keyed.now,
         "the window [{}, {}) of key {} gave {} at {}, and the model has {}", window.start,
         window.end, Quote(key), sum, world_.keyed.now, open ? open.mapped() : 0);
  return {};
}

void Cluster::Fire(std::size_t number, std::size_t limit) {
  Instance& instance = instances_[number];
  const std::int64_t now = world_.keyed.now = world_.times[number].now;
  for (const std::size_t domain : {0, 1}) {
    std::set<test::ModelTimer>& timers = TimersOf(domain);
    const auto next_time = [&] {
      const auto next = std::ranges::find(timers, number, [&](const test::ModelTimer& timer) {
        return world_.OwnerOf(timer.scope.key);
      });
      return next == timers.end() ? std::nullopt : std::optional(next->time);
    };
    const auto on_timer = [&](std::int64_t time) {
      const Scope scope = {std::string(instance.backend->key()),
                           std::string(instance.backend->name_space())};
      ExpectSame(time <= now && time == next_time() && timers.erase({time, scope}) == 1,
                 "a fired timer", scope);
      return Status();
    };
    const std::size_t fired = Try(instance.timers[domain].Fire(on_timer, limit));
    Expect(fired == limit || !next_time() || next_time() > now,
           "a timer that is due by {} did not fire", now);
  }
  if (Try(instance.windows.Fire(limit)) == limit) return;
  for (const auto& [id, sum] : world_.windows) {
    Expect(world_.OwnerOf(id.first) != number || id.second.end - 1 > now,
           "the window that ends at {} did not fire", id.second.end);
  }
}

}  // namespace weir::stress
