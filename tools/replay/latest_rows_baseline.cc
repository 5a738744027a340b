// Keeps the latest row of each key in RocksDB, as a job does whose store has no filters: it reads
// and compares for itself, and keeps the time filter's times in a second state. Under a TTL each
// value starts with the time of its last refresh, as in Flink.

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/check.h"
#include "base/coding.h"
#include "tools/replay/row_task.h"
#include "tools/replay/time_filter.h"

namespace weir::tool {
namespace {

constexpr int kRowFamily = 0;
constexpr int kAcceptedTimes = 1;

class BaselineLatestTask final : public RowTask {
 public:
  BaselineLatestTask(BaselineJob::Instance& instance, RowCodec row_codec,
                     const PipelineContext& context)
      : RowTask(std::move(row_codec), context),
        instance_(instance),
        db_(instance.db),
        filter_(context.options.filter()),
        ttl_(context.options.ttl) {}

  Status Process(const Batch& batch) override {
    WEIR_RETURN_IF_ERROR(batch.ForEach([this](const Event& event) {
      key_ = db_.KeyOf(event.group, event.key);
      if (event.input == kHandedOver) {
        Restore(event.value);
      } else {
        Advance(event.watermark);
        Removes(event) ? Clear(event) : Offer(event);
      }
      return db_.status();
    }));
    return FlushRows();
  }

  Status ClearKeys(KeyTest test, Event event) {
    Status status;
    db_.Scan(kRowFamily, "", "", [&](std::string_view key, std::string_view stored) {
      key_ = key;
      event.key = key.substr(db_.group_bytes());
      event.group = db_.GroupOf(key);
      if (Live(stored) && test(event.key)) Clear(event);
      status = FlushRows();
      return status.ok();
    });
    return status;
  }

  void Advance(std::int64_t watermark) {
    if (!ttl_ || watermark < INT64_MIN + *ttl_) return;
    expired_up_to_ = std::max(expired_up_to_, watermark - *ttl_);
    db_.ExpireUpTo(expired_up_to_);
  }

  // Adds the keys and rows that are alive.
  void AddKeysTo(Measurement& measurement) {
    db_.Scan(kRowFamily, "", "", [&](std::string_view key, std::string_view stored) {
      if (const auto row = Live(stored))
        measurement.AddKey(key.substr(db_.group_bytes()), row->value);
      return true;
    });
  }

 private:
  struct Stamped {
    std::string_view value;
    std::int64_t refreshed = INT64_MIN;
  };

  void Restore(std::string_view handed_over) {
    HandedOverRow row;
    WEIR_CHECK(Decode(handed_over, row));
    if (row.value) Put(kRowFamily, {*row.value, row.refreshed});
    if (row.accepted) Put(kAcceptedTimes, {Encoded(*row.accepted), row.refreshed});
  }

  void Offer(Event event) {
    std::string filled;
    if (const auto stored = event.input == kPartialRow ? Get(kRowFamily) : std::nullopt) {
      filled = codec().FillUnavailable(event.value, stored->value);
      event.value = filled;
    }
    const bool judges = NextWriteNeedsJudging();
    const WriteOutcome outcome =
        IsStale(event) ? WriteOutcome::kStale : PutIfChanged(event, judges);
    instance_.Count(event, event.value.size(), outcome);
    if (outcome == WriteOutcome::kWritten) NoteWritten(event);
  }

  void Clear(const Event& event) {
    if (event.input == kMoveOut && !Get(kRowFamily)) return;
    if (SkipsDelete(event, AcceptedTime())) return;
    db_.Delete(kRowFamily, key_);
    if (ChecksTime(filter_)) RememberClear(event);
    instance_.CountClear(event);
    NoteCleared(event);
  }

  void RememberClear(const Event& event) {
    if (const std::optional<std::int64_t> stale_up_to = StaleUpToAfter(event)) {
      Put(kAcceptedTimes, {Encoded(*stale_up_to), std::max(event.time, event.watermark)});
      instance_.CountBytes(event, sizeof *stale_up_to, /*accepted=*/true);
    } else {
      db_.Delete(kAcceptedTimes, key_);
    }
  }

  std::optional<std::int64_t> AcceptedTime() {
    const std::optional<Stamped> stored = ChecksTime(filter_) ? Get(kAcceptedTimes) : std::nullopt;
    return stored ? DecodeFilterTime(stored->value) : std::nullopt;
  }

  bool IsStale(const Event& event) {
    const std::optional<std::int64_t> accepted = AcceptedTime();
    return accepted && FilterTimeOf(event) <= *accepted;
  }

