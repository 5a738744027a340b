#include "runtime/page_stock.h"

#include <cstring>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace weir {

Pages PageStock::Take(std::size_t bytes) {
  if (bytes != kHugePageBytes || count_ == 0) return Pages(bytes);
  std::unique_lock lock(mutex_);
  if (!is_refilling_) {
    is_refilling_ = tasks_.Post(ThreadPool::Priority::kUrgent, [this] { Refill(); }).ok();
  }
  if (ready_.empty()) {
    lock.unlock();
    return Pages(bytes);
  }
  Pages pages = std::move(ready_.back());
  ready_.pop_back();
  return pages;
}

// One may come on top, since whoever gives one back mostly takes one next.
void PageStock::Recycle(Pages pages) {
  if (pages.size() != kHugePageBytes || count_ == 0) return;
  if (const std::lock_guard lock(mutex_); ready_.size() > count_) return;
  std::memset(pages.data(), 0, pages.size());
  const std::lock_guard lock(mutex_);
  if (ready_.size() <= count_) ready_.push_back(std::move(pages));
}

bool PageStock::IsLow() {
  const std::lock_guard lock(mutex_);
  return is_refilling_ = ready_.size() < count_;
}

// If memory runs out, it stops for good, and takers map their own.
void PageStock::Refill() {
  std::ignore = CatchOutOfMemory([&] {
    while (IsLow()) Recycle(Pages(kHugePageBytes));
    return Status();
  });
}

}  // namespace weir
