#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "runtime/pages.h"
#include "runtime/thread_pool.h"

namespace weir {

// A few huge pages that are resident already. The first touch of one may take many milliseconds, if
// the kernel has to compact memory or a hypervisor has to find some. So once a page has been taken,
// a thread of the pool touches the next. Thread-safe.
class PageStock {
 public:
  PageStock(ThreadPool& threads, std::size_t count) : count_(count), tasks_(threads) {}

  // Pages of any size, which need not come from the stock.
  Pages Take(std::size_t bytes);
  // Keeps them if they are of use. REQUIRES: all their bytes may be written.
  void Recycle(Pages pages);

 private:
  bool IsLow();
  void Refill();

  const std::size_t count_;
  std::mutex mutex_;
  std::vector<Pages> ready_;
  bool is_refilling_ = false;
  ThreadPool::Group tasks_;
};

// For those who may have no stock.
inline Pages TakePages(PageStock* stock, std::size_t bytes) {
  return stock != nullptr ? stock->Take(bytes) : Pages(bytes);
}

}  // namespace weir
