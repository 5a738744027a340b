#pragma once

// A Bloom filter of the scopes in a table file. Holding scopes rather than keys, it also spares the
// scan of an absent map. RocksDB's own filters take a microsecond to ask, through its cache; this
// one takes one cache line.
//
// It is stored in the file itself, in pages, as rows that sort after all key groups:
//
//   key = FF FF | lines in all u32 | page u32 | 00 00 00        row = up to 64 lines of 64 bytes
//
// With h = XXH3-64 of the scope, its line is (h >> 32) * lines >> 32, of all pages' lines. Its bits
// there are the top 9 bits of x, for x = h times the 1st to 6th power of 0x9E3779B9, mod 2^32.

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/pages.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::scope_filter {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr std::size_t kPageBytes = 64 * kLineBytes;

std::uint64_t HashOf(std::string_view row_key);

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
  void Add(std::string_view row_key);

  // Yields the rows in key order.
  Status Finish(FunctionRef<Status(std::string_view key, std::string_view row)> write) const;

 private:
  BulkVector<std::uint64_t> hashes_;
};

}  // namespace weir::scope_filter
