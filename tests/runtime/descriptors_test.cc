#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/crowd.h"

namespace weir::test {
namespace {

class FewDescriptors : public testing::Test {
 protected:
  static constexpr rlim_t kLimit = 64;

  FewDescriptors() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit few = {kLimit, usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
  }
  ~FewDescriptors() override {
    GiveBack();
    setrlimit(RLIMIT_NOFILE, &usual_);
  }

  void TakeAllBut(std::size_t left) {
    for (int next = dup(STDERR_FILENO); next >= 0; next = dup(STDERR_FILENO))
      taken_.push_back(next);
    for (; left > 0; --left, taken_.pop_back()) close(taken_.back());
  }
  void GiveBack() {
    for (const int descriptor : std::exchange(taken_, {})) close(descriptor);
  }

 private:
  rlimit usual_{};
  std::vector<int> taken_;
};

TEST_F(FewDescriptors, ServeHundredsOfBackendsAndFiles) {
  constexpr int kKeys = 3'000;
  TestJob job(100, {.memory = MemoryBudget(64 * kMiB)});
  const auto at = [&](int key) {
    return Must(ValueState<int>::Declare(job[job.Enter(Encoded(key))], {.name = "v"}));
  };
  SavedSnapshot saved;
  for (int key = 0; key < kKeys; ++key) {
    Must(at(key).Put(key));
    if (key % 1'000 == 999) saved = job.Snapshot();
  }
  for (const std::uint32_t parallelism : {1, 128}) {
    job.Restore(saved, parallelism);
    EXPECT_GT(job.Total(&Metrics::disk_files), 4 * kLimit);
    for (int key = 0; key < kKeys; ++key) ASSERT_EQ(Must(at(key).Get()), key);
    EXPECT_LE(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}), kLimit / 2);
  }
}

TEST_F(FewDescriptors, NoneForADrainIsAnErrorThatStays) {
  Crowd crowd(kMiB);
  const Counters& counters = crowd.Open();
  counters.Bump(1);
  TakeAllBut(0);
  const Status status = counters.backend->Flush();
  GiveBack();
  EXPECT_ERROR(status, kIoError, "Too many open files");
  EXPECT_ERROR(counters.state.Get(), kIoError, "Too many open files");
}

TEST_F(FewDescriptors, NoneForAReadIsAnErrorThatStays) {
  Crowd crowd(1, {.threads = false});
  const Counters& counters = crowd.Open();
  counters.backend->PauseCompaction(true);
  for (int key = 0; key < 2'000; ++key) {
    Must(counters.backend->SetKey(Encoded(key)));
    Must(counters.state.Put(Noise(200, key)));
  }
  Must(counters.backend->SetKey(Encoded(0)));
  TakeAllBut(0);
  const Status status = counters.state.Get().status();
  GiveBack();
  EXPECT_ERROR(status, kIoError, "Too many open files");
  EXPECT_ERROR(counters.backend->Snapshot(), kIoError, "Too many open files");
}

TEST_F(FewDescriptors, NoneForOpeningIsAnErrorThatLeavesNothing) {
  const TempDir directory;
  for (std::size_t left = 0;; ++left) {
    TakeAllBut(left);
    const Status status = Backend::Open({.directory = directory.path()}).status();
    GiveBack();
    EXPECT_TRUE(std::filesystem::is_empty(directory.path())) << left;
    if (status.ok()) break;
    EXPECT_ERROR(status, kIoError, "Too many open files");
  }
}

}  // namespace
}  // namespace weir::test
