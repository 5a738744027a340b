#include "stress/costs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "stress/habits.h"

namespace weir::stress {
namespace {

constexpr std::int64_t kRounds = 80;

constexpr double kWrittenPerChanged = 5;
constexpr double kKeptPerLive = 2;
// What even the smallest files cost an instance: in each round, and at any one time.
constexpr std::uint64_t kWrittenAnyway = 8 << 10;
constexpr std::uint64_t kKeptAnyway = 128 << 10;

class CostedJob {
 public:
  explicit CostedJob(std::uint64_t seed)
      : random_(seed),
        job_(1 + random_.Below(3),
             {.key_groups = random_.Pick({8U, 128U}),
              .memory = MemoryBudget(random_.Pick({2U, 64U}) << 20)},
             {.threads = false,
              .max_file_bytes = random_.Pick({256U, 4'096U}) << 10,
              .slice_bytes = random_.Pick({4U, 64U}) << 20}) {
    for (std::uint32_t left = 1 + random_.Below(5); left > 0; --left) {
      habits_.push_back(Habit::Draw(std::to_string(left), random_));
    }
  }

  Tally Run() {
    const std::uint32_t rounds_per_restore = random_.Pick({8U, 30U, 1'000U});
    for (std::int64_t round = 0; round < kRounds; ++round) {
      Play(round);
      if (!random_.OneIn(rounds_per_restore)) continue;
      Restore(random_.OneIn(2) ? job_.parallelism() : 1 + random_.Below(4));
      SetClocks(round);
      if (random_.OneIn(4)) CheckAnswers();
    }
    CheckAnswers();
    return tally_;
  }

 private:
  void Play(std::int64_t round) {
    SetClocks(round);
    for (const auto& habit : habits_) habit->Play(job_, round);
    for (const PendingCut& cut : job_.Freeze()) Try(cut.Wait());
    // Compaction catches up, as in the time until the next snapshot.
    for (std::uint32_t i = 0; i < job_.parallelism(); ++i) Try(job_[i].Flush());
    ++tally_.snapshots;

    written_anyway_ += job_.parallelism() * kWrittenAnyway;
    Bound("written", written(), written_anyway_, Sum(&Habit::changed_bytes), kWrittenPerChanged,
          tally_.most_written);
    Bound("kept", job_.Total(&Metrics::disk_bytes), job_.parallelism() * kKeptAnyway,
          Sum(&Habit::live_bytes), kKeptPerLive, tally_.most_kept);
  }

  void Restore(std::uint32_t parallelism) {
    // Instances may rewrite their parts of the files that they now share.
    if (parallelism != job_.parallelism()) written_anyway_ += Sum(&Habit::live_bytes);
    const test::SavedSnapshot snapshot = job_.Snapshot();
    written_before_ = written();
    job_.Restore(snapshot, parallelism);
    ++tally_.restores;
  }

  void SetClocks(std::int64_t round) {
    for (std::uint32_t i = 0; i < job_.parallelism(); ++i) {
      job_[i].AdvanceClock(TimeDomain::kEventTime, round);
      job_[i].AdvanceClock(TimeDomain::kProcessingTime, round);
    }
  }

  void CheckAnswers() {
    for (const auto& habit : habits_) habit->Check(job_);
  }

  std::uint64_t written() const {
    return written_before_ + job_.Total(&Metrics::bytes_drained) +
           job_.Total(&Metrics::bytes_compacted);
  }

  std::uint64_t Sum(std::uint64_t Habit::* bytes) const {
    std::uint64_t sum = 0;
    for (const auto& habit : habits_) sum += (*habit).*bytes;
    return sum;
  }

  void Bound(std::string_view what, std::uint64_t bytes, std::uint64_t anyway, std::uint64_t base,
             double limit, double& most) const {
    const double multiple =
        static_cast<double>(bytes - std::min(bytes, anyway)) / static_cast<double>(base + 1);
    most = std::max(most, multiple);
    if (multiple <= limit) return;
    std::vector<std::string_view> mix;
    mix.reserve(habits_.size());
    for (const auto& habit : habits_) mix.push_back(habit->description);
    throw Violation(fmt::format("{} bytes are {} for {} at snapshot {}, on {} instances with {}",
                                bytes, what, base, tally_.snapshots, job_.parallelism(),
                                fmt::join(mix, "; ")));
  }

  Random random_;
  test::TestJob job_;
  std::vector<std::unique_ptr<Habit>> habits_;
  std::uint64_t written_before_ = 0;  // By earlier runs.
  std::uint64_t written_anyway_ = 0;
  Tally tally_;
};

}  // namespace

Tally SimulateCosts(std::uint64_t seed) { return CostedJob(seed).Run(); }

}  // namespace weir::stress
