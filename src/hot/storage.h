#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hot/hot_table.h"
#include "lsm/lsm.h"
#include "runtime/memory_pool.h"
#include "table/table_block.h"
#include "timers/recent_timers.h"
#include "weir/function_ref.h"
#include "weir/metrics.h"

namespace weir {

struct StorageOptions {
  LsmOptions lsm;
  std::shared_ptr<MemoryPool> memory;
  bool write_through = false;
};

// Ordered bytes by key group: a hot table and timer logs over files, within a memory budget. For
// one thread.
//
// Only MakeRoom(), freezes and scans free rows, so a row that is read stays valid until one of them
// is called or that row is written.
class Storage {
 public:
  using MemberVisitor = FunctionRef<Result<bool>(std::string_view suffix, std::string_view row)>;

  // `rules` is asked at each freeze.
  Storage(StorageOptions options, std::vector<TableRef> restored,
          std::function<std::shared_ptr<const RowRules>()> rules);
  ~Storage();

  // The first failure. Callers check it before each operation.
  const Status& status() const { return status_; }
  // Makes the failure permanent, and returns the first.
  Status Fail(const Status& failure);

  Space& SpaceOf(StateId state) { return hot_->SpaceOf(state); }

  // Call it once in each operation. It may wait for a drain.
  Status MakeRoom() { return (credit_ -= kOperationCost) >= 0 ? Status() : Maintain(); }

  // Leaves `row` empty if there is none.
  Status Get(const Space& space, const RowKey& key, std::string_view& row) {
    // Whether a member is absent is known to its collection.
    if (key.role == Role::kMember) index().PrefetchBucket(key.scope_hash);
    HotRow* entry = hot_->Find(key);
    if (entry == nullptr) return GetMissing(space, key, row);
    entry->referenced = true;
    ++metrics_.memory_reads;
    row = entry->row();
    return {};
  }

  bool write_through() const { return write_through_; }

  // To prefetch from.
  const HashIndex& index() const { return hot_->index(); }
  const RecentTimers& recent_timers() const { return recent_timers_; }

  // Whether writing the row again would add nothing to the next drain.
  bool IsDirty(const RowKey& key) const;

  // REQUIRES: if the pieces keep old bytes, Get() has just found the row.
  void Put(const Space& space, const RowKey& key, const RowPieces& pieces) {
    credit_ -= static_cast<std::int64_t>(key.bytes.size() + pieces.tail.size());
    const HotRow* entry = hot_->Write(space, key, hot_->Find(key), pieces);
    if (write_through_) [[unlikely]] {
      WriteThrough(Family::kRows, key.bytes, entry->row());
    }
  }

  // As in HotTable. The caller fills in the new bytes at once.
  char* Extend(const RowKey& key, std::size_t extra, std::size_t max_size) {
    if (write_through_) return nullptr;
    char* added = hot_->Extend(hot_->Find(key), extra, max_size);
    if (added != nullptr) ++metrics_.memory_reads;
    return added;
  }

  void Erase(const Space& space, const RowKey& key);

  // Visits the live rows of the scope from `from` on, until `visit` returns false. It works on
  // copies, so `visit` may use the storage, and overwrite the bytes of `from`.
  Status ForEachMember(const Space& space, const RowKey& from, MemberVisitor visit);
  // Tells that a scan has just erased every row of the scope, so that the next need not look.
  void MarkEmpty(const Space& space, const RowKey& member);

  // Callers read the log directly, and change it through the calls below.
  TimerLog& TimersOf(StateId queue);
  void ChangeTimer(TimerLog& log, TimerChange::Kind kind, const TimerRef& timer);
  void ClearTimers(StateId queue);
  void FireFirst(TimerLog& log) {
    if (write_through_) WriteThrough(log, TimerChange::Kind::kDelete, log.First(INT64_MAX)->key());
    log.RemoveFirst();
  }
  // Answers the reminder that the log has just given.
  Status ReadTimers(TimerLog& log, TimerChange reminder);

  // Takes constant time. The ticket yields the files once they hold all changes up to here.
  Result<std::shared_ptr<Ticket>> Freeze(bool is_snapshot);
  // Freezes, and waits for those files.
  Result<std::shared_ptr<const TableSet>> DrainAll();
  // The same, and then those files are all that there is of the state. Else memory could still hold
  // a row that the drain has left out as expired.
  Result<std::shared_ptr<const TableSet>> DrainAndEvict(StateId state);

  // Null once the storage is closed.
  const std::shared_ptr<Lsm>& lsm() const { return lsm_; }

  // All but what the states count.
  Metrics metrics() const;

  void Close();

 private:
  // In bytes of credit. It makes even a workload that allocates nothing come by Maintain().
  static constexpr std::int64_t kOperationCost = 96;

  struct Batch;
  struct Usage {
    std::size_t total = 0;
    std::size_t dirty = 0;
    std::size_t frozen = 0;
    std::size_t clean_timers = 0;
    std::size_t fixed = 0;
  };

  Status GetMissing(const Space& space, const RowKey& key, std::string_view& row);
  void WriteThrough(Family family, std::string_view key, std::string_view row);
  void WriteThrough(const TimerLog& log, TimerChange::Kind kind, std::string_view order_key);
  Usage usage() const;
  void NoticeDrains();
  Status Maintain();
  Status Shrink();
  Status Stall();
  void Submit(std::weak_ptr<Ticket> ticket);
  Result<std::optional<std::string>> Load(const Space& space, MemberSet& collection,
                                          const RowKey& from, std::size_t max_rows);
  Status ReadBatch(const Space& space, const RowKey& from, std::size_t max_rows, Batch& batch);

  std::int64_t credit_ = 0;
  Status status_;
  const bool write_through_;
  std::unique_ptr<HotTable> hot_;
  std::map<StateId, TimerLog> timers_;
  RecentTimers recent_timers_;
  Metrics metrics_;

  std::shared_ptr<Lsm> lsm_;
  std::optional<MemoryPool::Share> share_;
  std::size_t limit_ = 0;
  std::function<std::shared_ptr<const RowRules>()> rules_;
  BlockReader blocks_;
  std::string disk_row_;
  std::string spare_rows_;
};

}  // namespace weir
