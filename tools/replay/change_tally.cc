#include "tools/replay/change_tally.h"

#include <algorithm>
#include <functional>

#include "tools/input/json_fields.h"

namespace weir::tool {
namespace {

constexpr std::size_t kMostVolatileColumns = 16;
constexpr std::size_t kMostSets = 1024;
constexpr std::size_t kMostPaths = 1024;
constexpr std::size_t kMostPathBytes = 256;
constexpr int kMostDepth = 8;

bool ReadObject(std::string_view text, input::JsonFields& object) {
  // An empty one is a value of its own to the reader.
  return input::IsJsonObject(text) && object.ReadValue(text).ok() &&
         !std::ranges::all_of(object.fields(), input::IsMissing);
}

// Appends the innermost paths at which two values differ, and returns of how many parts it found
// them to be. REQUIRES: they differ.
std::size_t FindChangedPaths(const std::string& path, std::string_view a, std::string_view b,
                             int depth, std::vector<std::string>& changed) {
  const std::size_t known = changed.size();
  std::size_t parts = 0;
  if (depth < kMostDepth && input::IsJsonObject(a)) {
    input::Columns names;
    input::JsonFields in_a(names);
    input::JsonFields in_b(names);
    if (ReadObject(a, in_a) && ReadObject(b, in_b)) {
      for (const std::string& name : names.names()) {
        const std::string_view x = in_a[name];
        const std::string_view y = in_b[name];
        const bool is_same = x == y && input::IsMissing(x) == input::IsMissing(y) &&
                             input::IsNull(x) == input::IsNull(y);
        parts += is_same ? 1 : FindChangedPaths(path + '.' + name, x, y, depth + 1, changed);
      }
    }
  }
  if (changed.size() > known) return parts;
  changed.push_back(path);
  return 1;
}

}  // namespace

void ChangeTally::Add(const RowCodec& codec, std::string_view stored, std::string_view incoming) {
  const std::uint64_t weight = row_weight_;
  if (weight == 0) return;
  changed_rows_ += weight;
  changed_.clear();
  std::size_t places = codec.content_columns();
  std::vector<std::string> paths;
  codec.ForEachChange(
      stored, incoming, [&](std::size_t column, std::string_view a, std::string_view b) {
        const std::string& name = codec.names()[column];
        paths.clear();
        places += FindChangedPaths(name, a, b, /*depth=*/0, paths) - 1;
        for (std::string& path : paths) {
          Place place(column, std::move(path));
          // An object may be a map, whose names never end.
          const bool has_room = numbers_.size() < codec.names().size() + kMostPaths &&
                                place.second.size() <= kMostPathBytes;
          if (!has_room && !numbers_.contains(place)) place.second = name;
          changed_ += NumberOf(place);
        }
      });
  content_places_ = std::max(content_places_, places);
  std::ranges::sort(changed_);
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  for (const char32_t column : changed_) of_column_[column] += weight;
  if (changed_.size() <= kMostVolatileColumns) CountSet(changed_, weight);
}

void ChangeTally::Merge(const ChangeTally& other) {
  changed_rows_ += other.changed_rows_;
  content_places_ = std::max(content_places_, other.content_places_);
  std::vector<char32_t> own_numbers(other.numbers_.size());
  for (const auto& [place, number] : other.numbers_) {
    own_numbers[number] = NumberOf(place);
    of_column_[own_numbers[number]] += other.of_column_[number];
  }
  for (const auto& [columns, weight] : other.of_set_) {
    changed_.clear();
    for (const char32_t number : columns) changed_ += own_numbers[number];
    std::ranges::sort(changed_);
    CountSet(changed_, weight);
  }
}

char32_t ChangeTally::NumberOf(const Place& place) {
  const auto [entry, is_new] = numbers_.try_emplace(place, static_cast<char32_t>(numbers_.size()));
  if (is_new) of_column_.push_back(0);
  return entry->second;
}

void ChangeTally::CountSet(const ColumnSet& columns, std::uint64_t weight) {
  of_set_[columns] += weight;
  if (of_set_.size() <= kMostSets) return;
  std::vector<std::uint64_t> weights;
  weights.reserve(of_set_.size());
  for (const auto& [set, its_weight] : of_set_) weights.push_back(its_weight);
  const auto median = weights.begin() + kMostSets / 2;
  std::ranges::nth_element(weights, median);
  std::erase_if(of_set_, [&](const auto& entry) { return entry.second <= *median; });
}

std::uint64_t ChangeTally::WeightWithin(const ColumnSet& columns) const {
  std::uint64_t sum = 0;
  for (const auto& [set, weight] : of_set_) {
    if (set.find_first_not_of(columns) == ColumnSet::npos) sum += weight;
  }
  return sum;
}

std::vector<VolatileColumn> ChangeTally::VolatileColumns(const Measurement& run) const {
  // An estimate can pass the total.
  const std::uint64_t changed = std::min(changed_rows_, run.written);
  const std::uint64_t unchanged = run.skipped_unchanged;
  const std::uint64_t compared = changed + unchanged;
  const auto rows_of = [&](std::uint64_t weight) { return std::min(weight, changed); };
  ColumnSet candidates;
  std::vector<std::string_view> names(numbers_.size());
  for (const auto& [place, column] : numbers_) {
    names[column] = place.second;
    if (2 * rows_of(of_column_[column]) > compared) candidates += column;
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [&](char32_t column) { return of_column_[column]; });
  // With no content left, the filter would skip everything.
  candidates = candidates.substr(0, std::min(kMostVolatileColumns, content_places_ - 1));

  std::vector<VolatileColumn> columns;
  std::size_t worthwhile = 0;
  std::uint64_t before = unchanged;
  for (const char32_t column : candidates) {
    const std::uint64_t without =
        unchanged + rows_of(WeightWithin(candidates.substr(0, columns.size() + 1)));
    columns.push_back({std::string(names[column]), rows_of(of_column_[column]), compared, without});
    if (100 * (without - before) < compared) continue;
    worthwhile = columns.size();
    before = without;
  }
  columns.resize(worthwhile);
  return columns;
}

}  // namespace weir::tool
