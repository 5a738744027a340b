#include "weir/key_groups.h"

#include <gtest/gtest.h>

#include <sstream>

#include "serializers/key_hash.h"
#include "support/files.h"
#include "values.h"

namespace weir::test {
namespace {

// The rows below the header. No cell of the reference files holds a line break.
std::vector<std::vector<std::string>> ReadRows(std::string_view name) {
  std::istringstream file(ReadFile(SharedPath(name)));
  std::vector<std::vector<std::string>> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::vector<std::string>& cells = rows.emplace_back(1);
    bool quoted = false;
    char previous = 0;
    for (const char c : line) {
      if (c == '"') quoted = !quoted;
      if (c == ',' && !quoted) {
        cells.emplace_back();
      } else if (c != '"' || (quoted && previous == '"')) {
        cells.back() += c;
      }
      previous = c;
    }
  }
  return rows;
}

std::uint32_t Number(const std::string& text) {
  return static_cast<std::uint32_t>(std::stoul(text));
}

TEST(KeyGroups, MatchFlinksReferenceKeys) {
  SKIP_WITHOUT_SHARED("flink/key-groups.csv");
  const auto rows = ReadRows("flink/key-groups.csv");
  ASSERT_EQ(rows.size(), 602U);
  for (const auto& row : rows) {
    SCOPED_TRACE(row[0] + " " + row[1] + " in " + row[5]);
    const std::uint32_t groups = Number(row[5]);
    const KeyGroup expected = Number(row[6]);
    const auto check = [&](const auto& key) {
      const auto type = FlinkKeyTypeOf(SchemaOf<std::remove_cvref_t<decltype(key)>>().type);
      EXPECT_EQ(FlinkKeyGroup(key, groups), expected);
      EXPECT_EQ(FlinkGroupOfEncodedKey(type.value(), Encoded(key), groups), expected);
    };
    if (row[0] == "int") {
      check(std::int32_t{std::stoi(row[1])});
    } else if (row[0] == "long") {
      check(std::int64_t{std::stoll(row[1])});
    } else {
      check(row[1]);
    }
    std::size_t column = 7;
    for (const std::uint32_t parallelism : {1, 2, 3, 7, 128, 500}) {
      if (parallelism > groups) break;
      EXPECT_EQ(InstanceOfGroup(expected, parallelism, groups), Number(row[column++]));
    }
  }
}

TEST(KeyGroups, MatchFlinksReferenceRanges) {
  SKIP_WITHOUT_SHARED("flink/key-group-ranges.csv");
  const auto rows = ReadRows("flink/key-group-ranges.csv");
  ASSERT_EQ(rows.size(), 399U);
  for (const auto& row : rows) {
    EXPECT_EQ(RangeOfInstance(Number(row[2]), Number(row[1]), Number(row[0])),
              (KeyGroupRange{Number(row[3]), Number(row[4]) + 1}));
  }
}

TEST(KeyGroups, NeverChange) {
  EXPECT_EQ(FlinkKeyGroup(std::int32_t{-1}, 32768), 15184U);
  EXPECT_EQ(FlinkKeyGroup(std::int32_t{-1035494534}, 7), 0U);  // Mixes to -2^31.
  EXPECT_EQ(FlinkKeyGroup(std::int64_t{1700000000000}, 32768), 12736U);
  EXPECT_EQ(FlinkKeyGroup("a\U0001d11eb", 720), 593U);
  // XXH3-64 of no bytes is 0x2d06800538d394c2.
  EXPECT_EQ(Xxh3KeyGroup("", 32768), 0x2d06U >> 1);
  EXPECT_EQ(KeyGroupOfHash(UINT64_MAX, 720), 719U);
}

TEST(KeyGroups, RangesCoverEachGroupOnce) {
  for (const std::uint32_t groups : {1U, 7U, 128U, kMaxKeyGroups}) {
    for (const std::uint32_t parallelism : {1U, (groups + 2) / 3, groups}) {
      KeyGroup next = 0;
      for (std::uint32_t instance = 0; instance < parallelism; ++instance) {
        const KeyGroupRange range = RangeOfInstance(instance, parallelism, groups);
        ASSERT_EQ(range.begin, next);
        ASSERT_FALSE(range.empty());
        for (; next < range.end; ++next) {
          ASSERT_EQ(InstanceOfGroup(next, parallelism, groups), instance);
        }
      }
      EXPECT_EQ(next, groups);
    }
  }
}

TEST(KeyGroups, RefuseWhatIsNoFlinkKey) {
  EXPECT_FALSE(FlinkKeyTypeOf("u32"));
  EXPECT_FALSE(FlinkGroupOfEncodedKey(FlinkKeyType::kInt32, "12345678", 128));
  EXPECT_FALSE(FlinkGroupOfEncodedKey(FlinkKeyType::kInt64, "1234", 128));
  EXPECT_FALSE(FlinkGroupOfEncodedKey(FlinkKeyType::kString, "a\xff", 128));
}

}  // namespace
}  // namespace weir::test
