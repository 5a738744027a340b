#include "runtime/arena.h"

#include <cstring>
#include <map>
#include <random>
#include <ranges>

#include "core/helpers.h"

namespace weir::test {
namespace {

using Seeded = testing::TestWithParam<int>;

// Each block is filled with its marks.
std::string_view ContentOf(const Arena::Block* block, std::size_t bytes) {
  return {reinterpret_cast<const char*>(block + 1), bytes - sizeof *block};
}

TEST_P(Seeded, AnArenaKeepsEveryByteAndCanAlwaysComeCloseToWhatIsUsed) {
  std::mt19937_64 random(GetParam());
  Arena arena;
  std::map<Arena::Block*, std::size_t> blocks;
  const auto allocate = [&](std::size_t bytes, std::uint8_t marks) {
    Arena::Block* block = arena.Allocate(bytes, 1 + marks % 3);
    block->marks = marks;
    std::memset(static_cast<void*>(block + 1), marks, bytes - sizeof *block);
    blocks[block] = bytes;
  };
  const auto free = [&](Arena::Block* block) {
    const std::string_view content = ContentOf(block, blocks.at(block));
    ASSERT_EQ(content.find_first_not_of(static_cast<char>(block->marks)), content.npos);
    blocks.erase(block);
    arena.Free(block);
  };

  for (int phase = 0; phase < 8; ++phase) {
    const std::size_t largest = std::size_t{16} << random() % 16;
    for (std::size_t total = 0, wanted = random() % (2 * kMiB); total < wanted;) {
      const std::size_t bytes = sizeof(Arena::Block) + random() % largest;
      allocate(bytes, static_cast<std::uint8_t>(1 + random() % 255));
      total += bytes + 40;
    }
    const std::uint64_t one_in = 2 + random() % 20;
    for (const auto& [block, bytes] : std::map(blocks)) {
      if (random() % one_in != 0) free(block);
    }
    arena.CheckInvariants();

    const auto move = [&](Arena::Block& block) {
      allocate(blocks.at(&block), block.marks);
      free(&block);
    };
    while (arena.Vacate([](const Arena::Block&) { return false; }, move)) continue;
    arena.CheckInvariants();
    EXPECT_GE(arena.used(), Arena::RoomWithin(arena.resident()));
  }

  while (!blocks.empty()) free(blocks.begin()->first);
  while (arena.Vacate([](const Arena::Block&) { return true; }, [](Arena::Block&) {})) continue;
  EXPECT_EQ(arena.resident(), 0U);
}

TEST(Arena, VacatingEndsAtEverySize) {
  Arena arena;
  std::vector<Arena::Block*> blocks;
  while (arena.used() < 3 * kMiB) blocks.push_back(arena.Allocate(1'000, 1));
  for (; !blocks.empty(); blocks.erase(blocks.begin())) {
    arena.Free(blocks.front());
    const auto move = [&](Arena::Block& block) {
      *std::find(blocks.begin() + 1, blocks.end(), &block) = arena.Allocate(1'000, 1);
      arena.Free(&block);
    };
    for (int round = 0; arena.Vacate([](const Arena::Block&) { return false; }, move); ++round) {
      ASSERT_LT(round, 100);
    }
  }
}

TEST(Arena, TellsApartMoreSegmentsThanABlockCanNumber) {
  Arena arena;
  std::vector<Arena::Block*> blocks;
  // Each is alone in pages that it hardly touches.
  while (blocks.size() < 17'000) blocks.push_back(arena.Allocate(300 << 10, 1));
  Arena::Block* const small = arena.Allocate(100, 1);
  arena.Free(small);
  EXPECT_EQ(arena.Allocate(100, 1), small);
  for (Arena::Block* block : std::views::reverse(blocks)) arena.Free(block);
  arena.CheckInvariants();
  EXPECT_EQ(arena.used(), small->size());
}

// Keys with a long common start tie in the tree's nodes, and a tiny budget keeps moving those.
TEST_P(Seeded, ALargeMapStaysInOrderWhileItsMemoryIsMoved) {
  std::mt19937_64 random(GetParam());
  const std::size_t memory = GetParam() % 2 == 0 ? kMiB / 2 : 4 * kMiB;
  TestJob job(1, {.memory = MemoryBudget(memory)}, {.threads = false});
  const RawMapState map = Must(RawMapState::Declare(job[job.Enter("key")], {.name = "m"}));
  std::map<std::string, std::string> model;
  const std::string start(std::array{0, 13, 40}[GetParam() % 3], 's');

  for (int phase = 0; phase < 8; ++phase) {
    const std::size_t size = random() % 2 == 0 ? 0 : random() % 500;
    const int direction = static_cast<int>(random() % 3) - 1;
    const bool removes = phase % 3 == 2;
    for (int i = 0; i < 6'000; ++i) {
      const auto number = direction == 0 ? static_cast<int>(random() % 6'000) : direction * i;
      const std::string key = start + Encoded(number);
      if (removes) model.erase(key);
      Must(removes ? map.Remove(key)
                   : map.Put(key, model[key] = std::string(size, "abcdefgh"[phase])));
      if (random() % 300 != 0) continue;
      auto expected = model.lower_bound(key);
      int left = 100;
      ASSERT_OK(map.ForEach(key, std::nullopt, [&](std::string_view seen, std::string_view value) {
        EXPECT_TRUE(expected != model.end() && expected->first == seen &&
                    expected->second == value);
        if (expected != model.end()) ++expected;
        return expected != model.end() && --left > 0;
      }));
      ASSERT_TRUE(left == 0 || expected == model.end());
    }
    ASSERT_TRUE(std::ranges::equal(KeysOf(map), std::views::keys(model)));
    Seams::CheckInvariants(job[0]);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Seeded, testing::Range(0, 12));

}  // namespace
}  // namespace weir::test
