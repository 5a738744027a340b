#include "tools/inspect/flink/savepoint.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "tools/inspect/flink/entry_decoder.h"
#include "tools/inspect/flink/state_header.h"
#include "tools/inspect/flink/state_stream.h"

namespace weir::flink {
namespace {

using Visitor = FunctionRef<Status(const Entry&)>;

const KeyGroupsHandle* KeyGroupsOf(const SubtaskMetadata& subtask) {
  return std::get_if<KeyGroupsHandle>(&subtask.keyed);
}

const IncrementalHandle* FilesOf(const SubtaskMetadata& subtask) {
  return std::get_if<IncrementalHandle>(&subtask.keyed);
}

KeyGroupRange GroupsOf(const SubtaskMetadata& subtask) {
  if (const auto* keyed = KeyGroupsOf(subtask)) return keyed->groups;
  return FilesOf(subtask) != nullptr ? FilesOf(subtask)->groups : KeyGroupRange();
}

// A job has one backend, so the first handle speaks for all. The State Processor API may have added
// operators in the canonical format.
Result<bool> IsWrittenBy(BackendFiles& files, const Metadata& metadata) {
  bool recognized = false;
  for (const OperatorMetadata& op : metadata.operators) {
    for (const SubtaskMetadata& subtask : op.subtasks) {
      if (const auto* keyed = KeyGroupsOf(subtask); keyed && !keyed->canonical) return false;
      if (recognized || FilesOf(subtask) == nullptr) continue;
      WEIR_ASSIGN_OR_RETURN(recognized, files.Recognizes(*FilesOf(subtask)));
      if (!recognized) return false;
    }
  }
  return recognized;
}

std::vector<const StreamHandle*> StreamsOf(const Metadata& metadata) {
  std::vector<const StreamHandle*> streams;
  for (const OperatorMetadata& op : metadata.operators) {
    for (const SubtaskMetadata& subtask : op.subtasks) {
      if (const auto* keyed = KeyGroupsOf(subtask)) streams.push_back(&keyed->stream);
      if (const auto* files = FilesOf(subtask)) {
        for (const auto& file : files->shared_files) streams.push_back(&file.stream);
        for (const auto& file : files->private_files) streams.push_back(&file.stream);
      }
      if (subtask.operator_state) streams.push_back(&subtask.operator_state->stream);
    }
  }
  return streams;
}

// What the checkpoint is, unless it is a canonical savepoint.
std::optional<std::string_view> OtherKind(const Metadata& metadata) {
  if (metadata.purpose == Metadata::Purpose::kNativeSavepoint) return "a native savepoint";
  const bool checkpoint = metadata.purpose == Metadata::Purpose::kCheckpoint;
  bool has_records_in_flight = false;
  bool has_canonical_state = false;
  for (const OperatorMetadata& op : metadata.operators) {
    for (const SubtaskMetadata& subtask : op.subtasks) {
      if (std::holds_alternative<IncrementalHandle>(subtask.keyed)) {
        return checkpoint ? "an incremental checkpoint"
                          : "an incremental checkpoint or a native savepoint";
      }
      if (const auto* keyed = KeyGroupsOf(subtask); keyed != nullptr && !keyed->canonical) {
        return checkpoint ? "a full checkpoint"
                          : "a full checkpoint or a savepoint in its backend's own format";
      }
      has_records_in_flight |= subtask.in_flight_bytes > 0;
      has_canonical_state |= KeyGroupsOf(subtask) != nullptr;
    }
  }
  // `weir export` keeps them.
  if (has_records_in_flight && !has_canonical_state) return "an unaligned checkpoint";
  return checkpoint ? std::optional("a checkpoint") : std::nullopt;
}

Status ForEachSubtask(const Metadata& metadata, const Selection& selection,
                      FunctionRef<Status(const OperatorMetadata&, const SubtaskMetadata&)> visit) {
  for (const OperatorMetadata& op : metadata.operators) {
    if (selection.operator_name && op.name() != *selection.operator_name) continue;
    for (const SubtaskMetadata& subtask : op.subtasks) WEIR_RETURN_IF_ERROR(visit(op, subtask));
  }
  return {};
}

// Takes a subtask's streams apart. Each header comes before the entries that refer to it.
class SubtaskReader {
 public:
  SubtaskReader(const SubtaskReader&) = delete;
  SubtaskReader& operator=(const SubtaskReader&) = delete;

