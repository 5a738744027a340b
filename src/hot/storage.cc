#include "hot/storage.h"

#include <algorithm>
#include <chrono>

namespace weir {

Storage::Storage(StorageOptions options, std::vector<TableRef> restored,
                 std::function<std::shared_ptr<const RowRules>()> rules)
    : write_through_(options.write_through),
      hot_(std::make_unique<HotTable>()),
      share_(std::in_place, std::move(options.memory)),
      limit_(share_->Update(0, 0)),
      rules_(std::move(rules)) {
  for (const TableRef& ref : restored) {
    for (const StateStats& state : ref.info().states) SpaceOf(state.state).spilled = true;
  }
  lsm_ = std::make_shared<Lsm>(std::move(options.lsm), std::move(restored));
}

Storage::~Storage() { Close(); }

void Storage::Close() {
  if (!hot_) return;
  lsm_->Close();
  metrics_ = metrics();
  metrics_.memory_bytes = 0;
  lsm_->home().directory->ReleaseName();
  lsm_.reset();
  status_ = {StatusCode::kCancelled, "the backend is closed"};
  hot_.reset();
  timers_.clear();
  recent_timers_.Clear();
  share_.reset();
}

Status Storage::Fail(const Status& failure) {
  if (status_.ok()) {
    status_ = failure;
    lsm_->Fail(failure);
  }
  return status_;
}

Status Storage::GetMissing(const Space& space, const RowKey& key, std::string_view& row) {
  if (hot_->KnowsAbsent(space, key)) {
    ++metrics_.memory_reads;
    row = {};
    return {};
  }
  ++metrics_.disk_reads;
  if (Status status = lsm_->tables()->Get(key.bytes, disk_row_, &blocks_); !status.ok())
    return Fail(status);
  const HotRow* entry = hot_->Cache(space, key, disk_row_);
  ReleaseIfLarge(disk_row_);
  credit_ -= static_cast<std::int64_t>(entry->footprint());
  row = entry->row();
  return {};
}

bool Storage::IsDirty(const RowKey& key) const {
  const HotRow* entry = hot_->Find(key);
  return entry != nullptr && hot_->IsDirty(*entry);
}

void Storage::Erase(const Space& space, const RowKey& key) {
  credit_ -= static_cast<std::int64_t>(key.bytes.size());
  if (write_through_) WriteThrough(Family::kRows, key.bytes, {});
  hot_->Erase(space, key, hot_->Find(key));
}

void Storage::WriteThrough(Family family, std::string_view key, std::string_view row) {
  std::unique_ptr<WriteBuffer>& buffer = hot_->active().write_through;
  if (!buffer) buffer = std::make_unique<WriteBuffer>();
  buffer->Put(family, key, row);
  credit_ -= static_cast<std::int64_t>(row.size());
  metrics_.bytes_to_rocksdb += key.size() + row.size();
}

void Storage::Submit(std::weak_ptr<Ticket> ticket) {
  std::shared_ptr<Generation> generation = hot_->Freeze();
  for (auto& [queue, log] : timers_) {
    generation->timers.push_back(log.Freeze(generation->number, generation->floors));
  }
  generation->rules = rules_();
  lsm_->Submit(std::move(generation), std::move(ticket));
}

Result<std::shared_ptr<Ticket>> Storage::Freeze(bool is_snapshot) {
  WEIR_RETURN_IF_ERROR(status_);
  if (Status status = lsm_->status(); !status.ok()) return Fail(status);
  NoticeDrains();
  hot_->RetireSome();  // An instance that does nothing but snapshots gets no other chance.
  auto ticket = std::make_shared<Ticket>(Ticket{.is_snapshot = is_snapshot});
  Submit(ticket);
  return ticket;
}

Result<std::shared_ptr<const TableSet>> Storage::DrainAll() {
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<Ticket> ticket, Freeze(/*is_snapshot=*/false));
  Result<std::shared_ptr<const TableSet>> tables = lsm_->Await(*ticket);
  if (!tables.ok()) return Fail(tables.status());
  return tables;
}

Result<std::shared_ptr<const TableSet>> Storage::DrainAndEvict(StateId state) {
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<const TableSet> tables, DrainAll());
  NoticeDrains();
  hot_->EvictState(state);
  return tables;
}

