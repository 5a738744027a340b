#include "hot/storage.h"

#include <utility>

#include "base/check.h"
#include "base/error.h"
#include "weir/memory_budget.h"

namespace weir {

Storage::Storage(StorageOptions options, std::vector<TableRef> restored, Annex& annex,
                 std::function<std::shared_ptr<const RowRules>()> rules)
    : hot_(std::make_unique<HotTable>()),
      annex_(annex),
      rules_(std::move(rules)),
      memory_(std::move(options.memory)),
      limit_(MemoryBudget::kMinimumShare),
      scale_(limit_) {
  for (const TableRef& ref : restored) {
    for (const StateStats& state : ref.info().states) SpaceOf(state.state).spilled = true;
  }
  lsm_ = std::make_shared<Lsm>(std::move(options.lsm), std::move(restored));
  status_ = lsm_->status();
  share_.emplace(*memory_, static_cast<Tenant&>(*this));
}

Storage::~Storage() = default;

void Storage::Close() {
  const Gate::Pass pass(gate_);
  if (!hot_) return;
  lsm_->Close();
  metrics_ = metrics();
  metrics_.memory_bytes = 0;
  lsm_->home().directory->ReleaseName();
  lsm_.reset();
  status_ =
      CatchOutOfMemory([] { return Status(StatusCode::kCancelled, "the backend is closed"); });
  hot_.reset();
  annex_.Close();
  share_.reset();
  memory_.reset();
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
  const Result<std::string_view> stored = lsm_->tables()->Get(key.bytes, look_up_);
  if (!stored.ok()) return Fail(stored.status());
  const HotRow* entry = hot_->Cache(space, key, *stored);
  look_up_.ReleaseIfLarge();
  Charge(entry->footprint());
  row = entry->row();
  return {};
}

bool Storage::IsDirty(const RowKey& key) const {
  const HotRow* entry = hot_->Find(key);
  return entry != nullptr && hot_->IsDirty(*entry);
}

void Storage::Erase(const Space& space, const RowKey& key) {
  Charge(key.bytes.size());
  hot_->Erase(space, key, hot_->Find(key));
}

void Storage::Submit(std::weak_ptr<Ticket> ticket) {
  Generation generation = hot_->Freeze();
  annex_.Freeze(generation);
  generation.rules = rules_();
  lsm_->Submit(std::move(generation), std::move(ticket));
}

void Storage::NoticeDrains() {
  const std::uint32_t drained = lsm_->drained();
  if (drained == hot_->drained_number()) return;
  hot_->MarkDrained(drained);
  annex_.MarkDrained(drained);
}

Result<std::shared_ptr<Ticket>> Storage::Freeze(bool is_snapshot) {
  WEIR_RETURN_IF_ERROR(status_);
  if (Status status = lsm_->status(); !status.ok()) return Fail(status);
  NoticeDrains();
  hot_->RetireSome();  // An instance that does nothing but snapshots gets no other chance.
  auto ticket = std::make_shared<Ticket>(Ticket{.is_snapshot = is_snapshot});
  Submit(ticket);
  share_->SetResident(usage().resident);
  if (Status status = lsm_->status(); !status.ok()) return Fail(status);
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

Metrics Storage::metrics() const {
  if (!lsm_) return metrics_;
  Metrics metrics = metrics_;
  const Lsm::Counters lsm = lsm_->counters();
  metrics.bytes_to_rocksdb = lsm.raw_bytes_drained;
  metrics.bytes_drained = lsm.bytes_drained;
  metrics.bytes_compacted = lsm.bytes_compacted;
  metrics.drains = lsm.drains;
  metrics.compactions = lsm.compactions;
  metrics.drain_cpu_time = lsm.drain_cpu_time;
  metrics.compaction_cpu_time = lsm.compaction_cpu_time;
  metrics.memory_bytes = usage().resident;

  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  if (!tables) return metrics;
  for (const Table* table : tables->files()) {
    ++metrics.disk_files;
    metrics.disk_bytes += table->info().size;
    for (const StateStats& state : table->info().states) metrics.disk_rows += state.rows;
  }
  return metrics;
}

void Storage::CheckInvariants() {
  const Gate::Pass pass(gate_);
  if (!status_.ok()) return;
  hot_->CheckInvariants();
  lsm_->CheckInvariants();
  memory_->CheckInvariants();
  WEIR_CHECK(hot_->drained_number() <= lsm_->drained());
}

}  // namespace weir
