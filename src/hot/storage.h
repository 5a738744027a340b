#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hot/expiry_schedule.h"
#include "hot/hot_table.h"
#include "hot/warm_up.h"
#include "lsm/lsm.h"
#include "lsm/scan_trail.h"
#include "runtime/memory_pool.h"
#include "weir/function_ref.h"
#include "weir/metrics.h"

namespace weir {

struct StorageOptions {
  LsmOptions lsm;
  std::shared_ptr<MemoryPool> memory;
  PageStock* pages = nullptr;  // `memory` must keep it alive.
};

// Ordered bytes by key group: a hot table over files, within a memory budget.
//
// One thread at a time owns it, and uses it only within Call(). Between calls, another backend's
// thread may come to take memory away. Within one, only MakeRoom(), freezes and scans free or move
// rows, so a row that is read stays valid until one of them is called or that row is written.
class Storage final : private MemoryPool::Tenant {
 public:
  // Changes that are kept beside the hot table, and are frozen and drained along with it.
  class Annex {
   public:
    struct Usage {
      std::size_t clean = 0;
      std::size_t frozen = 0;
      std::size_t dirty = 0;
      std::size_t buffers = 0;  // What it needs to work at all.
    };

    virtual Usage usage() const = 0;
    // Sizes its buffers for a storage with this much memory.
    virtual void SetScale(std::size_t bytes) = 0;
    virtual void Freeze(Generation& generation) = 0;
    virtual void MarkDrained(std::uint32_t generation) = 0;
    // Lets go of all that is also on disk.
    virtual void Evict() = 0;
    virtual void Close() = 0;

   protected:
    ~Annex() = default;
  };

  // Is told of the reads that memory cannot answer.
  class Watcher {
   public:
    enum class Read { kRow, kMap, kList };
    // It must not use the storage. False ends the watch.
    virtual bool Missed(std::string_view stored_key, Read read) = 0;

   protected:
    ~Watcher() = default;
  };

  // A suffix is all of a key after its scope. False stops the scan.
  using MemberVisitor = FunctionRef<Result<bool>(std::string_view suffix, std::string_view row)>;
  enum class Direction { kForwards, kBackwards };

  // `rules` is asked at each freeze, and now and then between. Neither it nor `annex` is used
  // before the first call, or after Close().
  Storage(StorageOptions options, std::vector<TableRef> restored, Annex& annex,
          std::function<std::shared_ptr<const RowRules>()> rules);
  // REQUIRES: it is closed, or was never called.
  ~Storage();

  // Runs `body`, which returns a Status or a Result, as one call of the owner. Calls may nest. If
  // memory runs out, a change may be half done, so the storage fails for good.
  template <typename Body>
  [[gnu::always_inline]] auto Call(const Body& body) -> decltype(body()) {
    const Gate::Pass pass(gate_);
    try {
      return body();
    } catch (const std::bad_alloc&) {
      return Fail(Status::OutOfMemory());
    }
  }
  // For a call that allocates nothing.
  Gate& gate() override { return gate_; }

  // The first failure. Callers check it before each operation.
  const Status& status() const { return status_; }
  // Makes the failure permanent, and returns the first.
  Status Fail(const Status& failure);

  Space& SpaceOf(StateId state) { return hot_->SpaceOf(state); }

  // Call it once in each operation. It may wait for a drain.
  Status MakeRoom() { return (credit_ -= kWorkOfAnOperation) >= 0 ? Status() : Maintain(); }
  // Counts bytes that an operation has added to memory.
  void Charge(std::size_t bytes) { credit_ -= static_cast<std::int64_t>(bytes); }

  // Leaves `row` empty if there is none.
  Status Get(const Space& space, const RowKey& key, std::string_view& row) {
    // Whether a member is absent is known to its set.
    if (key.role == Role::kMember) index().PrefetchBucket(key.scope_hash);
    const HotRow* entry = GetFromMemory(key).row;
    if (entry == nullptr) return GetMissing(space, key, row);
    row = entry->row();
    return {};
  }

