#include "tools/baseline/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/coding.h"

namespace weir::baseline {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kSmallestMemtable = 64 << 10;  // That RocksDB allows.
constexpr std::uint32_t kBatchEntries = 500;         // As in Flink.

class BackgroundWork final : public rocksdb::EventListener {
 public:
  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& file) override {
    const bool by_flush = file.reason == rocksdb::TableFileCreationReason::kFlush;
    (by_flush ? flushed_bytes : compacted_bytes) += file.file_size;
  }
  void OnCompactionCompleted(rocksdb::DB*, const rocksdb::CompactionJobInfo& job) override {
    compaction_micros += job.stats.cpu_micros;
  }
  void OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status*) override {
    failed = true;
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                            bool* recover) override {
    *recover = false;  // It would wait for space on a full disk.
  }

  std::atomic<std::uint64_t> flushed_bytes = 0;
  std::atomic<std::uint64_t> compacted_bytes = 0;
  std::atomic<std::uint64_t> compaction_micros = 0;
  std::atomic<bool> failed = false;
};

class ExpiryFilter final : public rocksdb::CompactionFilter {
 public:
  const char* Name() const override { return "expiry"; }
  bool Filter(int, const rocksdb::Slice&, const rocksdb::Slice& value, std::string*,
              bool*) const override {
    return LoadTime(value.data()) <= up_to.load(std::memory_order_relaxed);
  }

  std::atomic<std::int64_t> up_to = INT64_MIN;
};

rocksdb::ColumnFamilyOptions FamilyOptions(std::size_t memory, int states) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory / 2, /*num_shard_bits=*/0);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.cache_index_and_filter_blocks = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  if (memory < 128 * kMiB) {  // Whole filters would push each other out of so small a cache.
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    table.partition_filters = true;
  }

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = std::clamp(memory / 4 / states, kSmallestMemtable, 64 * kMiB);
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.memtable_whole_key_filtering = true;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_bytes_for_level_base = 4 * options.write_buffer_size;
  return options;
}

}  // namespace

struct Database::Parts {
  ~Parts() {
    found.Reset();
    for (auto* family : families) db->DestroyColumnFamilyHandle(family).PermitUncheckedError();
  }

  bool Expect(const rocksdb::Status& outcome) {
    if (outcome.ok()) return true;
    if (status.ok()) status = {StatusCode::kIoError, "RocksDB: " + outcome.ToString()};
    if (on_failure) on_failure(status);
    return false;
  }

  void ApplyBatch() {
    if (batch.Count() == 0) return;
    Expect(db->Write(write, &batch));
    batch.Clear();
  }

  std::uint64_t SumOf(const char* property) const {
    std::uint64_t sum = 0;
    db->GetAggregatedIntProperty(property, &sum);
    return sum;
  }

  ExpiryFilter expiry;  // Before `db`, which uses it until it is closed.
  std::shared_ptr<BackgroundWork> background = std::make_shared<BackgroundWork>();
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  rocksdb::ReadOptions read;
  rocksdb::WriteOptions write;
  rocksdb::WriteBatch batch;
  rocksdb::PinnableSlice found;

  Status status;
  std::function<void(const Status&)> on_failure;
  std::set<std::uint64_t> checkpointed_tables;
  std::uint64_t handed_bytes = 0;
  std::uint64_t reported_stall_micros = 0;
};

Database::Database() : parts_(std::make_unique<Parts>()) {}
Database::~Database() = default;

