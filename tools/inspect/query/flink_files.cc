#include "tools/inspect/query/flink_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "backend/part_files.h"
#include "base/error.h"
#include "state/entry_reader.h"
#include "tools/inspect/flink/snappy_chunk.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {
namespace {

constexpr std::string_view kMagic = "WEIR";
constexpr std::uint32_t kFirstFormat = 1;
constexpr std::uint32_t kFormat = 2;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::int32_t kUnknownLength = INT32_MIN;

std::optional<std::int32_t> ReadLength(flink::Input& in, std::uint32_t format) {
  const auto length = format == kFirstFormat ? kUnknownLength : in.Number<std::int32_t>();
  return length == kUnknownLength ? std::nullopt : std::optional(length);
}

void SupplyLength(std::optional<std::int32_t> recorded, flink::DataType& type) {
  if (recorded > 0 && !flink::HasKnownLength(type)) type.length = *recorded;
}

FlinkFiles::Form ReadForm(flink::Input& in, std::uint32_t format) {
  FlinkFiles::Form form;
  in.Read(in.Count(), form.bytes);
  form.name = flink::Input(form.bytes, "a state").Text();
  form.namespace_length = ReadLength(in, format);
  return form;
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
  const auto format = in.Number<std::uint32_t>();
  if (in.ok() && (format < kFirstFormat || format > kFormat)) {
    return Error(StatusCode::kIncompatible,
                 "a meta stream has format {}, and this version reads formats {} to {}", format,
                 kFirstFormat, kFormat);
  }
  in.Expect(checksum == flink::Crc32c(bytes), "the checksum of a meta stream differs");
  std::string description;
  Subtask subtask;
  in.Read(in.Count(), description);
  subtask.generation = in.Count();
  in.Read(in.Count(), subtask.key_serializer);
  subtask.key_length = ReadLength(in, format);
  for (auto left = in.ListSize(); left > 0 && in.ok(); --left) {
    subtask.forms.push_back(ReadForm(in, format));
  }
  WEIR_RETURN_IF_ERROR(in.status());

  WEIR_ASSIGN_OR_RETURN(subtask.part, DecodePart(description));
  flink::Input key(subtask.key_serializer, handle.meta.path);
  subtask.header.key = flink::ReadKeySerializer(key);
  if (!key.ok()) subtask.header.key = {.name = key.unknown_class()};
  SupplyLength(subtask.key_length, subtask.header.key);
  for (const StoredState& state : subtask.part.states) {
    flink::StateInfo& info = subtask.header.states.emplace_back(InfoOf(state.descriptor));
    const auto form = std::ranges::find(subtask.forms, state.descriptor.host_data, &Form::bytes);
    if (form != subtask.forms.end()) SupplyLength(form->namespace_length, info.name_space);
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

Result<FlinkFiles::File> FlinkFiles::FindFile(const flink::StreamHandle& stream) {
  flink::Place place = {directory_.store, stream.path};
  if (stream.absolute) {
    WEIR_ASSIGN_OR_RETURN(place, job_.Find(stream.path));
  }
  ObjectReader& reader =
      readers_.try_emplace(place.store, *place.store, log_, cache_).first->second;
  return File{
      .store = place.store, .reader = &reader, .range = {place.name, stream.offset, stream.size}};
}

Result<std::string> EncodeMetaStream(const FlinkFiles::Subtask& subtask) {
  std::string out(kMagic);
  const auto number = [&](auto value) { AppendBigEndian(static_cast<std::uint32_t>(value), out); };
  const auto blob = [&](std::string_view bytes) {
    number(bytes.size());
    out += bytes;
  };
  WEIR_ASSIGN_OR_RETURN(const std::string description, EncodePart(subtask.part));
  number(kFormat);
  blob(description);
  number(subtask.generation);
  blob(subtask.key_serializer);
  number(subtask.key_length.value_or(kUnknownLength));
  number(subtask.forms.size());
  for (const FlinkFiles::Form& form : subtask.forms) {
    blob(form.bytes);
    number(form.namespace_length.value_or(kUnknownLength));
  }
  number(flink::Crc32c(out));
  return out;
}

}  // namespace weir::query
