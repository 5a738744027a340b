#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "base/hash.h"
#include "snapshot/object_store/object_store.h"

namespace weir {

// A stretch of a file whose hash is known. Every pass over it is checked, and one that has met a
// wrong bit fails with kCorruption in place of its last piece. So whoever has got all the bytes has
// got the right ones. For one thread at a time; the parts of one file may each have their own.
class CheckedRange {
 public:
  static Result<CheckedRange> Open(FileSystem& file_system, const LocalFile& file);

  std::uint64_t size() const { return size_; }

  // REQUIRES: `offset` is 0, which starts a pass, or where the last piece ended.
  Status Read(std::uint64_t offset, std::span<char> out);

  // One pass.
  Status ReadAll(FunctionRef<Status(std::uint64_t offset, std::string_view piece)> take,
                 const std::stop_token& cancel);

  // Takes one pass, which ties the parts' hashes to that of the whole. REQUIRES: part_bytes > 0.
  Result<std::vector<CheckedRange>> Split(std::uint64_t part_bytes, const std::stop_token& cancel);

 private:
  struct Source {
    std::unique_ptr<File> file;
    std::string path;
  };

  CheckedRange(std::shared_ptr<const Source> source, std::uint64_t begin, std::uint64_t size,
               const ContentHash& hash)
      : source_(std::move(source)), begin_(begin), size_(size), hash_(hash) {}

  std::shared_ptr<const Source> source_;
  std::uint64_t begin_;
  std::uint64_t size_;
  ContentHash hash_;
  ContentHasher pass_;
};

}  // namespace weir
