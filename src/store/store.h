#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/cold_store.h"
#include "store/hot_table.h"
#include "store/memory_pool.h"
#include "weir/function_ref.h"
#include "weir/metrics.h"

namespace weir {

struct StoreOptions {
  ColdStoreOptions cold;
  std::shared_ptr<MemoryPool> memory;
  bool write_through = false;
};

// Ordered bytes by key group: a hot table over files, within a memory budget. For one thread.
//
// Only MakeRoom() and the scans evict, so a row that is read stays valid until one of them is
// called or that row is written.
class Store {
 public:
  using MemberVisitor = FunctionRef<Result<bool>(std::string_view suffix, std::string_view row)>;

  // `rules` is asked at each freeze.
  Store(StoreOptions options, std::vector<TableRef> restored,
        std::function<std::shared_ptr<const RowRules>()> rules);
  ~Store();

  // The first failure. Callers check it before each operation.
  const Status& status() const { return status_; }
  // Makes the failure permanent, and returns the first.
  Status Fail(const Status& failure);

  Space& SpaceOf(StateId state) { return hot_->SpaceOf(state); }

  // Call it once in each operation. It may wait for a drain.
  Status MakeRoom() { return (credit_ -= kOperationCost) >= 0 ? Status() : Maintain(); }

  // Leaves `row` empty if there is none.
  Status Get(const Space& space, const RowKey& key, std::string_view& row) {
    Entry* entry = hot_->Find(key);
    if (entry == nullptr) return GetMissing(space, key, row);
    entry->referenced = true;
    ++metrics_.memory_reads;
    row = entry->row();
    return {};
  }

  void Prefetch(std::span<const std::uint32_t> hashes) const { hot_->index().Prefetch(hashes); }

  // Whether writing the row again would add nothing to the next drain.
  bool IsDirty(const RowKey& key) const;

  // REQUIRES: if the pieces keep old bytes, Get() has just found the row.
  void Put(const Space& space, const RowKey& key, const RowPieces& pieces) {
    credit_ -= static_cast<std::int64_t>(key.bytes.size() + pieces.tail.size());
    const Entry* entry = hot_->Write(space, key, hot_->Find(key), pieces);
    if (write_through_) [[unlikely]] {
      WriteThrough(key.role, key.bytes, entry->row());
    }
  }

  // For rows that never differ. False if the row is known to be there; the files are not asked.
  bool PutUnlessInMemory(const Space& space, const RowKey& key, std::string_view row);

  void Erase(const Space& space, const RowKey& key);

  // Visits the live rows of the scope from `from` on, until `visit` returns false. It works on
  // copies, so `visit` may use the store.
  Status ForEachMember(const Space& space, const RowKey& from, MemberVisitor visit);
  // Tells that a scan has just erased every row of the scope, so that the next need not look.
  void MarkEmpty(const Space& space, const RowKey& member);

  // For timer queues, which keep their collections.
  Collection& OpenCollection(const Space& space, const RowKey& member) {
    return hot_->OpenCollection(space, member);
  }
  // Null if the group has no timers. `groups` is the number of groups that share the read-ahead.
  Result<Entry*> FirstTimer(const Space& space, Collection& timers, std::size_t groups);
  // REQUIRES: it is the first timer of its whole queue.
  void Fire(Entry* timer);

  // Takes constant time. The ticket yields the files once they hold all changes up to here.
  Result<std::shared_ptr<Ticket>> Freeze(bool is_snapshot);
  // Freezes, and waits for those files.
  Result<std::shared_ptr<const TableSet>> DrainAll();

  // Null once the store is closed.
  const std::shared_ptr<ColdStore>& cold() const { return cold_; }

  // All but what the states count.
  Metrics metrics() const;

  void Close();

 private:
  // In bytes of credit. It makes even a workload that allocates nothing come by Maintain().
  static constexpr std::int64_t kOperationCost = 96;

  struct Batch;

  Status GetMissing(const Space& space, const RowKey& key, std::string_view& row);
  void WriteThrough(Role role, std::string_view key, std::string_view row);
  Status Maintain();
  Status Shrink();
  Status Stall();
  void Submit(std::weak_ptr<Ticket> ticket);
  Result<std::optional<std::string>> Load(const Space& space, Collection& collection,
                                          const RowKey& from, std::size_t max_rows);
  Status ReadBatch(const Space& space, const RowKey& from, std::size_t max_rows, Batch& batch);

  std::int64_t credit_ = 0;
  Status status_;
  const bool write_through_;
  std::unique_ptr<HotTable> hot_;
  Metrics metrics_;

  std::shared_ptr<ColdStore> cold_;
  std::optional<MemoryPool::Share> share_;
  std::size_t limit_ = 0;
  std::function<std::shared_ptr<const RowRules>()> rules_;
  std::string disk_row_;
  std::string spare_rows_;
};

}  // namespace weir
