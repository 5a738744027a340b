#include "tools/inspect/query/flink_verify.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "tools/inspect/flink/entry_decoder.h"
#include "tools/inspect/flink/operator_id.h"
#include "tools/inspect/query/value_pointers.h"

namespace weir::query {
namespace {

using flink::IncrementalHandle;
using flink::OperatorMetadata;
using flink::Respelled;
using flink::StreamHandle;
using flink::SubtaskMetadata;

std::string FolderOf(std::string_view path) { return std::string(path.substr(0, path.rfind('/'))); }

bool IsSamePlace(const std::string& a, const std::string& b) {
  std::error_code error;
  return a == b || std::filesystem::equivalent(a, b, error);
}

// The bytes of an operator that have no checksum.
struct Unvouched {
  std::uint64_t keyed = 0;
  std::uint64_t values = 0;
  std::map<std::string, std::uint64_t> by_unknown_class;
  std::uint64_t raw = 0;
  std::uint64_t in_flight = 0;
};

class CheckpointVerifier {
 public:
  CheckpointVerifier(Source& source, Verdict& verdict)
      : uri_(source.uri()),
        directory_(source.savepoint()->directory()),
        metadata_(source.savepoint()->metadata()),
        files_(source.flink_files()),
        verdict_(verdict) {}

  Status Run() {
    verdict_.snapshots.push_back(uri_);
    ExpectOfMetadata(metadata_.has_sound_properties, "Java cannot read the properties at its end");
    Leave("the state of checkpoint hooks", metadata_.master_bytes);
    for (const OperatorMetadata& op : metadata_.operators) WEIR_RETURN_IF_ERROR(CheckOperator(op));
    if (has_unkeyed_operator_) {
      verdict_.unchecked.emplace_back(
          "the parallelism and max parallelism of operators without keyed state");
    }
    CheckSharedFolders();
    return {};
  }

 private:
  Status CheckOperator(const OperatorMetadata& op) {
    const std::string name = "operator " + Quote(op.name());
    ExpectOfMetadata(op.uid.empty() || flink::OperatorIdOf(op.uid) == op.id,
                     name + " has an id that is not that of its uid");
    bool keyed = false;
    Unvouched bytes;
    for (const SubtaskMetadata& subtask : op.subtasks) {
      if (const auto* handle = std::get_if<IncrementalHandle>(&subtask.keyed)) {
        keyed = true;
        WEIR_RETURN_IF_ERROR(CheckKeyedState(op, subtask.index, *handle));
      }
      if (const auto* handle = std::get_if<flink::KeyGroupsHandle>(&subtask.keyed)) {
        keyed = true;
        CheckCanonicalState(op, subtask.index, *handle, bytes);
      }
      if (subtask.operator_state) CheckOperatorState(*subtask.operator_state, bytes);
      for (const StreamHandle& stream : subtask.RawStreams()) {
        bytes.raw += stream.size;
        CheckSize(stream);
      }
      for (const auto& channels : subtask.channels) {
        for (const flink::ChannelHandle& channel : channels) CheckSize(channel.stream);
      }
      bytes.in_flight += subtask.in_flight_bytes;
    }
    const bool has_state = keyed || bytes.values + bytes.raw + op.coordinator.size > 0 ||
                           !bytes.by_unknown_class.empty();
    if (op.uid.empty() && has_state)
      verdict_.unchecked.push_back(name + ": its id, as no uid is stored");
    has_unkeyed_operator_ = has_unkeyed_operator_ || !keyed;
    Leave(name + ": the bytes of its keyed state that are not compressed", bytes.keyed);
    Leave(name + ": the values of its operator state, and any names of the job's classes there",
          bytes.values);
    for (const auto& [class_name, size] : bytes.by_unknown_class) {
      Leave(name + ": state that only " + Quote(class_name) + " can read", size);
    }
    Leave(name + ": its coordinator's state", op.coordinator.size);
    Leave(name + ": its raw state", bytes.raw);
    Leave(name + ": its records in flight", bytes.in_flight);
    return {};
  }

  Status CheckKeyedState(const OperatorMetadata& op, std::uint32_t index,
                         const IncrementalHandle& handle) {
    if (!CheckSize(handle.meta)) return {};
    const Result<FlinkFiles::Subtask> subtask = files_->ReadSubtask(handle);
    if (subtask.status().code() == StatusCode::kIncompatible) return subtask.status();
    if (!Passes(handle.meta, subtask.status())) return {};
    const Part& part = subtask->part;
    ExpectOfMetadata(part.key_groups == op.max_parallelism && part.groups == handle.groups &&
                         part.groups == RangeOfInstance(index, op.parallelism, op.max_parallelism),
                     fmt::format("subtask {} of operator {} has other key groups than its state",
                                 index, Quote(op.name())));

    const auto files = files_->OpenFiles(handle, part);
    if (files.status().code() == StatusCode::kIncompatible) return files.status();
    if (!Passes({.path = std::string(flink::kMetadataName)}, files.status())) return {};
    for (const FlinkFiles::File& file : *files) CheckFile(file);
    CheckTables(handle, files_->TablesOf(part, *files));
    if (!handle.meta.inline_name.empty()) {
      own_folder_ = FolderOf(Respelled(handle.meta.inline_name));
    }
    return {};
  }

