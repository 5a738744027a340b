// A file's reads, and its homes.

#include "runtime/disk/work_file.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "runtime/disk/patience.h"
#include "runtime/work_directory.h"

namespace weir {
namespace {

// A new file is about to be read, so it should not be the first to leave.
constexpr std::uint64_t kBytesPerReadToCome = 256 << 10;

class ChargedFile final : public File {
 public:
  ChargedFile(std::unique_ptr<File> file, std::shared_ptr<LocalCopy> copy, DiskUse use,
              std::stop_token cancel)
      : copy_(std::move(copy)), file_(std::move(file)), use_(use), cancel_(std::move(cancel)) {}

  Result<std::uint64_t> Size() override { return file_->Size(); }
  Status ReadAt(std::uint64_t offset, std::span<char> out) override {
    return file_->ReadAt(offset, out);
  }
  Status WriteAt(std::uint64_t offset, std::string_view bytes) override {
    return CatchOutOfMemory([&] {
      WEIR_RETURN_IF_ERROR(copy_->Cover(offset + bytes.size(), use_, cancel_));
      return file_->WriteAt(offset, bytes);
    });
  }
  Status Sync() override { return file_->Sync(); }

 private:
  const std::shared_ptr<LocalCopy> copy_;
  const std::unique_ptr<File> file_;
  const DiskUse use_;
  const std::stop_token cancel_;
};

}  // namespace

WorkFile::Stay::Stay(const WorkFile& file) : file_(file) {
  const std::lock_guard lock(file_.mutex_);
  ++file_.stays_;
}

WorkFile::Stay::~Stay() {
  std::unique_lock lock(file_.mutex_);
  --file_.stays_;
  const bool may_leave = file_.MayLeave();
  lock.unlock();
  if (may_leave) file_.patience().disk().WakeWaiters();
}

WorkFile::WorkFile(std::shared_ptr<WorkDirectory> directory, std::string_view extension)
    : directory_(std::move(directory)),
      number_(directory_->NewNumber()),
      path_(directory_->PathOf(number_, extension)),
      copy_(std::make_shared<LocalCopy>(directory_, path_)) {}

WorkFile::WorkFile(std::shared_ptr<WorkDirectory> directory, const FileIdentity& identity,
                   std::shared_ptr<RemoteFiles> source)
    : directory_(std::move(directory)),
      number_(directory_->NewNumber()),
      path_(source->PlaceOf(identity.hash.ToHex())),
      identity_(identity),
      homes_{{.files = std::move(source), .confirmed = true}},
      wants_tail_(identity.tail_bytes > 0),
      was_remote_(true) {
  Connect();
}

WorkFile::~WorkFile() { Disconnect(); }

Patience& WorkFile::patience() const { return directory_->patience(); }

std::shared_ptr<LocalCopy> WorkFile::copy() const {
  const std::lock_guard lock(mutex_);
  if (!copy_) {
    copy_ = std::make_shared<LocalCopy>(
        directory_, directory_->PathOf(directory_->NewNumber(), ".fetched"), identity_.size);
  }
  return copy_;
}

Result<std::unique_ptr<File>> WorkFile::Create(DiskUse use, std::stop_token cancel) const {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<File> file, directory_->file_system().CreateFile(path_));
  return std::make_unique<ChargedFile>(std::move(file), copy(), use, std::move(cancel));
}

Result<std::uint64_t> WorkFile::Size() const {
  const std::shared_ptr<LocalCopy> local = copy();
  if (!local->is_whole()) return identity_.size;
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<File> file, local->Open());
  return file->Size();
}

Status WorkFile::ReadAt(std::uint64_t offset, std::span<char> out) const {
  if (out.empty()) return {};
  reads_.fetch_add(1, std::memory_order_relaxed);
  const std::shared_ptr<LocalCopy> local = copy();
  if (!local->is_whole() && (offset > identity_.size || out.size() > identity_.size - offset)) {
    return Error(StatusCode::kCorruption, "file '{}' has no byte {}", Printable(path_),
                 offset + out.size() - 1);
  }
  if (const ByteRange wanted = {offset, offset + out.size()}; !local->Has(wanted)) {
    CountMiss();
    WEIR_ASSIGN_OR_RETURN(const bool had_room,
                          Bring(*local, wanted, WorthFetchingWith(*local, wanted), {}));
    if (!had_room) return ReadRemote(offset, out, {});
  }
  return local->ReadAt(offset, out);
}

// Whatever fails here, the read meets too.
void WorkFile::WillRead(std::uint64_t offset, std::uint64_t size) const {
  const std::shared_ptr<LocalCopy> local = copy();
  if (!local->is_whole()) {
    offset = std::min(offset, identity_.size);
    size = std::min(size, identity_.size - offset);
  }
  const ByteRange wanted = {offset, offset + size};
  if (wanted.empty()) return;
  if (local->Has(wanted)) {
    if (const auto file = local->Open(); file.ok()) (*file)->WillRead(offset, size);
    return;
  }
  CountMiss();
  const auto bring = [this, wanted] {
    std::ignore = CatchOutOfMemory([&] {
      const std::shared_ptr<LocalCopy> now = copy();
      return Bring(*now, wanted, WorthFetchingWith(*now, wanted), disconnected_.get_token());
    });
  };
  if (!patience().has_threads()) return bring();
  if (connected_) std::ignore = tasks_->Post(ThreadPool::Priority::kUrgent, bring);
}

