// Keeps the latest row of each key, behind a write filter.

#include <algorithm>
#include <mutex>
#include <utility>

#include "tools/replay/row_task.h"
#include "tools/replay/time_filter.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

constexpr std::string_view kRows = "latest";

class LatestTask final : public RowTask {
 public:
  LatestTask(Backend& backend, RawValueState latest, std::optional<RawValueState> cleared,
             RowCodec row_codec, const PipelineContext& context)
      : RowTask(std::move(row_codec), context),
        backend_(backend),
        latest_(latest),
        cleared_(cleared),
        expires_(context.options.ttl.has_value()),
        checks_content_(ChecksContent(context.options.filter())) {
    if (ChecksTime(context.options.filter())) {
      filter_.clock = kFilterClock;
      if (context.options.restore) earlier_times_.emplace(context, codec());
    }
    filter_.skip_equal_bytes = checks_content_ && !earlier_times_;
    judging_filter_ = filter_;
    if (earlier_times_ || checks_content_) {
      judging_filter_.judge = [this](std::string_view stored, std::string_view) {
        return Judge(stored);
      };
    }
  }

  Status Process(const Batch& batch) override {
    WEIR_RETURN_IF_ERROR(batch.ForEach([this](const Event& event) {
      events_.push_back(event);
      keys_.push_back(event.key);
      return events_.size() < kPrefetchedKeys ? Status() : PutEvents();
    }));
    WEIR_RETURN_IF_ERROR(PutEvents());
    return FlushRows();
  }

  Result<HandedOverRow> HandOver(const StateEntry& entry) {
    if (entry.state->name == kCleared) {
      return HandedOverRow{.refreshed = entry.time, .accepted = DecodeFilterTime(entry.value)};
    }
    HandedOverRow row = {.value = std::string(entry.value), .refreshed = entry.time};
    if (!earlier_times_) return row;
    WEIR_RETURN_IF_ERROR(backend_.SetKey(entry.key));
    WEIR_ASSIGN_OR_RETURN(row.accepted, earlier_times_->Latest(latest_, entry.key, entry.value));
    return row;
  }

 private:
  static constexpr std::size_t kPrefetchedKeys = 64;

  Status PutEvents() {
    // A write without a filter looks at no file, and must not be made to wait for one.
    if (checks_content_ || filter_.clock) latest_.Prefetch(keys_);
    if (cleared_) cleared_->Prefetch(keys_);
    for (const Event& event : events_) WEIR_RETURN_IF_ERROR(Apply(event));
    events_.clear();
    keys_.clear();
    return {};
  }

  WriteOutcome Judge(std::string_view stored) {
    if (earlier_times_ && earlier_times_->RowMakesStale(stored, *current_)) {
      return WriteOutcome::kStale;
    }
    const bool is_unchanged = checks_content_ && IsUnchanged(stored, current_->value);
    return is_unchanged ? WriteOutcome::kUnchanged : WriteOutcome::kWritten;
  }

  Status Apply(const Event& event) {
    if (expires_) {
      backend_.AdvanceClock(TimeDomain::kEventTime, event.watermark);
      if (event.time != kNoTime) backend_.SetEventTime(event.time);
    }
    WEIR_RETURN_IF_ERROR(backend_.SetKey(event.key));
    if (event.input == kPartialRow) return PutPartial(event);
    return Removes(event) ? Clear(event) : Put(event);
  }

  Status PutPartial(Event event) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, latest_.Get());
    if (!stored) return Put(event);
    const std::string filled = codec().FillUnavailable(event.value, *stored);
    event.value = filled;
    return Put(event);
  }

  Status Clear(const Event& event) {
    if (event.input == kMoveOut) {
      WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, latest_.Get());
      if (!stored) return {};
    }
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> accepted, AcceptedTime(event.key));
    if (SkipsDelete(event, accepted)) return {};
    NoteCleared(event);
    WEIR_RETURN_IF_ERROR(latest_.Clear());
    if (!cleared_) return {};
    const std::optional<std::int64_t> stale_up_to = StaleUpToAfter(event);
    if (!stale_up_to) return cleared_->Clear();
    return cleared_->Put(Encoded(*stale_up_to));
  }

  Result<std::optional<std::int64_t>> ClearedTime() const {
    if (!cleared_) return std::optional<std::int64_t>();
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, cleared_->Get());
    return DecodeFilterTime(stored);
  }

  Result<std::optional<std::int64_t>> AcceptedTime(std::string_view key) {
    if (!filter_.clock) return std::optional<std::int64_t>();
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, latest_.Get());
    if (!stored) return ClearedTime();
    if (!earlier_times_) return latest_.FilterTime(kFilterClock);
    return earlier_times_->Latest(latest_, key, std::string(*stored));
  }

  Status Put(const Event& event) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> cleared_time, ClearedTime());
    if (cleared_time) {
      if (SkipsRowOfClearedKey(event, *cleared_time)) return {};
      WEIR_RETURN_IF_ERROR(cleared_->Clear());
    }
    current_ = &event;
    bool is_stale = false;
    if (earlier_times_) {
      WEIR_ASSIGN_OR_RETURN(is_stale, earlier_times_->ClockMakesStale(latest_, event));
    }
    const bool judges = NextWriteNeedsJudging() || earlier_times_;
    const RawWriteFilter& filter = is_stale ? count_as_stale_ : judges ? judging_filter_ : filter_;
    WEIR_ASSIGN_OR_RETURN(const auto outcome,
                          latest_.Put(event.value, filter, FilterTimeOf(event)));
    if (outcome == WriteOutcome::kWritten) NoteWritten(event);
    return {};
  }

  Backend& backend_;
  RawValueState latest_;
  std::optional<RawValueState> cleared_;
  RawWriteFilter filter_;  // With no judge, the backend has a shorter way.
  RawWriteFilter judging_filter_;
  const RawWriteFilter count_as_stale_ = {
      .judge = [](std::string_view, std::string_view) { return WriteOutcome::kStale; }};
  std::optional<EarlierTimes> earlier_times_;
  const bool expires_;
  const bool checks_content_;
  const Event* current_ = nullptr;
  std::vector<Event> events_;
  std::vector<std::string_view> keys_;
};

