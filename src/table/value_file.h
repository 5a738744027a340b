#pragma once

// Large values are kept out of the table files, so that merging those does not write them again. A
// value file is nothing but payloads, each compressed on its own if that pays. The row stays in its
// table, with the flag kIndirect and a pointer for a payload:
//
//   pointer = file varint | offset varint | stored size varint | size varint | checksum u32
//           | earliest stamp of its elements, if the row is a stamped list

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "runtime/file_source.h"
#include "runtime/pages.h"
#include "table/row.h"
#include "table/table_info.h"

namespace weir {

struct ValuePointer {
  // Nullopt unless the bytes are an indirect row.
  static std::optional<ValuePointer> Parse(std::string_view bytes);
  // Replaces `out` with that row.
  void Write(std::string& out) const;

  Row row;                 // Its flags and stamp, as they are with the payload in place.
  std::uint64_t file = 0;  // A place in TableInfo::values.
  std::uint64_t offset = 0;
  std::uint64_t stored_size = 0;  // If it is less than the size, the bytes are an LZ4 block.
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;  // Of the stored bytes.
  std::int64_t earliest_stamp = 0;
};

class ValueFileWriter {
 public:
  explicit ValueFileWriter(std::unique_ptr<File> file) : file_(std::move(file)) {}

  // The caller fills in the pointer's file.
  Result<ValuePointer> Add(const Row& row);
  Result<StoredFile> Finish();

  std::uint64_t size() const { return written_ + buffer_.size(); }

 private:
  std::string_view Compress(std::string_view payload);
  Status Write(std::string_view bytes);

  std::unique_ptr<File> file_;
  ContentHasher hasher_;
  std::uint64_t written_ = 0;
  BulkString buffer_;
  BulkString compressed_;
  std::array<std::uint64_t, 64> unshrunk_in_a_row_ = {};  // By the bits in their size.
};

// Keeps its buffers from one value to the next.
class ValueReader {
 public:
  // The row with its payload in place, valid until the next call.
  Result<std::string_view> Read(const FileSource& file, const StoredFile& identity,
                                const ValuePointer& pointer);

  // Lets it read ahead where one value follows another, with so much memory for all files together.
  void AllowReadingAhead(std::size_t bytes) { max_ahead_bytes_ = bytes; }

  void ReleaseIfLarge();
  std::size_t bytes() const;

 private:
  // How far a file has been read.
  struct Track {
    ContentHash file;
    std::uint64_t start = 0;  // Of the values that have followed one another.
    std::uint64_t end = 0;
    std::uint64_t ahead_offset = 0;
    BulkVector<char> ahead;
  };

  // The stored bytes, or null if they are best read on their own.
  Result<const char*> ReadAhead(const FileSource& file, const StoredFile& identity,
                                const ValuePointer& pointer);

  BulkVector<char> stored_;
  BulkVector<char> row_;
  std::vector<Track> tracks_;
  std::size_t max_ahead_bytes_ = 0;
};

}  // namespace weir
