// How a file comes to the disk, and leaves it.

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "runtime/disk/patience.h"
#include "runtime/disk/work_file.h"
#include "runtime/pages.h"
#include "runtime/work_directory.h"

namespace weir {
namespace {

// One thread takes this much in order, so that a host can serve it from one stream.
constexpr std::uint64_t kStripeBytes = 16 << 20;
constexpr int kMaxDamagedCopies = 3;

// Lets FileSource compare a copy with its hash.
class CopyAsSource final : public FileSource {
 public:
  CopyAsSource(File& file, const std::string& name) : file_(file), name_(name) {}

  const std::string& path() const override { return name_; }
  Result<std::uint64_t> Size() const override { return file_.Size(); }
  Status ReadAt(std::uint64_t offset, std::span<char> out) const override {
    return file_.ReadAt(offset, out);
  }

 private:
  File& file_;
  const std::string& name_;
};

}  // namespace

// A read that goes on where the disk's bytes end is likely part of a scan.
ByteRange WorkFile::WorthFetchingWith(const LocalCopy& local, ByteRange wanted) const {
  if (local.is_whole()) return wanted;
  const std::uint64_t most = patience().disk().limit() / 64;
  if (wanted.end > tail().begin && tail().size() <= most) {
    return {std::min(wanted.begin, tail().begin), identity_.size};
  }
  const std::uint64_t run = local.RunBefore(wanted.begin, LocalCopy::kMaxTransferBytes);
  return {wanted.begin,
          wanted.end + (run < 2 * LocalCopy::kPageBytes ? 0 : std::min(3 * run, most))};
}

// A snapshot may have taken over from the confirmed one without the backend's knowing, so each home
// is asked.
Status WorkFile::ReadRemote(std::uint64_t offset, std::span<char> out,
                            const std::stop_token& cancel) const {
  const std::string id = identity_.hash.ToHex();
  const auto ask_homes = [&](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::vector<Home> homes = homes_;
    const std::shared_ptr<LocalCopy> whole = copy_ && copy_->is_whole() ? copy_ : nullptr;
    lock.unlock();
    // Another copy than the caller's has become whole, so the homes may be gone.
    if (whole) return whole->ReadAt(offset, out);
    Status failure;
    for (const Home& home : homes) {
      ++patience().counters().remote_reads;
      Status status = home.files->Read(id, offset, out, stop);
      if (status.ok()) {
        patience().counters().bytes_fetched += out.size();
        const std::lock_guard reordering(mutex_);
        const auto found = std::ranges::find(homes_, home.files, &Home::files);
        if (found != homes_.end()) std::iter_swap(found, homes_.begin());
        return status;
      }
      if (failure.ok() || failure.code() == StatusCode::kNotFound) {
        failure = status.WithContext(fmt::format("file '{}'", Printable(home.files->PlaceOf(id))));
      }
      if (stop.stop_requested()) return failure;
    }
    return homes.empty() ? Error(StatusCode::kIoError, "file '{}' has no home", Printable(path_))
                         : failure;
  };
  // One home may have taken over from another between the two questions.
  const Status status = patience().Retry(ask_homes, cancel);
  return status.code() == StatusCode::kNotFound ? patience().Retry(ask_homes, cancel) : status;
}

// False if the disk has no room.
Result<bool> WorkFile::Bring(LocalCopy& local, ByteRange wanted, ByteRange welcome,
                             const std::stop_token& cancel) const {
  while (true) {
    const std::optional<ByteRange> claim = local.Claim(wanted, welcome, cancel);
    if (!claim) return patience().WhyStopped();
    if (claim->empty()) return true;
    const absl::Cleanup release = [&] { local.Release(*claim); };
    // Else it might make room by evicting itself.
    if (const Stay stay(*this); !local.Cover(local.claimed_bytes(), DiskUse::kOptional).ok()) {
      return false;
    }
    BulkVector<char> bytes(claim->size());
    WEIR_RETURN_IF_ERROR(ReadRemote(claim->begin, bytes, cancel));
    WEIR_RETURN_IF_ERROR(local.Store(*claim, {bytes.data(), bytes.size()}));
  }
}

// A copy that does not match its hash is dropped, since the damage may have come on the way.
Status WorkFile::CheckIfComplete(const std::shared_ptr<LocalCopy>& local) const {
  const std::lock_guard checking(checking_);
  if (local->is_whole() || local->missing_bytes() > 0 || local != copy()) return {};
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<File> file, local->Open());
  const Status status = CopyAsSource(*file, path_).Verify(identity_.size, identity_.hash);
  if (status.code() == StatusCode::kCorruption) {
    Discard(local);
    ++patience().counters().retries;
    return ++damaged_copies_ < kMaxDamagedCopies ? Status() : status;
  }
  WEIR_RETURN_IF_ERROR(status);
  damaged_copies_ = 0;
  if (const std::lock_guard lock(mutex_); copy_ == local) local->MarkWhole();
  if (!SettledPath().empty()) DropHomes([](const Home&) { return true; });
  return {};
}

