#include "tools/inspect/query/flink_files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "backend/part_files.h"
#include "base/error.h"
#include "state/entry_reader.h"
#include "tools/inspect/flink/snappy_chunk.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "WEIR";
constexpr std::uint32_t kFormat = 1;
constexpr std::size_t kChecksumBytes = 4;

std::string ParentOf(std::string_view uri) {
  while (uri.ends_with('/')) uri.remove_suffix(1);
  if (uri.find("://") != std::string_view::npos) return std::string(uri.substr(0, uri.rfind('/')));
  std::error_code error;
  const fs::path real = fs::canonical(uri, error);
  return (error ? fs::path(uri) : real).parent_path();
}

// What only Java can tell stays opaque, and hides no other state.
flink::StateInfo InfoOf(const StateDescriptor& state) {
  flink::Input in(state.host_data, state.name);
  Result<flink::StateInfo> info = flink::ReadKeyedState(in);
  if (info.ok()) return *std::move(info);
  flink::StateInfo opaque{state.name, EntryKindOf(state.kind)};
  if (opaque.kind != EntryKind::kTimer) opaque.value.name = in.unknown_class();
  return opaque;
}

// Hands over the entries before the group `end`. Flink has a list's elements as one value.
Status VisitEntries(const Part& part, EntryReader& entries, KeyGroup end,
                    FunctionRef<Status(const flink::KeyedEntry&)> visit) {
  const StateDescriptor* state = nullptr;
  std::size_t position = 0;
  std::string key;
  std::string name_space;
  std::string list;
  WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
  while (entry != nullptr && entry->group < end) {
    if (std::exchange(state, entry->state) != entry->state) {
      position =
          std::ranges::find(part.states, *state, &StoredState::descriptor) - part.states.begin();
    }
    const KeyGroup group = entry->group;
    if (state->kind != StateKind::kList) {
      const flink::KeyPieces pieces = {entry->key, entry->name_space, entry->map_key, entry->time};
      WEIR_RETURN_IF_ERROR(visit({position, group, pieces, entry->value}));
      WEIR_ASSIGN_OR_RETURN(entry, entries.Next());
      continue;
    }
    key = entry->key;
    name_space = entry->name_space;
    list.clear();
    while (entry != nullptr && entry->state == state && entry->group == group &&
           entry->key == key && entry->name_space == name_space) {
      list.append(entry->value).push_back(flink::kListSeparator);
      WEIR_ASSIGN_OR_RETURN(entry, entries.Next());
    }
    list.pop_back();
    WEIR_RETURN_IF_ERROR(visit({position, group, flink::KeyPieces{key, name_space}, list}));
  }
  return {};
}

}  // namespace

Result<bool> FlinkFiles::Recognizes(const flink::IncrementalHandle& handle) {
  flink::Input in(directory_, handle.meta);
  std::string start;
  in.Read(std::min<std::uint64_t>(kMagic.size(), handle.meta.size), start);
  WEIR_RETURN_IF_ERROR(in.status());
  return start == kMagic;
}

Result<FlinkFiles::Subtask> FlinkFiles::ReadSubtask(const flink::IncrementalHandle& handle) {
  flink::Input stored(directory_, handle.meta);
  std::string bytes;
  stored.Read(std::max(handle.meta.size, kChecksumBytes) - kChecksumBytes, bytes);
  const auto checksum = stored.Number<std::uint32_t>();
  WEIR_RETURN_IF_ERROR(stored.status());

  flink::Input in(bytes, handle.meta.path);
  in.Skip(kMagic.size());
  if (const auto format = in.Number<std::uint32_t>(); in.ok() && format != kFormat) {
    return Error(StatusCode::kIncompatible,
                 "a meta stream has format {}, and this version reads format {}", format, kFormat);
  }
  in.Expect(checksum == flink::Crc32c(bytes), "the checksum of a meta stream differs");
  std::string description;
  std::string key_serializer;
  in.Read(in.Count(), description);
  in.Count();  // The last version of values.
  in.Read(in.Count(), key_serializer);
  WEIR_RETURN_IF_ERROR(in.status());

  Subtask subtask;
  WEIR_ASSIGN_OR_RETURN(subtask.part, DecodePart(description));
  flink::Input key(std::move(key_serializer), handle.meta.path);
  subtask.header.key = flink::ReadSerializer(key);
  if (!key.ok()) subtask.header.key = {.name = key.unknown_class()};
  for (const StoredState& state : subtask.part.states) {
    subtask.header.states.push_back(InfoOf(state.descriptor));
  }
  return subtask;
}

