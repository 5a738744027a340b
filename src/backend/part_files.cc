#include "backend/part_files.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace weir {
namespace {

Result<std::string> ReadWhole(const FileSource& source, const StoredFile& file) {
  // It grows only as bytes arrive, since a description can claim any size.
  constexpr std::uint64_t kStep = 1 << 20;
  std::string bytes;
  while (bytes.size() < file.size) {
    const std::size_t done = bytes.size();
    bytes.resize(std::min(done + kStep, file.size));
    WEIR_RETURN_IF_ERROR(source.ReadAt(done, std::span(bytes).subspan(done)));
  }
  if (ContentHash::Of(bytes) == file.hash) return bytes;
  return Error(StatusCode::kCorruption, "file '{}' is damaged: its checksum differs",
               Printable(source.path()));
}

}  // namespace

Result<std::shared_ptr<const TableSet>> OpenTables(std::span<const PlacedTable> placed,
                                                   FileFinder find,
                                                   const std::shared_ptr<BlockCache>& cache,
                                                   const TableSet* open) {
  std::map<ContentHash, std::shared_ptr<const Table>> by_hash;
  if (open != nullptr) {
    for (const TableRef& ref : open->refs()) by_hash[ref.info().hash] = ref.table;
  }
  std::map<ContentHash, std::shared_ptr<const FileSource>> value_files;
  const auto open_table = [&](const std::shared_ptr<const TableInfo>& info) {
    std::vector<std::shared_ptr<const FileSource>> values;
    for (const ValueFileUse& use : info->values) {
      std::shared_ptr<const FileSource>& source = value_files[use.file.hash];
      values.push_back(source ? source : source = find(use.file));
    }
    return std::make_shared<Table>(info, find({info->hash, info->size}), cache, std::move(values));
  };
  std::vector<TableRef> refs;
  for (const auto& [info, placement] : placed) {
    std::shared_ptr<const Table>& table = by_hash[info->hash];
    if (!table) table = open_table(info);
    refs.push_back({table, placement});
  }
  auto tables = std::make_shared<const TableSet>(std::move(refs));
  if (!tables->RunsAreDisjoint()) {
    return Status(StatusCode::kCorruption, "the snapshot lists overlapping files in one run");
  }
  return tables;
}

Result<OperatorEntries> ReadOperatorEntries(const StoredOperatorState& state, FileFinder find) {
  if (state.entries == 0) return OperatorEntries();
  const std::shared_ptr<const FileSource> source = find(state.file);
  WEIR_ASSIGN_OR_RETURN(const std::string bytes,
                        source->Rereading([&] { return ReadWhole(*source, state.file); }));
  return OperatorEntries::Decode(bytes, state.descriptor.kind);
}

}  // namespace weir
