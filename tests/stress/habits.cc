#include "stress/habits.h"

#include <algorithm>
#include <map>
#include <set>

#include "weir/raw_state.h"
#include "weir/serializer.h"
#include "weir/timers.h"

namespace weir::stress {
namespace {

using test::TestJob;

struct Pace {
  std::uint64_t value_size = 0;
  std::uint64_t rows = 0;     // That are live, roughly.
  std::uint64_t changes = 0;  // In a round.
  std::uint64_t scopes = 0;   // The lists or maps that hold the rows.
  bool ends_early = false;    // Most of it is removed in one round.
};

std::string BytesOf(std::uint64_t number) {
  std::string bytes;
  Encode(number, bytes);
  return bytes;
}

class PacedHabit : public Habit {
 public:
  PacedHabit(std::string name, Pace pace, std::uint64_t seed)
      : name_(std::move(name)), pace_(pace), random_(seed) {}

 protected:
  // It does not compress, so that only the design decides what reaches the disk.
  std::string ValueOf(std::uint64_t version) const {
    std::string value;
    for (std::uint64_t x = version + salt_; value.size() < pace_.value_size;) {
      x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 + 1;
      Encode(x ^ x >> 32, value);
    }
    value.resize(pace_.value_size);
    return value;
  }

  static Backend& At(TestJob& job, std::uint64_t key) { return job[job.Enter(BytesOf(key))]; }

  // The first round fills the state.
  std::uint64_t ChangesIn(std::int64_t round) const {
    return round == 0 ? pace_.rows : pace_.changes;
  }
  bool EndsIn(std::int64_t round) const { return pace_.ends_early && round == last_round_; }
  bool HasEndedBy(std::int64_t round) const { return pace_.ends_early && round > last_round_; }

  std::uint64_t row_bytes() const { return pace_.value_size + kBytesPerRow; }
  void CountWrite(bool is_new) {
    changed_bytes += row_bytes();
    live_bytes += is_new ? row_bytes() : 0;
  }
  void CountRemoval(std::uint64_t rows) {
    changed_bytes += kBytesPerRow;
    live_bytes -= rows * row_bytes();
  }

  const std::string name_;
  const Pace pace_;
  Random random_;
  const std::uint64_t salt_ = random_.Next();
  const std::int64_t last_round_ = 10 + random_.Below(30);
  std::uint64_t version_ = 0;
};

class Values final : public PacedHabit {
 public:
  enum class Way { kQuiet, kOverwritten, kSkewed, kGrowing, kOldestRemoved, kExpiring };

  Values(std::string name, Pace pace, std::uint64_t seed, Way way)
      : PacedHabit(std::move(name), pace, seed), way_(way) {}

  void Play(TestJob& job, std::int64_t round) override {
    Declare(job);
    while (way_ == Way::kExpiring && !model_.empty() &&
           model_.begin()->second.round + lifetime() <= round) {
      model_.erase(model_.begin());
      live_bytes -= row_bytes();
    }
    if (EndsIn(round)) {
      while (model_.size() > pace_.rows / 20) RemoveOldest(job);
    }
    if (HasEndedBy(round) || (round > 0 && way_ == Way::kQuiet)) return;
    for (std::uint64_t left = ChangesIn(round); left > 0; --left) {
      const std::uint64_t key = round == 0 ? version_ : NextKey();
      Try(states_[job.Enter(BytesOf(key))].Put(ValueOf(version_)));
      CountWrite(model_.insert_or_assign(key, Stored{version_++, round}).second);
      if (way_ == Way::kOldestRemoved && round > 0) RemoveOldest(job);
    }
  }

  void Check(TestJob& job) override {
    Declare(job);
    for (std::uint64_t key = 0; key < version_; key += model_.contains(key) ? 1 : 7) {
      const auto value = Try(states_[job.Enter(BytesOf(key))].Get());
      const auto stored = model_.find(key);
      Expect(stored == model_.end() ? !value : value == ValueOf(stored->second.version),
             "key {} of {} is wrong", key, description);
    }
  }

 private:
  struct Stored {
    std::uint64_t version;
    std::int64_t round;
  };

  std::int64_t lifetime() const {
    return static_cast<std::int64_t>(pace_.rows / pace_.changes) + 1;
  }

  void Declare(TestJob& job) {
    StateDescriptor descriptor = {.name = name_};
    if (way_ == Way::kExpiring) descriptor.ttl = Ttl{.duration = lifetime()};
    states_.clear();
    for (std::uint32_t i = 0; i < job.parallelism(); ++i) {
      states_.push_back(Try(RawValueState::Declare(job[i], descriptor)));
    }
  }

  std::uint64_t NextKey() {
    if (way_ == Way::kOverwritten) return random_.Below(pace_.rows);
    if (way_ == Way::kSkewed)
      return random_.Below(1 + random_.Below(1 + random_.Below(pace_.rows)));
    return version_;
  }

  void RemoveOldest(TestJob& job) {
    Try(states_[job.Enter(BytesOf(model_.begin()->first))].Clear());
    model_.erase(model_.begin());
    CountRemoval(1);
  }

  const Way way_;
  std::vector<RawValueState> states_;
  std::map<std::uint64_t, Stored> model_;
};

// Lists, or maps whose oldest entry goes as a new one comes. Either is cleared when it is large.
class Collections final : public PacedHabit {
 public:
  Collections(std::string name, Pace pace, std::uint64_t seed, bool are_maps)
      : PacedHabit(std::move(name), pace, seed), are_maps_(are_maps), model_(pace.scopes) {}

