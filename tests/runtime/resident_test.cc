// The budget, as the kernel sees it.

#include <malloc.h>

#include <functional>
#include <random>

#include "runtime/crowd.h"
#include "support/sanitizers.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr std::size_t kResidentBudget = 64 * kMiB;

class Resident : public testing::Test {
 protected:
  void SetUp() override {
    if (kSanitized) GTEST_SKIP() << "a sanitizer has memory of its own";
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
    before_ = OfThisProcess("VmHWM:") << 10;
  }

  void TearDown() override {
    if (IsSkipped()) return;
    ASSERT_OK(backend_.Flush());
    Seams::CheckInvariants(backend_);
    // Code that runs for the first time becomes resident too.
    EXPECT_LE((OfThisProcess("VmHWM:") << 10) - before_,
              kResidentBudget + kResidentBudget / 8 + 8 * kMiB);
    EXPECT_LE(crowd_.budget.used(), kResidentBudget);
  }

  void SetKey(std::uint64_t key) { Must(backend_.SetKey(Encoded(key))); }

  // Twice the budget in values of this size. Between them, `keep_hot` touches what should stay.
  void WriteValues(std::size_t size, const std::function<void()>& keep_hot) {
    const std::string value(size, 'v');
    for (std::uint64_t i = 0; i < 2 * kResidentBudget / (size + 60); ++i) {
      SetKey(++last_key_);
      Must(values_.Put(value));
      for (std::size_t touch = 0; touch < size / 200; ++touch) keep_hot();
    }
  }

  Crowd crowd_{kResidentBudget};
  const RawValueState values_ = crowd_.Open().state;
  Backend& backend_ = *crowd_.members.front().backend;
  std::mt19937_64 random_{1};
  std::uint64_t last_key_ = 0;
  std::size_t before_ = 0;
};

TEST_F(Resident, WhenSmallValuesGiveWayToLargeOnesAndAFewStayHot) {
  WriteValues(8, [] {});
  const std::uint64_t small = last_key_;
  for (const std::size_t size : {1'000, 10'000, 100'000, 1'000'000, 50}) {
    WriteValues(size, [&] {
      SetKey(1 + random_() % 5'000 * (small / 5'000));
      ASSERT_EQ(Must(values_.Get()), "vvvvvvvv");
    });
  }
}

TEST_F(Resident, WhenMapsGiveWayToValues) {
  const RawMapState map = Must(RawMapState::Declare(backend_, {.name = "m"}));
  for (std::uint64_t i = 0; i < 1'200'000; ++i) {
    SetKey(i % 100'000);
    Must(map.Put(Encoded(i), ""));
  }
  WriteValues(10'000, [&] {
    const std::uint64_t entry = random_() % 5'000 * 200;
    SetKey(entry % 100'000);
    ASSERT_TRUE(Must(map.Get(Encoded(entry))));
  });
}

TEST_F(Resident, WhenTimersGiveWayToValues) {
  const TimerQueue timers = Must(TimerQueue::Declare(backend_, {.name = "t"}, kEvent));
  for (std::uint64_t i = 0; i < 3'000'000; ++i) {
    SetKey(i);
    Must(timers.Register(static_cast<std::int64_t>(random_() % 1'000'000)));
  }
  WriteValues(500, [] {});
}

}  // namespace
}  // namespace weir::test
