#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lsm/table_ref.h"
#include "table/read_hints.h"

namespace weir {

// Look-ups and scans that are about to be made. Each is a chain of reads that depend on each other:
// a file's tail, its filter and index, a block of rows, a large value. The plan takes all chains a
// link at a time, so together they wait as long as one. It yields no rows, and so cannot make a
// result wrong: the reads that follow just find their bytes near.
//
// The references must outlive it. For one thread.
class ReadPlan {
 public:
  explicit ReadPlan(ReadHints::Local local = ReadHints::Local::kSkip) : hints_(local) {}

  // The files come newest first. Unless `every_version` is set, the first with the key ends it.
  void AddLookUp(std::span<const TableRef* const> files, const Probe& probe, bool every_version);
  // What Clears() reads.
  void AddClear(Run run, const Probe& probe);
  // The start of a scan of rows, from a key to the end of its scope.
  void AddScan(const TableRef& ref, const Probe& from);
  // Up to so many blocks from a key on, while their keys begin with `prefix_size` bytes of it.
  void AddBlocks(const TableRef& ref, std::string_view from, std::size_t prefix_size,
                 std::size_t blocks);

  // Returns once the blocks of rows are on their way.
  Status Start();
  // Waits for those blocks that tell what else is needed, and returns once that is on its way.
  Status Follow();

  bool met_slow_read() const { return hints_.met_slow_read(); }

 private:
  // A read in one file.
  struct Step {
    const TableRef* ref = nullptr;
    std::optional<std::uint64_t> hash;  // For the filter.
    bool filter_is_exact = false;       // The hash is that of this row and no other.
    std::size_t key_offset = 0;
    std::size_t key_size = 0;
    std::size_t prefix_size = 0;  // Zero unless it is a scan.
    std::size_t blocks = 1;
    bool is_excluded = false;  // By the filter.
  };
  // Steps of which only the first that finds its row is needed.
  struct Chain {
    std::size_t first = 0;
    std::size_t first_unhinted = 0;
    std::size_t end = 0;
  };

  std::string_view KeyOf(const Step& step) const {
    return std::string_view(keys_).substr(step.key_offset, step.key_size);
  }
  bool Takes(const Table& table) const;
  void Append(Step step, std::string_view key, bool starts_chain);
  void AddAlone(const Step& step, std::string_view key);
  Status HintBlocks(Chain& chain);
  Status Follow(Chain& chain);
  Result<bool> HintValues(const Step& step);

  ReadHints hints_;
  std::string keys_;
  std::vector<Step> steps_;
  std::vector<Chain> chains_;
  TableCursor cursor_;
};

}  // namespace weir
