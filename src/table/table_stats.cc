#include "table/table_stats.h"

#include <algorithm>

#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kSampleSize = 256;
constexpr std::size_t kQuantiles = 8;

}  // namespace

void TableStats::TimeSample::Add(std::int64_t time) {
  latest_ = std::max(latest_, time);
  if ((seen_++ & (stride_ - 1)) != 0) return;
  kept_.push_back(time);
  if (kept_.size() < kSampleSize) return;
  for (std::size_t i = 0; i < kSampleSize / 2; ++i) kept_[i] = kept_[2 * i];
  kept_.resize(kSampleSize / 2);
  stride_ *= 2;
}

std::vector<std::int64_t> TableStats::TimeSample::Quantiles() {
  if (kept_.empty()) return {};
  std::ranges::sort(kept_);
  const std::size_t count = std::min(kQuantiles, kept_.size());
  std::vector<std::int64_t> quantiles(count, latest_);
  for (std::size_t i = 1; i < count; ++i) quantiles[i - 1] = kept_[i * kept_.size() / count - 1];
  return quantiles;
}

void TableStats::Add(std::string_view key, std::size_t scope_size, std::string_view row,
                     std::size_t bytes) {
  if (groups_.empty()) smallest_key_ = key;
  if (groups_.empty() || groups_.back().group != GroupOf(key)) groups_.push_back({GroupOf(key)});
  groups_.back().end = bytes_ += bytes;

  if (current_ == nullptr || current_->stats.state != StateOf(key)) {
    current_ = &states_[StateOf(key)];
    current_->stats.state = StateOf(key);
  }
  ++current_->stats.rows;
  current_->stats.bytes += bytes;
  if (row.empty()) ++current_->stats.deletions;

  if (family_ == Family::kTimers) {
    current_->times.Add(TimeOf(key));
    return;
  }
  if (IsStamped(row)) current_->times.Add(StampOf(row));
  if (scope_size == key.size()) {
    ++current_->stats.clears;
    return;
  }
  const std::uint64_t fragment = FragmentNumberOf(key, scope_size);
  lowest_fragment_ = std::min(lowest_fragment_, fragment);
  highest_fragment_ = std::max(highest_fragment_, fragment);
}

TableInfo TableStats::Finish(std::string_view largest_key) {
  TableInfo info{.family = family_,
                 .smallest_key = std::move(smallest_key_),
                 .largest_key = std::string(largest_key),
                 .groups = std::move(groups_),
                 .highest_fragment = highest_fragment_,
                 .lowest_fragment = family_ == Family::kRows ? lowest_fragment_ : 0};
  for (auto& [id, state] : states_) {
    state.stats.times = state.times.Quantiles();
    info.states.push_back(std::move(state.stats));
  }
  return info;
}

}  // namespace weir