// Runs once in a few hundred operations, and in small portions, so that no single write waits long.
Status Storage::Maintain() {
  constexpr std::size_t kMaxCredit = 32 << 10;
  constexpr std::size_t kCreditWhileRetiring = 2 << 10;
  if (Status status = lsm_->status(); !status.ok()) return Fail(status);
  NoticeDrains();
  const std::size_t max_credit = hot_->RetireSome() ? kCreditWhileRetiring : kMaxCredit;
  const Usage now = usage();
  // Timer queues need a few timers of each group in memory, however small the budget is.
  limit_ = std::max(share_->Update(now.total, lsm_->index_bytes()), 2 * now.fixed);
  credit_ = static_cast<std::int64_t>(std::min(max_credit, limit_ / 32));
  recent_timers_.SetRoom(limit_ / 64);

  // Draining starts before memory is full, so that it is done by then.
  if (now.total > limit_ - limit_ / 4 && now.dirty > limit_ / 3) Submit({});
  if (now.total <= limit_) return {};
  WEIR_RETURN_IF_ERROR(Shrink());
  share_->Update(usage().total, lsm_->index_bytes());
  return {};
}

Storage::Usage Storage::usage() const {
  Usage usage{hot_->bytes() + recent_timers_.bytes(), hot_->dirty_bytes(), hot_->frozen_bytes()};
  for (const auto& [queue, log] : timers_) {
    usage.total +=
        log.clean_bytes() + log.frozen_bytes() + log.dirty_bytes() + log.overhead_bytes();
    usage.dirty += log.dirty_bytes();
    usage.frozen += log.frozen_bytes();
    usage.clean_timers += log.clean_bytes();
    usage.fixed += log.overhead_bytes();
  }
  return usage;
}

void Storage::NoticeDrains() {
  const std::uint32_t drained = lsm_->drained();
  if (drained == hot_->drained_number()) return;
  hot_->MarkDrained(drained);
  for (auto& [queue, log] : timers_) log.MarkDrained(drained);
}

Status Storage::Shrink() {
  for (Usage now = usage(); now.total > limit_; now = usage()) {
    if (hot_->RetireSome()) continue;
    // When little is clean, a sweep would mostly meet what it cannot take.
    const bool worth_a_sweep = now.dirty + now.frozen < limit_ - limit_ / 4;
    // Timers come back cheaply, but only all at once, so they go when they are many.
    if (now.clean_timers > limit_ / 4) {
      for (auto& [queue, log] : timers_) log.Evict();
      continue;
    }
    if (worth_a_sweep && hot_->Evict(now.total - limit_)) break;
    if (now.dirty + now.frozen == 0) break;
    if (now.frozen == 0) Submit({});
    WEIR_RETURN_IF_ERROR(Stall());
  }
  return {};
}

Status Storage::Stall() {
  const auto start = std::chrono::steady_clock::now();
  const Status status = lsm_->AwaitDrained(hot_->drained_number() + 1);
  ++metrics_.stalls;
  metrics_.stall_time += std::chrono::steady_clock::now() - start;
  if (!status.ok()) return Fail(status);
  NoticeDrains();
  return {};
}

Metrics Storage::metrics() const {
  if (!lsm_) return metrics_;
  Metrics metrics = metrics_;
  const Lsm::Counters lsm = lsm_->counters();
  if (!write_through_) metrics.bytes_to_rocksdb = lsm.raw_bytes_drained;
  metrics.bytes_drained = lsm.bytes_drained;
  metrics.bytes_compacted = lsm.bytes_compacted;
  metrics.drains = lsm.drains;
  metrics.compactions = lsm.compactions;
  metrics.drain_cpu_time = lsm.drain_cpu_time;
  metrics.compaction_cpu_time = lsm.compaction_cpu_time;
  metrics.memory_bytes = usage().total;

  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  for (const Table* table : tables->files()) {
    ++metrics.disk_files;
    metrics.disk_bytes += table->info().size;
    for (const StateStats& state : table->info().states) metrics.disk_rows += state.rows;
  }
  return metrics;
}

}  // namespace weir
