#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "runtime/disk/local_copy.h"
#include "runtime/disk/local_disk.h"
#include "runtime/file_source.h"
#include "weir/remote_files.h"

namespace weir {

class Patience;

// What has to be known of a file to get it from a store.
struct FileIdentity {
  ContentHash hash;
  std::uint64_t size = 0;
  std::uint64_t tail_bytes = 0;  // Any use of the file starts with these, at its end.
};

// One of a backend's files. It is on the disk, in the snapshots that are its homes, or both, and a
// read gets its bytes from wherever they are. Thread-safe.
class WorkFile final : public FileSource, private LocalDisk::Tenant {
 public:
  // A stored cut. That of a restore has the number zero.
  struct Home {
    bool Is(const Home& other) const { return cut == other.cut && files == other.files; }

    std::uint64_t cut = 0;
    std::shared_ptr<RemoteFiles> files;
    bool confirmed = false;
  };

  // For a file that is yet to be made.
  WorkFile(std::shared_ptr<WorkDirectory> directory, std::string_view extension);
  // For one that is only in the snapshot that is being restored.
  WorkFile(std::shared_ptr<WorkDirectory> directory, const FileIdentity& identity,
           std::shared_ptr<RemoteFiles> source);
  ~WorkFile() override;

  // Makes the file. Writes to it need room on the disk.
  Result<std::unique_ptr<File>> Create(DiskUse use, std::stop_token cancel = {}) const;
  // The same room, for a file that someone else makes at path().
  Status AwaitRoomFor(std::uint64_t size) const { return copy()->Cover(size, DiskUse::kSnapshot); }

  // Where it was first.
  const std::string& path() const override { return path_; }
  Result<std::uint64_t> Size() const override;
  Status ReadAt(std::uint64_t offset, std::span<char> out) const override;
  void WillRead(std::uint64_t offset, std::uint64_t size) const override;
  std::optional<std::uint64_t> remote_bytes() const override;
  bool has_confirmed_home() const override;
  bool Distrust() const override;

  // Brings all of the file to the disk. It stays at the resulting path while that is held.
  static Result<std::shared_ptr<const std::string>> Pin(const std::shared_ptr<const WorkFile>& file,
                                                        const std::stop_token& cancel);
  // Empty unless it is there for good.
  std::string SettledPath() const;

  // The rest is for the CutLedger.
  std::uint64_t number() const { return number_; }
  void ListIn(std::uint64_t cut, const FileIdentity& identity);
  std::uint64_t last_cut() const { return last_cut_; }
  // For a file that the newest cut lacks: it stays on the disk from now on if it fits the room.
  // Only the first call decides. False if it is left to its homes.
  bool KeepIfItFits(std::uint64_t room);
  Status MakeWhole(const std::stop_token& cancel) const;
  void AddHome(Home home);
  void ConfirmHome(const Home& home);
  void WithdrawHome(const Home& home);
  // Forgets its homes, and waits for its transfers.
  void Disconnect();

 private:
  // Keeps the file from leaving.
  class Stay {
   public:
    explicit Stay(const WorkFile& file);
    Stay(const Stay&) = delete;
    Stay& operator=(const Stay&) = delete;
    ~Stay();

   private:
    const WorkFile& file_;
  };

  Patience& patience() const;
  std::shared_ptr<LocalCopy> copy() const;
  void CountMiss() const;
  void Connect();
  void DropHomes(FunctionRef<bool(const Home&)> unwanted) const;

  // These are in work_file_transfers.cc.
  ByteRange tail() const { return {identity_.size - identity_.tail_bytes, identity_.size}; }
  ByteRange WorthFetchingWith(const LocalCopy& local, ByteRange wanted) const;
  Status ReadRemote(std::uint64_t offset, std::span<char> out, const std::stop_token& cancel) const;
  Result<bool> Bring(LocalCopy& local, ByteRange wanted, ByteRange welcome,
                     const std::stop_token& cancel) const;
  Status CheckIfComplete(const std::shared_ptr<LocalCopy>& local) const;
  void Discard(const std::shared_ptr<LocalCopy>& local) const;
  Status FetchStripe(std::uint64_t begin) const;
  Standing standing() const override;
  void ForgetHalfOfTheReads() override;
  std::shared_ptr<void> Leave() override;
  void Fetch(std::optional<std::uint64_t> stripe);
  std::optional<std::function<void()>> StartFetch() override;
  // These two need the mutex.
  bool WantsTail() const;
  bool MayLeave() const;

  const std::shared_ptr<WorkDirectory> directory_;
  const std::uint64_t number_;  // Within the directory, from 1.
  const std::string path_;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<LocalCopy> copy_;  // Null if nothing of it is on the disk.
  FileIdentity identity_;                    // It does not change once there is a home.
  mutable std::vector<Home> homes_;          // The one that answered last comes first.
  mutable std::size_t stays_ = 0;
  std::size_t fetches_ = 0;
  mutable std::uint64_t next_stripe_ = 0;
  bool wants_tail_ = false;
  mutable bool is_put_off_ = false;  // No fetch starts before it is missed again.
  std::optional<bool> is_kept_;

  std::atomic<std::uint64_t> last_cut_ = 0;
  mutable std::atomic<std::uint64_t> reads_ = 0;
  mutable std::atomic<std::uint64_t> misses_ = 0;
  mutable std::atomic<bool> was_remote_ = false;

  mutable std::mutex checking_;
  mutable int damaged_copies_ = 0;  // In a row.

  std::mutex connecting_;
  std::atomic<bool> connected_ = false;
  std::stop_source disconnected_{std::nostopstate};
  mutable std::optional<ThreadPool::Group> tasks_;
};

}  // namespace weir
