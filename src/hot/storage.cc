#include "hot/storage.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "base/error.h"
#include "runtime/disk/patience.h"
#include "weir/memory_budget.h"

namespace weir {

Storage::Storage(StorageOptions options, std::vector<TableRef> restored, Annex& annex,
                 std::function<std::shared_ptr<const RowRules>()> rules)
    : annex_(annex),
      rules_(std::move(rules)),
      warm_up_(restored),
      memory_(std::move(options.memory)),
      limit_(MemoryBudget::kMinimumShare),
      scale_(limit_) {
  std::uint64_t highest_fragment = 0;
  for (const TableRef& ref : restored) {
    highest_fragment = std::max(highest_fragment, ref.info().highest_fragment);
  }
  hot_ = std::make_unique<HotTable>(highest_fragment, options.pages);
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
  trail_ = {};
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
  TellWatcher(key, Watcher::Read::kRow);
  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  const Result<std::string_view> stored = tables->Get(key.bytes, look_up_);
  if (lsm_->HasOvertaken(*tables, stored.status())) return GetMissing(space, key, row);
  if (!stored.ok()) return Fail(stored.status());
  const HotRow* entry = hot_->Cache(space, key, *stored);
  Charge(entry->footprint());
  if (key.role == Role::kPlain && !entry->deleted()) {
    const Status status = CacheNeighbours(StateOf(key.bytes), *tables);
    if (!status.ok()) return Fail(status);
  }
  look_up_.ReleaseIfLarge();
  row = entry->row();
  return {};
}

// REQUIRES: a look-up in `tables` has just found a row of the state.
Status Storage::CacheNeighbours(StateId state, const TableSet& tables) {
  if (!warm_up_.WantsBlock(state, share_->due(), [&] { return usage().used; })) return {};
  std::size_t rows = 0;
  WEIR_RETURN_IF_ERROR(
      tables.ForEachNeighbour(look_up_, [&](std::string_view bytes, std::string_view row) {
        ++rows;
        const std::optional<RowKey> key = PlainKey(bytes);
        if (key && hot_->Find(*key) == nullptr) Charge(hot_->CacheUnasked(*key, row)->footprint());
      }));
  warm_up_.Passed(state, rows);
  return {};
}

// New files start on the disk, so only an eviction can make the answer true again.
bool Storage::HasRemoteFiles() {
  constexpr int kAnswersPerSearch = 64;
  if (remote_answers_left_ > 0) {
    --remote_answers_left_;
    return true;
  }
  const std::uint64_t evictions = lsm_->home().directory->patience().counters().evictions;
  if (all_local_at_ == evictions) return false;
  if (lsm_->tables()->HasRemoteFiles()) {
    remote_answers_left_ = kAnswersPerSearch;
    return true;
  }
  all_local_at_ = evictions;
  return false;
}

bool Storage::IsDirty(const RowKey& key) {
  const HotRow* entry = hot_->Find(key);
  return entry != nullptr && hot_->IsDirty(*entry);
}

void Storage::Erase(const Space& space, const RowKey& key) {
  Charge(key.bytes.size());
  hot_->Erase(space, key, hot_->Find(key),
              [this](std::string_view bytes) { return MayBeOnDisk(bytes); });
}

void Storage::Clear(const Space& space, const RowKey& key) {
  Charge(key.bytes.size());
  hot_->Clear(space, key, key.role == Role::kTail ? hot_->FindTail(key) : nullptr,
              [this](std::string_view scope) { return MayBeOnDisk(scope); });
}

// It reads nothing. The drain asks again, and may then read.
bool Storage::MayBeOnDisk(std::string_view key) const {
  const Result<bool> may_hold =
      lsm_->tables()->MayHold(Family::kRows, key, UINT64_MAX, Table::Missing::kDoWithout);
  return !may_hold.ok() || *may_hold;
}

std::optional<Storage::Tail> Storage::FindTail(const RowKey& list) {
  HotRow* tail = hot_->FindTail(list);
  if (tail == nullptr) return std::nullopt;
  tail->set_referenced(true);
  return Tail{.suffix = tail->key().substr(list.scope_size),
              .row = tail->row(),
              .is_open = hot_->IsDirty(*tail),
              .is_alone = tail->older() == Older::kNone};
}

void Storage::PutTail(const Space& space, const RowKey& list, const RowPieces& pieces) {
  Charge(pieces.tail.size());
  HotRow* tail = hot_->FindTail(list);
  hot_->Write(space, tail->row_key(), tail, pieces);
}

void Storage::StartTail(const Space& space, const RowKey& list, const RowPieces& pieces) {
  Charge(list.bytes.size() + pieces.size());
  hot_->StartFragment(space, list, hot_->FindTail(list), pieces);
}

std::string Storage::SuffixOfNextFragment() const {
  std::string suffix(1, static_cast<char>(Tag::kFragment));
  AppendBigEndian(hot_->first_fragment(), suffix);
  return suffix;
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
  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  for (auto& [state, space] : hot_->spaces()) space.spilled &= !tables->runs(state).empty();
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
  NoticeDrains();
  return tables;
}

Result<std::shared_ptr<const TableSet>> Storage::DrainAndEvict(StateId state) {
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<const TableSet> tables, DrainAll());
  hot_->EvictState(state);
  return tables;
}

// The changes of this generation go to a scratch file, which lives as long as the result.
Result<std::shared_ptr<const TableSet>> Storage::Peek(StateId state) {
  WEIR_RETURN_IF_ERROR(status_);
  if (Status status = lsm_->AwaitDrained(hot_->last_frozen_number()); !status.ok())
    return Fail(status);
  std::shared_ptr<const TableSet> tables = lsm_->tables();
  const FrozenRows changes = hot_->DirtyRowsOf(state);
  if (!changes) return tables;

  const RowRules none;
  RunWriter writer(lsm_->home(), none, Family::kRows, [](std::string_view) { return true; });
  const auto add = [&](std::string_view key, std::string_view row) { return writer.Add(key, row); };
  const Status status = changes({[](std::uint64_t, std::uint64_t) { return false; },
                                 [&](SortedRows rows) { return rows(add); }});
  const Result<WrittenRun> run = status.ok() ? writer.Finish() : status;
  if (!run.ok()) return Fail(run.status());
  std::vector<TableRef> refs = tables->refs();
  for (const std::shared_ptr<const Table>& table : run->tables) {
    refs.push_back({table, {.visible = lsm_->groups(), .sequence = UINT64_MAX}});
  }
  return std::make_shared<const TableSet>(std::move(refs));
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
  const Patience::Counters& disk = lsm_->home().directory->patience().counters();
  metrics.remote_reads = disk.remote_reads;
  metrics.remote_retries = disk.retries;
  metrics.bytes_fetched = disk.bytes_fetched;
  metrics.evictions = disk.evictions;
  metrics.disk_wait_time = std::chrono::nanoseconds(disk.nanoseconds_without_room);

  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  if (!tables) return metrics;
  std::set<const FileSource*> files;
  for (const Table* table : tables->files()) {
    table->ForEachFile(
        [&](const StoredFile& file, const std::shared_ptr<const FileSource>& source) {
          if (!files.insert(source.get()).second) return;
          metrics.disk_bytes += file.size;
          const std::optional<std::uint64_t> remote = source->remote_bytes();
          metrics.remote_bytes += remote.value_or(0);
          metrics.remote_files += remote ? 1 : 0;
        });
    for (const StateStats& state : table->info().states) metrics.disk_rows += state.rows;
  }
  metrics.disk_files = files.size();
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