  WriteOutcome PutIfChanged(const Event& event, bool judges) {
    const bool compares = ChecksContent(filter_);
    const std::optional<Stamped> stored = compares || ttl_ ? Get(kRowFamily) : std::nullopt;
    const bool is_unchanged =
        compares && stored &&
        (judges ? IsUnchanged(stored->value, event.value) : stored->value == event.value);
    const std::int64_t refreshed =
        std::max({event.time, event.watermark, stored ? stored->refreshed : INT64_MIN});
    if (!is_unchanged) {
      Put(kRowFamily, {event.value, refreshed});
    } else if (ttl_ && refreshed > stored->refreshed) {
      Put(kRowFamily, {stored->value, refreshed});
    }
    if (ChecksTime(filter_)) Put(kAcceptedTimes, {Encoded(FilterTimeOf(event)), refreshed});
    return is_unchanged ? WriteOutcome::kUnchanged : WriteOutcome::kWritten;
  }

  std::optional<Stamped> Live(std::string_view stored) const {
    if (!ttl_) return Stamped{stored};
    const std::int64_t refreshed = LoadTime(stored.data());
    if (refreshed <= expired_up_to_) return std::nullopt;
    return Stamped{stored.substr(kTimeBytes), refreshed};
  }

  std::optional<Stamped> Get(int state) {
    const std::optional<std::string_view> stored = db_.Get(state, key_);
    return stored ? Live(*stored) : std::nullopt;
  }

  void Put(int state, const Stamped& entry) {
    stamped_.clear();
    if (ttl_) AppendTime(entry.refreshed, stamped_);
    db_.Put(state, key_, ttl_ ? stamped_.append(entry.value) : entry.value);
  }

  BaselineJob::Instance& instance_;
  baseline::Database& db_;
  const Filter filter_;
  const std::optional<std::int64_t> ttl_;
  std::int64_t expired_up_to_ = INT64_MIN;
  std::string key_;
  std::string stamped_;
};

class BaselineLatestRows final : public Pipeline {
 public:
  BaselineLatestRows(const PipelineContext& context, BaselineJob& job)
      : context_(context), job_(job), codec_(context.reader) {}

  Status Start(std::int64_t) override {
    WEIR_RETURN_IF_ERROR(job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      instance.task = std::make_unique<BaselineLatestTask>(instance, codec_, context_);
      return Status();
    }));
    return RowTask::WriteHeader(context_);
  }

  Status Send(const input::InputRow& row, Event event) override {
    if (row.fields.size() > codec_.names().size()) [[unlikely]] {
      WEIR_RETURN_IF_ERROR(AddNewColumns());
      WEIR_RETURN_IF_ERROR(Start(event.watermark));
    }
    codec_.EncodeValue(row, value_);
    event.value = value_;
    return job_.Send(event);
  }

  Status ClearKeys(KeyTest test, Event event, FunctionRef<Status()>) override {
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      return static_cast<BaselineLatestTask&>(*instance.task).ClearKeys(test, event);
    });
  }

  Status Settle(std::int64_t watermark) override {
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      static_cast<BaselineLatestTask&>(*instance.task).Advance(watermark);
      return Status();
    });
  }

  Status Complete(Measurement& measurement) override {
    WEIR_RETURN_IF_ERROR(ForEachTask([&](BaselineLatestTask& task) {
      task.AddKeysTo(measurement);
      task.AddTo(counts_);
    }));
    counts_.AddTo(measurement);
    return {};
  }

 private:
  // One at a time.
  Status ForEachTask(FunctionRef<void(BaselineLatestTask&)> visit) {
    std::mutex mutex;
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      const std::lock_guard lock(mutex);
      visit(static_cast<BaselineLatestTask&>(*instance.task));
      return Status();
    });
  }

  Status AddNewColumns() {
    WEIR_RETURN_IF_ERROR(ForEachTask([&](BaselineLatestTask& task) { task.AddTo(counts_); }));
    const RowCodec earlier = std::exchange(codec_, RowCodec(context_.reader));
    const std::string added = codec_.FieldsAddedSince(earlier);
    return job_.ForEachInstance([&](BaselineJob::Instance& instance) {
      instance.db.Scan(kRowFamily, "", "", [&](std::string_view key, std::string_view stored) {
        instance.db.Put(kRowFamily, key, std::string(stored) + added);
        return true;
      });
      return Status();
    });
  }

  const PipelineContext context_;
  BaselineJob& job_;
  RowCodec codec_;
  RowCounts counts_;
  std::string value_;
};

}  // namespace

int StatesForLatestRows(Filter filter) { return ChecksTime(filter) ? 2 : 1; }

std::unique_ptr<Pipeline> KeepLatestRows(const PipelineContext& context, BaselineJob& job) {
  return std::make_unique<BaselineLatestRows>(context, job);
}

}  // namespace weir::tool
