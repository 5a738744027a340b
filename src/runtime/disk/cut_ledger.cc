#include "runtime/disk/cut_ledger.h"

#include <algorithm>

namespace weir {

void CutLedger::Track(const std::shared_ptr<WorkFile>& file) {
  const std::lock_guard lock(mutex_);
  tracked_[file->number()] = file;
}

// The files are taken one by one, so that none is kept alive longer than its turn.
std::shared_ptr<WorkFile> CutLedger::TrackedAfter(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  for (auto next = tracked_.upper_bound(number); next != tracked_.end();) {
    if (std::shared_ptr<WorkFile> file = next->second.lock()) return file;
    next = tracked_.erase(next);
  }
  return nullptr;
}

Status CutLedger::Enter(std::uint64_t cut, std::span<const Listed> files, const LocalDisk& disk,
                        const std::stop_token& cancel) {
  for (const auto& [file, identity] : files) {
    file->ListIn(cut, identity);
    if (disk.is_limited()) Track(file);
  }
  std::unique_lock lock(mutex_);
  const std::uint64_t newest = newest_cut_ = std::max(newest_cut_, cut);
  lock.unlock();

  // An old cursor is not worth the room that the backend needs to go on.
  const std::uint64_t spare = disk.limit() / 2;
  const auto room_now = [&] {
    return spare - (disk.is_limited() ? std::min(spare, disk.pinned()) : 0);
  };
  std::uint64_t room = room_now();
  for (auto file = TrackedAfter(0); file; file = TrackedAfter(file->number())) {
    if (file->last_cut() < newest && file->KeepIfItFits(room)) {
      WEIR_RETURN_IF_ERROR(file->MakeWhole(cancel));
      room = room_now();  // Other backends take from it too.
    }
  }
  return {};
}

void CutLedger::DisconnectAll() {
  for (auto file = TrackedAfter(0); file; file = TrackedAfter(file->number())) file->Disconnect();
}

}  // namespace weir