void WorkFile::Discard(const std::shared_ptr<LocalCopy>& local) const {
  if (const std::lock_guard lock(mutex_); copy_ == local && !local->is_whole()) {
    copy_.reset();
    next_stripe_ = 0;
  }
  patience().disk().Reconsider();
}

Status WorkFile::MakeWhole(const std::stop_token& cancel) const {
  const Stay stay(*this);
  for (std::shared_ptr<LocalCopy> local = copy(); !local->is_whole(); local = copy()) {
    const ByteRange all = {0, identity_.size};
    if (const std::uint64_t limit = patience().disk().limit(); all.size() > limit) {
      return Error(StatusCode::kLimitExceeded,
                   "file '{}' has {} bytes, and so can never fit the limit of {} on the local disk",
                   Printable(path_), all.size(), limit);
    }
    WEIR_RETURN_IF_ERROR(local->Cover(all.size(), DiskUse::kSnapshot, cancel));
    WEIR_RETURN_IF_ERROR(Bring(*local, all, all, cancel).status());
    WEIR_RETURN_IF_ERROR(CheckIfComplete(local));
  }
  return {};
}

Status WorkFile::FetchStripe(std::uint64_t begin) const {
  const std::shared_ptr<LocalCopy> local = copy();
  WEIR_RETURN_IF_ERROR(local->Cover(identity_.size, DiskUse::kOptional));
  const ByteRange stripe = {begin, std::min(begin + kStripeBytes, identity_.size)};
  WEIR_RETURN_IF_ERROR(Bring(*local, stripe, stripe, disconnected_.get_token()).status());
  return CheckIfComplete(local);
}

// Without a stripe, it is the tail.
void WorkFile::Fetch(std::optional<std::uint64_t> stripe) {
  const Status status = CatchOutOfMemory([&] {
    return stripe ? FetchStripe(*stripe)
                  : Bring(*copy(), tail(), tail(), disconnected_.get_token()).status();
  });
  // On a limited disk it only warms a cache.
  const bool can_wait =
      patience().disk().is_limited() &&
      (status.code() == StatusCode::kIoError || status.code() == StatusCode::kLimitExceeded);
  std::unique_lock lock(mutex_);
  // The host may have deleted a file that the newest cut lacks, or that is whole here by now.
  const bool is_needless = is_kept_ == false || (copy_ && copy_->is_whole());
  const bool puts_off = !status.ok() && (can_wait || is_needless);
  if (puts_off) misses_ = 0;
  is_put_off_ |= puts_off;
  --fetches_;
  lock.unlock();
  if (!status.ok() && !puts_off && !disconnected_.stop_requested()) patience().End(status);
  patience().disk().FetchEnded(*this);
}

std::optional<std::function<void()>> WorkFile::StartFetch() {
  std::function<void()> fetch;
  const Status status = CatchOutOfMemory([&]() -> Status {
    const std::lock_guard lock(mutex_);
    const auto stripe = WantsTail() ? std::nullopt : std::optional(next_stripe_);
    fetch = [this, stripe] { Fetch(stripe); };
    if (patience().has_threads()) {
      WEIR_RETURN_IF_ERROR(tasks_->Post(ThreadPool::Priority::kPatient, fetch));
    }
    next_stripe_ += stripe ? kStripeBytes : 0;
    wants_tail_ = false;
    ++fetches_;
    return {};
  });
  if (status.ok()) return fetch;
  patience().End(status);
  return std::nullopt;
}

bool WorkFile::WantsTail() const { return wants_tail_ && !(copy_ && copy_->Has(tail())); }

bool WorkFile::MayLeave() const {
  return patience().disk().is_limited() && stays_ == 0 && fetches_ == 0 && is_kept_ != true &&
         !patience().has_ended() && std::ranges::any_of(homes_, &Home::confirmed);
}

LocalDisk::Tenant::Standing WorkFile::standing() const {
  const std::lock_guard lock(mutex_);
  const bool is_wanted =
      !(copy_ && copy_->is_whole()) && !is_put_off_ && is_kept_ != false && !patience().has_ended();
  return {.size = identity_.size,
          .tail = identity_.tail_bytes,
          .charged = copy_ ? copy_->charged() : 0,
          .reads = reads_,
          .misses = misses_,
          .may_leave = MayLeave(),
          .want = !is_wanted                      ? Want::kNothing
                  : WantsTail()                   ? Want::kTail
                  : next_stripe_ < identity_.size ? Want::kRest
                                                  : Want::kNothing,
          .stepper = patience().has_threads() ? nullptr : directory_.get()};
}

void WorkFile::ForgetHalfOfTheReads() {
  reads_ = reads_ / 2;
  misses_ = misses_ / 2;
}

std::shared_ptr<void> WorkFile::Leave() {
  const std::lock_guard lock(mutex_);
  if (!MayLeave() || !copy_) return nullptr;
  was_remote_ = true;
  ++patience().counters().evictions;
  wants_tail_ = false;
  next_stripe_ = misses_ = 0;
  return std::move(copy_);
}

}  // namespace weir
