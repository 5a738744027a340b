// Counts the events of each key and window in RocksDB.

#include <mutex>

#include "base/check.h"
#include "tools/baseline/window_counter.h"
#include "tools/replay/window_task.h"

namespace weir::tool {
namespace {

class BaselineWindowTask final : public WindowTask {
 public:
  BaselineWindowTask(BaselineJob::Instance& instance, const PipelineContext& context)
      : WindowTask(context.output),
        instance_(instance),
        counter_(instance.db, instance.groups, *context.options.window) {}

  Status Process(const Batch& batch) override {
    WEIR_RETURN_IF_ERROR(batch.ForEach([this](const Event& event) -> Status {
      const std::string key = instance_.db.KeyOf(event.group, event.key);
      if (event.input == kHandedOver) {
        HandedOverWindow open;
        WEIR_CHECK(Decode(event.value, open));
        counter_.AddToWindow(key, open.first, open.second);
        return {};
      }
      WEIR_RETURN_IF_ERROR(Advance(event.watermark));
      const Arrival arrival = counter_.Add(key, event.time);
      if (arrival != Arrival::kLate) {
        instance_.Count(event, sizeof(std::uint64_t), WriteOutcome::kWritten);
      }
      return CountLate(arrival);
    }));
    return FlushRows();
  }

  Status Settle(std::int64_t watermark) {
    WEIR_RETURN_IF_ERROR(Advance(watermark));
    return FlushRows();
  }

  std::uint64_t CountKeys() { return counter_.CountKeys(); }

 private:
  Status Advance(std::int64_t watermark) {
    Status status;
    counter_.Advance(watermark, [&](std::string_view key, Window window, std::uint64_t count) {
      if (status.ok()) status = Emit(key, window, count);
    });
    return status;
  }

  BaselineJob::Instance& instance_;
  baseline::WindowCounter counter_;
};

class BaselineWindowCounts final : public Pipeline {
 public:
  BaselineWindowCounts(const PipelineContext& context, BaselineJob& job)
      : context_(context), job_(job) {}

  Status Start(std::int64_t) override {
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      instance.task = std::make_unique<BaselineWindowTask>(instance, context_);
      return Status();
    }));
    return WindowTask::WriteHeader(context_);
  }

  Status Send(const input::InputRow&, Event event) override { return job_.Send(event); }

  Status Settle(std::int64_t watermark) override {
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      return static_cast<BaselineWindowTask&>(*instance.task).Settle(watermark);
    });
  }

  Status Complete(Measurement& measurement) override {
    std::mutex mutex;
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      auto& task = static_cast<BaselineWindowTask&>(*instance.task);
      const std::lock_guard lock(mutex);
      task.AddTo(measurement);
      measurement.keys += task.CountKeys();
      return Status();
    });
  }

 private:
  const PipelineContext context_;
  BaselineJob& job_;
};

}  // namespace

std::unique_ptr<Pipeline> CountInWindows(const PipelineContext& context, BaselineJob& job) {
  return std::make_unique<BaselineWindowCounts>(context, job);
}

}  // namespace weir::tool
