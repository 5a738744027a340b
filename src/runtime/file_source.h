#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/hash.h"
#include "weir/status.h"

namespace weir {

// A file that no longer changes, wherever it is: in a working directory, or in an object store.
class FileSource {
 public:
  virtual ~FileSource() = default;

  // Where it is, for messages. For a file on this machine, it is its path.
  virtual const std::string& path() const = 0;
  virtual Result<std::uint64_t> Size() const = 0;
  // Fills all of `out`; a file that ends before is an error.
  virtual Status ReadAt(std::uint64_t offset, std::span<char> out) const = 0;

  // These two fail with kCorruption if the file is another. The second reads all of it.
  Status VerifySize(std::uint64_t size) const;
  Status Verify(std::uint64_t size, const ContentHash& hash) const;
};

}  // namespace weir
