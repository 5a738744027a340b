#include <algorithm>
#include <set>

#include "backend/cut_contents.h"
#include "base/error.h"
#include "state/entry_reader.h"

namespace weir {

Result<Cut> CutContents::Assemble(Part part, std::shared_ptr<const TableSet> tables,
                                  const std::vector<OperatorPiece>& operator_state,
                                  WorkDirectory& directory) {
  auto cut = std::make_shared<CutContents>();
  std::set<ContentHash> listed;
  const auto list = [&](const StoredFile& file, std::shared_ptr<const FileSource> source) {
    cut->files.push_back({file.hash.ToHex(), file.size, source->path()});
    cut->sources.push_back(std::move(source));
  };

  for (const TableRef& ref : tables->refs()) {
    part.tables.push_back({ref.table->shared_info(), ref.placement});
    ref.table->ForEachFile(
        [&](const StoredFile& file, const std::shared_ptr<const FileSource>& source) {
          if (listed.insert(file.hash).second) list(file, source);
        });
  }
  for (const auto& [descriptor, entries] : operator_state) {
    StoredOperatorState& stored =
        part.operator_states.emplace_back(StoredOperatorState{descriptor, entries->size()});
    if (stored.entries == 0) continue;
    const std::string bytes = entries->Encode();
    stored.file = {ContentHash::Of(bytes), bytes.size()};
    if (!listed.insert(stored.file.hash).second) continue;
    std::shared_ptr<const FileSource> source = directory.NewFile(".state");
    WEIR_RETURN_IF_ERROR(FillNewFile(directory.file_system(), source->path(),
                                     [&](File& file) { return file.WriteAt(0, bytes); }));
    list(stored.file, std::move(source));
  }

  WEIR_ASSIGN_OR_RETURN(cut->description, EncodePart(part));
  cut->part = std::move(part);
  cut->tables = std::move(tables);
  return Cut(std::move(cut));
}

Result<Cut> CutPromise::Wait(const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(auto tables, frozen_.lsm->Await(*frozen_.ticket, cancel));
  const std::lock_guard lock(mutex_);
  if (!cut_) {
    Part part = frozen_.part;
    part.states = *frozen_.states;
    WEIR_ASSIGN_OR_RETURN(
        cut_, CutContents::Assemble(std::move(part), std::move(tables), frozen_.operator_state,
                                    *frozen_.lsm->home().directory));
  }
  return *cut_;
}

Result<Cut> PendingCut::Wait(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&] { return promise_->Wait(cancel); });
}

const std::string& Cut::description() const { return contents_->description; }

const std::vector<CutFile>& Cut::files() const { return contents_->files; }

Status Cut::Verify(const CutFile& file) const {
  const auto& files = contents_->files;
  const auto own = std::ranges::find(files, file.id, &CutFile::id);
  if (own == files.end()) {
    return Error(StatusCode::kNotFound, "the cut has no file with the id {}", Quote(file.id));
  }
  const FileSource& source = *contents_->sources[own - files.begin()];
  return CatchOutOfMemory([&] { return source.Verify(own->size, *ContentHash::FromHex(own->id)); });
}

EntryCursor Cut::Entries() const {
  return EntryCursor(std::make_unique<EntryReader>(contents_->tables, contents_->part.states,
                                                   contents_->part.clocks));
}

EntryCursor Cut::Entries(std::string_view owner, std::string_view name) const {
  std::vector<StoredState> states;
  std::ranges::copy_if(contents_->part.states, std::back_inserter(states), [&](const auto& state) {
    return state.descriptor.owner == owner && state.descriptor.name == name;
  });
  return EntryCursor(
      std::make_unique<EntryReader>(contents_->tables, std::move(states), contents_->part.clocks));
}

EntryCursor::EntryCursor(std::unique_ptr<EntryReader> reader) : reader_(std::move(reader)) {}
EntryCursor::EntryCursor(EntryCursor&&) noexcept = default;
EntryCursor& EntryCursor::operator=(EntryCursor&&) noexcept = default;
EntryCursor::~EntryCursor() = default;

Result<const StateEntry*> EntryCursor::Next() {
  if (!reader_) return Status::OutOfMemory();
  Result<const StateEntry*> entry = CatchOutOfMemory([&] { return reader_->Next(); });
  if (entry.status().code() == StatusCode::kOutOfMemory)
    reader_.reset();  // It may have skipped one.
  return entry;
}

}  // namespace weir
