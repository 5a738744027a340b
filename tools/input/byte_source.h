#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/status.h"

namespace weir::input {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Waits for at least one byte and returns how many it stored. Returns 0 only at the end.
  // REQUIRES: !out.empty()
  virtual Result<std::size_t> Read(std::span<char> out) = 0;
};

// In bytes of the file as it is stored, before any decompression.
struct ReadProgress {
  std::uint64_t bytes_read = 0;
  std::optional<std::uint64_t> total_bytes;  // Unknown for a pipe.
};

// The raw bytes of an input. The readers decompress and decode them.
class ByteSource : public ByteStream {
 public:
  // What messages call the input. Safe to print.
  virtual std::string name() const = 0;

  virtual ReadProgress progress() const = 0;

  // The same bytes from their start, or null if they can be read only once.
  virtual std::unique_ptr<ByteSource> Reopen() const = 0;
};

using ByteSources = std::vector<std::unique_ptr<ByteSource>>;

// What messages call them together. REQUIRES: !sources.empty()
std::string NameOf(const ByteSources& sources);

// A file, or standard input for "-".
Result<std::unique_ptr<ByteSource>> OpenSource(const std::string& path);

// Bytes in memory that behave like a pipe which delivers at most `bytes_per_read` at a time.
std::unique_ptr<ByteSource> StringSource(std::string bytes, std::size_t bytes_per_read = SIZE_MAX);

}  // namespace weir::input
