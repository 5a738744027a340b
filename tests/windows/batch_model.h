#pragma once

// What windows must give, worked out from the whole input at once and with no state backend.

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/assertions.h"
#include "support/job.h"
#include "weir/windows.h"

namespace weir::test {

using Wide = __int128_t;
using Ids = std::vector<std::uint32_t>;  // Positions in the input.

struct Event {
  std::string key;
  std::int64_t time = 0;
  std::int64_t watermark = INT64_MIN;  // When the event arrives.
};

struct Outcome {
  void Add(std::string_view key, Window window, const Ids& ids) {
    results.emplace_back(key, window.start, window.end, ids);
  }
  Outcome& Sort() {
    std::ranges::sort(results);
    return *this;
  }

  std::vector<std::tuple<std::string, std::int64_t, std::int64_t, Ids>> results;
  Ids late;
};

// Keeps the order of arrival.
struct IdList {
  using Input = std::uint32_t;
  using Accumulator = Ids;
  static void Add(Ids& ids, Input id) { ids.push_back(id); }
  static void Merge(Ids& ids, const Ids& part) { ids.insert(ids.end(), part.begin(), part.end()); }
  static Ids Finish(const Ids& ids) { return ids; }
};

struct IdSet : IdList {
  static constexpr bool kAssociativeAndCommutative = true;
  static Ids Finish(Ids ids) {
    std::ranges::sort(ids);
    return ids;
  }
};

inline std::uint32_t OneTo(std::uint32_t most, std::mt19937_64& random) {
  return static_cast<std::uint32_t>(1 + random() % most);
}

inline std::int64_t Fit(Wide time) {
  return static_cast<std::int64_t>(std::clamp<Wide>(time, INT64_MIN, INT64_MAX));
}

// Whether a window with this end was over when the event came.
inline bool Over(Wide end, const Event& event) {
  return event.watermark != INT64_MIN && Fit(end - 1) <= event.watermark;
}

inline Outcome ExpectedOfAligned(const WindowOptions& options, const std::vector<Event>& events) {
  const auto [kind, size, given_slide] = options.shape;
  const std::int64_t slide = kind == WindowShape::Kind::kSliding ? given_slide : size;
  Outcome outcome;
  std::map<std::pair<std::string, Wide>, Ids> windows;
  for (std::uint32_t id = 0; id < events.size(); ++id) {
    const Event& event = events[id];
    bool taken = false;
    for (Wide n = (Wide{event.time} - size) / slide - 1; n * slide <= event.time; ++n) {
      const Wide end = n * slide + size;
      if (end <= event.time || Over(end + options.allowed_lateness, event)) continue;
      windows[{event.key, n * slide}].push_back(id);
      taken = true;
    }
    if (!taken && Over(Wide{event.time} + 1 + options.allowed_lateness, event)) {
      outcome.late.push_back(id);
    }
  }
  // One result holds all that came in time, and each event after that adds another.
  for (const auto& [place, ids] : windows) {
    const Wide end = place.second + size;
    for (auto stop = ids.begin() + 1; stop <= ids.end(); ++stop) {
      if (stop == ids.end() || Over(end, events[*stop])) {
        outcome.Add(place.first, {Fit(place.second), Fit(end)}, Ids(ids.begin(), stop));
      }
      if (stop == ids.end()) break;
    }
  }
  return outcome.Sort();
}

inline Outcome ExpectedOfSessions(const WindowOptions& options, const std::vector<Event>& events) {
  struct Session {
    std::string key;
    Wide start;
    Wide end;
    Ids ids;
    bool fired = false;
  };
  Outcome outcome;
  std::vector<Session> open;
  const auto fire_if_over = [&](Session& session, const Event& now) {
    if (session.fired || !Over(session.end, now)) return;
    session.fired = true;
    outcome.Add(session.key, {Fit(session.start), Fit(session.end)}, IdSet::Finish(session.ids));
  };
  for (std::uint32_t id = 0; id < events.size(); ++id) {
    const Event& event = events[id];
    const auto closed = [&](const Session& s) {
      return Over(s.end + options.allowed_lateness, event);
    };
    for (Session& session : open) fire_if_over(session, event);
    std::erase_if(open, closed);

    Session joined{event.key, event.time, Wide{event.time} + options.shape.size, {id}};
    std::erase_if(open, [&](const Session& other) {
      if (other.key != event.key || other.start > joined.end || other.end < joined.start) {
        return false;
      }
      joined.start = std::min(joined.start, other.start);
      joined.end = std::max(joined.end, other.end);
      IdSet::Merge(joined.ids, other.ids);
      return true;
    });
    if (closed(joined)) {
      outcome.late.push_back(id);
    } else {
      fire_if_over(open.emplace_back(joined), event);
    }
  }
  for (Session& session : open) fire_if_over(session, {.watermark = INT64_MAX});
  return outcome.Sort();
}

inline Outcome Expected(const WindowOptions& options, const std::vector<Event>& events) {
  return options.shape.kind == WindowShape::Kind::kSession ? ExpectedOfSessions(options, events)
                                                           : ExpectedOfAligned(options, events);
}

// Events that are out of order by up to about `disorder`, some of them behind the watermark. They
// begin at the first instant, cross zero, or run into the last instant.
inline std::vector<Event> RandomEvents(std::mt19937_64& random, std::int64_t disorder) {
  constexpr int kEvents = 400;
  const Wide origins[] = {INT64_MIN, -kEvents, -kEvents, INT64_MAX - kEvents};
  Wide now = origins[random() % 4];
  const std::uint64_t keys = 1 + random() % 6;
  const Wide delay = random() % disorder;
  std::vector<Event> events;
  for (std::int64_t watermark = INT64_MIN; events.size() < kEvents; now += random() % 4) {
    if (random() % 3 == 0) watermark = std::min(Fit(now - delay), INT64_MAX - 1);
    events.push_back(
        {std::string(random() % keys, 'k'), Fit(now - random() % disorder), watermark});
  }
  return events;
}

inline void SetWatermark(TestJob& job, std::int64_t watermark) {
  for (std::uint32_t i = 0; i < job.parallelism(); ++i) {
    job[i].AdvanceClock(TimeDomain::kEventTime, watermark);
  }
}

// The keyed entries and timers of all instances.
inline std::size_t CountEntries(TestJob& job) {
  std::size_t count = 0;
  for (const PendingCut& cut : job.Freeze()) {
    for (EntryCursor entries = Must(cut.Wait()).Entries(); Must(entries.Next()) != nullptr;)
      ++count;
  }
  return count;
}

}  // namespace weir::test