Result<flink::StateHeader> FlinkFiles::ReadHeader(const flink::IncrementalHandle& handle) {
  WEIR_ASSIGN_OR_RETURN(Subtask subtask, ReadSubtask(handle));
  return std::move(subtask.header);
}

Status FlinkFiles::ReadEntries(const flink::IncrementalHandle& handle,
                               const flink::Selection& selection,
                               FunctionRef<Status(const flink::KeyedEntry&)> visit) {
  WEIR_ASSIGN_OR_RETURN(const Subtask subtask, ReadSubtask(handle));
  const Part& part = subtask.part;
  WEIR_ASSIGN_OR_RETURN(const std::vector<File> files, OpenFiles(handle, part));
  WEIR_ASSIGN_OR_RETURN(const auto tables, TablesOf(part, files));

  std::vector<StoredState> wanted;
  for (std::size_t i = 0; i < part.states.size(); ++i) {
    if (selection.Wants(subtask.header.states[i])) wanted.push_back(part.states[i]);
  }
  EntryReader entries(tables, std::move(wanted), part.clocks);
  WEIR_RETURN_IF_ERROR(entries.Seek(StatePrefix(selection.groups.begin)));
  return VisitEntries(part, entries, selection.groups.end, visit);
}

Result<std::vector<FlinkFiles::File>> FlinkFiles::OpenFiles(const flink::IncrementalHandle& handle,
                                                            const Part& part) {
  std::map<std::string_view, const flink::StreamHandle*> by_id;
  for (const auto* list : {&handle.shared_files, &handle.private_files}) {
    for (const auto& file : *list) by_id[file.local_name] = &file.stream;
  }
  std::vector<File> files;
  for (const StoredFile& file : part.Files()) {
    const auto stream = by_id.find(file.hash.ToHex());
    if (stream == by_id.end() || stream->second->size != file.size) {
      return Error(StatusCode::kCorruption, "the checkpoint lists no file {} of {} bytes",
                   file.hash.ToHex(), file.size);
    }
    WEIR_ASSIGN_OR_RETURN(files.emplace_back(), FindFile(*stream->second));
    files.back().expected = file;
    files.back().recorded = stream->second;
  }
  for (std::set<ObjectReader*> prepared; File& file : files) {
    if (prepared.insert(file.reader).second) file.reader->PrepareToScan(part);
    file.source = file.reader->Open(file.range);
  }
  return files;
}

Result<std::shared_ptr<const TableSet>> FlinkFiles::TablesOf(const Part& part,
                                                             std::span<const File> files) {
  const auto find = [&](const StoredFile& file) {
    return std::ranges::lower_bound(files, file, {}, &File::expected)->source;
  };
  return OpenTables(part.tables, find, cache_);
}

// Flink names a shared file by its absolute URI, JOB/shared/NAME. That is never opened: the job's
// folder may have moved, and a checkpoint must not lead the tool to any other place. The file is
// beside the checkpoint, or in the neighbouring folder of a job whose checkpoint was claimed.
Result<FlinkFiles::File> FlinkFiles::FindFile(const flink::StreamHandle& stream) {
  const std::string& checkpoint = directory_.store->uri();
  if (!stream.absolute) return FileIn(checkpoint, {stream.path, stream.offset, stream.size});

  const fs::path path = stream.path;
  const std::string own_job = ParentOf(checkpoint);
  const std::string name = fs::path("shared") / path.filename();
  const std::string in_other_job = path.parent_path().parent_path().filename() / name;
  if (path.parent_path().filename() != "shared") {
    return Error(StatusCode::kIncompatible, "the file {} lies outside any job's folder",
                 Quote(stream.path));
  }
  WEIR_ASSIGN_OR_RETURN(auto beside, FileIn(own_job, {name, 0, stream.size}));
  if (folders_[own_job].store->ReadRange(name, 0, 1).status().code() != StatusCode::kNotFound) {
    return beside;
  }
  const std::string all_jobs = ParentOf(own_job);
  auto claimed = FileIn(all_jobs, {in_other_job, 0, stream.size});
  const bool exists = claimed.ok() && folders_[all_jobs].store->ReadRange(in_other_job, 0, 1).ok();
  return exists ? *claimed : beside;
}

Result<FlinkFiles::File> FlinkFiles::FileIn(const std::string& uri, const ObjectRange& range) {
  Folder& folder = folders_[uri];
  if (!folder.store) {
    WEIR_ASSIGN_OR_RETURN(folder.store, OpenObjectStore(uri));
    folder.reader = std::make_unique<ObjectReader>(*folder.store, log_, cache_);
  }
  return File{.store = folder.store.get(), .reader = folder.reader.get(), .range = range};
}

}  // namespace weir::query
