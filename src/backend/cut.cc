#include <algorithm>
#include <set>

#include "backend/cut_contents.h"
#include "base/error.h"
#include "runtime/disk/cut_ledger.h"
#include "runtime/disk/patience.h"
#include "state/entry_reader.h"

namespace weir {
namespace {

// All files of a backend come from its directory.
std::shared_ptr<WorkFile> AsWorkFile(const std::shared_ptr<const FileSource>& source) {
  return std::static_pointer_cast<WorkFile>(std::const_pointer_cast<FileSource>(source));
}

std::vector<CutLedger::Listed> FilesOf(const TableSet& tables) {
  std::vector<CutLedger::Listed> files;
  std::set<const FileSource*> seen;
  for (const Table* table : tables.files()) {
    table->ForEachFile([&](const StoredFile& file, const auto& source) {
      const std::uint64_t tail = source == table->source() ? table->info().TailBytes() : 0;
      if (!seen.insert(source.get()).second) return;
      files.push_back({AsWorkFile(source), {file.hash, file.size, tail}});
    });
  }
  return files;
}

Result<std::size_t> PlaceOf(const CutFile& file, const std::vector<CutFile>& files) {
  const auto own = std::ranges::find(files, file.id, &CutFile::id);
  if (own != files.end()) return static_cast<std::size_t>(own - files.begin());
  return Error(StatusCode::kNotFound, "the cut has no file with the id {}", Quote(file.id));
}

Result<Cut> WithAllOnDisk(const std::shared_ptr<const CutContents>& anywhere,
                          const std::stop_token& cancel) {
  const auto has_path = [](const CutFile& file) { return !file.path.empty(); };
  // Of two files with the same content only one is shown, and Entries() reads both.
  const auto is_settled = [](const CutLedger::Listed& listed) {
    return !listed.file->SettledPath().empty();
  };
  if (std::ranges::all_of(anywhere->files, has_path) &&
      std::ranges::all_of(anywhere->listed, is_settled)) {
    return CutContents::AsCut(anywhere);
  }
  std::uint64_t bytes = 0;
  for (const CutFile& file : anywhere->files) bytes += file.size;
  if (const std::uint64_t limit = anywhere->directory->patience().disk().limit(); bytes > limit) {
    return Error(
        StatusCode::kLimitExceeded,
        "the cut's {} bytes do not fit the limit of {} on the local disk; wait for it with "
        "CutFiles::kAnywhere",
        bytes, limit);
  }
  auto cut = std::make_shared<CutContents>(*anywhere);
  for (const CutLedger::Listed& listed : cut->listed) {
    WEIR_ASSIGN_OR_RETURN(cut->pins.emplace_back(), WorkFile::Pin(listed.file, cancel));
  }
  for (std::size_t i = 0; i < cut->files.size(); ++i) {
    WEIR_ASSIGN_OR_RETURN(const auto path, WorkFile::Pin(cut->sources[i], cancel));
    cut->files[i].path = *path;
  }
  return CutContents::AsCut(std::move(cut));
}

}  // namespace

Result<std::shared_ptr<const CutContents>> CutPromise::Assemble(
    std::shared_ptr<const TableSet> tables, std::vector<CutLedger::Listed> listed,
    const std::stop_token& cancel) const {
  auto cut = std::make_shared<CutContents>(CutContents{.part = frozen_.part,
                                                       .tables = std::move(tables),
                                                       .number = frozen_.number,
                                                       .directory = frozen_.lsm->home().directory,
                                                       .lsm = frozen_.lsm});
  cut->listed = std::move(listed);
  Part& part = cut->part;
  part.states = *frozen_.states;
  for (const TableRef& ref : cut->tables->refs()) {
    part.tables.push_back({ref.table->shared_info(), ref.placement});
  }
  std::set<ContentHash> known;
  for (const auto& [file, identity] : cut->listed) {
    if (!known.insert(identity.hash).second) continue;
    cut->files.push_back({identity.hash.ToHex(), identity.size, file->SettledPath()});
    cut->sources.push_back(file);
  }
  for (const auto& [descriptor, entries] : frozen_.operator_state) {
    StoredOperatorState& stored =
        part.operator_states.emplace_back(StoredOperatorState{descriptor, entries->size()});
    if (stored.entries == 0) continue;
    const std::string bytes = entries->Encode();
    stored.file = {ContentHash::Of(bytes), bytes.size()};
    if (!known.insert(stored.file.hash).second) continue;
    const WorkFile& source = *cut->sources.emplace_back(cut->directory->NewWorkFile(".state"));
    WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<File> file,
                          source.Create(DiskUse::kSnapshot, cancel));
    WEIR_RETURN_IF_ERROR(file->WriteAt(0, bytes));
    cut->files.push_back({stored.file.hash.ToHex(), bytes.size(), source.path()});
  }
  WEIR_ASSIGN_OR_RETURN(cut->description, EncodePart(part));
  return cut;
}