// A new plan looks at all files, so it is made only when the misses have doubled.
void WorkFile::CountMiss() const {
  constexpr std::uint64_t kMissesBeforeALook = 8;
  const std::uint64_t misses = ++misses_;
  if (misses < kMissesBeforeALook || !std::has_single_bit(misses)) return;
  if (const std::lock_guard lock(mutex_); std::exchange(is_put_off_, false)) next_stripe_ = 0;
  patience().disk().Reconsider();
}

std::optional<std::uint64_t> WorkFile::remote_bytes() const {
  if (!was_remote_) return std::nullopt;  // Look-ups ask, and should not pay for the lock.
  const std::lock_guard lock(mutex_);
  if (!copy_) return identity_.size;
  return copy_->is_whole() ? std::nullopt : std::optional(copy_->missing_bytes());
}

// Even if it is whole by now, the bytes may have come from a copy that was not.
bool WorkFile::Distrust() const {
  if (!was_remote_) return false;
  if (const std::shared_ptr<LocalCopy> local = copy(); !local->is_whole()) Discard(local);
  ++patience().counters().retries;
  return true;
}

Result<std::shared_ptr<const std::string>> WorkFile::Pin(
    const std::shared_ptr<const WorkFile>& file, const std::stop_token& cancel) {
  struct Pinned {
    explicit Pinned(std::shared_ptr<const WorkFile> pinned)
        : file(std::move(pinned)), stay(*file) {}

    std::shared_ptr<const WorkFile> file;
    Stay stay;
  };
  const auto pinned = std::make_shared<Pinned>(file);
  WEIR_RETURN_IF_ERROR(file->MakeWhole(cancel));
  return std::shared_ptr<const std::string>(pinned, &file->copy()->path());
}

std::string WorkFile::SettledPath() const {
  const std::lock_guard lock(mutex_);
  return copy_ && copy_->is_whole() && !patience().disk().is_limited() ? copy_->path() : "";
}

bool WorkFile::has_confirmed_home() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(homes_, &Home::confirmed);
}

void WorkFile::ListIn(std::uint64_t cut, const FileIdentity& identity) {
  const std::lock_guard lock(mutex_);
  if (identity_.size == 0) {
    identity_ = identity;
    reads_ += identity.size / kBytesPerReadToCome;
  }
  last_cut_ = std::max(last_cut_.load(), cut);
}

bool WorkFile::KeepIfItFits(std::uint64_t room) {
  const std::lock_guard lock(mutex_);
  if (!is_kept_)
    is_kept_ = identity_.size <= room || std::ranges::none_of(homes_, &Home::confirmed);
  return *is_kept_;
}

void WorkFile::AddHome(Home home) {
  if (!SettledPath().empty()) return;
  Connect();
  const std::lock_guard lock(mutex_);
  const auto is_newer = [&](const Home& other) { return other.confirmed && other.cut > home.cut; };
  if (connected_ && std::ranges::none_of(homes_, is_newer)) homes_.push_back(std::move(home));
}

void WorkFile::ConfirmHome(const Home& home) {
  std::unique_lock lock(mutex_);
  const auto own = std::ranges::find_if(homes_, [&](const Home& other) { return other.Is(home); });
  if (own == homes_.end()) return;
  own->confirmed = true;
  lock.unlock();
  DropHomes([&](const Home& other) { return other.cut < home.cut; });
}

void WorkFile::WithdrawHome(const Home& home) {
  DropHomes([&](const Home& other) { return other.Is(home) && !other.confirmed; });
}

// One at a time and without the lock, since the end of a home is the host's code.
void WorkFile::DropHomes(FunctionRef<bool(const Home&)> unwanted) const {
  while (true) {
    Home dropped;
    const std::lock_guard lock(mutex_);
    const auto home = std::ranges::find_if(homes_, unwanted);
    if (home == homes_.end()) return;
    dropped = std::move(*home);
    homes_.erase(home);
  }
}

void WorkFile::Connect() {
  const std::lock_guard connecting(connecting_);
  if (tasks_ || patience().has_ended()) return;
  disconnected_ = {};
  tasks_.emplace(patience().disk().transfers());
  patience().disk().Add(*this);
  connected_ = true;
}

void WorkFile::Disconnect() {
  const std::lock_guard connecting(connecting_);
  if (!connected_.exchange(false)) return;
  patience().disk().Remove(*this);
  disconnected_.request_stop();
  tasks_->CancelAndWait();
  DropHomes([](const Home&) { return true; });
}

}  // namespace weir
