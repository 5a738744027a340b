#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "runtime/file_source.h"

namespace weir {

// Ranges of files that are about to be read. Those that lie close together are asked for as one.
class ReadHints {
 public:
  // What to do about files on this machine, where a hint costs as much as a read of the page cache.
  enum class Local {
    kSkip,
    kIfSlow,  // It times a few small reads to find out.
    kHint,    // It times them too, for met_slow_read().
  };

  explicit ReadHints(Local local = Local::kSkip) : local_(local) {}

  bool takes_local_files() const { return local_ != Local::kSkip; }
  bool met_slow_read() const { return met_slow_read_; }

  // What is added from here on is for another look-up or scan.
  void NextReader() { ++reader_; }
  // The file must stay until the next Send().
  void Add(const FileSource& file, std::uint64_t offset, std::uint64_t size);
  // Starts the reads of all that was added since the last call, and does not wait for them.
  Status Send();

 private:
  struct Source {
    const FileSource* file;
    bool is_remote;
  };
  struct Range {
    std::size_t source;
    std::uint64_t begin;
    std::uint64_t end;
    std::size_t turn;  // What is needed first is asked for first.
    std::size_t last_reader;
    std::size_t readers = 1;

    friend auto operator<=>(const Range&, const Range&) = default;
  };

  void JoinNeighbours();
  Status TimeLocalReads();

  const Local local_;
  bool met_slow_read_ = false;
  std::size_t reader_ = 0;
  // Ranges go by these numbers and not by addresses, so that their order is the same in every run.
  std::vector<Source> sources_;
  std::unordered_map<const FileSource*, std::size_t> numbers_;
  std::vector<Range> ranges_;
};

}  // namespace weir
