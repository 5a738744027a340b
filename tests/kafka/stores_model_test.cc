// The stores against plain maps.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <tuple>

#include "base/coding.h"
#include "kafka/host.h"
#include "key_value_store.h"
#include "timed_store.h"

namespace weir::test {
namespace {

using kafka::KeyValueStore;
using kafka::TimedLayout;
using kafka::TimedQuery;
using kafka::TimedStore;

std::string BigEndian(std::int64_t number) {
  std::string bytes;
  AppendBigEndian(static_cast<std::uint64_t>(number), bytes);
  return bytes;
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::int64_t Below(std::int64_t end) { return static_cast<std::int64_t>(random_() % end); }
  bool OneIn(std::int64_t count) { return Below(count) == 0; }

  // They start with one another, and some go on as a time near `time` does.
  std::string Key(std::int64_t time = 0) {
    std::string key;
    for (auto left = Below(3); left > 0; --left) key += std::string_view("\0a\xff", 3)[Below(3)];
    if (OneIn(4)) key += BigEndian(time / 16 * 16).substr(0, 6 + Below(3));
    if (OneIn(8)) key += '\0';
    return key;
  }
  std::optional<std::string> Bound(std::int64_t time = 0) {
    return OneIn(2) ? std::nullopt : std::optional(Key(time));
  }

  // Repeats are likely, and large ones overflow the budget and go to value files.
  std::optional<std::string> Value() {
    if (OneIn(5)) return std::nullopt;
    const std::int64_t size = OneIn(6) ? 500 + Below(4000) : Below(2);
    return std::string(size, static_cast<char>(Below(2)));
  }

 private:
  std::mt19937_64 random_;
};

template <typename Map>
void Set(Map& map, const typename Map::key_type& key, const std::optional<std::string>& value) {
  value ? void(map[key] = *value) : void(map.erase(key));
}

template <typename Map>
std::optional<std::string_view> Find(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? std::optional<std::string_view>(found->second) : std::nullopt;
}

class KeyValueModel : public testing::TestWithParam<int> {
 protected:
  using Entries = std::vector<std::pair<std::string, std::string>>;

  void Write() {
    const std::string key = dice_.Key() + dice_.Key();
    const std::optional<std::string> value = dice_.Value();
    Must(store_.Put(key, value));
    Set(live_, key, value);
  }

  // Each page goes on behind the last, and sees the writes in between.
  void CheckScan() {
    std::string from = dice_.Bound().value_or("");
    std::optional<std::string> to = dice_.Bound();
    const bool backwards = dice_.OneIn(2);
    for (const std::size_t limit = 1 + dice_.Below(40); !to || from < *to; Write()) {
      Entries expected(live_.lower_bound(from), to ? live_.lower_bound(*to) : live_.end());
      if (backwards) std::ranges::reverse(expected);
      expected.resize(std::min(limit, expected.size()));
      Entries page;
      ASSERT_OK(store_.Scan(from, to, backwards, [&](std::string_view key, std::string_view value) {
        page.emplace_back(key, value);
        return page.size() < limit;
      }));
      ASSERT_EQ(page, expected);
      if (page.size() < limit) return;
      backwards ? void(to = page.back().first) : void(from = page.back().first + '\0');
    }
  }

