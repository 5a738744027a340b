#pragma once

#include <memory>

#include "weir/backend.h"

namespace weir {
class Lsm;
}

namespace weir::jni {

// Lets any thread end a backend's waits for a store, a drain or room on the disk, now and from now
// on. The backend is then good only for closing.
class Interrupter {
 public:
  explicit Interrupter(Backend& backend);

  void Interrupt() const;

 private:
  std::weak_ptr<Lsm> lsm_;
};

}  // namespace weir::jni
