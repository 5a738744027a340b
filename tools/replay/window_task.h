#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/replay/pipeline.h"

namespace weir::tool {

// What every task that counts in windows does with its results.
class WindowTask : public Task {
 public:
  explicit WindowTask(Output& output) : output_(output) {}

  static Status WriteHeader(const PipelineContext& context);

  // Adds what the task has seen. REQUIRES: the events and removals are counted.
  void AddTo(Measurement& measurement) const;

  std::uint64_t cleared_bytes() const override { return cleared_bytes_; }

 protected:
  Status Emit(std::string_view key, Window window, std::uint64_t count);
  Status FlushRows() { return output_.Write(rows_); }
  Status CountLate(const Result<Arrival>& arrival);

 private:
  Output& output_;
  std::string rows_;
  Measurement::Windows seen_;
  std::uint64_t cleared_bytes_ = 0;
};

}  // namespace weir::tool
