#include "timers/foresight.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using ReadKind = StateRead::Kind;

// It looks again when half of them have fired, so reads are under way all the time.
constexpr std::size_t kTimersAhead = 96;
constexpr std::uint64_t kAlertPops = 64;
constexpr std::uint64_t kRestingPops = 16;
// Enough for the panes of a sliding window.
constexpr std::size_t kMaxHabits = 24;
constexpr std::uint64_t kLessonsToForget = 32;
constexpr std::size_t kMaxWatchedBytes = 4 << 10;

}  // namespace

Status Foresight::Attend(const Timer& timer) {
  if (std::exchange(disk_reads_, storage_.disk_reads()) != storage_.disk_reads()) {
    alert_until_ = pops_ + kAlertPops;
  }
  if (!Forecast::IsWorthMaking(storage_, gauge_)) {
    alert_until_ = 0;
    resting_until_ = pops_ + kRestingPops;
    return {};
  }
  if (timer.key.size() + timer.name_space.size() <= kMaxWatchedBytes) {
    key_ = timer.key;
    name_space_ = timer.name_space;
    has_missed_ = false;
    storage_.Watch(*this);
  }
  return pops_ >= next_look_ && !habits_.empty() ? LookAhead() : Status();
}

Status Foresight::LookAhead() {
  std::erase_if(
      habits_, [&](const Habit& habit) { return habit.last_lesson + kLessonsToForget < lessons_; });
  Forecast forecast(storage_, gauge_);
  Locator& locator = context_.spare_locator;
  std::uint64_t pop = pops_;
  log_.Preview(kTimersAhead, [&](std::string_view order_key) {
    if (pop++ < started_until_ || order_key.size() > kMaxWatchedBytes) return;
    ByteReader in(order_key.substr(kTimeBytes + kGroupBytes));
    const std::string_view key = in.Sized();
    if (!in.ok()) return;
    for (const Habit& habit : habits_) {
      if (!habit.is_trusted) continue;
      locator.Set(GroupOfOrderKey(order_key), key,
                  habit.name_space ? std::string_view(*habit.name_space) : in.rest());
      StateRead{habit.state, habit.kind, habit.map_key, habit.with_side_row}.AddTo(forecast,
                                                                                   locator);
    }
  });
  // Where the timers in memory end, it waits for the next to be read.
  next_look_ = pop - pops_ == kTimersAhead ? pops_ + kTimersAhead / 2 : pop;
  started_until_ = pop;
  return forecast.Start();
}

bool Foresight::Missed(std::string_view stored_key, Read read) {
  const std::optional<KeyParts> row = ParseKey(Family::kRows, stored_key);
  if (!row || row->key != key_ || stored_key.size() > kMaxWatchedBytes) return false;
  if (read == Read::kRow && row->tag == Tag::kFragment) return true;  // The list's scan is enough.
  if (!std::exchange(has_missed_, true)) ++lessons_;

  const bool is_own = row->name_space == name_space_;
  const bool is_entry = row->tag == Tag::kMember || !row->suffix.empty();
  Learn({.state = row->state,
         .kind = read == Read::kList  ? ReadKind::kList
                 : read == Read::kMap ? ReadKind::kMap
                 : is_entry           ? ReadKind::kEntry
                                      : ReadKind::kValue,
         .name_space = is_own ? std::nullopt : std::optional<std::string>(row->name_space),
         .map_key = std::string(row->suffix),
         .with_side_row = read == Read::kRow && row->tag == Tag::kSide,
         .is_trusted = is_own || row->name_space.empty(),
         .last_lesson = lessons_});
  return true;
}

void Foresight::Learn(Habit seen) {
  const auto known = std::ranges::find_if(habits_, [&](const Habit& habit) {
    return habit.state == seen.state && habit.name_space == seen.name_space;
  });
  bool is_news = seen.is_trusted;
  if (known != habits_.end()) {
    // If the entries differ from timer to timer, the start of the map is the best guess.
    if (seen.kind == ReadKind::kEntry &&
        (known->kind == ReadKind::kMap || known->map_key != seen.map_key)) {
      seen.kind = ReadKind::kMap;
    }
    seen.with_side_row |= known->with_side_row;
    seen.is_trusted |= known->is_trusted || known->last_lesson != lessons_;
    is_news = seen.is_trusted && (!known->is_trusted || seen.kind != known->kind ||
                                  seen.with_side_row != known->with_side_row);
    *known = std::move(seen);
  } else if (habits_.size() < kMaxHabits) {
    habits_.push_back(std::move(seen));
  } else {
    // Those on trial make way first.
    const auto worth = [](const Habit& habit) {
      return std::pair(habit.is_trusted, habit.last_lesson);
    };
    const auto least = std::ranges::min_element(habits_, {}, worth);
    if (least->is_trusted && least->last_lesson + 1 >= lessons_) return;
    *least = std::move(seen);
  }
  if (is_news) next_look_ = started_until_ = 0;
}

}  // namespace weir
