#include "table/row_pack.h"

#include <map>
#include <random>

#include "support/assertions.h"

namespace weir::test {
namespace {

using namespace std::string_literals;
using Rows = std::map<std::string, std::string>;

Rows Packed(const Rows& rows) {
  Rows entries;
  const auto keep = [&](std::string_view key, std::string_view value) {
    EXPECT_TRUE(entries.empty() || entries.rbegin()->first < key);
    entries.emplace(key, value);
    return Status();
  };
  RowPacker packer;
  for (const auto& [key, row] : rows) Must(packer.Add(key, row, keep));
  Must(packer.Finish(keep));
  return entries;
}

TEST(RowPack, HasTheDocumentedBytes) {
  const std::string large(2048, 'x');
  EXPECT_EQ(Packed({{"apple", "1"}, {"apply", ""}, {"banana", large}, {"cherry", "3"}}),
            (Rows{{"b", "\x80\0\5apple\1"s + "1\4\1y\0"s},
                  {"banana", large},
                  {"cherry", "\x80\0\6cherry\1"s + "3"}}));
}

TEST(RowPack, RefusesAKeyThatDoesNotAscend) {
  const auto ignore = [](std::string_view, std::string_view) { return Status(); };
  for (const std::string& first : {"1"s, std::string(2048, 'x')}) {
    for (const char* key : {"bb", "b", "ba", "a"}) {
      RowPacker packer;
      ASSERT_OK(packer.Add("bb", first, ignore));
      EXPECT_ERROR(packer.Add(key, "2", ignore), kCorruption, "out of order");
    }
  }
}

TEST(RowPack, EachRowIsInTheFirstEntryThatIsNotBelowItsKey) {
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937_64 random(seed);
    Rows rows;
    for (int i = 0; i < 500; ++i) {
      std::string key(1 + random() % 20, 'k');
      for (auto left = random() % 5; left > 0; --left) key += "\0\x7F\x80\xFF"[random() % 4];
      rows[key].assign(random() % (random() % 9 == 0 ? 8'000 : 99), "\0\x80"[random() % 2]);
    }
    const Rows entries = Packed(rows);
    RowUnpacker unpacker;
    Rows unpacked;
    for (const auto& [key, value] : entries) {
      for (unpacker.Open(key, value); unpacker.Next();) {
        ASSERT_TRUE(unpacked.emplace(unpacker.key(), unpacker.row()).second);
        ASSERT_EQ(entries.lower_bound(std::string(unpacker.key()))->first, key);
      }
      ASSERT_FALSE(unpacker.malformed());
    }
    ASSERT_EQ(unpacked, rows) << "seed " << seed;
  }
}

TEST(RowPack, LongKeysStayOutOfTheIndex) {
  Rows rows;
  for (int i = 100; i < 200; ++i) rows[std::to_string(i) + std::string(4096, 'k')].resize(2048);
  Rows entries = Packed(rows);
  ASSERT_EQ(entries.size(), 100U);
  entries.erase(rows.rbegin()->first);
  for (const auto& [key, pack] : entries) EXPECT_LE(key.size(), 3U);
}

TEST(RowPack, RefusesKeysThatDoNotAscendAndSizesThatDoNotFit) {
  for (const std::string& second :
       {"\0\1a\0"s, "\0\1b\0"s, "\1\0\0"s, "\2\1c\0"s, "\0\5c"s, "\0\1c\5"s, "\0\1c"s, "\x80"s}) {
    const std::string pack = "\x80\0\1b\0"s + second;
    RowUnpacker unpacker;
    unpacker.Open("z", pack);
    ASSERT_TRUE(unpacker.Next());
    EXPECT_FALSE(unpacker.Next());
    EXPECT_TRUE(unpacker.malformed());
  }
}

}  // namespace
}  // namespace weir::test