  void Play(TestJob& job, std::int64_t round) override {
    for (std::uint64_t key = 1; EndsIn(round) && key < pace_.scopes; ++key) Clear(job, key);
    for (std::uint64_t left = HasEndedBy(round + 1) ? 0 : ChangesIn(round); left > 0; --left) {
      const std::uint64_t key = random_.Below(pace_.scopes);
      std::set<std::uint64_t>& versions = model_[key];
      if (versions.size() > 2 * pace_.rows / pace_.scopes) Clear(job, key);
      Try(are_maps_ ? Map(job, key).Put(BytesOf(version_), ValueOf(version_))
                    : List(job, key).Append(ValueOf(version_)));
      versions.insert(version_++);
      CountWrite(/*is_new=*/true);
      if (!are_maps_ || round == 0 || random_.OneIn(4)) continue;
      Try(Map(job, key).Remove(BytesOf(*versions.begin())));
      versions.erase(versions.begin());
      CountRemoval(1);
    }
  }

  void Check(TestJob& job) override {
    for (std::uint64_t key = 0; key < pace_.scopes; ++key) {
      std::vector<std::string> values;
      const auto note = [&](std::string_view value) { return values.emplace_back(value), true; };
      Try(are_maps_ ? Map(job, key).ForEach([&](auto, auto value) { return note(value); })
                    : List(job, key).ForEach(note));
      Expect(std::ranges::equal(values, model_[key], {}, {},
                                [&](std::uint64_t version) { return ValueOf(version); }),
             "key {} of {} is wrong", key, description);
    }
  }

 private:
  RawMapState Map(TestJob& job, std::uint64_t key) const {
    return Try(RawMapState::Declare(At(job, key), {.name = name_}));
  }
  RawListState List(TestJob& job, std::uint64_t key) const {
    return Try(RawListState::Declare(At(job, key), {.name = name_}));
  }

  void Clear(TestJob& job, std::uint64_t key) {
    Try(are_maps_ ? Map(job, key).Clear() : List(job, key).Clear());
    CountRemoval(std::exchange(model_[key], {}).size());
  }

  const bool are_maps_;
  std::vector<std::set<std::uint64_t>> model_;
};

// One timer for each key, which an event moves or registers again.
class Timeouts final : public PacedHabit {
 public:
  Timeouts(std::string name, Pace pace, std::uint64_t seed, bool move)
      : PacedHabit(std::move(name), pace, seed), move_(move) {}

  void Play(TestJob& job, std::int64_t round) override {
    for (std::uint32_t i = 0; i < job.parallelism(); ++i) {
      Try(Queue(job[i]).Fire([&](std::int64_t time) {
        const auto timer = model_.extract(std::string(job[i].key()));
        Expect(timer && timer.mapped() == time, "a wrong timer of {} fired", description);
        live_bytes -= row_bytes();
        return Status();
      }));
    }
    round_ = round;
    for (std::uint64_t left = HasEndedBy(round) ? 0 : ChangesIn(round); left > 0; --left) {
      Backend& backend = At(job, random_.Below(pace_.rows));
      const std::int64_t due = round + 1 + random_.Below(last_round_);
      const auto [timer, is_new] = model_.try_emplace(std::string(backend.key()), due);
      if (!is_new && move_) {
        Try(Queue(backend).Delete(std::exchange(timer->second, due)));
        CountRemoval(0);
      }
      Try(Queue(backend).Register(timer->second));
      CountWrite(is_new);
    }
  }

  void Check(TestJob&) override {
    Expect(std::ranges::all_of(model_, [&](const auto& timer) { return timer.second > round_; }),
           "a timer of {} did not fire", description);
  }

 private:
  TimerQueue Queue(Backend& backend) const {
    return Try(TimerQueue::Declare(backend, {.name = name_}, TimeDomain::kEventTime));
  }

  const bool move_;
  std::map<std::string, std::int64_t> model_;
  std::int64_t round_ = 0;
};

}  // namespace

std::unique_ptr<Habit> Habit::Draw(std::string name, Random& random) {
  constexpr std::array<std::string_view, 10> kNames = {
      "quiet values",  "overwritten values", "skewed values", "growing values",
      "sessions",      "expiring values",    "lists",         "maps",
      "moving timers", "repeated timers"};
  const std::uint32_t kind = random.Below(kNames.size());
  Pace pace = {.value_size = kind >= 8 ? 0 : random.Pick({8U, 100U, 700U, 2'000U, 30'000U})};
  const std::uint64_t bytes = random.Pick({100'000U, 1'000'000U, 4'000'000U});
  pace.rows = std::clamp<std::uint64_t>(bytes / (pace.value_size + kBytesPerRow), 20, 20'000);
  pace.changes = 1 + pace.rows * random.Pick({1U, 5U, kind == 3 ? 10U : 30U}) / 100;
  pace.scopes = 1 + pace.rows / random.Pick({3U, 50U, 5'000U});
  pace.ends_early = random.OneIn(5);

  std::unique_ptr<Habit> habit;
  if (kind < 6) {
    habit = std::make_unique<Values>(std::move(name), pace, random.Next(),
                                     static_cast<Values::Way>(kind));
  } else if (kind < 8) {
    habit = std::make_unique<Collections>(std::move(name), pace, random.Next(), kind == 7);
  } else {
    habit = std::make_unique<Timeouts>(std::move(name), pace, random.Next(), kind == 8);
  }
  habit->description = fmt::format("{} ({} rows of {} bytes, {} scopes, {} changes a round{})",
                                   kNames[kind], pace.rows, pace.value_size, pace.scopes,
                                   pace.changes, pace.ends_early ? ", ends early" : "");
  return habit;
}

}  // namespace weir::stress
