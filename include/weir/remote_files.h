#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir {

// The files of a snapshot, read where the host has stored them. A backend keeps it for as long as
// it may need one of them, and at most until it is closed. Weir calls it from many threads at once,
// and checks all that it returns. It must not throw, use the backend or own a Cut.
class RemoteFiles {
 public:
  virtual ~RemoteFiles() = default;

  // Fills `out` from the file with this CutFile::id, and returns soon after `cancel` fires. A
  // missing file is kNotFound, and one that ends too early kCorruption. Weir tries again after
  // kIoError, until BackendOptions::deadline.
  virtual Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
                      const std::stop_token& cancel) = 0;

  // Names the file in messages.
  virtual std::string PlaceOf(std::string_view id) const { return std::string(id); }
};

}  // namespace weir
