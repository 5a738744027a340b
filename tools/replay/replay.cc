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
#include "tools/replay/event_sender.h"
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
                    .estimate_uploads = options.compare,
                    // The baseline too loads its state before it is measured.
                    .download_first = options.compare};
  if (options.local_disk) job.backend.local_disk = DiskBudget(*options.local_disk);
  if (options.retain) job.repository.retain = *options.retain;
  return job;
}

input::RowReaderOptions ReaderOptionsOf(const ReplayOptions& options) {
  return {.key_columns = options.key,
          .content_columns = options.content,
          .ignored_columns = options.ignore,
          .time_column = options.time,
          .other_columns = options.index,
          .date_order = options.date_order,
          .encoding = options.encoding,
          .format = options.format,
          .separator = options.separator,
          .header = options.columns,
          .find_all_columns = !options.window};
}

std::string RefusalOf(const Snapshot& snapshot) {
  return "cannot resume from " + Quote(snapshot.info().uri);
}

struct Restored {
  std::unique_ptr<BackendJob> job;
  Bookmark bookmark;
};

Result<Restored> Restore(const JobOptions& options) {
  Result<std::unique_ptr<BackendJob>> job = BackendJob::Open(options);
  const std::string refusal = RefusalOf(*options.restore);
  if (job.status().code() == StatusCode::kIncompatible) {
    return Error(StatusCode::kIncompatible,
                 "{}: {}\nA resumed run needs the same --key and --max-parallelism, and --salt "
                 "only if the first run had it.",
                 refusal, job.status().message());
  }
  WEIR_RETURN_IF_ERROR(job.status());
  Restored restored = {*std::move(job)};
  const Result<std::string> bytes = restored.job->RestoredPosition();
  WEIR_RETURN_IF_ERROR(bytes.status().WithContext(refusal));
  if (Decode(*bytes, restored.bookmark)) return restored;
  return Error(StatusCode::kCorruption, "{}: its input position is damaged", refusal);
}

class Replayer {
 public:
  Replayer(const ReplayOptions& options, input::RowReader reader, const std::string& label)
      : options_(options),
        reader_(std::move(reader)),
        progress_(label, /*streams_output=*/options.output == "-"),
        interval_(options.snapshot_every.value_or(SnapshotInterval())),
        bookmark_(Bookmark::AtStart(options, reader_)),
        output_(options.discard_output ? std::nullopt : options.output, options.output_format()) {}

