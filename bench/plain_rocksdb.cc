#include "bench/plain_rocksdb.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>

#include <thread>

#include "base/coding.h"

namespace weir::bench {
namespace {

constexpr std::uint32_t kBatchEntries = 500;  // As in Flink.

void Expect(const rocksdb::Status& status) {
  if (!status.ok()) Check({StatusCode::kIoError, "RocksDB: " + status.ToString()});
}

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
  options.write_buffer_size = std::min(64 * kMiB, memory / 4 / states);
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.memtable_whole_key_filtering = true;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_bytes_for_level_base = 4 * options.write_buffer_size;
  Expect(rocksdb::MergeOperator::CreateFromString({}, "stringappendtest", &options.merge_operator));
  return options;
}

}  // namespace

struct PlainRocksDb::Parts {
  void ApplyBatch() {
    if (batch.Count() == 0) return;
    Expect(db->Write(write, &batch));
    batch.Clear();
  }

  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  rocksdb::ReadOptions read;
  rocksdb::WriteOptions write;
  rocksdb::WriteBatch batch;
  rocksdb::PinnableSlice found;
};

PlainRocksDb::PlainRocksDb(std::size_t memory, int states) : parts_(std::make_unique<Parts>()) {
  rocksdb::DBOptions options;
  options.create_if_missing = options.create_missing_column_families = true;
  options.avoid_flush_during_shutdown = true;
  options.stats_dump_period_sec = 0;
  const rocksdb::ColumnFamilyOptions shared = FamilyOptions(memory, states);
  std::vector<rocksdb::ColumnFamilyDescriptor> families = {{"default", shared}};
  for (int state = 1; state < states; ++state) families.emplace_back(std::to_string(state), shared);
#if ROCKSDB_MAJOR >= 10
  Expect(rocksdb::DB::Open(options, directory_.path(), families, &parts_->families, &parts_->db));
#else
  rocksdb::DB* db = nullptr;
  Expect(rocksdb::DB::Open(options, directory_.path(), families, &parts_->families, &db));
  parts_->db.reset(db);
#endif
  parts_->write.disableWAL = true;
}

PlainRocksDb::~PlainRocksDb() {
  parts_->found.Reset();
  for (auto* family : parts_->families) Expect(parts_->db->DestroyColumnFamilyHandle(family));
}

std::string PlainRocksDb::KeyOf(std::uint64_t key) {
  std::string bytes(1,
                    static_cast<char>(FlinkKeyGroup(static_cast<std::int64_t>(key), kKeyGroups)));
  AppendBigEndian(key, bytes);
  return bytes;
}

std::optional<std::string_view> PlainRocksDb::Get(int state, std::string_view key) {
  parts_->found.Reset();
  const rocksdb::Status status =
      parts_->db->Get(parts_->read, parts_->families[state], key, &parts_->found);
  if (status.IsNotFound()) return std::nullopt;
  Expect(status);
  return parts_->found.ToStringView();
}

void PlainRocksDb::Put(int state, std::string_view key, std::string_view value) {
  Expect(parts_->db->Put(parts_->write, parts_->families[state], key, value));
}

void PlainRocksDb::Delete(int state, std::string_view key) {
  Expect(parts_->db->Delete(parts_->write, parts_->families[state], key));
}

void PlainRocksDb::Append(int state, std::string_view key, std::string_view element) {
  Expect(parts_->db->Merge(parts_->write, parts_->families[state], key, element));
}

void PlainRocksDb::PutLater(int state, std::string_view key, std::string_view value) {
  Expect(parts_->batch.Put(parts_->families[state], key, value));
  if (parts_->batch.Count() == kBatchEntries) parts_->ApplyBatch();
}

void PlainRocksDb::DeleteLater(int state, std::string_view key) {
  Expect(parts_->batch.Delete(parts_->families[state], key));
  if (parts_->batch.Count() == kBatchEntries) parts_->ApplyBatch();
}

void PlainRocksDb::Scan(int state, std::string_view prefix, std::string_view from,
                        FunctionRef<bool(std::string_view, std::string_view)> visit) {
  parts_->ApplyBatch();
  // The bound keeps a scan from wading through the deletions of the next prefix.
  std::string end(prefix);
  while (end.back() == '\xFF') end.pop_back();
  ++end.back();
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &bound;
  const std::unique_ptr<rocksdb::Iterator> rows(
      parts_->db->NewIterator(options, parts_->families[state]));
  rows->Seek(from);
  while (rows->Valid() && visit(rows->key().ToStringView(), rows->value().ToStringView()))
    rows->Next();
  Expect(rows->status());
}

void PlainRocksDb::Flush(bool wait) {
  parts_->ApplyBatch();
  rocksdb::FlushOptions options;
  options.wait = wait;
  Expect(parts_->db->Flush(options, parts_->families));
}

void PlainRocksDb::Settle() {
  Flush(/*wait=*/true);
  const auto sum_of = [&](const char* property) {
    std::uint64_t sum = 0;
    parts_->db->GetAggregatedIntProperty(property, &sum);
    return sum;
  };
  while (sum_of("rocksdb.compaction-pending") + sum_of("rocksdb.num-running-compactions") > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace weir::bench
