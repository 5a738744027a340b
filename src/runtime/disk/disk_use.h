#pragma once

namespace weir {

// What room on a limited disk is wanted for.
enum class DiskUse {
  kOptional,  // A page of a remote file, or a merge. It does not wait for room.
  kDrain,
  kSnapshot,
};

}  // namespace weir
