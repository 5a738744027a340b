#include "state/write_queue.h"

#include <span>
#include <utility>

namespace weir {

Status WriteQueue::ApplyAll() {
  const std::span waiting(writes_.data(), std::exchange(size_, 0));
  WEIR_RETURN_IF_ERROR(storage_.status());
  for (const Write& write : waiting) write.target->Prefetch(write);
  for (Write& write : waiting) WEIR_RETURN_IF_ERROR(write.target->Apply(write));
  return {};
}

}  // namespace weir
