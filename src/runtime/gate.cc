#include "runtime/gate.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/check.h"

namespace weir {
namespace {

bool Membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool HasBarrier() {
  static const bool kRegistered = Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return kRegistered;
}

}  // namespace

Gate::Gate() : contended_(!HasBarrier()) {}

void Gate::AwaitVisitor() { const std::lock_guard lock(mutex_); }

bool Gate::Visit(const Turn& turn, FunctionRef<void()> visit) {
  WEIR_CHECK(turn.owns_lock() && turn.mutex() == &mutex_);
  if (inside_.load(std::memory_order_relaxed)) return false;  // It spares the barrier.
  contended_.store(true, std::memory_order_relaxed);
  // After the barrier, either the owner's entry shows here, or the owner will see the flag.
  const bool alone = (!HasBarrier() || Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) &&
                     !inside_.load(std::memory_order_acquire);
  if (alone) visit();
  contended_.store(!HasBarrier(), std::memory_order_release);
  return alone;
}

}  // namespace weir
