#include "lsm/write_buffer.h"

#include <rocksdb/comparator.h>
#include <rocksdb/utilities/write_batch_with_index.h>

#include "base/check.h"
#include "table/rocksdb_bridge.h"

namespace weir {

WriteBuffer::WriteBuffer() = default;
WriteBuffer::~WriteBuffer() = default;

void WriteBuffer::Put(Family family, std::string_view key, std::string_view row) {
  constexpr std::size_t kNodeBytes = 56;
  auto& rows = families_[static_cast<int>(family)];
  if (!rows) {
    rows = std::make_unique<rocksdb::WriteBatchWithIndex>(rocksdb::BytewiseComparator(), 0,
                                                          /*overwrite_key=*/true);
  }
  WEIR_CHECK(rows->Put(ToSlice(key), ToSlice(row)).ok());  // It fails only at a size limit.
  bytes_ += kNodeBytes + key.size() + row.size();
}

Status WriteBuffer::ForEach(
    Family family, FunctionRef<Status(std::string_view key, std::string_view row)> visit) const {
  const auto& rows = families_[static_cast<int>(family)];
  if (!rows) return {};
  const std::unique_ptr<rocksdb::WBWIIterator> cursor(rows->NewIterator());
  for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) {
    const rocksdb::WriteEntry write = cursor->Entry();
    WEIR_RETURN_IF_ERROR(visit(ToView(write.key), ToView(write.value)));
  }
  return FromRocksDb(cursor->status(), "write buffer");
}

}  // namespace weir
