#pragma once

#include <cstddef>
#include <cstdint>

namespace weir {

// Work is counted in bytes: those that an operation handles, and these.
inline constexpr std::int64_t kWorkOfAnOperation = 96;

// What a backend has done since it last reported.
struct Activity {
  std::uint64_t work = 0;
  // It watches a sample of the rows that it has evicted of late. These are their bytes now, and the
  // work that it took to bring back those that were needed again.
  std::size_t watched_bytes = 0;
  std::uint64_t regretted_work = 0;
};

// Estimates what more memory would save a backend, from averages that fade with time.
class Appetite {
 public:
  // `budget` sets the scale of time: memory cannot change hands faster than work can fill it.
  explicit Appetite(std::size_t budget) : budget_(static_cast<double>(budget)) {}

  // `elapsed` is the work of all backends since the last call.
  void Record(const Activity& activity, std::uint64_t elapsed);

  // The work that a further byte would save, in a unit of time.
  double miss_gain() const;
  // Its part of all work, from 0 to 1.
  double pace() const { return time_ > 0 ? work_ / time_ : 0; }
  // Silence for longer than this is more than a wait for its turn.
  std::uint64_t patience() const;

 private:
  const double budget_;
  double time_ = 0;
  double work_ = 0;
  double watched_ = 0;  // Bytes, times how long they were watched.
  double regretted_work_ = 0;
  double longest_silence_ = 0;
};

}  // namespace weir