  // The first header that could not be understood.
  const Status& hidden() const { return hidden_; }

  Status Read(const OperatorMetadata& op, const SubtaskMetadata& subtask,
              const Selection& selection) {
    const KeyGroupRange groups = selection.groups;
    place_ = fmt::format("operator {}, subtask {}", Quote(op.name()), subtask.index);
    const KeyGroupsHandle* keyed = KeyGroupsOf(subtask);
    if (keyed != nullptr && !keyed->groups.Intersect(groups).empty()) {
      WEIR_RETURN_IF_ERROR(ReadStream(keyed->stream, ReadKeyedHeader, [&](Input& in) {
        return ReadKeyedEntries(in, *keyed, header_, op.max_parallelism, groups,
                                [&](const KeyedEntry& entry) { return OnKeyed(entry); });
      }));
    }
    if (const auto* handle = FilesOf(subtask);
        handle && !handle->groups.Intersect(groups).empty()) {
      WEIR_RETURN_IF_ERROR(ReadFiles(*handle, selection).WithContext(place_));
    }
    if (!subtask.operator_state) return {};
    return ReadStream(subtask.operator_state->stream, ReadOperatorHeader, [&](Input& in) {
      return ReadOperatorElements(
          in, *subtask.operator_state, header_,
          [&](const OperatorElement& element) { return OnElement(element); });
    });
  }

 protected:
  SubtaskReader(const Directory& directory, BackendFiles* files)
      : directory_(directory), files_(files) {}
  ~SubtaskReader() = default;

  const StateHeader& header() const { return header_; }

 private:
  // False to pass over the stream.
  virtual bool OnHeader() = 0;
  virtual Status OnKeyed(const KeyedEntry& entry) = 0;
  virtual Status OnElement(const OperatorElement& element) = 0;

  Status ReadStream(const StreamHandle& stream, Result<StateHeader> (*read_header)(Input&),
                    FunctionRef<Status(Input&)> read_entries) {
    Input in(directory_, stream);
    Result<StateHeader> header = read_header(in);
    if (header.status().code() == StatusCode::kIncompatible) {
      if (hidden_.ok()) hidden_ = header.status().WithContext(place_);
      return {};
    }
    if (!header.ok()) return header.status().WithContext(place_);
    header_ = *std::move(header);
    return OnHeader() ? read_entries(in).WithContext(place_) : Status();
  }

  Status ReadFiles(const IncrementalHandle& handle, const Selection& selection) {
    WEIR_ASSIGN_OR_RETURN(header_, files_->ReadHeader(handle));
    if (!OnHeader()) return {};
    Status status = files_->ReadEntries(handle, selection,
                                        [&](const KeyedEntry& entry) { return OnKeyed(entry); });
    if (status.code() != StatusCode::kNotFound) return status;
    // The file may only be elsewhere, and an Input says what to do about that.
    for (const auto* list : {&handle.shared_files, &handle.private_files}) {
      for (const auto& file : *list) WEIR_RETURN_IF_ERROR(Input(directory_, file.stream).status());
    }
    return status;
  }

  const Directory& directory_;
  BackendFiles* files_;
  std::string place_;
  StateHeader header_;
  Status hidden_;
};

class SavepointScanner final : public SubtaskReader {
 public:
  SavepointScanner(const Directory& directory, BackendFiles* files, const Selection& selection,
                   Visitor visit)
      : SubtaskReader(directory, files), selection_(selection), visit_(visit) {}

  Status Scan(const OperatorMetadata& op, const SubtaskMetadata& subtask) {
    entry_.operator_name = op.name();
    entry_.subtask = subtask.index;
    const Status status = Read(op, subtask, selection_);
    // The caller's own failure comes back as it was, without our place in it.
    return visitor_status_.ok() ? status : visitor_status_;
  }