Result<Cut> CutPromise::Wait(const std::stop_token& cancel, CutFiles where) {
  WEIR_ASSIGN_OR_RETURN(auto tables, frozen_.lsm->Await(*frozen_.ticket, cancel));
  WorkDirectory& directory = *frozen_.lsm->home().directory;
  std::vector<CutLedger::Listed> listed = FilesOf(*tables);
  WEIR_RETURN_IF_ERROR(
      directory.ledger().Enter(frozen_.number, listed, directory.patience().disk(), cancel));
  if (const std::lock_guard lock(mutex_); !contents_) {
    WEIR_ASSIGN_OR_RETURN(contents_, Assemble(std::move(tables), std::move(listed), cancel));
  }
  return where == CutFiles::kOnDisk ? WithAllOnDisk(contents_, cancel)
                                    : CutContents::AsCut(contents_);
}

Result<Cut> PendingCut::Wait(const std::stop_token& cancel, CutFiles files) const {
  return CatchOutOfMemory([&] { return promise_->Wait(cancel, files); });
}

const std::string& Cut::description() const { return contents_->description; }

const std::vector<CutFile>& Cut::files() const { return contents_->files; }

Result<std::shared_ptr<const std::string>> Cut::Fetch(const CutFile& file,
                                                      const std::stop_token& cancel) const {
  return CatchOutOfMemory([&]() -> Result<std::shared_ptr<const std::string>> {
    WEIR_ASSIGN_OR_RETURN(const std::size_t place, PlaceOf(file, files()));
    return WorkFile::Pin(contents_->sources[place], cancel);
  });
}

Status Cut::Verify(const CutFile& file) const {
  return CatchOutOfMemory([&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::size_t place, PlaceOf(file, files()));
    WEIR_ASSIGN_OR_RETURN(const auto pin, WorkFile::Pin(contents_->sources[place], {}));
    return contents_->sources[place]->Verify(files()[place].size, *ContentHash::FromHex(file.id));
  });
}

Result<StoredCut> Cut::StoreAt(std::shared_ptr<RemoteFiles> place) const {
  return CatchOutOfMemory([&]() -> Result<StoredCut> {
    if (!place) return Status(StatusCode::kInvalidArgument, "a stored cut needs a place");
    auto home = std::make_shared<CutHome>(
        CutHome{.cut = contents_->number, .place = place, .lsm = contents_->lsm});
    for (const CutLedger::Listed& listed : contents_->listed) {
      if (!listed.file->SettledPath().empty()) continue;
      listed.file->AddHome({contents_->number, place});
      home->files.push_back(listed.file);
    }
    return StoredCut(std::move(home));
  });
}

void StoredCut::Confirm() const {
  home_->Change(&WorkFile::ConfirmHome);
  const std::shared_ptr<Lsm> lsm = home_->lsm.lock();
  if (!lsm || home_->files.empty()) return;
  lsm->home().directory->patience().disk().Reconsider();
  lsm->PlanAgain();
}

void StoredCut::Withdraw() const { home_->Change(&WorkFile::WithdrawHome); }

void CutHome::Change(void (WorkFile::*change)(const WorkFile::Home&)) const {
  const WorkFile::Home home = {cut, place.lock()};
  for (const std::weak_ptr<WorkFile>& known : files) {
    if (const std::shared_ptr<WorkFile> file = known.lock()) (*file.*change)(home);
  }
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
