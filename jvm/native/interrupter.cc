#include "interrupter.h"

#include "backend/instance.h"
#include "runtime/disk/patience.h"
#include "runtime/work_directory.h"

namespace weir::jni {

Interrupter::Interrupter(Backend& backend) : lsm_(Instance::Of(backend).storage.lsm()) {}

void Interrupter::Interrupt() const {
  const std::shared_ptr<Lsm> lsm = lsm_.lock();
  if (!lsm) return;
  const Status reason(StatusCode::kCancelled, "the backend is closed");
  lsm->Fail(reason);
  lsm->home().directory->patience().End(reason);
}

}  // namespace weir::jni
