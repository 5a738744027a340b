#include "hot/hash_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "runtime/page_stock.h"

namespace weir::test {
namespace {

// The index reads nothing of a row but its hash, so rows here have the same key.
class IndexedRows {
  StateNumbers states_;
  ThreadPool threads_{2};
  PageStock stock_{threads_, 2};

 public:
  void Add(std::uint32_t hash) {
    HotRow* row = HotRow::New(arena_, states_, {"group, state", hash, Role::kClear}, 0);
    index.Insert(row, hash);
    live_.push_back(row);
  }

  void RemoveAny(std::mt19937& random) {
    std::swap(live_[random() % live_.size()], live_.back());
    const HotRow* row = live_.back();
    live_.pop_back();
    index.Erase(row, index.HashOf(*row));
    EXPECT_FALSE(Has(row));
  }

  bool HasAny(std::mt19937& random) const { return Has(live_[random() % live_.size()]); }

  void ExpectAll() const {
    std::size_t visited = 0;
    index.ForEach([&](const HotRow&) { ++visited; });
    EXPECT_EQ(visited, live_.size());
    EXPECT_TRUE(std::ranges::all_of(live_, [&](const HotRow* row) { return Has(row); }));
  }

  HashIndex index{states_, &stock_};

 private:
  bool Has(const HotRow* row) const {
    return index.FindIf(index.HashOf(*row), [&](const HotRow* other) { return other == row; }) !=
           nullptr;
  }

  Arena arena_{&stock_};
  std::vector<const HotRow*> live_;
};

// The last hashes overflow into the first buckets, and hundreds of equal ones make counters stick.
std::uint32_t AwkwardHash(std::mt19937& random) {
  const auto hash = static_cast<std::uint32_t>(random());
  if (random() % 1000 != 0) return hash;
  return hash % 2 == 0 ? UINT32_MAX - hash % 4 : 1U << 30;
}

TEST(HashIndex, FindsEveryRowWhileItGrowsAndShrinks) {
  constexpr std::size_t kRows = 900'000;  // Several huge pages of buckets.
  std::mt19937 random(1);
  IndexedRows rows;
  for (std::size_t step = 1; rows.index.size() < kRows; ++step) {
    rows.Add(AwkwardHash(random));
    if (step % 8 == 0) rows.RemoveAny(random);
    ASSERT_TRUE(rows.HasAny(random));
    if (step % 100'003 == 0) rows.ExpectAll();
  }
  for (std::size_t step = 1; rows.index.size() > 10; ++step) {
    rows.RemoveAny(random);
    if (step % 8 == 0) rows.Add(AwkwardHash(random));
    if (step % 16 == 0) rows.index.ResizeSome();
    ASSERT_TRUE(rows.HasAny(random));
  }
  while (rows.index.ResizeSome()) rows.ExpectAll();
  EXPECT_LE(rows.index.bytes(), 8U << 10);
}

TEST(HashIndex, TakesItsNewMemoryAPageAtATime) {
  constexpr std::size_t kRows = 2'000'000;
  std::mt19937 random(2);
  IndexedRows rows;
  for (std::size_t before = rows.index.bytes(); rows.index.size() < kRows;) {
    rows.Add(static_cast<std::uint32_t>(random()));
    const std::size_t now = rows.index.bytes();
    ASSERT_LE(now, std::exchange(before, now) + kHugePageBytes);
    ASSERT_LE(now, 18 * rows.index.size() + 3 * kHugePageBytes);
  }
}

}  // namespace
}  // namespace weir::test
