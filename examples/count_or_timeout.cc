// A window of one's own, made of state and a timer as the built-in ones are. It gathers a key's
// items, and hands them on when there are three, or 100 ms after the first.
//
// Usage: count_or_timeout DIRECTORY

#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>

#include "weir/backend.h"
#include "weir/state.h"
#include "weir/timers.h"

namespace {

class CountOrTimeout {
 public:
  static constexpr std::uint32_t kCount = 3;
  static constexpr std::int64_t kTimeout = 100;

  static weir::Result<CountOrTimeout> Declare(weir::Backend& backend) {
    WEIR_ASSIGN_OR_RETURN(auto batch,
                          weir::ValueState<Batch>::Declare(backend, {"batches", "open"}));
    WEIR_ASSIGN_OR_RETURN(auto items,
                          weir::ListState<std::string>::Declare(backend, {"batches", "items"}));
    WEIR_ASSIGN_OR_RETURN(auto timers, weir::TimerQueue::Declare(backend, {"batches", "timeouts"},
                                                                 weir::TimeDomain::kEventTime));
    return CountOrTimeout(backend, std::move(batch), std::move(items), timers);
  }

  // Adds an item of the current key.
  weir::Status Add(std::int64_t time, const std::string& item) {
    WEIR_ASSIGN_OR_RETURN(const auto stored, batch_.Get());
    Batch batch = stored.value_or(Batch{.deadline = time + kTimeout});
    if (!stored) WEIR_RETURN_IF_ERROR(timers_.Register(batch.deadline));
    WEIR_RETURN_IF_ERROR(items_.Append(item));
    if (++batch.count < kCount) return batch_.Put(batch);

    // Left in place, the timer would cut the key's next batch short.
    WEIR_RETURN_IF_ERROR(timers_.Delete(batch.deadline));
    return Close("full");
  }

  // A timer makes its own key the current one.
  weir::Status Fire() {
    return timers_.Fire([&](std::int64_t) { return Close("timed out"); }).status();
  }

 private:
  struct Batch {
    std::int64_t deadline = 0;
    std::uint32_t count = 0;
    WEIR_FIELDS(Batch, deadline, count);
  };

  CountOrTimeout(weir::Backend& backend, weir::ValueState<Batch> batch,
                 weir::ListState<std::string> items, weir::TimerQueue timers)
      : backend_(&backend), batch_(std::move(batch)), items_(std::move(items)), timers_(timers) {}

  weir::Status Close(std::string_view reason) {
    std::cout << backend_->key() << " (" << reason << "):";
    WEIR_RETURN_IF_ERROR(items_.ForEach([](const std::string& item) { std::cout << ' ' << item; }));
    std::cout << '\n';
    WEIR_RETURN_IF_ERROR(items_.Clear());
    return batch_.Clear();
  }

  weir::Backend* backend_;
  weir::ValueState<Batch> batch_;
  weir::ListState<std::string> items_;
  weir::TimerQueue timers_;
};

struct Event {
  std::int64_t time;
  const char* key;
  const char* item;
};

constexpr Event kEvents[] = {{0, "ann", "a"},   {10, "bob", "x"}, {20, "ann", "b"},
                             {30, "ann", "c"},  {40, "ann", "d"}, {50, "bob", "y"},
                             {120, "ann", "e"}, {300, "bob", "z"}};

weir::Status Run(const std::string& directory) {
  WEIR_ASSIGN_OR_RETURN(
      const auto backend,
      weir::Backend::Open({.directory = directory, .key_schema = weir::SchemaOf<std::string>()}));
  WEIR_ASSIGN_OR_RETURN(auto window, CountOrTimeout::Declare(*backend));
  for (const Event& event : kEvents) {
    backend->AdvanceClock(weir::TimeDomain::kEventTime, event.time - 1);
    WEIR_RETURN_IF_ERROR(window.Fire());
    WEIR_RETURN_IF_ERROR(backend->SetKey(event.key));
    WEIR_RETURN_IF_ERROR(window.Add(event.time, event.item));
  }
  backend->AdvanceClock(weir::TimeDomain::kEventTime, INT64_MAX);
  return window.Fire();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: count_or_timeout DIRECTORY\n";
    return 2;
  }
  const weir::Status status = Run(argv[1]);
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 1;
}
