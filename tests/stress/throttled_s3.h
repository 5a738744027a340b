#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "snapshot/object_store/object_store.h"

namespace weir::stress {

// A bucket on loopback that throttles, damages requests, cuts replies short and loses them.
struct ThrottledS3 {
  static ThrottledS3 Start(std::uint64_t seed);

  std::shared_ptr<void> server;
  std::string uri;
  S3Settings settings;
};

}  // namespace weir::stress