  // Flink's own format has checksums only where it is compressed, so each entry is decoded.
  void CheckCanonicalState(const OperatorMetadata& op, std::uint32_t index,
                           const flink::KeyGroupsHandle& handle, Unvouched& bytes) {
    verdict_.has_checksums = false;
    ExpectOfMetadata(handle.groups == RangeOfInstance(index, op.parallelism, op.max_parallelism),
                     fmt::format("subtask {} of operator {} has other key groups than its state",
                                 index, Quote(op.name())));
    if (checked_.emplace(handle.stream.path, 0, ContentHash()).second) ++verdict_.files;
    verdict_.bytes += handle.stream.size;
    if (!CheckSize(handle.stream)) return;
    flink::Input in(directory_, handle.stream);
    const Result<flink::StateHeader> header = flink::ReadKeyedHeader(in);
    if (!in.unknown_class().empty()) {
      bytes.by_unknown_class[in.unknown_class()] += handle.stream.size;
      return;
    }
    if (!Passes(handle.stream, header.status())) return;
    bytes.keyed += header->compressed ? in.position() : handle.stream.size;
    flink::Entry entry;
    Passes(handle.stream, flink::ReadKeyedEntries(in, handle, *header, op.max_parallelism,
                                                  handle.groups, [&](const auto& stored) {
                                                    return flink::DecodeKeyedEntry(*header, stored,
                                                                                   entry);
                                                  }));
  }

  // Many files may lie inline in one object, so the place in it counts too.
  void CheckFile(const FlinkFiles::File& file) {
    const std::string& path = file.source->path();
    if (file.recorded->absolute) {
      recorded_folders_[FolderOf(path)].insert(FolderOf(Respelled(file.recorded->path)));
    }
    if (!checked_.emplace(path, file.range.offset, file.expected.hash).second) return;
    ++verdict_.files;
    verdict_.bytes += file.expected.size;
    Status status = file.source->Verify(file.expected.size, file.expected.hash);
    if (status.ok() && !file.recorded->merged) status = CheckStoredSize(*file.store, file.range);
    if (!status.ok()) Report(path, std::move(status));
  }

  void CheckTables(const IncrementalHandle& handle,
                   const Result<std::shared_ptr<const TableSet>>& tables) {
    if (!Passes(handle.meta, tables.status())) return;
    for (const Table* table : (*tables)->files()) {
      if (!pointers_checked_.insert(table->info().hash).second) continue;
      Status status = CheckValuePointers(*table);
      if (!status.ok()) Report(table->source()->path(), std::move(status));
    }
  }

  void CheckOperatorState(const flink::OperatorStateHandle& handle, Unvouched& bytes) {
    if (!CheckSize(handle.stream)) return;
    flink::Input in(directory_, handle.stream);
    const Result<flink::StateHeader> header = flink::ReadOperatorHeader(in);
    if (!in.unknown_class().empty()) {
      bytes.by_unknown_class[in.unknown_class()] += handle.stream.size;
      return;
    }
    if (!Passes(handle.stream, header.status())) return;
    // Snappy's chunks have checksums.
    bytes.values += header->compressed ? in.position() : handle.stream.size;
    flink::Entry entry;
    Passes(handle.stream,
           flink::ReadOperatorElements(in, handle, *header, [&](const auto& element) {
             return flink::DecodeOperatorElement(*header, element, entry, [] { return Status(); });
           }));
  }

  // The tool finds shared files beside the checkpoint, but Flink opens the paths in `_metadata`.
  void CheckSharedFolders() {
    const bool in_place = IsSamePlace(own_folder_, uri_);
    for (const auto& [found, recorded] : recorded_folders_) {
      const std::string& folder = *recorded.begin();
      if (recorded.size() == 1 && IsSamePlace(folder, found)) continue;
      ExpectOfMetadata(
          recorded.size() == 1 && !in_place,
          fmt::format("it does not name {} as the folder of each file there", Quote(found)));
      verdict_.unchecked.push_back(fmt::format(
          "the shared files in {}, where Flink will look; those in {} were read", folder, found));
    }
  }

  bool CheckSize(const StreamHandle& stream) {
    flink::Input in(directory_, stream);
    if (stream.absolute && stream.size > 0) {
      in.Skip(stream.size - 1);
      in.Number<std::uint8_t>();
    }
    if (!Passes(stream, in.status())) return false;
    if (stream.absolute || stream.path == flink::kMetadataName) return true;
    return Passes(stream,
                  CheckStoredSize(*directory_.store, {stream.path, stream.offset, stream.size}));
  }

  void ExpectOfMetadata(bool condition, const std::string& otherwise) {
    if (condition) return;
    Passes({.path = std::string(flink::kMetadataName)},
           Error(StatusCode::kCorruption, "{} is damaged: {}", flink::kMetadataName, otherwise));
  }

  bool Passes(const StreamHandle& stream, const Status& status) {
    if (!status.ok()) Report(stream.absolute ? stream.path : uri_ + '/' + stream.path, status);
    return status.ok();
  }

  // A file is named once, with the first cause.
  void Report(const std::string& file, Status cause) {
    if (std::ranges::count(verdict_.damage, file, &Damage::file) > 0) return;
    verdict_.damage.push_back({file, std::move(cause), {uri_}});
  }

  void Leave(const std::string& what, std::uint64_t bytes) {
    if (bytes > 0) verdict_.unchecked.push_back(fmt::format("{} ({} bytes)", what, bytes));
  }

  const std::string& uri_;
  const flink::Directory& directory_;
  const flink::Metadata& metadata_;
  FlinkFiles* files_;  // Null for a canonical savepoint.
  Verdict& verdict_;
  std::set<std::tuple<std::string, std::uint64_t, ContentHash>> checked_;
  std::set<ContentHash> pointers_checked_;
  bool has_unkeyed_operator_ = false;
  std::string own_folder_;  // Where Flink wrote the checkpoint, if it tells.
  std::map<std::string, std::set<std::string>> recorded_folders_;  // By where the files were found.
};

}  // namespace

Status VerifyFlinkCheckpoint(Source& source, Verdict& verdict) {
  return CheckpointVerifier(source, verdict).Run();
}

}  // namespace weir::query
