// Keeps the latest row of each key, behind a write filter.

#include <algorithm>
#include <utility>

#include "tools/replay/pipeline.h"
#include "tools/replay/row_codec.h"
#include "tools/replay/time_filter.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

class LatestTask final : public Task {
 public:
  LatestTask(Backend& backend, RawValueState latest, RowCodec codec, const PipelineContext& context)
      : backend_(backend),
        latest_(latest),
        codec_(std::move(codec)),
        decoder_(codec_),
        expires_(context.options.ttl.has_value()),
        checks_content_(ChecksContent(context.options.filter())),
        output_(context.output) {
    if (ChecksTime(context.options.filter())) {
      filter_.clock = kFilterClock;
      if (context.options.restore) earlier_times_.emplace(context, codec_);
    }
    if (earlier_times_ || (checks_content_ && !codec_.all_is_content())) {
      filter_.judge = [this](std::string_view stored, std::string_view) { return Judge(stored); };
    } else {
      filter_.skip_equal_bytes = checks_content_;
    }
  }

  Status Process(const Batch& batch) override {
    WEIR_RETURN_IF_ERROR(batch.ForEach([this](const Event& event) {
      events_.push_back(event);
      keys_.push_back(event.key);
      return events_.size() < kPrefetchedKeys ? Status() : PutEvents();
    }));
    WEIR_RETURN_IF_ERROR(PutEvents());
    return output_.Write(rows_);
  }

  Result<HandedOverRow> HandOver(const StateEntry& entry) {
    HandedOverRow row = {.value = std::string(entry.value), .refreshed = entry.time};
    if (!earlier_times_) return row;
    WEIR_RETURN_IF_ERROR(backend_.SetKey(entry.key));
    WEIR_ASSIGN_OR_RETURN(row.accepted, earlier_times_->Latest(latest_, entry.key, entry.value));
    return row;
  }

 private:
  static constexpr std::size_t kPrefetchedKeys = 32;

  Status PutEvents() {
    latest_.Prefetch(keys_);
    for (const Event& event : events_) WEIR_RETURN_IF_ERROR(Put(event));
    events_.clear();
    keys_.clear();
    return {};
  }

  WriteOutcome Judge(std::string_view stored) {
    if (earlier_times_ && earlier_times_->RowMakesStale(stored, *current_)) {
      return WriteOutcome::kStale;
    }
    const bool is_unchanged = checks_content_ && (stored == current_->value ||
                                                  codec_.SameContent(stored, current_->value));
    return is_unchanged ? WriteOutcome::kUnchanged : WriteOutcome::kWritten;
  }

  Status Put(const Event& event) {
    current_ = &event;
    if (expires_) {
      backend_.AdvanceClock(TimeDomain::kEventTime, event.watermark);
      backend_.SetEventTime(event.time);
    }
    WEIR_RETURN_IF_ERROR(backend_.SetKey(event.key));
    bool is_stale = false;
    if (earlier_times_) {
      WEIR_ASSIGN_OR_RETURN(is_stale, earlier_times_->ClockMakesStale(latest_, event));
    }
    WEIR_ASSIGN_OR_RETURN(
        const auto outcome,
        latest_.Put(event.value, is_stale ? count_as_stale_ : filter_, FilterTimeOf(event)));
    if (outcome == WriteOutcome::kWritten && output_.wanted()) {
      input::AppendCsvRow(decoder_.Decode(event.key, event.value), rows_);
    }
    return {};
  }

  Backend& backend_;
  RawValueState latest_;
  RawWriteFilter filter_;
  const RawWriteFilter count_as_stale_ = {
      .judge = [](std::string_view, std::string_view) { return WriteOutcome::kStale; }};
  const RowCodec codec_;
  RowCodec::Decoder decoder_;
  std::optional<EarlierTimes> earlier_times_;
  const bool expires_;
  const bool checks_content_;
  const Event* current_ = nullptr;
  Output& output_;
  std::vector<Event> events_;
  std::vector<std::string_view> keys_;
  std::string rows_;
};

class LatestRows final : public BackendPipeline {
 public:
  LatestRows(const PipelineContext& context, BackendJob& job)
      : context_(context), job_(job), codec_(context.reader) {}

  Status Start(std::int64_t watermark) override {
    WEIR_ASSIGN_OR_RETURN(const StateDescriptor descriptor, Describe());
    WEIR_RETURN_IF_ERROR(job_.Start([&](Backend& backend) -> Result<std::unique_ptr<Task>> {
      backend.AdvanceClock(TimeDomain::kEventTime, watermark);
      WEIR_ASSIGN_OR_RETURN(const auto latest, RawValueState::Declare(backend, descriptor));
      return std::make_unique<LatestTask>(backend, latest, codec_, context_);
    }));
    return context_.output.WriteHeader(codec_.names());
  }

  Status Send(const input::InputRow& row, Event event) override {
    // Only a pipe or a later header can bring a column that the reader did not find in advance.
    if (row.fields.size() > codec_.names().size()) [[unlikely]] {
      codec_ = RowCodec(context_.reader);
      WEIR_RETURN_IF_ERROR(Start(event.watermark));
    }
    codec_.EncodeValue(row, value_);
    event.value = value_;
    return job_.Send(event);
  }

  Status Settle(std::int64_t watermark) override {
    return job_.ForEachInstance([&](BackendJob::Instance& instance) {
      instance.backend->AdvanceClock(TimeDomain::kEventTime, watermark);
      return Status();
    });
  }

  Status Complete(Measurement& measurement) override {
    return job_.ForEachEntry([&](const StateEntry& entry) {
      measurement.AddKey(entry.key, entry.value);
      return Status();
    });
  }

  Status HandOver(Receiver receive) override {
    return job_.ForEachEntry([&](const StateEntry& entry) -> Status {
      auto& task = static_cast<LatestTask&>(job_.TaskOf(entry.group));
      WEIR_ASSIGN_OR_RETURN(const HandedOverRow row, task.HandOver(entry));
      return receive(entry.key, Encoded(row));
    });
  }

 private:
  Result<StateDescriptor> Describe() const {
    // The names let the snapshot commands find a key's columns, which its tuple only numbers.
    StateDescriptor descriptor = {.name = "latest",
                                  .value_schema = codec_.ValueSchema(),
                                  .host_data = "key-columns:" + Encoded(KeyNames(context_.reader))};
    if (context_.options.ttl) descriptor.ttl = {*context_.options.ttl, TimeDomain::kEventTime};
    for (const std::string& name : context_.options.index) {
      const Result<std::size_t> column = context_.reader.columns().Find(name);
      if (!column.ok()) return column.status().WithContext("--index");
      std::string path = codec_.FieldPath(*column);
      if (std::ranges::count(descriptor.indexed_fields, path) > 0) continue;
      descriptor.indexed_fields.push_back(std::move(path));
    }
    return descriptor;
  }

  const PipelineContext context_;
  BackendJob& job_;
  RowCodec codec_;
  std::string value_;
};

}  // namespace

std::unique_ptr<BackendPipeline> KeepLatestRows(const PipelineContext& context, BackendJob& job) {
  return std::make_unique<LatestRows>(context, job);
}

}  // namespace weir::tool
