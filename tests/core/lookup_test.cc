// Weir's reader of table files, against a map and against RocksDB's reader.

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>

#include <fstream>
#include <map>
#include <random>

#include "backend/cut_contents.h"
#include "core/helpers.h"

namespace weir::test {
namespace {

using Rows = std::map<std::string, std::string>;

Rows AsRocksDbReadsThem(const std::string& path) {
  rocksdb::SstFileReader reader((rocksdb::Options()));
  EXPECT_TRUE(reader.Open(path).ok());
  const std::unique_ptr<rocksdb::Iterator> entries(reader.NewIterator({}));
  Rows rows;
  for (entries->SeekToFirst(); entries->Valid(); entries->Next()) {
    RowUnpacker pack;
    pack.Open(entries->key().ToStringView(), entries->value().ToStringView());
    while (pack.Next()) rows.emplace(pack.key(), pack.row());
  }
  EXPECT_TRUE(entries->status().ok());
  return rows;
}

Result<Rows> ReadAll(const Table& table) {
  Rows rows;
  TableCursor cursor(table);
  WEIR_RETURN_IF_ERROR(cursor.Seek({}));
  while (cursor.valid()) {
    rows.emplace(cursor.key(), cursor.row());
    WEIR_RETURN_IF_ERROR(cursor.Next());
  }
  return rows;
}

// Few letters, so that many keys start with others, as the separators in an index do.
std::string RandomKey(std::mt19937_64& random) {
  std::string key(random() % 50 == 0 ? 300 : 0, 'p');
  for (auto left = random() % 9; left > 0; --left) key += "\0\1a\xFE\xFF"[random() % 5];
  return key;
}

class LookUp : public testing::Test {
 protected:
  // Some blocks compress, some do not, and some hold one large row.
  LookUp() {
    const RawMapState map = Open();
    for (int i = 0; i < 20'000; ++i) {
      const std::string key = RandomKey(random_);
      const std::size_t size = i % 2000 == 0 ? 100'000 : random_() % 400;
      Must(map.Put(key, model_[key] = key < "a" ? Noise(size, i) : std::string(size, 'v')));
    }
  }

  RawMapState Open() { return Must(RawMapState::Declare(job_[job_.Enter("key")], {.name = "m"})); }

  std::mt19937_64 random_{1};
  std::map<std::string, std::string> model_;
  TestJob job_;
};

TEST_F(LookUp, FindsExactlyWhatIsStoredWithOrWithoutRoomForAnIndex) {
  const SavedSnapshot saved = job_.Snapshot();
  for (const std::size_t memory : {std::size_t{1}, 8 * kMiB}) {
    TestJob job(1, {.memory = MemoryBudget(memory)});
    job.Restore(saved, 1);
    const RawMapState map = Must(RawMapState::Declare(job[job.Enter("key")], {.name = "m"}));
    for (int i = 0; i < 5'000; ++i) {
      const std::string key = RandomKey(random_);
      const auto stored = model_.find(key);
      ASSERT_EQ(Must(map.Get(key)),
                stored == model_.end() ? std::optional<std::string_view>() : stored->second);
    }
  }
}

TEST_F(LookUp, ScansAndSeeksAgreeWithRocksDb) {
  const Cut cut = Must(Must(job_[0].Snapshot()).Wait());
  const Table& table = *CutContents::Of(cut).tables->files().at(0);
  const Rows expected = AsRocksDbReadsThem(table.source()->path());
  ASSERT_GT(expected.size(), model_.size());  // The filter's pages are rows too.
  EXPECT_TRUE(Must(ReadAll(table)) == expected);

  std::vector<std::string> targets;
  for (const auto& [key, row] : expected) {
    targets.insert(targets.end(), {key, key + 'b', key.substr(0, key.size() - 1)});
  }
  std::ranges::shuffle(targets, random_);
  TableCursor cursor(table);
  for (const std::string& target : targets) {
    ASSERT_OK(cursor.Seek(target));
    auto row = expected.lower_bound(target);
    for (auto left = random_() % 100 == 0 ? 2'000 : 2; left > 0; --left, ++row) {
      ASSERT_EQ(cursor.valid(), row != expected.end());
      if (!cursor.valid()) break;
      ASSERT_TRUE(cursor.key() == row->first && cursor.row() == row->second);
      ASSERT_OK(cursor.Next());
    }
  }
}

TEST(TableFile, WithAnyBitFlippedGivesItsRowsOrIsCalledDamaged) {
  TestJob job;
  const RawMapState map = Must(RawMapState::Declare(job[job.Enter("key")], {.name = "m"}));
  for (int i = 0; i < 150; ++i) Must(map.Put(Encoded(i), Noise(10, i) + std::string(60, 'v')));
  const Cut cut = Must(Must(job[0].Snapshot()).Wait());
  const Table& table = *CutContents::Of(cut).tables->files().at(0);
  const Rows expected = Must(ReadAll(table));

  const std::string bytes = ReadFile(table.source()->path());
  std::size_t refusals = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    std::fstream(table.source()->path(), std::ios::in | std::ios::out) << damaged;
    const Result<Rows> rows =
        ReadAll(Table(table.shared_info(), table.source(), std::make_shared<BlockCache>(0)));
    if (rows.ok()) {
      ASSERT_TRUE(*rows == expected) << at;
    } else {
      ++refusals;
      EXPECT_ERROR(rows, kCorruption, "is damaged", table.source()->path());
    }
  }
  EXPECT_GT(refusals, bytes.size() / 2);  // RocksDB's properties are never read.
}

}  // namespace
}  // namespace weir::test