Status Database::Open(const DatabaseOptions& options) {
  group_bytes_ = options.key_groups > 128 ? 2 : 1;
  parts_->on_failure = options.on_failure;
  parts_->write.disableWAL = true;

  rocksdb::DBOptions whole;
  whole.create_if_missing = whole.create_missing_column_families = true;
  whole.avoid_flush_during_shutdown = true;
  whole.stats_dump_period_sec = 0;
  whole.max_file_opening_threads = 1;  // It has few files, or none.
  whole.listeners = {parts_->background};

  rocksdb::ColumnFamilyOptions each = FamilyOptions(options.memory, options.states);
  parts_->Expect(
      rocksdb::MergeOperator::CreateFromString({}, "stringappendtest", &each.merge_operator));
  std::vector<rocksdb::ColumnFamilyDescriptor> families = {{"default", each}};
  for (int i = 1; i < options.states; ++i) families.emplace_back(std::to_string(i), each);
  for (int i = options.first_expiring_state; options.expires && i < options.states; ++i) {
    families[i].options.compaction_filter = &parts_->expiry;
  }
  try {
#if ROCKSDB_MAJOR >= 10
    parts_->Expect(
        rocksdb::DB::Open(whole, options.directory, families, &parts_->families, &parts_->db));
#else
    rocksdb::DB* db = nullptr;
    parts_->Expect(rocksdb::DB::Open(whole, options.directory, families, &parts_->families, &db));
    parts_->db.reset(db);
#endif
  } catch (const std::system_error& error) {
    parts_->families.clear();  // They belong to a database that was never handed out.
    parts_->Expect(rocksdb::Status::IOError("cannot start a thread", error.what()));
  }
  return status();
}

Status Database::OpenPartOf(Database& source, KeyGroupRange groups,
                            const DatabaseOptions& options) {
  rocksdb::Checkpoint* created = nullptr;
  parts_->Expect(rocksdb::Checkpoint::Create(source.parts_->db.get(), &created));
  const std::unique_ptr<rocksdb::Checkpoint> links(created);
  if (!links || !parts_->Expect(links->CreateCheckpoint(options.directory))) return status();
  if (!Open(options).ok()) return status();

  const auto remove = [&](std::uint32_t first, std::uint32_t limit) {
    if (first == limit) return;
    const std::string from = KeyOf(static_cast<KeyGroup>(first), {});
    const std::string to = KeyOf(static_cast<KeyGroup>(limit), {});
    const rocksdb::Slice begin(from);
    const rocksdb::Slice end(to);
    for (auto* family : parts_->families) {
      parts_->Expect(rocksdb::DeleteFilesInRange(parts_->db.get(), family, &begin, &end, false));
      parts_->Expect(parts_->db->DeleteRange(parts_->write, family, begin, end));
    }
  };
  remove(0, groups.begin);
  remove(groups.end, options.key_groups);
  return status();
}

const Status& Database::status() const { return parts_->status; }

std::string Database::KeyOf(KeyGroup group, std::string_view key) const {
  std::string stored;
  if (group_bytes_ == 2) stored += static_cast<char>(group >> 8);
  stored += static_cast<char>(group);
  return stored += key;
}

KeyGroup Database::GroupOf(std::string_view stored_key) const {
  return group_bytes_ == 2 ? LoadBigEndian<std::uint16_t>(stored_key.data())
                           : static_cast<unsigned char>(stored_key[0]);
}

std::optional<std::string_view> Database::Get(int state, std::string_view key) {
  parts_->found.Reset();
  const rocksdb::Status outcome =
      parts_->db->Get(parts_->read, parts_->families[state], key, &parts_->found);
  if (outcome.IsNotFound() || !parts_->Expect(outcome)) return std::nullopt;
  return parts_->found.ToStringView();
}

void Database::MultiGet(int state, std::span<const std::string> keys,
                        FunctionRef<void(std::size_t, std::string_view)> visit) {
  const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
  std::vector<rocksdb::PinnableSlice> values(keys.size());
  std::vector<rocksdb::Status> outcomes(keys.size());
  rocksdb::ReadOptions overlapped = parts_->read;
  overlapped.async_io = true;
  parts_->db->MultiGet(overlapped, parts_->families[state], keys.size(), slices.data(),
                       values.data(), outcomes.data());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!outcomes[i].IsNotFound() && parts_->Expect(outcomes[i]))
      visit(i, values[i].ToStringView());
  }
}

void Database::Put(int state, std::string_view key, std::string_view value) {
  parts_->handed_bytes += key.size() + value.size();
  parts_->Expect(parts_->db->Put(parts_->write, parts_->families[state], key, value));
}

void Database::Delete(int state, std::string_view key) {
  parts_->handed_bytes += key.size();
  parts_->Expect(parts_->db->Delete(parts_->write, parts_->families[state], key));
}

