// Fails each allocation of a job in turn.

#include <sys/resource.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/crowd.h"
#include "support/sanitizers.h"
#include "weir/operator_state.h"
#include "weir/timers.h"

namespace {

// From the one that brings it to zero on, all fail.
std::atomic<std::int64_t> allocations_left = INT64_MAX;

}  // namespace

void* operator new(std::size_t bytes) {
  void* memory = --allocations_left > 0 ? std::malloc(bytes) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*unused*/) noexcept {
  return --allocations_left > 0 ? std::malloc(bytes) : nullptr;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace weir::test {
namespace {

// It allocates nothing itself, and its names are short enough for a std::string to hold.
Status UseEveryKindOfState(Backend& backend) {
  static constexpr std::array<char, 3'000> kValue = {};
  const std::string_view value(kValue.data(), kValue.size());
  WEIR_ASSIGN_OR_RETURN(const auto single, RawValueState::Declare(backend, {.name = "v"}));
  WEIR_ASSIGN_OR_RETURN(const auto list, RawListState::Declare(backend, {.name = "l"}));
  WEIR_ASSIGN_OR_RETURN(const auto map, RawMapState::Declare(backend, {.name = "m"}));
  WEIR_ASSIGN_OR_RETURN(const auto timers, TimerQueue::Declare(backend, {.name = "t"}, kEvent));
  WEIR_ASSIGN_OR_RETURN(const auto broadcast, BroadcastState::Declare(backend, {.name = "b"}));
  for (char round = 0; round < 2; ++round) {
    for (char key = 0; key < 12; ++key) {
      WEIR_RETURN_IF_ERROR(backend.SetKey({&key, 1}));
      WEIR_RETURN_IF_ERROR(single.Get().status());
      WEIR_RETURN_IF_ERROR(single.Put(value));
      WEIR_RETURN_IF_ERROR(list.Append(value));
      WEIR_RETURN_IF_ERROR(map.Put({&round, 1}, value));
      WEIR_RETURN_IF_ERROR(map.ForEach([](auto, auto) { return true; }));
      WEIR_RETURN_IF_ERROR(timers.Register(key));
    }
    WEIR_RETURN_IF_ERROR(list.ForEach([](auto) { return true; }));
    WEIR_RETURN_IF_ERROR(broadcast.Put("key", value));
    WEIR_RETURN_IF_ERROR(timers.Pop().status());
    WEIR_RETURN_IF_ERROR(backend.Snapshot().status());
  }
  return backend.Compact();
}

using OutOfMemory = testing::TestWithParam<bool>;

TEST_P(OutOfMemory, AtAnyAllocationIsAnErrorAndTheBackendRefusesFurtherWork) {
  const TempDir directory;
  const Seams seams = {.threads = GetParam()};
  std::int64_t failures = 0;
  for (std::int64_t count = 1;; count += 1 + count / 500) {
    const BackendOptions options = {.directory = directory.path(), .memory = MemoryBudget(1)};
    allocations_left = count;
    const Result<std::unique_ptr<Backend>> backend = seams.Open(options);
    const Status status = backend.ok() ? UseEveryKindOfState(**backend) : backend.status();
    if (!status.ok() && backend.ok() && count % 2 == 0) (*backend)->Close();
    if (allocations_left.exchange(INT64_MAX) > 0) {
      ASSERT_OK(status);
      break;
    }
    if (status.ok()) continue;
    ++failures;
    ASSERT_EQ(status.code(), StatusCode::kOutOfMemory) << count << ": " << status.ToString();
    if (backend.ok()) {
      ASSERT_FALSE((*backend)->Snapshot().ok()) << count;
    }
  }
  EXPECT_GT(failures, 500);
}

INSTANTIATE_TEST_SUITE_P(WithThreads, OutOfMemory, testing::Bool());

TEST(OutOfAddresses, ForRowsIsAnErrorAndTheBackendRefusesFurtherWork) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer cannot run within a limit on addresses";
  Crowd crowd(4'096 * kMiB);
  const Counters& counters = crowd.Open();
  const std::string value(10'000, 'v');
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit tight = {(OfThisProcess("VmSize:") << 10) + 32 * kMiB, usual.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  Status status;
  for (int key = 0; status.ok(); ++key) {
    status = counters.backend->SetKey(Encoded(key));
    if (status.ok()) status = counters.state.Put(value);
  }
  setrlimit(RLIMIT_AS, &usual);
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
  EXPECT_EQ(counters.backend->Snapshot().status().code(), StatusCode::kOutOfMemory);
}

}  // namespace
}  // namespace weir::test
