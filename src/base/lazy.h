#pragma once

#include <atomic>
#include <memory>

#include "weir/status.h"

namespace weir {

// A value that is made when it is first needed, and made again next time if that fails.
// Thread-safe, without a lock: threads that come together each make one, and all use the first.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete if_made(); }

  const T* if_made() const { return value_.load(std::memory_order_acquire); }

  // `make` returns a Result<std::unique_ptr<T>>.
  Result<const T*> Get(const auto& make) const {
    const T* first = if_made();
    if (first != nullptr) return first;
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<T> made, make());
    return value_.compare_exchange_strong(first, made.get()) ? made.release() : first;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace weir
