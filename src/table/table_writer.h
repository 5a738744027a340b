#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "table/row_pack.h"
#include "table/scope_filter.h"
#include "table/table_info.h"
#include "table/table_stats.h"

namespace weir {

// Writes ascending rows as one table file, through RocksDB. The file is hashed before the disk can
// damage it, and is not synced: only snapshots are durable.
class TableWriter {
 public:
  static Result<std::unique_ptr<TableWriter>> Create(FileSystem& file_system,
                                                     const std::string& path, Family family);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter();

  Status Add(std::string_view key, std::string_view row);

  // REQUIRES: a row was added.
  Result<TableInfo> Finish();

 private:
  class Output;
  TableWriter(std::unique_ptr<Output> output, Family family);
  Status Pack(std::string_view key, std::string_view row);

  std::unique_ptr<Output> output_;
  Family family_;
  RowPacker packer_;
  TableStats stats_;
  scope_filter::Builder filter_;
};

}  // namespace weir
