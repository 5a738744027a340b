#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

  // Starts to bring these bytes near, and returns at once. Reads that follow then overlap.
  virtual void WillRead(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}

  // The bytes that only a store has. Nullopt once all are on this machine, and checked.
  virtual std::optional<std::uint64_t> remote_bytes() const { return std::nullopt; }

  // Whether a complete snapshot has it, so that it need not stay on the disk.
  virtual bool has_confirmed_home() const { return false; }

  // Runs `read`, which reads and checks some bytes. While it finds damage that may have come on the
  // way from a store, it is run again a few times.
  auto Rereading(const auto& read) const {
    constexpr int kMaxTries = 4;
    auto result = read();
    for (int tries = 1; result.status().code() == StatusCode::kCorruption; ++tries) [[unlikely]] {
      if (tries == kMaxTries || !Distrust()) break;
      result = read();
    }
    return result;
  }
  // Drops what it has not checked itself. False if that cannot help.
  virtual bool Distrust() const { return false; }

  // These two fail with kCorruption if the file is another. The second reads all of it. For a fresh
  // copy, the message names the `original`.
  Status VerifySize(std::uint64_t size, std::optional<std::string_view> original = {}) const;
  Status Verify(std::uint64_t size, const ContentHash& hash,
                std::optional<std::string_view> original = {}) const;
};

}  // namespace weir
