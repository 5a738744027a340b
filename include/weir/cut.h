#pragma once

// One instance's part of a snapshot, as files and a description. A Repository stores cuts for
// you; a host that has storage of its own can use them directly.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "weir/descriptor.h"
#include "weir/key_groups.h"
#include "weir/remote_files.h"
#include "weir/status.h"

namespace weir {

class EntryReader;
struct CutContents;
class CutPromise;
struct CutHome;

struct CutFile {
  std::string id;  // XXH3-128 of the content, in 32 hexadecimal digits. It survives a rescale.
  std::uint64_t size = 0;
  std::string path;  // On this machine. With CutFiles::kAnywhere, it may be empty.
};

// Where the files of a cut have to be.
enum class CutFiles : std::uint8_t {
  kOnDisk,  // It waits for those that are remote, and keeps all from leaving.
  // It waits for none, so a snapshot that stores only what is new is as quick as ever. Files
  // without a path can be read only while the backend is open.
  kAnywhere,
};

// A value, a list element, a map entry or a timer.
struct StateEntry {
  const StateDescriptor* state = nullptr;
  KeyGroup group = 0;
  std::string_view key;
  std::string_view name_space;
  std::string_view map_key;
  std::string_view value;
  std::int64_t time = 0;  // When a timer is due. Under a TTL, when the entry was last refreshed.
};

// Streams live keyed entries, by group and then by state. The entries of one key and namespace are
// adjacent and in their own order; timers are in time order. For one thread at a time.
class EntryCursor {
 public:
  EntryCursor(EntryCursor&&) noexcept;
  EntryCursor& operator=(EntryCursor&&) noexcept;
  ~EntryCursor();

  // Null at the end. The entry is valid until the next call.
  Result<const StateEntry*> Next();

 private:
  friend class Backend;
  friend class Cut;
  explicit EntryCursor(std::unique_ptr<EntryReader> reader);
  std::unique_ptr<EntryReader> reader_;
};

// A cut that a host is storing. Dropping this changes nothing. Thread-safe.
class StoredCut {
 public:
  // The snapshot is complete, and its files stay until a later cut's is. The backend then needs no
  // earlier snapshot, and its files may leave the disk. Do not confirm one that users may delete.
  void Confirm() const;
  // The snapshot will never be complete.
  void Withdraw() const;

 private:
  friend class Cut;
  explicit StoredCut(std::shared_ptr<const CutHome> home) : home_(std::move(home)) {}
  std::shared_ptr<const CutHome> home_;
};

// An instance's whole state at one moment. The files stay in place and unchanged while any copy of
// the cut lives, even after the backend is closed. Thread-safe.
class Cut {
 public:
  // Versioned, checksummed and free of paths. Store it along with the files.
  const std::string& description() const;
  const std::vector<CutFile>& files() const;

  // The path of the file, which stays there while the result is held. It brings a remote file to
  // the disk first.
  Result<std::shared_ptr<const std::string>> Fetch(const CutFile& file,
                                                   const std::stop_token& cancel = {}) const;

  // Tells the backend where it will find all of files(), whether new or reused. With remote files
  // or a DiskBudget, call it before the snapshot can complete, since older copies may go from then
  // on.
  Result<StoredCut> StoreAt(std::shared_ptr<RemoteFiles> place) const;

  // Reads the file and compares it with its id. Call it before storing a file.
  Status Verify(const CutFile& file) const;

  EntryCursor Entries() const;
  EntryCursor Entries(std::string_view owner, std::string_view name) const;

 private:
  friend struct CutContents;
  explicit Cut(std::shared_ptr<const CutContents> contents) : contents_(std::move(contents)) {}
  std::shared_ptr<const CutContents> contents_;
};

// A cut whose data may still be on its way to the disk. Dropping it cancels nothing but the cut.
// Thread-safe.
class PendingCut {
 public:
  // Fails with kCancelled if `cancel` fires first, or if the backend is closed first.
  Result<Cut> Wait(const std::stop_token& cancel = {}, CutFiles files = CutFiles::kOnDisk) const;

 private:
  friend class Backend;
  explicit PendingCut(std::shared_ptr<CutPromise> promise) : promise_(std::move(promise)) {}
  std::shared_ptr<CutPromise> promise_;
};

// What one instance is about to take from a RestoreSource.
struct RestoreNeeds {
  std::string directory;  // Its files go below this.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  bool limits_disk = false;
};

// The cuts that all instances of an operator took for one snapshot.
struct RestoreSource {
  std::vector<std::string> descriptions;  // In any order.

  // Must make each file appear at its path, as a copy or a hard link. It is called at most once, on
  // the restoring thread, with only the files that the new instance needs. Weir checks their ids.
  std::function<Status(std::span<const CutFile> files)> fetch;

  // For hosts that hand an instance only the cuts that overlap its groups. Groups that no cut
  // covers then start empty, and operator state is refused, as it needs all cuts.
  bool partial = false;

  // If this is set and yields files, the instance serves at once from those, and `fetch` is not
  // called. They must stay until it lets go of them, except for those that a later complete
  // snapshot of its own lacks, or has elsewhere. It is called as `fetch` is.
  std::function<Result<std::shared_ptr<RemoteFiles>>(const RestoreNeeds& needs)> remote;

  // Ends what the restore itself reads of remote files. It has no effect once that has returned.
  std::stop_token cancel;

  // Where `fetch` takes a file from, for messages. If it is not set, they give the id.
  std::function<std::string(std::string_view id)> place_of;
};

}  // namespace weir
