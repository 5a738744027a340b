// Bytes written follow bytes changed.

#include "cost/metered_job.h"

namespace weir::test {
namespace {

// The size of each quiet value. Both kinds are 20 MB in all.
using BesideAQuietState = testing::TestWithParam<std::size_t>;

TEST_P(BesideAQuietState, ShortSessionsNeverRewriteIt) {
  constexpr std::uint64_t kSessions = 4'000;
  MeteredJob job(16 * kMiB);
  const RawValueState quiet = job.Value("quiet");
  const RawValueState sessions = job.Value("sessions");
  for (std::uint64_t key = 0; key < 20'000'000 / GetParam(); ++key) {
    job.SetKey(key);
    Must(quiet.Put(Random(GetParam(), key)));
    if (key < kSessions) Must(sessions.Put("from the start"));
  }
  job.Snapshot();
  job.Snapshot();
  const Metrics before = job.metrics();
  job.uploaded = 0;

  for (std::uint64_t session = kSessions; session < 21 * kSessions; ++session) {
    job.SetKey(session);
    Must(sessions.Put(Encoded(session)));
    job.SetKey(session - kSessions);
    Must(sessions.Clear());
    if ((session + 1) % kSessions == 0) job.Snapshot();
  }
  const std::uint64_t changed = job.metrics().bytes_drained - before.bytes_drained;
  const std::uint64_t bound = 2 * changed + before.disk_bytes / 100;
  EXPECT_LE(job.metrics().bytes_compacted - before.bytes_compacted, bound);
  EXPECT_LE(job.uploaded, bound);
  EXPECT_LE(job.metrics().disk_bytes, before.disk_bytes + changed / 4);
}

INSTANTIATE_TEST_SUITE_P(Sizes, BesideAQuietState, testing::Values(200, 100'000));

enum class Past { kNone, kRestore, kEviction };

// Bytes that rows cost which are removed a thousand events after they were made.
std::uint64_t BytesOfShortLives(Past past, bool in_maps, std::uint64_t long_lived) {
  MeteredJob job(8 * kMiB);
  const auto change = [&](std::uint64_t key, bool put) {
    job.SetKey(Mixed(key));
    if (in_maps) return Must(put ? job.Map("m").Put("a", Encoded(key)) : job.Map("m").Remove("a"));
    Must(put ? job.Value("v").Put(Encoded(key)) : job.Value("v").Clear());
  };
  const std::uint64_t earlier = past == Past::kEviction ? 120'000 : 1 + long_lived;
  for (std::uint64_t key = 0; key < earlier; ++key) change(~key, true);
  if (past == Past::kRestore) job.Restart();
  for (std::uint64_t key = long_lived; key < earlier; ++key) change(~key, false);
  Must(job->Compact());

  const std::uint64_t before = job.written();
  for (std::uint64_t event = 0; event < 100'000; ++event) {
    change(event, true);
    if (event >= 1'000) change(event - 1'000, false);
    if ((event + 1) % 20'000 == 0) job.Snapshot();
  }
  return job.written() - before;
}

TEST(RowsThatDieYoung, CostLittleMoreAfterARestoreOrAnEviction) {
  for (const bool in_maps : {false, true}) {
    const std::uint64_t fresh = BytesOfShortLives(Past::kNone, in_maps, 0);
    for (const std::uint64_t long_lived : {0, 50'000}) {
      EXPECT_LE(BytesOfShortLives(Past::kRestore, in_maps, long_lived), 3 * fresh / 2);
      EXPECT_LE(BytesOfShortLives(Past::kEviction, in_maps, long_lived), 3 * fresh / 2);
    }
  }
}

TEST(Appends, WriteWhatWasAppendedAndReadNothing) {
  constexpr std::uint64_t kLists = 2'000;
  constexpr std::uint64_t kSnapshots = 80;
  MeteredJob job(kMiB);
  for (std::uint64_t round = 0; round < kSnapshots; ++round) {
    if (round == kSnapshots / 2) job.Restart();
    const RawListState list = job.List("l");
    const std::uint64_t reads = job.file_reads();
    for (std::uint64_t key = 0; key < kLists; ++key) {
      job.SetKey(key);
      Must(list.Append(Random(24, round * kLists + key)));
    }
    ASSERT_EQ(job.file_reads(), reads);
    job.Snapshot();
  }
  EXPECT_LE(job.uploaded, 8 * 24 * kLists * kSnapshots);

  job.SetKey(7);
  const std::vector<std::string> elements = ElementsOf(job.List("l"));
  ASSERT_EQ(elements.size(), kSnapshots);
  for (std::uint64_t round = 0; round < kSnapshots; ++round) {
    EXPECT_EQ(elements[round], Random(24, round * kLists + 7));
  }
}

TEST(LargeValues, MakeADescriptionGrowNoFasterThanTheState) {
  constexpr std::uint64_t kFileBytes = 16 << 10;
  MeteredJob job(16 * kMiB, {}, {.max_file_bytes = kFileBytes, .slice_bytes = 64 * kFileBytes});
  const RawValueState state = job.Value("v");
  std::uint64_t key = 0;
  const auto description_after = [&](std::uint64_t drains) {
    for (; key < 5 * drains; ++key) {
      job.SetKey(key);
      Must(state.Put(Random(1'100, key)));
      if (key % 5 == 4) Must(job->Flush());
    }
    return Must(Must(job->Snapshot()).Wait()).description().size();
  };
  const std::size_t young = description_after(128);
  EXPECT_LE(description_after(1'024), 8 * young);
}

TEST(LargeValues, AreWrittenOnceHoweverOftenTheirRowsAreMerged) {
  MeteredJob job(16 * kMiB, {}, {.max_file_bytes = kMiB});
  const RawValueState state = job.Value("v");
  for (std::uint64_t key = 0; key < 10'000; ++key) {
    job.SetKey(key);
    Must(state.Put(Random(4'000, key)));
    if (key % 100 == 99) job.Snapshot();
  }
  EXPECT_GT(job.metrics().compactions, 10U);
  EXPECT_LE(job.metrics().bytes_compacted, job.metrics().bytes_drained / 20);
  EXPECT_LE(job.uploaded, 21 * job.metrics().bytes_drained / 20);
}

TEST(ListingKeys, SeesEveryChangeAndDrainsNone) {
  MeteredJob job(16 * kMiB);
  const RawMapState map = job.Map("m");
  const auto put = [&](std::uint64_t key) {
    job.SetKey(key);
    Must(map.Put("a", "x"));
  };
  for (std::uint64_t key = 0; key < 4; ++key) put(key);
  job.Snapshot();
  put(4);
  job.SetKey(1);
  Must(map.Clear());
  job.SetKey(2);
  Must(map.Remove("a"));

  const Metrics before = job.metrics();
  std::set<std::string> keys;
  ASSERT_OK(job->ForEachKey("", "m", [&](std::string_view key, std::string_view) {
    put(5);
    return keys.emplace(key).second;
  }));
  EXPECT_EQ(keys, (std::set{Encoded(std::uint64_t{0}), Encoded(std::uint64_t{3}),
                            Encoded(std::uint64_t{4})}));
  EXPECT_EQ(job.metrics().drains, before.drains);
  EXPECT_EQ(job.metrics().disk_files, before.disk_files);
}

}  // namespace
}  // namespace weir::test