  Status ScanAll(const Metadata& metadata) {
    WEIR_RETURN_IF_ERROR(
        ForEachSubtask(metadata, selection_,
                       [&](const auto& op, const auto& subtask) { return Scan(op, subtask); }));
    return hidden();
  }

  // Of the keyed entry that is being visited.
  std::uint64_t StoredBytes() {
    return JoinedKey(header(), *stored_, scratch_).size() + stored_->value.size();
  }

 private:
  bool OnHeader() override {
    return std::ranges::any_of(header().states,
                               [&](const StateInfo& state) { return selection_.Wants(state); });
  }

  Status Visit() { return visitor_status_ = visit_(entry_); }

  Status OnKeyed(const KeyedEntry& stored) override {
    if (!selection_.Wants(header().states[stored.state])) return {};
    WEIR_RETURN_IF_ERROR(DecodeKeyedEntry(header(), stored, entry_));
    stored_ = &stored;
    return Visit();
  }

  Status OnElement(const OperatorElement& stored) override {
    if (!selection_.Wants(header().states[stored.state])) return {};
    return DecodeOperatorElement(header(), stored, entry_, [this] { return Visit(); });
  }

  const Selection& selection_;
  Visitor visit_;
  Status visitor_status_;
  Entry entry_;
  const KeyedEntry* stored_ = nullptr;
  std::string scratch_;
};

class HeaderScanner final : public SubtaskReader {
 public:
  HeaderScanner(const Directory& directory, BackendFiles* files, Savepoint::HeaderVisitor visit)
      : SubtaskReader(directory, files), visit_(visit) {}

  Status ScanAll(const Metadata& metadata, const Selection& selection) {
    WEIR_RETURN_IF_ERROR(
        ForEachSubtask(metadata, selection, [&](const auto& op, const auto& subtask) {
          op_ = &op;
          return Read(op, subtask, selection);
        }));
    return hidden();
  }

 private:
  bool OnHeader() override {
    visit_(*op_, header());
    return false;
  }
  Status OnKeyed(const KeyedEntry& /*entry*/) override { return {}; }
  Status OnElement(const OperatorElement& /*element*/) override { return {}; }

  Savepoint::HeaderVisitor visit_;
  const OperatorMetadata* op_ = nullptr;
};

class Summarizer final : public SubtaskReader {
 public:
  Summarizer(const Directory& directory, BackendFiles* files, Detail detail)
      : SubtaskReader(directory, files), detail_(detail) {}

  Result<OperatorSummary> Summarize(const OperatorMetadata& op) && {
    OperatorSummary summary{.metadata = &op, .unnamed_bytes = op.coordinator.size};
    for (const SubtaskMetadata& subtask : op.subtasks) {
      subtask_total_ = {};
      WEIR_RETURN_IF_ERROR(Read(op, subtask, Selection()));
      summary.subtasks.push_back({subtask.index, GroupsOf(subtask), subtask_total_});
      for (const StreamHandle& raw : subtask.RawStreams()) summary.unnamed_bytes += raw.size;
    }
    for (auto& [identity, state] : states_) summary.states.push_back(std::move(state));
    summary.hidden = hidden();
    return summary;
  }

 private:
  bool OnHeader() override {
    by_position_.clear();
    for (const StateInfo& state : header().states) {
      StateSummary summary = {state.name,          state.kind,
                              header().key.name,   state.name_space.name,
                              state.user_key.name, state.value.name};
      const auto known = states_.try_emplace({state.name, state.kind}, std::move(summary)).first;
      by_position_.push_back(&known->second);
    }
    return detail_ == Detail::kEntries;
  }

  static void Add(Usage more, Usage& usage) {
    usage.entries += more.entries;
    usage.bytes += more.bytes;
  }

  Status OnKeyed(const KeyedEntry& entry) override {
    StateSummary& state = *by_position_[entry.state];
    const std::size_t bytes = JoinedKey(header(), entry, scratch_).size() + entry.value.size();
    for (Usage* usage : {&state.total, &state.by_group[entry.group], &subtask_total_}) {
      Add({1, bytes}, *usage);
    }
    return {};
  }