  Status Open(const JobOptions& job_options, std::optional<Restored> restored) {
    std::unique_ptr<BackendJob> weir;
    if (restored) {
      WEIR_RETURN_IF_ERROR(Resume(*restored).WithContext(RefusalOf(*job_options.restore)));
      weir = std::move(restored->job);
    } else if (!options_.write_through) {
      WEIR_ASSIGN_OR_RETURN(weir, BackendJob::Open(job_options));
    }
    bookmark_.MoveTo(reader_);
    if (options_.write_through) return StartBaseline(job_options.backend.directory, weir.get());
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
    EventSender sender({options_, reader_, bookmark_, output_}, *job_, *pipeline_);
    const Result<bool> stopped = SendRows(sender);
    if (!stopped.ok()) {
      // What came before a bad row still reaches the output, and its snapshots are completed.
      std::ignore = pipeline_->Settle(bookmark_.watermark);
      std::ignore = job_->AwaitSnapshots();
      return stopped.status();
    }
    bookmark_.MoveTo(reader_);
    // The end of the input closes every window, but expires no key.
    const bool closes_all = options_.window && !*stopped;
    if (closes_all) KeepWindowsClosed();
    WEIR_RETURN_IF_ERROR(Settle(closes_all ? INT64_MAX : bookmark_.watermark));
    WEIR_RETURN_IF_ERROR(output_.Close());
    WEIR_ASSIGN_OR_RETURN(result.measurement, job_->Finish(Encoded(bookmark_)));
    result.measurement.events = reader_.position().rows - result.first_row;
    result.measurement.removals = sender.removals();
    WEIR_RETURN_IF_ERROR(pipeline_->Complete(result.measurement));
    result.skipped_lines = reader_.skipped_lines();
    result.warning = reader_.warning();
    result.uncompared = UncomparedColumns();
    result.intervals = survey_.Choose(result.measurement.events);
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

  Status Resume(const Restored& restored) {
    const Bookmark& saved = restored.bookmark;
    WEIR_RETURN_IF_ERROR(bookmark_.Continue(saved, options_));
    WEIR_RETURN_IF_ERROR(
        reader_.SkipTo({saved.rows, saved.fingerprint}, [this](const input::InputRow& row) {
          if (options_.time && row.has_time) NoteTime(row.time);
        }));
    bookmark_.MoveTo(reader_);
    WEIR_RETURN_IF_ERROR(bookmark_.CheckReadAlike(saved));
    return saved.is_of_format_1() ? FindEndOfFormat1(*restored.job) : Status();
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
    latest_time_ = std::max(latest_time_.value_or(INT64_MIN), time.milliseconds);
    for (const std::int64_t part : {time.milliseconds, std::int64_t{time.nanoseconds}}) {
      bookmark_.time_fingerprint = input::ExtendFingerprint(*bookmark_.time_fingerprint, part);
    }
  }

  // Returns whether --stop-after ended it.
  Result<bool> SendRows(EventSender& sender) {
    const std::uint64_t last_row = options_.stop_after.value_or(UINT64_MAX);
    const std::uint64_t every = interval_.events > 0 ? interval_.events : UINT64_MAX;
    // Until a row is sent whole, the bookmark is before it, and a resumed run sends it again.
    const auto make_room = [this] {
      return job_->NeedsSnapshot() ? SettleAndSnapshot() : Status();
    };
    for (std::uint64_t rows = bookmark_.rows; rows < last_row;) {
      WEIR_ASSIGN_OR_RETURN(const input::InputRow* const row, reader_.Next());
      if (row == nullptr) return false;
      const bool has_time = options_.time && row->has_time;
      if (has_time && BeginsInterval(row->time.milliseconds))
        WEIR_RETURN_IF_ERROR(SettleAndSnapshot());
      if (!warned_of_spaces_) WarnOfSpaces(*row);
      WEIR_RETURN_IF_ERROR(sender.Send(*row, make_room));
      if (has_time) Advance(row->time);
      bookmark_.MoveTo(reader_);
      ++rows;
      if ((rows % every == 0 || job_->NeedsSnapshot()) && rows < last_row) {
        WEIR_RETURN_IF_ERROR(SettleAndSnapshot());
      }
      if (rows % kRowsPerProgressUpdate == 0) {
        const input::ReadProgress read = reader_.progress();
        progress_.Update(read.bytes_read, read.total_bytes, FormatCount(rows, "event"));
      }
    }
    return true;
  }

  // Whether the time, which is that of the next row, ends an interval in which this run sent any.
  bool BeginsInterval(std::int64_t time) {
    if (time < next_snapshot_time_) return false;
    const std::int64_t next = interval_.NextAfter(std::max(time, latest_time_.value_or(time)));
    return std::exchange(next_snapshot_time_, next) != INT64_MIN;
  }

  void Advance(input::Instant time) {
    NoteTime(time);
    if (options_.compare) survey_.NoteLatestTime(*latest_time_);
    const std::int64_t delay = options_.out_of_order.value_or(0);
    bookmark_.watermark = std::max(bookmark_.watermark, time.milliseconds - delay - 1);
  }

  // They are easy to overlook, and would split one key into two.
  void WarnOfSpaces(const input::InputRow& row) {
    for (const std::size_t column : reader_.selected().key) {
      const std::string_view text = row.fields[column];
      if (!text.starts_with(' ') && !text.ends_with(' ')) continue;
      progress_.Clear();
      PrintNote(fmt::format("warning: {}: the spaces around {} count as part of the key",
                            reader_.Whereabouts(), Quote(text)));
      warned_of_spaces_ = true;
      return;
    }
  }

  // Closing many windows writes much. A run that resumes in between closes the rest.
  Status Settle(std::int64_t watermark) {
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const bool has_more, pipeline_->SettleSome(watermark));
      if (!has_more) return {};
      if (job_->NeedsSnapshot()) WEIR_RETURN_IF_ERROR(TakeSnapshot());
    }
  }

  Status SettleAndSnapshot() {
    WEIR_RETURN_IF_ERROR(Settle(bookmark_.watermark));
    return TakeSnapshot();
  }

  // The output is ahead of every snapshot, so a resumed run may repeat rows but leaves none out.
  Status TakeSnapshot() {
    WEIR_RETURN_IF_ERROR(output_.Flush());
    return job_->TakeSnapshot(Encoded(bookmark_));
  }

  // They are named in the report, lest it seem to be about whole lines.
  std::vector<std::string> UncomparedColumns() const {
    const input::ColumnSelection& selected = reader_.selected();
    std::vector<std::string> names;
    for (std::size_t column = 0; column < reader_.columns().size(); ++column) {
      const bool is_named = column == selected.time || std::ranges::count(selected.key, column) > 0;
      if (is_named || !selected.IsAboutMessage(column) || selected.IsContent(column)) continue;
      names.push_back(reader_.columns().names()[column]);
    }
    return names;
  }

  const ReplayOptions& options_;
  input::RowReader reader_;
  ProgressBar progress_;
  const SnapshotInterval interval_;
  std::int64_t next_snapshot_time_ = INT64_MIN;
  IntervalSurvey survey_;
  Bookmark bookmark_;
  std::optional<std::int64_t> latest_time_;  // Of all rows, also those of earlier runs.
  bool warned_of_spaces_ = false;
  Output output_;
  Output nowhere_;
  std::unique_ptr<StreamJob> job_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

Result<ReplayResult> Replay(const ReplayOptions& options, input::ByteSources sources,
                            const std::optional<Snapshot>& restore, const std::string& directory,
                            const std::string& label) {
  const JobOptions job_options = JobOptionsOf(options, restore, directory);
  input::RowReaderOptions reading = ReaderOptionsOf(options);
  std::optional<Restored> restored;
  if (restore) {
    WEIR_ASSIGN_OR_RETURN(restored, Restore(job_options));
    restored->bookmark.Steer(reading);
  }
  WEIR_ASSIGN_OR_RETURN(auto reader, input::RowReader::Open(std::move(sources), reading));
  Replayer replayer(options, std::move(reader), label);
  WEIR_RETURN_IF_ERROR(replayer.Open(job_options, std::move(restored)));
  return replayer.Execute();
}

}  // namespace weir::tool
