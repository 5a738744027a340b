// Look-ups in table files, which take Weir's own reader where the budget has room for their index.

#include <map>
#include <random>

#include "backend/cut_contents.h"
#include "core/helpers.h"
#include "table/block_index.h"

namespace weir::test {
namespace {

using Answer = BlockIndex::Answer;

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

// Were a file declined, all answers would still be right, and only the speed would be gone.
TEST_F(LookUp, OwnReaderAgreesWithRocksDbsOnEveryRowAndDeclinesDamage) {
  const Cut cut = Must(Must(job_[0].Snapshot()).Wait());
  const Table& table = *CutContents::Of(cut).tables->files().at(0);
  const std::uint64_t size = table.info().size;
  const TempDir directory;
  std::string bytes = ReadFile(table.source()->path());
  WriteFile(directory / "copy", bytes);
  const auto file = Must(FileSystem::Posix().OpenFile(directory / "copy"));
  EXPECT_FALSE(Must(BlockIndex::Load(*file, size, /*max_bytes=*/100)));
  const std::optional<BlockIndex> index = Must(BlockIndex::Load(*file, size, SIZE_MAX));
  ASSERT_TRUE(index);

  BlockReader reader;
  std::string row;
  Table::Iterator rows = Must(table.Iterate(Access::kScan));
  for (Must(rows.Seek({})); rows.valid(); Must(rows.Next())) {
    ASSERT_EQ(Must(index->Get(rows.key(), reader, row)), Answer::kFound);
    ASSERT_EQ(row, rows.row());
    ASSERT_EQ(Must(index->Get(std::string(rows.key()) + "b", reader, row)), Answer::kAbsent);
  }
  EXPECT_EQ(Must(index->Get("\xFF\xFF\xFF", reader, row)), Answer::kAbsent);

  bytes[10] ^= 1;
  WriteFile(directory / "copy", bytes);
  EXPECT_EQ(Must(index->Get(table.info().smallest_key, reader, row)), Answer::kDeclined);
}

}  // namespace
}  // namespace weir::test
