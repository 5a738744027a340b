#include "skew/heavy_hitters.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "base/hash.h"

namespace weir {
namespace {

constexpr std::size_t kSummaries = 64;
constexpr std::size_t kCountersPerSummary = 8;
// Long keys spread over fewer summaries, which bounds the memory that they take.
constexpr std::size_t kKeyBytesAcrossSummaries = 32 << 10;
// Every snapshot repeats the hottest keys.
constexpr std::size_t kLongestKeyBytes = 1 << 20;
constexpr std::int64_t kSamplesPerStride = 4096;

}  // namespace

void HeavyHitters::Sample(KeyGroup group, std::string_view key) {
  const std::int64_t samples = 1 + (-countdown_ - 1) / stride_;
  if (key.size() <= kLongestKeyBytes) Count(group, key, samples * stride_);

  // The gaps vary, so that a stream with a period does not always show the same key.
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  const auto jitter = static_cast<std::int64_t>((random_ >> 33) % (stride_ | 1)) - stride_ / 2;
  countdown_ += samples * stride_ + jitter;
  if (++samples_at_stride_ == kSamplesPerStride && stride_ < max_stride_) {
    stride_ *= 2;
    samples_at_stride_ = 0;
  }
}

void HeavyHitters::Count(KeyGroup group, std::string_view key, std::int64_t weight) {
  counters_.resize(kSummaries * kCountersPerSummary);
  const std::size_t summaries =
      std::clamp<std::size_t>(kKeyBytesAcrossSummaries / (key.size() + 1), 1, kSummaries);
  // The hash's other bits have chosen this instance.
  const std::size_t number = MixHashes(Hash64(key), 0) % summaries;
  const auto summary =
      std::span(counters_).subspan(number * kCountersPerSummary, kCountersPerSummary);

  auto counter = std::ranges::find_if(
      summary, [&](const Counter& other) { return other.seen > 0 && other.key == key; });
  if (counter != summary.end()) {
    counter->seen += weight;
    counter->credit += weight;
    return;
  }
  counter = std::ranges::min_element(summary, {}, &Counter::credit);
  const std::int64_t taken = std::min(weight, counter->credit);
  for (Counter& other : summary) other.credit -= taken;
  if (taken == weight) return;
  std::string(key).swap(counter->key);  // An assignment would keep the room of a longer key.
  counter->group = group;
  counter->seen = weight;
  counter->credit = weight - taken;
}

std::vector<HotKey> HeavyHitters::Top(std::size_t count) const {
  std::vector<const Counter*> all;
  all.reserve(counters_.size());
  for (const Counter& counter : counters_) {
    if (counter.seen > 0) all.push_back(&counter);
  }
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
  std::partial_sort(all.begin(), end, all.end(), [](const Counter* a, const Counter* b) {
    return std::tie(b->seen, a->key) < std::tie(a->seen, b->key);
  });
  all.erase(end, all.end());

  std::vector<HotKey> top;
  top.reserve(all.size());
  for (const Counter* counter : all) {
    top.push_back({counter->key, counter->group, static_cast<std::uint64_t>(counter->seen)});
  }
  return top;
}

}  // namespace weir