  Dice dice_{static_cast<std::uint64_t>(GetParam())};
  KafkaHost host_;
  KeyValueStore store_ = Must(KeyValueStore::Open(host_.backend(), 0));
  std::map<std::string, std::string> live_;
};

TEST_P(KeyValueModel, AgreesWithAMap) {
  host_.Save();
  auto saved = std::pair(live_, store_.sampled_keys());
  for (int step = 0; step < 3000 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    Write();
    const std::string key = dice_.Key() + dice_.Key();
    ASSERT_EQ(Must(store_.Get(key)), Find(live_, key));
    if (dice_.OneIn(40)) CheckScan();
    if (dice_.OneIn(200)) {
      ASSERT_EQ(Must(store_.EstimateCount()), std::ssize(live_));
      host_.Save();
      saved = {live_, store_.sampled_keys()};
    } else if (dice_.OneIn(400)) {
      host_.Restore();
      store_ = Must(KeyValueStore::Open(host_.backend(), saved.second));
      live_ = saved.first;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, KeyValueModel, testing::Range(0, 3));

class TimedModel : public testing::TestWithParam<int> {
 protected:
  using Place = std::tuple<std::int64_t, std::int64_t, std::string>;  // Time, rank and key.
  using Entries = std::vector<std::pair<Place, std::string>>;

  static constexpr std::int64_t kRetention = 40;

  static kafka::TimedKey KeyOf(const Place& place) {
    return {std::get<2>(place), std::get<0>(place), std::get<1>(place)};
  }

  std::int64_t kept_from() const { return std::max<std::int64_t>(now_ - kRetention, 0); }
  std::int64_t AnyTime() { return kept_from() + dice_.Below(now_ + 1 - kept_from()); }

  Place AnyPlace() {
    if (!live_.empty() && dice_.OneIn(3)) {
      return std::next(live_.begin(), dice_.Below(std::ssize(live_)))->first;
    }
    const std::int64_t time = AnyTime();
    return {time, layout_.has_ranks ? dice_.Below(4) : 0, dice_.Key(time)};
  }

  void Write() {
    if (dice_.OneIn(12)) {
      now_ += dice_.OneIn(60) ? 3 * kRetention : 1;
      store_.ExpireBefore(kept_from());
      live_.erase(live_.begin(), live_.lower_bound({kept_from(), 0, ""}));
    }
    const Place place = AnyPlace();
    const std::optional<std::string> value = dice_.Value();
    Must(store_.Put(KeyOf(place), value));
    Set(live_, place, value);
  }

  // What the query's order compares.
  std::string RankOf(const TimedQuery& query, const kafka::TimedKey& at) const {
    const std::string times = BigEndian(at.time) + (layout_.has_ranks ? BigEndian(at.rank) : "");
    if (query.order == TimedQuery::Order::kByTime) return times + std::string(at.key);
    return BigEndian(at.time / layout_.segment).append(at.key).append(times);
  }

  Entries Expected(const TimedQuery& query) const {
    std::map<std::string, Entries::value_type> hits;
    for (const auto& entry : live_) {
      const kafka::TimedKey at = KeyOf(entry.first);
      if (at.time < query.earliest || at.time > query.latest || at.rank > query.highest_rank ||
          at.key < query.first_key.value_or("") || at.key > query.last_key.value_or(at.key)) {
        continue;
      }
      hits[RankOf(query, at)] = entry;
    }
    if (query.after) {
      const std::string last = RankOf(query, *query.after);
      query.backwards ? hits.erase(hits.lower_bound(last), hits.end())
                      : hits.erase(hits.begin(), hits.upper_bound(last));
    }
    Entries entries;
    for (auto& [rank, entry] : hits) entries.push_back(std::move(entry));
    if (query.backwards) std::ranges::reverse(entries);
    return entries;
  }

  // Each page goes on behind the last, and sees the writes and the expiry in between.
  void CheckScan() {
    const std::optional<std::string> first = dice_.Bound(AnyTime());
    const std::optional<std::string> last = dice_.OneIn(3) ? first : dice_.Bound(AnyTime());
    TimedQuery query = {.first_key = first, .last_key = last, .backwards = dice_.OneIn(2)};
    query.earliest = dice_.OneIn(2) ? 0 : AnyTime();
    query.latest = dice_.OneIn(2) ? now_ : AnyTime();
    if (dice_.OneIn(4)) query.highest_rank = dice_.Below(3);
    if (layout_.has_time_index && dice_.OneIn(2)) query.order = TimedQuery::Order::kByTime;
    for (Place after;; Write()) {
      query.earliest = std::max(query.earliest, kept_from());
      query.limit = 1 + dice_.Below(dice_.OneIn(2) ? 3 : 60);
      // A page may also end by its bytes.
      const std::size_t room = dice_.OneIn(4) ? 1 + dice_.Below(5) : SIZE_MAX;
      const std::size_t full = std::min(room, query.limit);
      Entries expected = Expected(query);
      expected.resize(std::min(full, expected.size()));
      Entries page;
      ASSERT_OK(store_.Scan(query, [&](const kafka::TimedKey& at, std::string_view value) {
        page.emplace_back(Place(at.time, at.rank, at.key), value);
        return page.size() < room;
      }));
      ASSERT_EQ(page, expected);
      if (page.size() < full) return;
      query.after = KeyOf(after = page.back().first);
    }
  }

  const int seed_ = GetParam();
  Dice dice_{static_cast<std::uint64_t>(seed_)};
  const TimedLayout layout_ = {.segment = std::array{20, 7, 33}[seed_ % 3],
                               .has_ranks = seed_ % 2 == 1,
                               .has_time_index = seed_ % 4 >= 2};
  KafkaHost host_;
  TimedStore store_ = Must(TimedStore::Open(host_.backend(), layout_));
  std::map<Place, std::string> live_;
  std::int64_t now_ = 0;
};

TEST_P(TimedModel, AgreesWithAMap) {
  host_.Save();
  auto saved = std::pair(live_, now_);
  for (int step = 0; step < 1500 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    Write();
    const Place place = AnyPlace();
    ASSERT_EQ(Must(store_.Get(KeyOf(place))), Find(live_, place));
    // Before the first scan, the index of keys is not kept.
    if (step >= 100 * seed_ && dice_.OneIn(15)) CheckScan();
    if (dice_.OneIn(150)) {
      host_.Save();
      saved = {live_, now_};
    } else if (dice_.OneIn(300)) {
      host_.Restore();
      store_ = Must(TimedStore::Open(host_.backend(), layout_));
      std::tie(live_, now_) = saved;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, TimedModel, testing::Range(0, 8));

// The rows on disk after 60 segments, in each of which 500 keys are written and none is read.
std::uint64_t RowsOnDisk(bool expires) {
  constexpr std::int64_t kSegment = 100;
  KafkaHost host;
  TimedStore store =
      Must(TimedStore::Open(host.backend(), {.segment = kSegment, .has_time_index = true}));
  Must(store.PrepareSome({}));
  for (std::int64_t time = 0; time < 60 * kSegment; time += kSegment) {
    if (expires) store.ExpireBefore(time - 2 * kSegment);
    for (int key = 0; key < 500; ++key) Must(store.Put({std::to_string(key), time}, "value"));
  }
  Must(host.backend().Flush());
  return host.backend().metrics().disk_rows;
}

TEST(TimedStore, ExpiredEntriesAndTheirIndexesLeaveTheDiskUnread) {
  EXPECT_LT(RowsOnDisk(/*expires=*/true), RowsOnDisk(/*expires=*/false) / 5);
}

class IndexOfKeys : public testing::Test {
 protected:
  IndexOfKeys() {
    for (int key = 0; key < 5'000; ++key) Put(key, key % 3 * 100);
  }

  void Put(int key, std::int64_t time) {
    Must(store_.Put({std::to_string(key), time}, "value"));
    live_.emplace(time, std::to_string(key));
  }

  void SaveAndRestore() {
    host_.Save();
    host_.Restore();
    store_ = Must(TimedStore::Open(host_.backend(), {.segment = 100}));
  }

  void ExpectAScanToFindAll() {
    std::set<std::pair<std::int64_t, std::string>> found;
    Must(store_.Scan({.limit = SIZE_MAX}, [&](const kafka::TimedKey& at, std::string_view) {
      return found.emplace(at.time, at.key).second;
    }));
    EXPECT_EQ(found, live_);
  }

  KafkaHost host_;
  TimedStore store_ = Must(TimedStore::Open(host_.backend(), {.segment = 100}));
  std::set<std::pair<std::int64_t, std::string>> live_;
};

TEST_F(IndexOfKeys, CostsNoRowWhileOnlySingleKeysAreRead) {
  Must(store_.Scan({.first_key = "7", .last_key = "7"}, [](auto&, auto) { return true; }));
  Must(host_.backend().Flush());
  EXPECT_EQ(host_.backend().metrics().disk_rows, live_.size());
}

TEST_F(IndexOfKeys, TakesInWhatIsWrittenWhileItIsBuilt) {
  int steps = 0;
  while (!Must(store_.PrepareSome({}))) {
    Put(steps, 300);
    Put(-++steps, 0);
  }
  EXPECT_GT(steps, 2);
  ExpectAScanToFindAll();
}

TEST_F(IndexOfKeys, TakesInWhatIsReadBeforeItGetsThere) {
  std::vector<std::pair<std::string, std::int64_t>> in_stored_order;
  EntryCursor entries = Must(host_.backend().Entries("", kafka::kEntries));
  while (const StateEntry* entry = Must(entries.Next())) {
    in_stored_order.emplace_back(entry->key, entry->time);
  }
  // A step takes 1,024 entries.
  for (std::size_t next = 1024; !Must(store_.PrepareSome({})); next += 1024) {
    const auto& [key, time] = in_stored_order.at(next);
    ASSERT_TRUE(Must(store_.Get({key, time})));
  }
  ExpectAScanToFindAll();
}

TEST_F(IndexOfKeys, IsRestoredOnlyIfItWasComplete) {
  ASSERT_FALSE(Must(store_.PrepareSome({})));
  SaveAndRestore();
  Put(-1, 0);
  ASSERT_FALSE(Must(store_.PrepareSome({})));
  ExpectAScanToFindAll();

  SaveAndRestore();
  Put(-2, 0);
  EXPECT_TRUE(Must(store_.PrepareSome({})));
  ExpectAScanToFindAll();
}

}  // namespace
}  // namespace weir::test
