#include "skew/heavy_hitters.h"

#include <algorithm>
#include <tuple>

namespace weir {
namespace {

constexpr std::size_t kMaxCounters = 512;
constexpr std::size_t kMaxKeyBytesHeld = 256 << 10;
constexpr std::int64_t kSamplesPerStride = 4096;

}  // namespace

void HeavyHitters::Sample(KeyGroup group, std::string_view key) {
  const std::int64_t samples = 1 + (-countdown_ - 1) / stride_;
  const auto [counter, is_new] = counters_.try_emplace(std::string(key), Counter{group});
  counter->second.seen += samples * stride_;
  counter->second.credit += samples * stride_;
  if (is_new) key_bytes_ += key.size();
  if (counters_.size() > kMaxCounters || (key_bytes_ > kMaxKeyBytesHeld && counters_.size() > 8)) {
    Prune();
  }

  // The gaps vary, so that a stream with a period does not always show the same key.
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  const auto jitter = static_cast<std::int64_t>((random_ >> 33) % (stride_ | 1)) - stride_ / 2;
  countdown_ += samples * stride_ + jitter;
  if (++samples_at_stride_ == kSamplesPerStride && stride_ < max_stride_) {
    stride_ *= 2;
    samples_at_stride_ = 0;
  }
}

void HeavyHitters::Prune() {
  std::vector<std::int64_t> credits;
  credits.reserve(counters_.size());
  for (const auto& [key, counter] : counters_) credits.push_back(counter.credit);
  const auto median = credits.begin() + static_cast<std::ptrdiff_t>(credits.size() / 2);
  std::ranges::nth_element(credits, median);

  for (auto counter = counters_.begin(); counter != counters_.end();) {
    counter->second.credit -= *median;
    if (counter->second.credit > 0) {
      ++counter;
    } else {
      key_bytes_ -= counter->first.size();
      counter = counters_.erase(counter);
    }
  }
}

std::vector<HotKey> HeavyHitters::Top(std::size_t count) const {
  std::vector<const std::pair<const std::string, Counter>*> all;
  all.reserve(counters_.size());
  for (const auto& counter : counters_) all.push_back(&counter);
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
  std::partial_sort(all.begin(), end, all.end(), [](const auto* a, const auto* b) {
    return std::tie(b->second.seen, a->first) < std::tie(a->second.seen, b->first);
  });
  all.erase(end, all.end());

  std::vector<HotKey> top;
  top.reserve(all.size());
  for (const auto* counter : all) {
    const auto& [key, count_of_key] = *counter;
    top.push_back({key, count_of_key.group, static_cast<std::uint64_t>(count_of_key.seen)});
  }
  return top;
}

}  // namespace weir
