#include "bench/lifetime/job.h"

#include <map>
#include <random>
#include <utility>

#include "bench/harness.h"
#include "bench/workload.h"

namespace weir::bench::lifetime {
namespace {

constexpr int kSnapshots = 300;
constexpr int kWatermarksPerSnapshot = 10;

constexpr std::size_t kProfileRecords = 3;
constexpr std::size_t kBufferedRecords = 2;

// Time counts events.
struct Sizes {
  std::int64_t interval = static_cast<std::int64_t>(Scaled(20'000));
  std::int64_t session_gap = 3 * interval;
  std::int64_t window = 10 * interval;
  std::int64_t join_retention = 20 * interval;
  std::int64_t ttl = 25 * interval;

  std::size_t profiles = Scaled(1'000'000);
  std::size_t feed_keys = Scaled(200'000);
  std::size_t join_keys = Scaled(20'000);
  std::size_t window_keys = Scaled(5'000);
  std::size_t memory = Scaled(256 * kMiB);
};

std::string Payload(std::uint64_t seed, std::size_t records) {
  std::string payload;
  for (std::size_t i = 0; i < records; ++i) payload += Record::For(Scramble(seed) + i).bytes();
  return payload;
}

class Job {
 public:
  Job(Store& store, const Sizes& sizes, bool filtered)
      : store_(store),
        sizes_(sizes),
        filtered_(filtered),
        users_(sizes.profiles, kSkewed),
        feed_versions_(sizes.feed_keys) {}

  void Load() {
    for (std::uint64_t key = 0; key < sizes_.profiles; ++key) {
      store_.SetKey(key);
      store_.Put(kProfile, Payload(key, kProfileRecords));
      if (key < sizes_.feed_keys) store_.Put(kFeed, FeedValue(key));
    }
  }

  void RunUntilNextSnapshot() {
    for (int watermark = 0; watermark < kWatermarksPerSnapshot; ++watermark) {
      store_.Advance(now_, [&](Queue queue, std::int64_t time) { OnTimer(queue, time); });
      for (auto left = sizes_.interval / kWatermarksPerSnapshot; left > 0; --left) OnEvent();
    }
  }

  std::uint64_t checksum() const { return checksum_; }

 private:
  void OnEvent() {
    switch (++now_ % 5) {
      case 0:
        return Visit();
      case 1:
        return UpdateFeed();
      case 2:
        return Join();
      case 3:
        return Buffer();
      default:
        return Deduplicate();
    }
  }

  void OnTimer(Queue queue, std::int64_t time) {
    if (queue == kSessionEnds) {
      Note(store_.Get(kSession).value_or(""));
      store_.Clear(kSession);
    } else if (queue == kJoinEnds) {
      store_.RemoveFromJoin(time - sizes_.join_retention);
    } else {
      store_.EmptyWindow(kBufferedRecords * sizeof(Record),
                         [&](std::string_view record) { Note(record); });
    }
  }

  // Reads the user's profile, seldom changes it, and extends the user's session.
  void Visit() {
    const std::uint64_t user = users_.Next();
    store_.SetKey(user);
    Note(store_.Get(kProfile).value_or(""));
    if (Below(200) == 0) store_.Put(kProfile, Payload(random_(), kProfileRecords));

    Record session = Record::For(user + now_);
    std::uint64_t& end = session.words.back();
    if (const auto stored = store_.Get(kSession)) {
      session = Record::From(*stored);
      store_.Delete(kSessionEnds, static_cast<std::int64_t>(end));
    }
    ++session.count();
    end = now_ + sizes_.session_gap;
    store_.Put(kSession, session.bytes());
    store_.Register(kSessionEnds, now_ + sizes_.session_gap);
  }

  void UpdateFeed() {
    const std::uint64_t key = Below(sizes_.feed_keys);
    if (Below(5) == 0) ++feed_versions_[key];
    store_.SetKey(key);
    if (filtered_) {
      store_.PutIfChanged(kFeed, FeedValue(key));
    } else {
      store_.Put(kFeed, FeedValue(key));
    }
    if (Below(20) != 0) return;
    store_.SetKey(Below(sizes_.feed_keys));
    Note(store_.Get(kFeed).value_or(""));
  }

  void Join() {
    store_.SetKey(Below(sizes_.join_keys));
    store_.ReadJoin([&](std::string_view record) { Note(record); });
    store_.AddToJoin(now_, Payload(random_(), kBufferedRecords));
    store_.Register(kJoinEnds, now_ + sizes_.join_retention);
  }

  // Each key's windows have an offset of their own, so that they do not all close at once.
  void Buffer() {
    const std::uint64_t key = Below(sizes_.window_keys);
    const auto offset = static_cast<std::int64_t>(Scramble(key) % sizes_.window);
    store_.SetKey(key);
    store_.AddToWindow(Payload(random_(), kBufferedRecords));
    store_.Register(kWindowEnds, now_ + sizes_.window - (now_ + offset) % sizes_.window);
  }

  // One id in ten comes again, within the TTL or after it.
  void Deduplicate() {
    const std::uint64_t age = Below(10) == 0 ? Below(2 * sizes_.ttl) : 0;
    store_.SetKey(Scramble((now_ - age) / 5));
    checksum_ += store_.MarkSeen() ? now_ : 0;
  }

  std::string FeedValue(std::uint64_t key) const {
    return Payload(key << 16 | feed_versions_[key], kBufferedRecords);
  }

  std::uint64_t Below(std::uint64_t limit) { return random_() % limit; }

  // A sum, since timers of one time may fire in any order.
  void Note(std::string_view value) { checksum_ += std::hash<std::string_view>()(value); }

  Store& store_;
  const Sizes sizes_;
  const bool filtered_;
  KeyStream users_;
  std::mt19937_64 random_{42};
  std::vector<std::uint16_t> feed_versions_;
  std::int64_t now_ = 0;
  std::uint64_t checksum_ = 0;
};

}  // namespace

Life Live(std::string name, std::unique_ptr<Store> (*open)(const Setup&), bool filtered) {
  const std::map<int, std::uint32_t> parallelism_after = {{75, 3}, {150, 4}, {225, 2}};
  const Sizes sizes;
  const auto store = open({.parallelism = 2, .memory = sizes.memory, .ttl = sizes.ttl});
  Job job(*store, sizes, filtered);
  Life life = {.name = std::move(name)};
  for (int done = 0; done < kSnapshots; ++done) {
    const Stopwatch stopwatch;
    if (done == 0) job.Load();
    if (parallelism_after.contains(done)) store->Rescale(parallelism_after.at(done));
    job.RunUntilNextSnapshot();
    life.intervals.push_back({store->TakeSnapshot(), stopwatch.seconds()});
  }
  life.live_bytes = store->CompactedBytes();
  life.checksum = job.checksum();
  return life;
}

}  // namespace weir::bench::lifetime
