#include "tools/replay/replay.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/progress_bar.h"
#include "tools/common/units.h"
#include "tools/replay/pipeline.h"
#include "tools/replay/row_codec.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

// Where a run is in its input, and the flags that give the state its meaning. Snapshots store it.
struct Bookmark {
  std::uint64_t rows = 0;
  std::uint64_t fingerprint = 0;
  std::int64_t watermark = INT64_MIN;
  std::vector<std::string> key;
  std::optional<std::string> time;
  std::optional<std::string> window;
  WEIR_FIELDS(Bookmark, rows, fingerprint, watermark, key, time, window);
};

Status CheckSameFlag(std::string_view flag, const std::optional<std::string>& before,
                     const std::optional<std::string>& now) {
  if (before == now) return {};
  const auto spell = [&](const std::optional<std::string>& value) {
    return value ? fmt::format("{} {}", flag, Quote(*value)) : fmt::format("no {}", flag);
  };
  return Error(StatusCode::kIncompatible, "it was taken with {}, but this run has {}",
               spell(before), spell(now));
}

std::string JoinColumns(const std::vector<std::string>& names) {
  std::string list;
  input::AppendCsvRow(std::vector<std::string_view>(names.begin(), names.end()), list);
  list.pop_back();
  return list;
}

JobOptions JobOptionsOf(const ReplayOptions& options, const std::optional<Snapshot>& restore,
                        const std::string& directory) {
  JobOptions job = {.backend = {.directory = directory,
                                .operator_id = "replay",
                                .parallelism = options.parallelism,
                                .key_groups = options.key_groups,
                                .key_hash = options.salt ? KeyHash::kHost : KeyHash::kXxh3,
                                .key_schema = KeySchema(options.key.size()),
                                .memory = MemoryBudget(options.memory),
                                .write_through = options.write_through},
                    .position_schema = SchemaOf<Bookmark>(),
                    .restore = restore,
                    .snapshots = options.snapshots,
                    .estimate_uploads = options.compare};
  if (options.retain) job.repository.retain = *options.retain;
  return job;
}

class Run {
 public:
  Run(const ReplayOptions& options, input::RowReader reader, const std::string& label)
      : options_(options),
        reader_(std::move(reader)),
        progress_(label, /*streams_output=*/options.output == "-"),
        output_(options.output) {
    bookmark_.key = KeyNames(reader_);
    if (const auto time = reader_.selected().time)
      bookmark_.time = reader_.columns().names()[*time];
    if (options.window) bookmark_.window = options.window->ToString();
  }

  Status Open(JobOptions job_options) {
    const bool resumes = job_options.restore.has_value();
    const std::string refusal =
        resumes ? "cannot resume from " + Quote(job_options.restore->info().uri) : "";
    auto job = ParallelJob::Open(std::move(job_options));
    if (resumes && job.status().code() == StatusCode::kIncompatible) {
      return Error(StatusCode::kIncompatible,
                   "{}: {}\nA resumed run needs the same --key and --max-parallelism, and --salt "
                   "only if the first run had it.",
                   refusal, job.status().message());
    }
    WEIR_ASSIGN_OR_RETURN(job_, std::move(job));
    if (resumes) WEIR_RETURN_IF_ERROR(Resume().WithContext(refusal));

    const PipelineContext context = {options_, reader_, *job_, output_};
    pipeline_ = options_.window ? CountInWindows(context) : KeepLatestRows(context);
    return pipeline_->Start(bookmark_.watermark);
  }

  Result<ReplayResult> Execute() {
    ReplayResult result = {.key_names = bookmark_.key, .first_row = reader_.position().rows};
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

  Status Resume() {
    const Result<std::string> bytes = job_->RestoredPosition();
    WEIR_RETURN_IF_ERROR(bytes.status());
    Bookmark saved;
    if (!Decode(*bytes, saved)) return {StatusCode::kCorruption, "its input position is damaged"};
    WEIR_RETURN_IF_ERROR(
        CheckSameFlag("--key", JoinColumns(saved.key), JoinColumns(bookmark_.key)));
    WEIR_RETURN_IF_ERROR(CheckSameFlag("--window", saved.window, bookmark_.window));
    // Stored times mean nothing beside those of another column, and a TTL must start from one.
    if (saved.time || options_.ttl) {
      WEIR_RETURN_IF_ERROR(CheckSameFlag("--time", saved.time, bookmark_.time));
    }
    if (options_.stop_after.value_or(saved.rows) < saved.rows) {
      return Error(StatusCode::kInvalidArgument,
                   "it is already at row {}, and --stop-after counts from the start of the file",
                   saved.rows);
    }
    bookmark_.watermark = saved.watermark;
    return reader_.SkipTo({saved.rows, saved.fingerprint});
  }

  // Returns whether --stop-after ended it.
  Result<bool> SendRows() {
    const std::uint64_t last_row = options_.stop_after.value_or(UINT64_MAX);
    const std::uint64_t interval = options_.snapshot_every.value_or(UINT64_MAX);
    for (std::uint64_t rows = reader_.position().rows; rows < last_row;) {
      WEIR_ASSIGN_OR_RETURN(const input::Row* const row, reader_.Next());
      if (row == nullptr) return false;
      WEIR_RETURN_IF_ERROR(Send(*row));
      ++rows;
      if (rows % interval == 0 && rows < last_row) WEIR_RETURN_IF_ERROR(TakeSnapshot());
      if (rows % kRowsPerProgressUpdate == 0) {
        const input::Progress read = reader_.progress();
        progress_.Update(read.bytes_read, read.total_bytes, FormatCount(rows, "event"));
      }
    }
    return true;
  }

  Status Send(const input::Row& row) {
    EncodeKey(row, reader_.selected().key, key_);
    if (key_.size() > kMaxKeyBytes) [[unlikely]] {
      return reader_.AtLine(
          row.line, Error(StatusCode::kLimitExceeded, "the key has {} bytes, and the limit is {}",
                          key_.size(), kMaxKeyBytes));
    }
    if (!warned_of_spaces_) WarnOfSpaces(row);
    WEIR_RETURN_IF_ERROR(pipeline_->Send(row, {.key = key_,
                                               .time = row.time,
                                               .watermark = bookmark_.watermark,
                                               .group = Xxh3KeyGroup(key_, options_.key_groups)}));
    const std::int64_t delay = options_.out_of_order.value_or(0);
    if (options_.time && row.time > INT64_MIN + delay) {
      bookmark_.watermark = std::max(bookmark_.watermark, row.time - delay - 1);
    }
    return {};
  }

  // They are easy to overlook, and would split one key into two.
  void WarnOfSpaces(const input::Row& row) {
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
  std::string key_;
  bool warned_of_spaces_ = false;
  Output output_;
  std::unique_ptr<ParallelJob> job_;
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
                                                 .find_all_columns = !options.window}));
  Run run(options, std::move(reader), label);
  WEIR_RETURN_IF_ERROR(run.Open(JobOptionsOf(options, restore, directory)));
  return run.Execute();
}

}  // namespace weir::tool