  Status OnElement(const OperatorElement& element) override {
    Usage usage{.bytes = element.bytes.size()};
    WEIR_RETURN_IF_ERROR(DecodeOperatorElement(header(), element, entry_, [&] {
      ++usage.entries;
      return Status();
    }));
    Add(usage, by_position_[element.state]->total);
    Add(usage, subtask_total_);
    return {};
  }

  Detail detail_;
  std::map<std::pair<std::string, EntryKind>, StateSummary> states_;
  std::vector<StateSummary*> by_position_;
  Usage subtask_total_;
  Entry entry_;
  std::string scratch_;
};

}  // namespace

std::string_view DirectoryUri(std::string_view uri) {
  if (uri == kMetadataName) return ".";
  if (!uri.ends_with(kMetadataName)) return uri;
  const std::string_view directory = uri.substr(0, uri.size() - kMetadataName.size());
  return directory.ends_with('/') ? directory : uri;
}

Result<Savepoint> Savepoint::Open(Directory directory, BackendFiles* files) {
  WEIR_ASSIGN_OR_RETURN(Metadata metadata, ReadMetadata(directory));
  if (files != nullptr) {
    WEIR_ASSIGN_OR_RETURN(const bool recognized, IsWrittenBy(*files, metadata));
    if (recognized) return Savepoint(std::move(directory), std::move(metadata), files);
  }
  if (const std::optional<std::string_view> kind = OtherKind(metadata)) {
    return Error(StatusCode::kIncompatible,
                 "{} is {}, not a canonical savepoint; take one with `flink savepoint --type "
                 "canonical`",
                 Quote(directory.store->uri()), *kind);
  }
  // A savepoint is whole in itself, or else its files have no place that could be guessed.
  if (directory.job != nullptr && !directory.job->follows_recorded_uris()) directory.job = nullptr;
  for (const StreamHandle* stream : StreamsOf(metadata)) {
    WEIR_RETURN_IF_ERROR(Input(directory, *stream).status());
  }
  return Savepoint(std::move(directory), std::move(metadata), nullptr);
}

void Savepoint::AdoptUids(const Metadata& other) {
  for (OperatorMetadata& op : metadata_.operators) {
    const auto twin = std::ranges::find(other.operators, op.id, &OperatorMetadata::id);
    if (op.uid.empty() && twin != other.operators.end()) op.uid = twin->uid;
  }
}

std::string_view Savepoint::TitleInPlaceOfUid(std::string_view operator_name) const {
  for (const OperatorMetadata& op : metadata_.operators) {
    if (op.uid.empty() && op.id == operator_name) return op.title;
  }
  return {};
}

std::uint64_t Savepoint::stored_bytes() const {
  std::uint64_t bytes = 0;
  for (const StreamHandle* stream : StreamsOf(metadata_)) bytes += stream->size;
  return bytes;
}

std::uint64_t Savepoint::stored_files() const {
  std::set<std::string_view> files;
  for (const StreamHandle* stream : StreamsOf(metadata_)) files.insert(stream->path);
  return files.size();
}

Result<std::vector<OperatorSummary>> Savepoint::Describe(Detail detail) const {
  std::vector<OperatorSummary> summaries;
  for (const OperatorMetadata& op : metadata_.operators) {
    WEIR_ASSIGN_OR_RETURN(summaries.emplace_back(),
                          Summarizer(directory_, files_, detail).Summarize(op));
  }
  return summaries;
}

Status Savepoint::Scan(const Selection& selection, Visitor visit) const {
  return SavepointScanner(directory_, files_, selection, visit).ScanAll(metadata_);
}

Status Savepoint::ScanKeyed(const Selection& selection, SizedVisitor visit) const {
  SavepointScanner* scanning = nullptr;
  const auto measure = [&](const Entry& entry) {
    return IsKeyed(entry.state->kind) ? visit(entry, scanning->StoredBytes()) : Status();
  };
  SavepointScanner scanner(directory_, files_, selection, measure);
  scanning = &scanner;
  return scanner.ScanAll(metadata_);
}

Status Savepoint::ScanHeaders(const Selection& selection, HeaderVisitor visit) const {
  return HeaderScanner(directory_, files_, visit).ScanAll(metadata_, selection);
}

}  // namespace weir::flink
