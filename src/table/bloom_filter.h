#pragma once

// The Bloom filter of a table file. It has each scope, which spares the scan of an absent map, and
// also each entry of a map and each clear. RocksDB's own filters take a microsecond to ask, through
// its cache; this one takes one cache line.
//
// It is stored in the file itself, in pages, as rows that sort after all key groups:
//
//   key = FF FF | lines in all u32 | page u32 | 00 00 00        row = up to 64 lines of 64 bytes
//
// A hash h has the line (h >> 32) * lines >> 32, of all pages' lines. Its bits
// there are the top 9 bits of x, for x = h times the 1st to 6th power of 0x9E3779B9, mod 2^32.

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/pages.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::bloom_filter {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr std::size_t kPageBytes = 64 * kLineBytes;

// What the filter of a file has if that file has a row under some key.
struct Hashes {
  Hashes(std::string_view row_key, std::size_t scope_size);

  std::uint64_t clear() const { return scope * 0x9E3779B97F4A7C15 + 1; }

  std::uint64_t scope;
  std::uint64_t row;  // That of the scope, unless the key is a map's or a clear.
};

std::string KeyOfPage(std::uint32_t lines, std::uint32_t page);
// Zero unless the key is that of a page.
std::uint32_t LinesInKey(std::string_view key);

// Where the hash's line starts in the whole filter.
inline std::size_t OffsetOf(std::uint64_t hash, std::uint32_t lines) {
  return ((hash >> 32) * lines >> 32) * kLineBytes;
}

bool LineMayHold(const char* line, std::uint64_t hash);

class Builder {
 public:
  // REQUIRES: keys ascend.
  void Add(std::string_view row_key, std::size_t scope_size);

  std::size_t bytes() const;

  // Yields the rows in key order.
  Status Finish(FunctionRef<Status(std::string_view key, std::string_view row)> write) const;

 private:
  BulkVector<std::uint64_t> hashes_;
  std::uint64_t last_scope_ = 0;
};

}  // namespace weir::bloom_filter
