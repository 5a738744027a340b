#include "snapshot/repository/setbacks.h"

#include <algorithm>

#include "base/error.h"

namespace weir {

bool Setbacks::Try(std::string_view step, FunctionRef<Status()> request) {
  std::unique_lock lock(mutex_);
  // In an outage each request takes the whole deadline, and there may be thousands.
  if (std::chrono::floor<std::chrono::milliseconds>(time_lost_) >= root_.options().deadline) {
    return false;
  }
  lock.unlock();
  const auto start = root_.Now();
  const Status status = request();
  if (status.ok()) return true;

  lock.lock();
  time_lost_ += root_.Now() - start;
  auto known = std::ranges::find(failed_, step, &Step::name);
  if (known == failed_.end()) known = failed_.insert(known, {step, status});
  ++known->failures;
  return false;
}

void Setbacks::AppendTo(std::vector<Status>& failures) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, first, count] : failed_) {
    failures.push_back(first.WithContext(fmt::format(
        "the collector could not {}{}", name, count > 1 ? fmt::format(", {} times", count) : "")));
  }
}

}  // namespace weir
