#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "table/block.h"
#include "table/bloom_filter.h"
#include "table/row_pack.h"
#include "table/samples.h"
#include "table/table_info.h"
#include "table/table_stats.h"
#include "table/value_file.h"

namespace weir {

// Writes ascending rows as one table file, through RocksDB. The file is hashed before the disk can
// damage it, and is not synced: only snapshots are durable.
class TableWriter {
 public:
  static Result<std::unique_ptr<TableWriter>> Create(std::unique_ptr<File> file,
                                                     const std::string& path, Family family,
                                                     std::size_t block_bytes = kUsualBlockBytes);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter();

  // `value` is what the row points to, if it is indirect.
  Status Add(std::string_view key, std::string_view row, const ValuePointer* value = nullptr);

  // REQUIRES: a row was added.
  Result<TableInfo> Finish(std::vector<ValueFileUse> values);

 private:
  class Output;
  TableWriter(std::unique_ptr<Output> output, Family family);
  Status Pack(std::string_view key, std::string_view row);

  std::unique_ptr<Output> output_;
  Family family_;
  RowPacker packer_;
  TableStats stats_;
  Sampler sampler_;
  bloom_filter::Builder filter_;
};

}  // namespace weir
