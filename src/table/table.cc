#include "table/table.h"

#include <algorithm>
#include <utility>

#include "table/block_index.h"
#include "table/scope_filter.h"
#include "table/table_cursor.h"

namespace weir {

using scope_filter::kLineBytes;
using scope_filter::kPageBytes;

struct Table::Filter {
  Filter(std::uint32_t line_count, std::shared_ptr<BlockCache> cache)
      : lines(line_count), pages(std::move(cache), (bytes() + kPageBytes - 1) / kPageBytes) {}

  std::size_t bytes() const { return lines * kLineBytes; }

  std::uint32_t lines;  // Zero if the file has no filter.
  BlockCache::Shelf pages;
};

Table::Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
             std::shared_ptr<BlockCache> cache)
    : info_(std::move(info)), source_(std::move(source)), cache_(std::move(cache)) {}

Table::~Table() = default;

Result<const BlockIndex*> Table::index() const {
  return index_.Get([&] { return BlockIndex::Load({source_.get(), info_->size}, cache_); });
}

Result<bool> Table::MayHoldScope(std::uint64_t hash) const {
  WEIR_ASSIGN_OR_RETURN(const Filter* filter, filter_.Get([&] { return FindFilter(); }));
  if (filter->lines == 0) return true;
  const std::size_t offset = scope_filter::OffsetOf(hash, filter->lines);
  BlockCache::Pin page = filter->pages.Find(offset / kPageBytes);
  if (!page) {
    WEIR_ASSIGN_OR_RETURN(page, LoadPage(*filter, offset / kPageBytes));
  }
  return scope_filter::LineMayHold(&page.bytes()[offset % kPageBytes], hash);
}

void Table::PrefetchScope(std::uint64_t hash) const {
  const Filter* filter = filter_.if_made();
  if (filter == nullptr || filter->lines == 0) return;
  const std::size_t offset = scope_filter::OffsetOf(hash, filter->lines);
  filter->pages.Prefetch(offset / kPageBytes, offset % kPageBytes);
}

Result<std::unique_ptr<Table::Filter>> Table::FindFilter() const {
  TableCursor rows(*this);
  WEIR_RETURN_IF_ERROR(rows.Seek(scope_filter::KeyOfPage(0, 0)));
  const std::uint32_t lines = scope_filter::LinesInKey(rows.key());
  // However well it compresses, each page takes some bytes.
  if (lines * kLineBytes / kPageBytes > info_->size / 8) return rows.Malformed("filter");
  return std::make_unique<Filter>(lines, cache_);
}

Result<BlockCache::Pin> Table::LoadPage(const Filter& filter, std::size_t page) const {
  const std::string key = scope_filter::KeyOfPage(filter.lines, static_cast<std::uint32_t>(page));
  TableCursor rows(*this);
  WEIR_RETURN_IF_ERROR(rows.Seek(key));
  const std::size_t size = std::min(kPageBytes, filter.bytes() - page * kPageBytes);
  if (rows.key() != key || rows.row().size() != size) return rows.Malformed("filter");
  return filter.pages.Insert(page, rows.row());
}

}  // namespace weir
