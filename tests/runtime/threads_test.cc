#include <pthread.h>

#include <absl/cleanup/cleanup.h>

#include <filesystem>
#include <future>
#include <latch>

#include "runtime/crowd.h"
#include "runtime/thread_pool.h"

namespace weir::test {
namespace {

using Priority = ThreadPool::Priority;

std::size_t ThreadsOfWeir() {
  std::size_t count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    count += name == "weir" ? 1 : 0;
  }
  return count;
}

void ExpectThatHundredsOfBackendsShare(std::size_t asked, std::size_t most) {
  {
    Crowd crowd(16 * kMiB, {}, asked);
    std::vector<PendingCut> cuts;
    for (int i = 0; i < 300; ++i) crowd.Open();
    EXPECT_EQ(ThreadsOfWeir(), 0U);
    for (const Counters& member : crowd.members) {
      member.BumpAll(20);
      cuts.push_back(Must(member.backend->Snapshot()));
    }
    const std::stop_source never;  // With a token, the waiter leaves the work to the threads.
    for (const PendingCut& cut : cuts)
      EXPECT_EQ(Must(cut.Wait(never.get_token())).files().size(), 1U);
    EXPECT_GE(ThreadsOfWeir(), 1U);
    EXPECT_LE(ThreadsOfWeir(), most);
  }
  while (ThreadsOfWeir() > 0) std::this_thread::yield();  // The kernel lists one a little longer.
}

TEST(Threads, HundredsOfBackendsShareAFewThatEndWithThem) {
  ExpectThatHundredsOfBackendsShare(0, std::clamp(std::thread::hardware_concurrency(), 4U, 16U));
}

TEST(Threads, TheHostMayLimitThem) { ExpectThatHundredsOfBackendsShare(2, 2); }

TEST(Threads, ABackendThatCanHaveNoneSaysSoAndRefusesFurtherWork) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  const absl::Cleanup restore = [&] { pthread_setattr_default_np(&usual); };

  Crowd crowd(kMiB);
  const Counters& counters = crowd.Open();
  counters.Bump(1);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  EXPECT_ERROR(counters.backend->Snapshot(), kOutOfMemory, "cannot start a thread");
  pthread_setattr_default_np(&usual);
  EXPECT_ERROR(counters.state.Get(), kOutOfMemory, "cannot start a thread");

  const Counters& next = crowd.Open();
  next.Bump(1);
  EXPECT_OK(next.backend->Flush());
}

TEST(ThreadPool, UrgentTasksGoFirstButNotForEver) {
  ThreadPool pool(1);
  ThreadPool::Group tasks(pool);
  std::latch start(1);
  std::latch done(101);
  std::string order;
  const auto post = [&](Priority priority, char mark) {
    ASSERT_OK(tasks.Post(priority, [&, mark] {
      start.wait();
      order += mark;
      done.count_down();
    }));
  };
  post(Priority::kUrgent, 'u');
  post(Priority::kPatient, 'P');
  for (int i = 1; i < 100; ++i) post(Priority::kUrgent, 'u');
  start.count_down();
  done.wait();
  EXPECT_GT(order.find('P'), 10U);
  EXPECT_LT(order.find('P'), 20U);
}

TEST(ThreadPool, LongTasksLeaveThreadsForUrgentOnesAndCanBeCancelled) {
  ThreadPool pool(4);
  ThreadPool::Group long_ones(pool);
  std::atomic<int> started = 0;
  std::latch both_run(2);
  std::latch release(1);
  const auto long_task = [&] {
    ++started;
    both_run.count_down();
    release.wait();
  };
  for (int i = 0; i < 2; ++i) ASSERT_OK(long_ones.Post(Priority::kPatient, long_task));
  both_run.wait();

  ThreadPool::Group others(pool);
  for (int i = 0; i < 8; ++i) ASSERT_OK(others.Post(Priority::kPatient, long_task));
  std::promise<void> urgent;
  ASSERT_OK(others.Post(Priority::kUrgent, [&] { urgent.set_value(); }));
  urgent.get_future().wait();
  others.CancelAndWait();
  release.count_down();
  long_ones.CancelAndWait();
  EXPECT_EQ(started, 2);
}

}  // namespace
}  // namespace weir::test