  // The two halves of Get(). If the first yields no row, the second must follow.
  Bookmark GetFromMemory(const RowKey& key) {
    HotRow* entry = hot_->Find(key);
    if (entry == nullptr) return {};
    entry->set_referenced(true);
    ++metrics_.memory_reads;
    return {entry, index().departures()};
  }
  Status GetMissing(const Space& space, const RowKey& key, std::string_view& row);

  // The payload of a row without flags, if the bookmark holds, the row is dirty and the payload has
  // this size. To change those bytes is all that a Put() would do. Else null.
  char* DirtyPayload(const Bookmark& bookmark, std::size_t size) {
    HotRow* const entry = hot_->Follow(bookmark);
    if (entry == nullptr || !hot_->IsDirty(*entry)) return nullptr;
    if (entry->row_size() != kPlainHeader.size() + size) return nullptr;
    return entry->mutable_row() + kPlainHeader.size();
  }

  // As Get(), but it leaves `row` empty if it would have to look at the files.
  void GetIfInMemory(const RowKey& key, std::string_view& row) {
    const HotRow* entry = hot_->Find(key);
    row = entry != nullptr ? entry->row() : std::string_view();
  }

  // For bytes of a row that a call returns to the host: they stay until its next call.
  void Lend(std::string_view bytes) { hot_->Lend(bytes); }

  // To prefetch from.
  const HashIndex& index() const { return hot_->index(); }
  // Asks for the root of the set that the member belongs in.
  void PrefetchMembers(const RowKey& member) const { hot_->PrefetchMembers(member.scope_hash); }

  // Whether writing the row again would add nothing to the next drain.
  bool IsDirty(const RowKey& key);

  // REQUIRES: if the pieces keep old bytes, Get() has just found the row.
  void Put(const Space& space, const RowKey& key, const RowPieces& pieces) {
    Charge(key.bytes.size() + pieces.tail.size());
    hot_->Write(space, key, hot_->Find(key), pieces);
  }

  // Put() of a row without flags, unless memory has the same bytes. It is false then.
  bool PutIfChanged(const Space& space, const RowKey& key, std::string_view value) {
    HotRow* const entry = hot_->Find(key);
    if (entry != nullptr && !entry->deleted() && SameBytes(PlainPayload(entry->row()), value)) {
      return false;
    }
    Charge(key.bytes.size() + value.size());
    hot_->Write(space, key, entry, RowPieces::Of(kPlainHeader, value));
    return true;
  }

  void Erase(const Space& space, const RowKey& key);

  // The newest fragment of a list, if it is in memory. Its key is `list`'s and a number.
  struct Tail {
    std::string_view suffix;
    std::string_view row;
    bool is_open = false;   // It has not been frozen, so more elements may join it.
    bool is_alone = false;  // The list has no other row.
  };
  std::optional<Tail> FindTail(const RowKey& list);
  // As in HotTable. The caller fills in the new bytes at once.
  char* ExtendTail(const RowKey& list, std::size_t extra, std::size_t max_size) {
    return hot_->Extend(hot_->FindTail(list), extra, max_size);
  }
  // REQUIRES: FindTail() has just found one.
  void PutTail(const Space& space, const RowKey& list, const RowPieces& pieces);
  void StartTail(const Space& space, const RowKey& list, const RowPieces& pieces);
  // Higher than the suffix of any row that a list without a tail has now.
  std::string SuffixOfNextFragment() const;

  // Visits the live members of a scope from `from` up to the suffix `end`, or from the one before
  // `from` down to and including `end`. It works on copies, so `visit` may use the storage, and
  // overwrite the bytes of `from`. The scan of a list stops at its tail, which `list` finds.
  Status ForEachMember(const Space& space, const RowKey& from, Direction direction,
                       std::optional<std::string_view> end, MemberVisitor visit,
                       const RowKey* list = nullptr);

  // Whether memory has all members of the key's scope, so that a scan needs no file.
  bool HasAllMembers(const Space& space, const RowKey& key);

  // Deletes all rows of the key's scope, in constant time. For a list it is FindTail()'s key.
  void Clear(const Space& space, const RowKey& key);

