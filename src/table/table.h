#pragma once

#include <cstdint>
#include <memory>

#include "base/lazy.h"
#include "runtime/block_cache.h"
#include "runtime/file_source.h"
#include "table/table_info.h"
#include "weir/status.h"

namespace weir {

class BlockIndex;

// An immutable file of sorted rows, in RocksDB's table format. Nothing of it is read before it is
// needed. A TableCursor reads the rows. Thread-safe.
class Table {
 public:
  Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
        std::shared_ptr<BlockCache> cache);
  ~Table();

  const TableInfo& info() const { return *info_; }
  const std::shared_ptr<const TableInfo>& shared_info() const { return info_; }
  const std::shared_ptr<const FileSource>& source() const { return source_; }

  // False is certain. `hash` is scope_filter::HashOf() a key.
  Result<bool> MayHoldScope(std::uint64_t hash) const;
  void PrefetchScope(std::uint64_t hash) const;

 private:
  friend class TableCursor;
  struct Filter;

  Result<const BlockIndex*> index() const;
  Result<std::unique_ptr<Filter>> FindFilter() const;
  Result<BlockCache::Pin> LoadPage(const Filter& filter, std::size_t page) const;

  const std::shared_ptr<const TableInfo> info_;
  const std::shared_ptr<const FileSource> source_;
  const std::shared_ptr<BlockCache> cache_;
  Lazy<BlockIndex> index_;
  Lazy<Filter> filter_;
};

}  // namespace weir
