// Counts the events of each key and window, in one phase or, with salted keys, in two.

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/check.h"
#include "base/hash.h"
#include "tools/replay/window_task.h"
#include "weir/salting.h"
#include "weir/windows.h"

namespace weir::tool {
namespace {

using Instance = BackendJob::Instance;

class CountingTask : public WindowTask {
 public:
  CountingTask(Backend& backend, Output& output, std::size_t timers_at_a_time)
      : WindowTask(output), backend_(backend), timers_at_a_time_(timers_at_a_time) {}

  // Gives the output windows that the backend's watermark has closed. Returns whether more may be.
  virtual Result<bool> FireResults() = 0;

  void Divert(WindowSink<std::uint64_t> sink) { diverted_ = std::move(sink); }

 protected:
  Backend& backend() { return backend_; }
  std::size_t timers_at_a_time() const { return timers_at_a_time_; }

  Result<bool> FireAndFlush(auto& windows) {
    WEIR_ASSIGN_OR_RETURN(const std::size_t fired, windows.Fire(timers_at_a_time_));
    WEIR_RETURN_IF_ERROR(FlushRows());
    return fired == timers_at_a_time_;
  }

  WindowSink<std::uint64_t> ResultSink() {
    return [this](std::string_view key, Window window, std::uint64_t count) {
      return diverted_ ? diverted_(key, window, count) : Emit(key, window, count);
    };
  }

 private:
  Backend& backend_;
  const std::size_t timers_at_a_time_;
  WindowSink<std::uint64_t> diverted_;
};

class OnePhaseTask final : public CountingTask {
 public:
  using CountingTask::CountingTask;

  Status Declare(const WindowOptions& options) {
    WEIR_ASSIGN_OR_RETURN(windows_,
                          AggregatingWindows<Count>::Declare(backend(), options, ResultSink()));
    return {};
  }

  Status Process(const Batch& batch) override {
    WEIR_RETURN_IF_ERROR(batch.ForEach([this](const Event& event) -> Status {
      backend().AdvanceClock(TimeDomain::kEventTime, event.watermark);
      WEIR_RETURN_IF_ERROR(backend().SetKey(event.key));
      return CountLate(windows_->Add(event.time, {}));
    }));
    return FireResults().status();
  }

  Result<bool> FireResults() override { return FireAndFlush(*windows_); }

 private:
  std::optional<AggregatingWindows<Count>> windows_;
};

class TwoPhaseTask final : public CountingTask {
 public:
  using CountingTask::CountingTask;

  Status Declare(const WindowOptions& options) {
    const auto keep = [this](std::string_view key, Window window, std::uint64_t count) {
      partials_.Add({.key = key, .value = Encoded(Partial(window, count)), .input = kPartials});
      return Status();
    };
    WEIR_ASSIGN_OR_RETURN(first_, PartialWindows<Count>::Declare(backend(), options, keep));
    WEIR_ASSIGN_OR_RETURN(second_,
                          CombinedWindows<Count>::Declare(backend(), options, ResultSink()));
    return {};
  }

  Status Process(const Batch& batch) override {
    return batch.ForEach([this](const Event& event) -> Status {
      backend().AdvanceClock(TimeDomain::kEventTime, event.watermark);
      WEIR_RETURN_IF_ERROR(backend().SetKey(event.key, event.group));
      if (event.input != kPartials) return CountLate(first_->Add(event.time, {}));
      Partial partial;
      WEIR_CHECK(Decode(event.value, partial));
      return second_->Add(partial.first, partial.second);
    });
  }

  // Moves a bounded number of partial counts to `out`. Returns whether more may be due.
  Result<bool> FirePartials(Batch& out) {
    const std::size_t limit = std::min<std::size_t>(4096, timers_at_a_time());
    WEIR_ASSIGN_OR_RETURN(const std::size_t fired, first_->Fire(limit));
    out = std::exchange(partials_, {});
    return fired == limit;
  }

  Result<bool> FireResults() override { return FireAndFlush(*second_); }

 private:
  using Partial = std::pair<Window, std::uint64_t>;
  static constexpr std::uint32_t kPartials = 1;

  std::optional<PartialWindows<Count>> first_;
  std::optional<CombinedWindows<Count>> second_;
  Batch partials_;
};

class WindowCounts final : public BackendPipeline {
 public:
  WindowCounts(const PipelineContext& context, BackendJob& job) : context_(context), job_(job) {}

  Status Start(std::int64_t watermark) override {
    const ReplayOptions& options = context_.options;
    if (options.salt) {
      WEIR_ASSIGN_OR_RETURN(
          salter_, Salter::Create({*options.salt, options.parallelism, options.key_groups}));
    }
    WEIR_RETURN_IF_ERROR(job_.Start([&](Backend& backend) {
      backend.AdvanceClock(TimeDomain::kEventTime, watermark);
      return salter_ ? MakeTask<TwoPhaseTask>(backend) : MakeTask<OnePhaseTask>(backend);
    }));
    return WindowTask::WriteHeader(context_);
  }

  Status Send(const input::InputRow&, Event event) override {
    if (!salter_) return job_.Send(event);
    if (++sent_ % kEventsPerRound == 0) {
      // No snapshot can come within an event, so a limited disk leaves the rest for the next one.
      WEIR_RETURN_IF_ERROR(context_.options.local_disk ? SettleSome(event.watermark).status()
                                                       : Settle(event.watermark));
      WEIR_RETURN_IF_ERROR(SaltHotKeys());
    }
    event.group = salter_->Route(event.key);
    return job_.Send(event);
  }