  // Takes constant time. The ticket yields the files once they hold all changes up to here.
  Result<std::shared_ptr<Ticket>> Freeze(bool is_snapshot);
  // Freezes, and waits for those files.
  Result<std::shared_ptr<const TableSet>> DrainAll();
  // The same, and then those files are all that there is of the state. Else memory could still hold
  // a row that the drain has left out as expired.
  Result<std::shared_ptr<const TableSet>> DrainAndEvict(StateId state);

  // The files with all that there is of a state's rows now. It ends no generation.
  Result<std::shared_ptr<const TableSet>> Peek(StateId state);

  // Null once the storage is closed.
  const std::shared_ptr<Lsm>& lsm() const { return lsm_; }

  // It takes the place of the one before, and must stay while the storage is read.
  void Watch(Watcher& watcher) { watcher_ = &watcher; }

  // It may stay true for a few calls after the last has come.
  bool HasRemoteFiles();
  std::uint64_t disk_reads() const { return metrics_.disk_reads; }

  // All but what the states count.
  Metrics metrics() const;
  void CountMemoryRead() { ++metrics_.memory_reads; }
  void CountScan(std::uint64_t rows_skipped) {
    ++metrics_.disk_reads;
    metrics_.rows_skipped += rows_skipped;
  }

  void Close();

  // REQUIRES: no backend of the runtime is at work.
  void CheckInvariants();

 private:
  friend class Forecast;
  struct Batch;
  struct Usage {
    std::size_t resident = 0;
    std::size_t used = 0;  // Without what is free in the arena.
    std::size_t dirty = 0;
    std::size_t frozen = 0;
    Annex::Usage annex;
  };

  Status CacheNeighbours(StateId state, const TableSet& tables);
  void TellWatcher(const RowKey& key, Watcher::Read read) {
    if (watcher_ != nullptr && !watcher_->Missed(key.bytes, read)) watcher_ = nullptr;
  }
  void Submit(std::weak_ptr<Ticket> ticket);
  void NoticeDrains();

  Usage usage() const;
  Status Maintain();
  void KeepRoomForPeaks(const Usage& now, std::uint64_t work);
  void DropExpired(std::uint64_t work);
  Status Shrink();
  bool FreeSome(const Usage& now);
  bool IsWorthASweep(const Usage& now) const;
  Status Stall();
  bool GiveBack(std::size_t bytes) override;

  bool MayBeOnDisk(std::string_view key) const;
  Status Load(const Space& space, MemberSet& members, const RowKey& from,
              std::optional<std::string_view> until, std::size_t max_rows, const RowKey* list);
  Status ReadForwards(const Space& space, MemberSet& members, const RowKey& from,
                      const RowKey* list, Batch& batch);
  Status ReadBackwards(const Space& space, MemberSet& members, const RowKey& before, Batch& batch);

  Gate gate_;
  std::int64_t credit_ = 0;  // The work that may be done before Maintain() is due.
  Status status_;
  std::unique_ptr<HotTable> hot_;
  Metrics metrics_;

  Annex& annex_;
  std::function<std::shared_ptr<const RowRules>()> rules_;
  std::shared_ptr<Lsm> lsm_;
  WarmUp warm_up_;
  LookUpBuffers look_up_;
  ScanTrail trail_;
  std::string spare_rows_;
  Watcher* watcher_ = nullptr;
  int remote_answers_left_ = 0;
  std::optional<std::uint64_t> all_local_at_;  // The count of evictions, when that was so.

  std::shared_ptr<MemoryPool> memory_;
  std::optional<MemoryPool::Share> share_;
  std::int64_t last_credit_ = 0;
  std::size_t limit_;  // On resident bytes.
  std::size_t scale_;  // For the sizes of buffers. The limit follows the need, so it would lag.
  double peak_beside_arena_ = 0;
  ExpirySchedule expiry_;
  std::optional<std::uint32_t> vacating_blocked_at_;  // The drained generation, at that time.
};

}  // namespace weir
