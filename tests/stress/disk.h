#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "stress/basics.h"

namespace weir::stress {

enum class Fault : std::uint8_t {
  kError,         // One operation fails. A write may be short, and a rename may have happened.
  kDeath,         // That operation and all after it fail, until Restart().
  kFullDisk,      // All writes from then on are short and fail, until Heal().
  kFlippedWrite,  // The next write to a working file or an uploaded one stores a wrong bit.
  kFlippedRead,   // The next read returns a wrong bit.
};
inline constexpr std::uint32_t kFaultKinds = 5;

// A file system in memory that knows what was synced. Paths under kDurable form a tree that
// outlives a restart. All others are working files, which need no directory. Thread-safe.
class Disk final : public FileSystem {
 public:
  static constexpr std::string_view kDurable = "/durable";
  static constexpr std::chrono::system_clock::time_point kNow{std::chrono::hours(500'000)};

  explicit Disk(std::uint64_t seed);

  // The fault comes after that many more operations, or syncs of one directory if it is named.
  void Arm(Fault fault, std::uint64_t operations, std::string directory = {});
  // Ends the faults, but not a death.
  void Heal();
  // Whether a fault has come since the last Restart(). Its effects may last until the next.
  bool tainted() const { return tainted_; }
  bool dead() const { return dead_; }

  void Kill();
  // If the power was lost, each unsynced name and byte may or may not have reached the disk.
  void Restart(bool power_was_lost);

  // Calls `intruder` once, before a later operation on a durable path. Empty to cancel.
  void Interrupt(std::uint64_t operations, std::function<void()> intruder);

  // Operations of this thread within `look` meet no fault or intruder, and are not counted.
  static void Unnoticed(FunctionRef<void()> look);

  // Doing it again undoes it.
  void FlipStoredBit(const std::string& path, std::uint64_t bit);

  std::uint64_t operations() const { return operations_; }
  std::uint64_t faults() const { return faults_; }

  Result<std::unique_ptr<File>> OpenFile(const std::string& path) override;
  Result<std::unique_ptr<File>> CreateFile(const std::string& path) override;
  Result<std::unique_ptr<File>> OpenFileForWriting(const std::string& path) override {
    return OpenFile(path);
  }
  Status RemoveFile(const std::string& path) override;
  Status Link(const std::string& from, const std::string& to) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status RenameIfAbsent(const std::string& from, const std::string& to) override;
  Status CreateDirectory(const std::string& path) override;
  Status RemoveEmptyDirectory(const std::string& path) override;
  Status SyncDirectory(const std::string& path) override;
  bool IsWritable(const std::string&) override { return true; }
  Result<std::vector<DirectoryEntry>> ListDirectory(const std::string& path) override;

 private:
  class OpenedFile;
  struct Node;
  using Entries = std::map<std::string, std::shared_ptr<Node>>;
  struct Node {
    std::uint64_t number = 0;
    bool is_directory = false;
    std::string bytes;
    std::size_t synced_bytes = 0;
    Entries entries;
    Entries synced_entries;
  };
  enum class Access : std::uint8_t { kOther, kDirectorySync, kRead, kWrite, kWriteOfData };
  struct Slot {
    Entries* entries;  // Null if the parent is missing.
    std::string name;
  };

  // Counts an operation and runs `effect` under the lock, with the fault that it meets, if any.
  Status Perform(const std::string& path, Access access,
                 FunctionRef<Status(std::optional<Fault>)> effect);
  // The same for an operation that happens wholly or not at all.
  Status Atomically(const std::string& path, FunctionRef<Status()> effect,
                    Access access = Access::kOther);
  std::optional<Fault> NextFault(const std::string& path, Access access);

  Slot SlotOf(const std::string& path);
  std::shared_ptr<Node> Find(const std::string& path);
  Status Insert(const std::string& path, std::shared_ptr<Node> node);
  Status Move(const std::string& from, const std::string& to, bool replace);
  std::shared_ptr<Node> NewNode(bool is_directory);
  void LosePower(Node& node);

  std::mutex mutex_;
  Random random_;
  std::uint64_t nodes_ = 0;
  std::shared_ptr<Node> root_;
  Entries working_files_;

  std::optional<Fault> armed_;
  std::uint64_t until_fault_ = 0;
  std::string faulty_directory_;
  std::function<void()> intruder_;
  std::uint64_t until_intruder_ = 0;
  std::atomic<bool> dead_ = false;
  std::atomic<bool> tainted_ = false;
  std::atomic<std::uint64_t> operations_ = 0;
  std::atomic<std::uint64_t> faults_ = 0;
};

}  // namespace weir::stress