class LatestRows final : public BackendPipeline {
 public:
  LatestRows(const PipelineContext& context, BackendJob& job)
      : context_(context), job_(job), codec_(context.reader) {}

  Status Start(std::int64_t watermark) override {
    WEIR_ASSIGN_OR_RETURN(const StateDescriptor descriptor, Describe());
    WEIR_RETURN_IF_ERROR(job_.CheckRoomToDeclare(descriptor));
    WEIR_RETURN_IF_ERROR(job_.Start([&](Backend& backend) -> Result<std::unique_ptr<Task>> {
      backend.AdvanceClock(TimeDomain::kEventTime, watermark);
      WEIR_ASSIGN_OR_RETURN(const auto latest, RawValueState::Declare(backend, descriptor));
      std::optional<RawValueState> cleared;
      if (ChecksTime(context_.options.filter()) && context_.reader.may_delete()) {
        const StateDescriptor times = {.name = std::string(kCleared),
                                       .value_schema = SchemaOf<std::int64_t>(),
                                       .ttl = descriptor.ttl,
                                       .host_data = descriptor.host_data};
        WEIR_ASSIGN_OR_RETURN(cleared, RawValueState::Declare(backend, times));
      }
      return std::make_unique<LatestTask>(backend, latest, cleared, codec_, context_);
    }));
    return RowTask::WriteHeader(context_);
  }

  Status Send(const input::InputRow& row, Event event) override {
    // Only a pipe or a later header can bring a column that the reader did not find in advance.
    if (row.fields.size() > codec_.names().size()) [[unlikely]] {
      WEIR_RETURN_IF_ERROR(CollectCounts());
      codec_ = RowCodec(context_.reader);
      WEIR_RETURN_IF_ERROR(Start(event.watermark));
    }
    codec_.EncodeValue(row, value_);
    event.value = value_;
    return job_.Send(event);
  }

  Status ClearKeys(KeyTest test, Event event, FunctionRef<Status()> make_room) override {
    return job_.ForEachEntry([&](const StateEntry& entry) -> Status {
      if (entry.state->name != kRows || !test(entry.key)) return {};
      event.key = entry.key;
      event.group = entry.group;
      WEIR_RETURN_IF_ERROR(job_.Send(event));
      return make_room();
    });
  }

  Status Settle(std::int64_t watermark) override {
    return job_.ForEachInstance([&](BackendJob::Instance& instance) {
      instance.backend->AdvanceClock(TimeDomain::kEventTime, watermark);
      return Status();
    });
  }

  Status Complete(Measurement& measurement) override {
    WEIR_RETURN_IF_ERROR(CollectCounts());
    counts_.AddTo(measurement);
    return job_.ForEachEntry([&](const StateEntry& entry) {
      if (entry.state->name == kRows) measurement.AddKey(entry.key, entry.value);
      return Status();
    });
  }

  Status HandOver(Receiver receive) override {
    return job_.ForEachEntry([&](const StateEntry& entry) -> Status {
      if (entry.state->name == kCleared && !ChecksTime(context_.options.filter())) return {};
      auto& task = static_cast<LatestTask&>(job_.TaskOf(entry.group));
      WEIR_ASSIGN_OR_RETURN(const HandedOverRow row, task.HandOver(entry));
      return receive(entry.key, Encoded(row));
    });
  }

 private:
  Status CollectCounts() {
    std::mutex mutex;
    return job_.ForEachInstance([&](BackendJob::Instance& instance) {
      const std::lock_guard lock(mutex);
      static_cast<RowTask&>(*instance.task).AddTo(counts_);
      return Status();
    });
  }

  Result<StateDescriptor> Describe() const {
    // The names let the snapshot commands find a key's columns, which its tuple only numbers.
    StateDescriptor descriptor = {.name = std::string(kRows),
                                  .value_schema = codec_.ValueSchema(),
                                  .host_data = "key-columns:" + Encoded(KeyNames(context_.reader))};
    if (context_.options.ttl) descriptor.ttl = {*context_.options.ttl, TimeDomain::kEventTime};
    for (const std::string& name : context_.options.index) {
      const Result<std::size_t> column = context_.reader.selected().Find(name);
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
  RowCounts counts_;
  std::string value_;
};

}  // namespace

std::unique_ptr<BackendPipeline> KeepLatestRows(const PipelineContext& context, BackendJob& job) {
  return std::make_unique<LatestRows>(context, job);
}

}  // namespace weir::tool
