#pragma once

#include <set>

#include "core/helpers.h"
#include "support/failing_files.h"
#include "weir/timers.h"

namespace weir::test {

inline std::uint64_t Mixed(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 + 1;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// As Noise(), but cheap for a few bytes.
inline std::string Random(std::size_t size, std::uint64_t seed) {
  std::string bytes;
  for (seed = Mixed(seed); bytes.size() < size;) Encode(Mixed(++seed), bytes);
  bytes.resize(size);
  return bytes;
}

// One instance without threads, so that its counters are the same on every run.
class MeteredJob {
 public:
  explicit MeteredJob(std::size_t memory, BackendOptions options = {}, Seams seams = {})
      : budget(memory), job_(1, WithBudget(std::move(options)), WithFiles(seams)) {}

  Backend& operator*() { return job_[0]; }
  Backend* operator->() { return &job_[0]; }

  void SetKey(std::uint64_t key) { Must(job_[0].SetKey(Encoded(key))); }
  RawValueState Value(const char* name) {
    return Must(RawValueState::Declare(**this, {.name = name}));
  }
  RawListState List(const char* name) {
    return Must(RawListState::Declare(**this, {.name = name}));
  }
  RawMapState Map(const char* name) { return Must(RawMapState::Declare(**this, {.name = name})); }
  TimerQueue Timers() { return Must(TimerQueue::Declare(**this, {.name = "timers"}, kEvent)); }

  // Returns the snapshot's size. Compaction then catches up, as in the time until the next.
  std::uint64_t Snapshot() {
    std::set<std::string> files;
    std::uint64_t bytes = 0;
    const Cut cut = Must(Must(job_[0].Snapshot()).Wait());
    for (const CutFile& file : cut.files()) {
      bytes += file.size;
      uploaded += stored_.contains(file.id) ? 0 : file.size;
      files.insert(file.id);
    }
    stored_ = std::move(files);
    Must(job_[0].Flush());
    return bytes;
  }

  // All handles become invalid.
  void Restart() { job_.Restore(job_.Snapshot(), 1); }

  Metrics metrics() { return job_[0].metrics(); }
  std::uint64_t written() { return metrics().bytes_drained + metrics().bytes_compacted; }
  std::uint64_t file_reads() const { return files_.reads(); }
  std::uint64_t bytes_read() const { return files_.bytes_read(); }

  const MemoryBudget budget;
  std::uint64_t uploaded = 0;

 private:
  BackendOptions WithBudget(BackendOptions options) const {
    options.memory = budget;
    return options;
  }
  Seams WithFiles(Seams seams) {
    seams.file_system = &files_;
    seams.threads = false;
    return seams;
  }

  FailingFiles files_;
  TestJob job_;
  std::set<std::string> stored_;
};

}  // namespace weir::test
