#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/cut.h"
#include "weir/descriptor.h"
#include "weir/disk_budget.h"
#include "weir/function_ref.h"
#include "weir/key_groups.h"
#include "weir/memory_budget.h"
#include "weir/metrics.h"
#include "weir/schema.h"
#include "weir/status.h"

namespace weir {

class Instance;
struct Seams;

struct BackendOptions {
  // Where working files go, in a folder of their own that is removed in the end. Backends may share
  // it. Nothing that a crash leaves there is ever read: only snapshots are durable.
  std::string directory;

  std::string operator_id = "default";
  std::uint32_t instance = 0;
  std::uint32_t parallelism = 1;

  // These three are fixed for the life of the state.
  std::uint32_t key_groups = 128;
  KeyHash key_hash = KeyHash::kXxh3;
  Schema key_schema;

  // The groups to own, if they are not RangeOfInstance().
  std::optional<KeyGroupRange> groups;

  // Without one, the backend gets 256 MiB to itself.
  std::optional<MemoryBudget> memory;

  // A restore is refused if a union list, times the parallelism, is larger.
  std::uint64_t max_union_bytes = std::uint64_t{256} << 20;

  // For a host that keeps timestamps in its values and judges their age itself, as Flink does.
  // A TTL then only frees space: reads return an expired entry until it has been removed, and none
  // is removed from a state that is restored but not yet declared.
  bool host_checks_expiry = false;

  // Without one, all files come to the local disk and stay there.
  std::optional<DiskBudget> local_disk;

  // How long one read of a remote file may take over all its tries, and how long a writer waits
  // for room on the local disk. Then the backend fails.
  std::chrono::milliseconds deadline = std::chrono::seconds(60);
};

// One parallel instance of an operator: the keyed state and timers of a range of key groups, and
// its operator state. Handles to them are declared in raw_state.h, state.h, timers.h and
// operator_state.h.
//
// One thread at a time may use a backend and its handles. Handles are cheap to copy and must not
// outlive the backend. After a failure of the disk or the store, damaged data, or a lack of memory,
// threads or file descriptors, every later call fails with that error: restore from the last
// snapshot.
class Backend {
 public:
  // Starts empty. Fails with kAlreadyExists if this instance is open in the directory.
  static Result<std::unique_ptr<Backend>> Open(const BackendOptions& options);

  // Starts from a snapshot of any parallelism, and rewrites none of it. If the source has remote
  // files, it serves at once, and they come to the disk in the background.
  static Result<std::unique_ptr<Backend>> Restore(const BackendOptions& options,
                                                  const RestoreSource& source);

  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  ~Backend();

  // Makes every later call fail with `cause`, as after a failure of the disk. For a host that has
  // failed halfway through a change, which no snapshot may then hold. REQUIRES: !cause.ok()
  void Fail(const Status& cause);

  // Frees all that no Cut holds. Later calls fail with kCancelled. The destructor does it too.
  void Close();

  KeyGroupRange groups() const;

  // Keyed state and timers act on the current key and namespace. Setting the key, which must be in
  // an owned group, empties the namespace. The second form is for KeyHash::kHost.
  Status SetKey(std::string_view key);
  Status SetKey(std::string_view key, KeyGroup group);
  Status SetNamespace(std::string_view name_space);

  // Valid until the key or namespace is set again.
  std::string_view key() const;
  std::string_view name_space() const;

  // The host supplies both clocks: the watermark, and processing time. They start at INT64_MIN,
  // also after a restore, never go back, and decide which timers are due and which entries have
  // expired. INT64_MAX ends time for this run only.
  void AdvanceClock(TimeDomain domain, std::int64_t time);
  std::int64_t clock(TimeDomain domain) const;

  // The time of the current record. A TTL in event time counts from it, or from the watermark if
  // that is later.
  void SetEventTime(std::int64_t time);

  // Every state, declared or only restored.
  std::vector<StateDescriptor> states() const;

  // The entries of a keyed state or timer queue as they are now, whatever is written later. It is
  // no snapshot, and changes nothing in what the next one uploads, unless it is of timers.
  Result<EntryCursor> Entries(std::string_view owner, std::string_view name);

  // Visits each key and namespace for which a keyed state holds anything, until `visit` returns
  // false. It sees the state as it was at the call, so `visit` may use the backend.
  Status ForEachKey(std::string_view owner, std::string_view name,
                    FunctionRef<bool(std::string_view key, std::string_view name_space)> visit);

  // Gives a declared keyed state or timer queue other host data, or a TTL of another duration. Its
  // handles stay valid. Any other change is kIncompatible, and so is a longer TTL unless the host
  // checks expiry.
  Status AmendState(const StateDescriptor& descriptor);

  // Removes a state of any kind with all its data. Its handles fail from then on.
  Status DropState(std::string_view owner, std::string_view name);

  // Freezes the state in constant time. It reaches the disk in the background while writes go on.
  Result<PendingCut> Snapshot();

  // Drains all changes, and waits until compaction has nothing more to do.
  Status Flush();

  // Drains all changes, and rewrites all files without what is deleted, expired or foreign. It
  // is kLimitExceeded, and changes nothing, if they do not all fit the local disk.
  Status Compact();

  // While it is paused, files pile up and reads slow down. Pausing waits for a running compaction.
  void PauseCompaction(bool paused);

  Metrics metrics() const;
  Load load() const;

 private:
  friend class Instance;
  friend struct Seams;
  static Result<std::unique_ptr<Backend>> Create(const BackendOptions& options,
                                                 const RestoreSource* source, const Seams& seams);
  explicit Backend(std::unique_ptr<Instance> instance);
  std::unique_ptr<Instance> instance_;
};

}  // namespace weir
