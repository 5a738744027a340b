#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "weir/cut.h"

namespace weir::jni {

// What Cut.java stands for. Each of its fetched files is a copy, which shares the stop.
struct HeldCut {
  Result<Cut> Wait() const { return pending.Wait(stop.get_token(), CutFiles::kAnywhere); }

  PendingCut pending;
  std::stop_source stop{};
  std::shared_ptr<const std::string> fetched{};
};

}  // namespace weir::jni
