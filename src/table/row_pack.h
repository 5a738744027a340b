#pragma once

// RocksDB spends more on an entry of a table than on a hundred bytes of it, so small rows go there
// in packs. An entry is one of these:
//
//   a row   under its own key
//   a pack  under a key that is at least that of its last row, and below the next entry's first
//
// docs/formats.md has the bytes.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/coding.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

// Turns ascending rows into ascending entries.
class RowPacker {
 public:
  using Sink = FunctionRef<Status(std::string_view key, std::string_view value)>;

  Status Add(std::string_view key, std::string_view row, Sink sink);
  Status Finish(Sink sink);

  std::string_view last_key() const { return {last_key_.data(), last_key_size_}; }

 private:
  Status Close(std::string_view key, Sink sink);

  std::vector<char> pack_;
  std::size_t size_ = 0;  // Zero between packs.
  std::vector<char> last_key_;
  std::size_t last_key_size_ = 0;
};

// Walks the rows of one entry, whose bytes must stay in place.
class RowUnpacker {
 public:
  // Next() then gives the first row.
  void Open(std::string_view key, std::string_view value);

  // False after the last row, and at a malformed one.
  bool Next();
  // Moves on to the first row whose key is not below the target.
  bool NextFrom(std::string_view target);
  bool malformed() const { return !in_.ok(); }

  std::string_view key() const { return key_; }
  std::string_view row() const { return row_; }

  void ReleaseIfLarge();

 private:
  ByteReader in_{{}};
  bool at_lone_row_ = false;
  std::string_view key_;
  std::string_view row_;
  std::vector<char> key_bytes_;
};

}  // namespace weir
