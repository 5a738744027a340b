#include "tools/replay/replay.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "tools/baseline/window_counter.h"
#include "tools/common/console.h"
#include "tools/common/progress_bar.h"
#include "tools/common/units.h"
#include "tools/replay/bookmark.h"
#include "tools/replay/pipeline.h"
#include "tools/replay/row_codec.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

// So no key is too long: encoding at most doubles its fields, and ends each with a byte.
static_assert(2 * input::kMaxRowBytes + input::kMaxColumns <= kMaxKeyBytes);

JobOptions JobOptionsOf(const ReplayOptions& options, const std::optional<Snapshot>& restore,
                        const std::string& directory) {
  JobOptions job = {.backend = {.directory = directory,
                                .operator_id = "replay",
                                .parallelism = options.parallelism,
                                .key_groups = options.key_groups,
                                .key_hash = options.salt ? KeyHash::kHost : KeyHash::kXxh3,
                                .key_schema = KeySchema(options.key.size()),
                                .memory = MemoryBudget(options.memory)},
                    .position_schema = SchemaOf<Bookmark>(),
                    .restore = restore,
                    .snapshots = options.snapshots,
                    .estimate_uploads = options.compare};
  if (options.retain) job.repository.retain = *options.retain;
  return job;
}

class Replayer {
 public:
  Replayer(const ReplayOptions& options, input::RowReader reader, const std::string& label)
      : options_(options),
        reader_(std::move(reader)),
        progress_(label, /*streams_output=*/options.output == "-"),
        bookmark_(Bookmark::AtStart(options, reader_)),
        output_(options.discard_output ? std::nullopt : options.output) {}

  Status Open(const std::optional<Snapshot>& restore, const std::string& directory) {
    std::unique_ptr<BackendJob> weir;
    if (restore || !options_.write_through) {
      WEIR_ASSIGN_OR_RETURN(weir, OpenBackends(JobOptionsOf(options_, restore, directory)));
    }
    if (options_.write_through) return StartBaseline(directory, weir.get());
    BackendJob& job = *weir;
    job_ = std::move(weir);
    pipeline_ = MakePipeline(job, output_);
    WEIR_RETURN_IF_ERROR(pipeline_->Start(bookmark_.watermark));
    return job.Claim();  // Last, so that a run which is refused stops no other.
  }

  Result<ReplayResult> Execute() {
    ReplayResult result = {.key_names = bookmark_.key,
                           .first_row = reader_.position().rows,
                           .follows_end = latest_time_ && *latest_time_ <= bookmark_.watermark};
    const Result<bool> stopped = SendRows();
    if (!stopped.ok()) {
      // What came before a bad row still reaches the output, and its snapshots are completed.
      std::ignore = pipeline_->Settle(bookmark_.watermark);
      std::ignore = job_->AwaitSnapshots();
      return stopped.status();
    }
    // The end of the input closes every window, but expires no key.
    const bool closes_all = options_.window && !*stopped;
    WEIR_RETURN_IF_ERROR(pipeline_->Settle(closes_all ? INT64_MAX : bookmark_.watermark));
    if (closes_all) KeepWindowsClosed();
    WEIR_RETURN_IF_ERROR(output_.Close());
    WEIR_ASSIGN_OR_RETURN(result.measurement, job_->Finish(EncodedBookmark()));
    result.measurement.events = reader_.position().rows - result.first_row;
    WEIR_RETURN_IF_ERROR(pipeline_->Complete(result.measurement));
    result.skipped_lines = reader_.skipped_lines();
    result.stopped = *stopped;
    return result;
  }

 private:
  static constexpr std::uint64_t kRowsPerProgressUpdate = 1024;

  template <typename AnyJob>
  auto MakePipeline(AnyJob& job, Output& output) const
      -> decltype(KeepLatestRows(std::declval<PipelineContext>(), job)) {
    const PipelineContext context = {options_, reader_, bookmark_, output};
    return options_.window ? CountInWindows(context, job) : KeepLatestRows(context, job);
  }

