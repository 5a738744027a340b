#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/work_directory.h"
#include "weir/function_ref.h"

namespace weir::query {

// Where work that is larger than memory goes.
struct Scratch {
  // A fresh folder under $TMPDIR or /tmp.
  static Result<Scratch> Create();

  std::shared_ptr<WorkDirectory> directory;
  std::size_t sort_bytes = 32 << 20;  // What each sorter may hold.
};

// Sorts records by the bytes of their keys, and keeps equal keys in the order in which they came.
// Memory is the scratch's `sort_bytes`, and a few times the largest record.
class Sorter {
 public:
  using Visitor = FunctionRef<Status(std::string_view key, std::string_view value)>;

  explicit Sorter(Scratch scratch) : scratch_(std::move(scratch)) {}

  Status Add(std::string_view key, std::string_view value);
  std::uint64_t size() const { return size_; }

  // Visits all records in order. The sorter is then empty, and may be used again.
  Status Drain(Visitor visit);

 private:
  struct Slot {
    std::size_t offset;
    std::size_t key_size;
    std::size_t value_size;
  };
  struct Spill {
    std::shared_ptr<const FileSource> file;
    int merges = 0;  // How often its records have been merged.
  };

  Status DrainMemory(Visitor visit);
  Status SpillMemory();
  Result<Spill> Write(FunctionRef<Status(Visitor)> produce) const;
  static Status Merge(std::span<const Spill> spills, Visitor visit);

  Scratch scratch_;
  std::string bytes_;
  std::vector<Slot> slots_;
  std::vector<Spill> spills_;  // Oldest first.
  std::uint64_t size_ = 0;
};

}  // namespace weir::query