void Database::Append(int state, std::string_view key, std::string_view element) {
  parts_->handed_bytes += key.size() + element.size();
  parts_->Expect(parts_->db->Merge(parts_->write, parts_->families[state], key, element));
}

void Database::PutLater(int state, std::string_view key, std::string_view value) {
  parts_->handed_bytes += key.size() + value.size();
  parts_->Expect(parts_->batch.Put(parts_->families[state], key, value));
  if (parts_->batch.Count() == kBatchEntries) parts_->ApplyBatch();
}

void Database::DeleteLater(int state, std::string_view key) {
  parts_->handed_bytes += key.size();
  parts_->Expect(parts_->batch.Delete(parts_->families[state], key));
  if (parts_->batch.Count() == kBatchEntries) parts_->ApplyBatch();
}

void Database::Scan(int state, std::string_view prefix, std::string_view from,
                    FunctionRef<bool(std::string_view, std::string_view)> visit) {
  parts_->ApplyBatch();
  // The bound keeps a scan from wading through the deletions of the next prefix.
  std::string end(prefix);
  while (end.ends_with('\xFF')) end.pop_back();
  if (!end.empty()) ++end.back();
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options;
  if (!end.empty()) options.iterate_upper_bound = &bound;
  const std::unique_ptr<rocksdb::Iterator> rows(
      parts_->db->NewIterator(options, parts_->families[state]));
  rows->Seek(from);
  while (rows->Valid() && visit(rows->key().ToStringView(), rows->value().ToStringView())) {
    rows->Next();
  }
  parts_->Expect(rows->status());
}

void Database::ExpireUpTo(std::int64_t time) {
  parts_->expiry.up_to.store(time, std::memory_order_relaxed);
}

std::uint64_t Database::Checkpoint() {
  Flush(/*wait=*/true);
  std::vector<rocksdb::LiveFileStorageInfo> files;
  parts_->Expect(parts_->db->GetLiveFilesStorageInfo({}, &files));
  const std::set<std::uint64_t> uploaded = std::exchange(parts_->checkpointed_tables, {});
  std::uint64_t bytes = 0;
  for (const rocksdb::LiveFileStorageInfo& file : files) {
    const bool is_table = file.file_type == rocksdb::kTableFile;
    if (is_table) parts_->checkpointed_tables.insert(file.file_number);
    if (!is_table || !uploaded.contains(file.file_number)) bytes += file.size;
  }
  return bytes;
}

void Database::Flush(bool wait) {
  parts_->ApplyBatch();
  rocksdb::FlushOptions options;
  options.wait = wait;
  parts_->Expect(parts_->db->Flush(options, parts_->families));
}

void Database::Settle() {
  Flush(/*wait=*/true);
  while (!parts_->background->failed && (parts_->SumOf("rocksdb.compaction-pending") > 0 ||
                                         parts_->SumOf("rocksdb.num-running-compactions") > 0)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  // A write reports what failed in the background.
  if (parts_->background->failed) parts_->Expect(parts_->db->Write(parts_->write, &parts_->batch));
}

void Database::CompactAll() {
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  for (auto* family : parts_->families) {
    parts_->Expect(parts_->db->CompactRange(options, family, nullptr, nullptr));
  }
}

std::uint64_t Database::DiskBytes() const { return parts_->SumOf("rocksdb.live-sst-files-size"); }

Metrics Database::TakeMetrics() {
  std::map<std::string, std::string> statistics;
  parts_->db->GetMapProperty("rocksdb.dbstats", &statistics);
  const std::uint64_t stalled =
      std::strtoull(statistics["db.user_write_stall_micros"].c_str(), nullptr, 10);
  BackgroundWork& background = *parts_->background;
  Metrics metrics;
  metrics.bytes_to_rocksdb = std::exchange(parts_->handed_bytes, 0);
  metrics.bytes_drained = background.flushed_bytes.exchange(0);
  metrics.bytes_compacted = background.compacted_bytes.exchange(0);
  metrics.stall_time =
      std::chrono::microseconds(stalled - std::exchange(parts_->reported_stall_micros, stalled));
  metrics.compaction_cpu_time = std::chrono::microseconds(background.compaction_micros.exchange(0));
  return metrics;
}

}  // namespace weir::baseline