  Result<std::unique_ptr<BackendJob>> OpenBackends(const JobOptions& job_options) {
    auto job = BackendJob::Open(job_options);
    if (!job_options.restore) return job;
    const std::string refusal = "cannot resume from " + Quote(job_options.restore->info().uri);
    if (job.status().code() == StatusCode::kIncompatible) {
      return Error(StatusCode::kIncompatible,
                   "{}: {}\nA resumed run needs the same --key and --max-parallelism, and --salt "
                   "only if the first run had it.",
                   refusal, job.status().message());
    }
    if (job.ok()) WEIR_RETURN_IF_ERROR(Resume(**job).WithContext(refusal));
    return job;
  }

  // With the state of `restored`, if there is one.
  Status StartBaseline(const std::string& directory, BackendJob* restored) {
    const int states = options_.window ? baseline::WindowCounter::StatesFor(*options_.window)
                                       : StatesForLatestRows(options_.filter());
    WEIR_ASSIGN_OR_RETURN(auto opened, BaselineJob::Open({.directory = directory,
                                                          .memory = options_.memory,
                                                          .states = states,
                                                          .key_groups = options_.key_groups,
                                                          .expires = options_.ttl.has_value()},
                                                         options_.parallelism));
    BaselineJob& job = *opened;
    job_ = std::move(opened);
    std::unique_ptr<BackendPipeline> source;
    if (restored != nullptr) {
      source = MakePipeline(*restored, nowhere_);
      WEIR_RETURN_IF_ERROR(source->Start(bookmark_.watermark));
    }
    pipeline_ = MakePipeline(job, output_);
    WEIR_RETURN_IF_ERROR(pipeline_->Start(bookmark_.watermark));
    if (source) {
      WEIR_RETURN_IF_ERROR(source->HandOver([&](std::string_view key, std::string_view value) {
        return job.Send({.key = key,
                         .value = value,
                         .group = Xxh3KeyGroup(key, options_.key_groups),
                         .input = kHandedOver});
      }));
    }
    return job.StartMeasuring();
  }

  Status Resume(BackendJob& job) {
    const Result<std::string> bytes = job.RestoredPosition();
    WEIR_RETURN_IF_ERROR(bytes.status());
    Bookmark saved;
    if (!Decode(*bytes, saved)) return {StatusCode::kCorruption, "its input position is damaged"};
    WEIR_RETURN_IF_ERROR(bookmark_.Continue(saved, options_));
    WEIR_RETURN_IF_ERROR(
        reader_.SkipTo({saved.rows, saved.fingerprint},
                       [this](const input::InputRow& row) { NoteTime(row.time); }));
    if (saved.is_of_format_1()) return FindEndOfFormat1(job);
    if (!saved.time || saved.time_fingerprint == bookmark_.time_fingerprint) return {};
    return Error(StatusCode::kIncompatible,
                 "this run reads other times from its first {} rows; it needs the same "
                 "--date-order, and the same unit of epoch times",
                 saved.rows);
  }

  // Its watermark does not show that the input had ended, but only the end leaves no window open.
  Status FindEndOfFormat1(BackendJob& job) {
    if (!options_.window) return {};
    WEIR_ASSIGN_OR_RETURN(const bool has_windows, job.HasKeyedState());
    if (!has_windows) KeepWindowsClosed();
    return {};
  }

  // If the file grows, its new events are late for the windows that its end has closed.
  void KeepWindowsClosed() {
    if (latest_time_) {
      bookmark_.watermark = WatermarkAfterEnd(*options_.window, *latest_time_, bookmark_.watermark);
    }
  }

  void NoteTime(input::Instant time) {
    if (!options_.time) return;
    latest_time_ = std::max(latest_time_.value_or(INT64_MIN), time.milliseconds);
    for (const std::int64_t part : {time.milliseconds, std::int64_t{time.nanoseconds}}) {
      bookmark_.time_fingerprint = input::ExtendFingerprint(*bookmark_.time_fingerprint, part);
    }
  }

