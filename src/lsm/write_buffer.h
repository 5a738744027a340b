#pragma once

#include <memory>
#include <string_view>

#include "table/stored_key.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace rocksdb {
class WriteBatchWithIndex;
}  // namespace rocksdb

namespace weir {

// RocksDB's skip list, for the write-through baseline. Like a memtable, it keeps every version of
// a row until it is written out.
class WriteBuffer {
 public:
  WriteBuffer();
  ~WriteBuffer();

  void Put(Family family, std::string_view key, std::string_view row);

  // The last version of each row, in key order.
  Status ForEach(Family family,
                 FunctionRef<Status(std::string_view key, std::string_view row)> visit) const;

  std::size_t bytes() const { return bytes_; }

 private:
  std::unique_ptr<rocksdb::WriteBatchWithIndex> families_[2];
  std::size_t bytes_ = 0;
};

}  // namespace weir
