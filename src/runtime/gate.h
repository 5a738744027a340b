#pragma once

#include <atomic>
#include <mutex>

#include "weir/function_ref.h"

namespace weir {

// A lock for an owner that takes it all the time and a visitor that comes rarely. The owner pays a
// store and a load. The visitor pays for both, with a barrier that the kernel puts on every core.
class Gate {
 public:
  // The owner's stay inside. Stays may nest.
  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate), outer_(gate.inside_.load(std::memory_order_relaxed)) {
      gate.inside_.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (gate.contended_.load(std::memory_order_acquire)) [[unlikely]] {
        gate.AwaitVisitor();
      }
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { gate_.inside_.store(outer_, std::memory_order_release); }

   private:
    Gate& gate_;
    const bool outer_;
  };

  // The right to visit.
  using Turn = std::unique_lock<std::mutex>;

  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // It does not wait, so the result may be empty.
  Turn TryTurn() { return {mutex_, std::try_to_lock}; }

  // Runs `visit`, which must not throw, unless the owner is inside. An owner that comes meanwhile
  // waits.
  bool Visit(const Turn& turn, FunctionRef<void()> visit);

  // Returns once the turn that is held now, if any, has ended.
  [[gnu::cold]] void AwaitVisitor();

 private:
  std::atomic<bool> inside_ = false;
  // Always set where the kernel has no such barrier. The owner then passes through the mutex.
  std::atomic<bool> contended_;
  std::mutex mutex_;
};

}  // namespace weir