  // Returns whether --stop-after ended it.
  Result<bool> SendRows() {
    const std::uint64_t last_row = options_.stop_after.value_or(UINT64_MAX);
    const std::uint64_t interval = options_.snapshot_every.value_or(UINT64_MAX);
    for (std::uint64_t rows = reader_.position().rows; rows < last_row;) {
      WEIR_ASSIGN_OR_RETURN(const input::InputRow* const row, reader_.Next());
      if (row == nullptr) return false;
      WEIR_RETURN_IF_ERROR(Send(*row));
      ++rows;
      if (rows % interval == 0 && rows < last_row) WEIR_RETURN_IF_ERROR(TakeSnapshot());
      if (rows % kRowsPerProgressUpdate == 0) {
        const input::ReadProgress read = reader_.progress();
        progress_.Update(read.bytes_read, read.total_bytes, FormatCount(rows, "event"));
      }
    }
    return true;
  }

  Status Send(const input::InputRow& row) {
    EncodeKey(row, reader_.selected().key, key_);
    if (!warned_of_spaces_) WarnOfSpaces(row);
    WEIR_RETURN_IF_ERROR(pipeline_->Send(row, {.key = key_,
                                               .time = row.time.milliseconds,
                                               .nanoseconds = row.time.nanoseconds,
                                               .watermark = bookmark_.watermark,
                                               .group = Xxh3KeyGroup(key_, options_.key_groups)}));
    NoteTime(row.time);
    if (options_.time) {
      const std::int64_t delay = options_.out_of_order.value_or(0);
      bookmark_.watermark = std::max(bookmark_.watermark, row.time.milliseconds - delay - 1);
    }
    return {};
  }

  // They are easy to overlook, and would split one key into two.
  void WarnOfSpaces(const input::InputRow& row) {
    for (const std::size_t column : reader_.selected().key) {
      const std::string_view text = row.fields[column];
      if (!text.starts_with(' ') && !text.ends_with(' ')) continue;
      progress_.Clear();
      PrintNote(fmt::format("warning: line {}: the spaces around {} count as part of the key",
                            row.line, Quote(text)));
      warned_of_spaces_ = true;
      return;
    }
  }

  // The output is ahead of every snapshot, so a resumed run may repeat rows but leaves none out.
  Status TakeSnapshot() {
    WEIR_RETURN_IF_ERROR(pipeline_->Settle(bookmark_.watermark));
    WEIR_RETURN_IF_ERROR(output_.Flush());
    return job_->TakeSnapshot(EncodedBookmark());
  }

  std::string EncodedBookmark() {
    bookmark_.rows = reader_.position().rows;
    bookmark_.fingerprint = reader_.position().fingerprint;
    return Encoded(bookmark_);
  }

  const ReplayOptions& options_;
  input::RowReader reader_;
  ProgressBar progress_;
  Bookmark bookmark_;
  std::optional<std::int64_t> latest_time_;  // Of all rows, also those of earlier runs.
  std::string key_;
  bool warned_of_spaces_ = false;
  Output output_;
  Output nowhere_{std::nullopt};
  std::unique_ptr<StreamJob> job_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

Result<ReplayResult> Replay(const ReplayOptions& options, std::unique_ptr<input::ByteSource> source,
                            const std::optional<Snapshot>& restore, const std::string& directory,
                            const std::string& label) {
  WEIR_ASSIGN_OR_RETURN(
      input::RowReader reader,
      input::RowReader::Open(std::move(source), {.key_columns = options.key,
                                                 .content_columns = options.content,
                                                 .time_column = options.time,
                                                 .date_order = options.date_order,
                                                 .encoding = options.encoding,
                                                 .find_all_columns = !options.window}));
  Replayer replayer(options, std::move(reader), label);
  WEIR_RETURN_IF_ERROR(replayer.Open(restore, directory));
  return replayer.Execute();
}

}  // namespace weir::tool