  Status Settle(std::int64_t watermark) override {
    for (bool has_more = true; has_more;) {
      WEIR_ASSIGN_OR_RETURN(has_more, SettleSome(watermark));
    }
    return {};
  }

  // No result is given before all its partial counts have come.
  Result<bool> SettleSome(std::int64_t watermark) override {
    if (salter_) {
      WEIR_ASSIGN_OR_RETURN(const bool has_more, ExchangePartials(watermark));
      if (has_more) return true;
    }
    return OnEachTask(watermark,
                      [](std::uint32_t, CountingTask& task) { return task.FireResults(); });
  }

  Status Complete(Measurement& measurement) override {
    std::mutex mutex;
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](Instance& instance) {
      const std::lock_guard lock(mutex);
      static_cast<CountingTask&>(*instance.task).AddTo(measurement);
      return Status();
    }));
    WEIR_ASSIGN_OR_RETURN(measurement.keys, CountKeys());
    return {};
  }

  // The end of time makes every open window give its count.
  Status HandOver(Receiver receive) override {
    std::mutex mutex;
    const auto pass_on = [&](std::string_view key, Window window, std::uint64_t count) {
      const std::lock_guard lock(mutex);
      return receive(key, Encoded(HandedOverWindow(window, count)));
    };
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](Instance& instance) {
      static_cast<CountingTask&>(*instance.task).Divert(pass_on);
      return Status();
    }));
    return Settle(INT64_MAX);
  }

 private:
  static constexpr std::uint64_t kEventsPerRound = 8192;

  template <typename T>
  Result<std::unique_ptr<Task>> MakeTask(Backend& backend) const {
    auto task = std::make_unique<T>(backend, context_.output, job_.timers_at_a_time());
    WEIR_RETURN_IF_ERROR(task->Declare({.shape = *context_.options.window}));
    return task;
  }

  // Returns whether any of them has more to do.
  Result<bool> OnEachTask(std::int64_t watermark,
                          FunctionRef<Result<bool>(std::uint32_t instance, CountingTask&)> step) {
    std::atomic<bool> more = false;
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](Instance& instance) -> Status {
      instance.backend->AdvanceClock(TimeDomain::kEventTime, watermark);
      WEIR_ASSIGN_OR_RETURN(const bool has_more,
                            step(instance.index, static_cast<CountingTask&>(*instance.task)));
      if (has_more) more = true;
      return {};
    }));
    return more.load();
  }

  // Sends partial counts that are due to the instances that own their keys. Returns whether more
  // may be due.
  Result<bool> ExchangePartials(std::int64_t watermark) {
    std::vector<Batch> partials(context_.options.parallelism);
    const auto fire = [&](std::uint32_t instance, CountingTask& task) {
      return static_cast<TwoPhaseTask&>(task).FirePartials(partials[instance]);
    };
    WEIR_ASSIGN_OR_RETURN(const bool has_more, OnEachTask(watermark, fire));
    for (const Batch& batch : partials) {
      WEIR_RETURN_IF_ERROR(batch.ForEach([this](Event partial) {
        partial.group = salter_->Home(partial.key);
        return job_.Send(partial);
      }));
    }
    return has_more;
  }

  // A key is hot once it makes a quarter of an instance's fair share of the work.
  Status SaltHotKeys() {
    std::vector<Load> loads(context_.options.parallelism);
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](Instance& instance) {
      loads[instance.index] = instance.backend->load();
      return Status();
    }));
    salter_->SaltHotKeys(loads, 0.25 / context_.options.parallelism);
    return {};
  }

  // A key has an entry for each window, and a salted one has them in several groups.
  Result<std::uint64_t> CountKeys() {
    std::vector<std::uint64_t> hashes;
    WEIR_RETURN_IF_ERROR(job_.ForEachEntry([&](const StateEntry& entry) {
      if (entry.state->kind == StateKind::kEventTimers) return Status();
      const std::uint64_t hash = Hash64(entry.key);
      if (hashes.empty() || hashes.back() != hash) hashes.push_back(hash);
      return Status();
    }));
    std::ranges::sort(hashes);
    return hashes.size() - std::ranges::unique(hashes).size();
  }

  const PipelineContext context_;
  BackendJob& job_;
  std::optional<Salter> salter_;
  std::uint64_t sent_ = 0;
};

}  // namespace

std::unique_ptr<BackendPipeline> CountInWindows(const PipelineContext& context, BackendJob& job) {
  return std::make_unique<WindowCounts>(context, job);
}

std::int64_t WatermarkAfterEnd(const WindowShape& window, std::int64_t latest,
                               std::int64_t watermark) {
  if (window.kind == WindowShape::Kind::kSession) {
    // If the latest event was late itself, it closed nothing.
    if (latest + window.size - 1 <= watermark) return watermark;
    // An event at the last session's end would have joined it, and is late once its own has closed.
    return latest + 2 * window.size - 1;
  }
  const std::int64_t step = window.kind == WindowShape::Kind::kSliding ? window.slide : window.size;
  const std::int64_t start = latest - (latest % step + step) % step;
  return std::max(watermark, start + window.size - 1);
}

}  // namespace weir::tool
