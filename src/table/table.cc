#include "table/table.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "table/block_index.h"
#include "table/bloom_filter.h"
#include "table/read_hints.h"
#include "table/table_cursor.h"

namespace weir {

using bloom_filter::kLineBytes;
using bloom_filter::kPageBytes;

struct Table::Filter {
  Filter(std::uint32_t line_count, std::shared_ptr<BlockCache> cache)
      : lines(line_count), pages(std::move(cache), (bytes() + kPageBytes - 1) / kPageBytes) {}

  std::size_t bytes() const { return lines * kLineBytes; }

  std::uint32_t lines;  // Zero if the file has no filter.
  BlockCache::Shelf pages;
};

struct Table::Samples {
  static std::size_t BytesOf(const std::vector<Sample>& samples) {
    std::size_t bytes = samples.capacity() * sizeof(Sample);
    for (const Sample& sample : samples) bytes += sample.key.size();
    return bytes;
  }

  Samples(std::vector<Sample> samples, std::shared_ptr<BlockCache> cache)
      : all(std::move(samples)), charge(std::move(cache), 0, BytesOf(all)) {}

  std::vector<Sample> all;
  BlockCache::Shelf charge;
};

Table::Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
             std::shared_ptr<BlockCache> cache,
             std::vector<std::shared_ptr<const FileSource>> value_files)
    : info_(std::move(info)),
      source_(std::move(source)),
      cache_(std::move(cache)),
      value_files_(std::move(value_files)) {
  WEIR_CHECK(value_files_.size() == info_->values.size());
}

Table::~Table() = default;

Result<const BlockIndex*> Table::index() const {
  // The footer has no checksum, so its damage shows only in what it points to.
  const auto load = [&] { return BlockIndex::Load({source_.get(), info_->size}, cache_); };
  return index_.Get([&] { return source_->Rereading(load); });
}

void Table::ForEachFile(
    FunctionRef<void(const StoredFile&, const std::shared_ptr<const FileSource>&)> visit) const {
  visit({info_->hash, info_->size}, source_);
  for (std::size_t i = 0; i < value_files_.size(); ++i)
    visit(info_->values[i].file, value_files_[i]);
}

bool Table::has_remote_values() const {
  return std::ranges::any_of(value_files_,
                             [](const auto& file) { return file->remote_bytes().has_value(); });
}

bool Table::Loads(Missing missing) const {
  return missing == Missing::kLoad ||
         (missing == Missing::kLoadIfThereIsRoom && (cache_->has_room() || is_remote()));
}

Result<std::optional<bool>> Table::Ask(std::uint64_t hash, Missing missing) const {
  if (info_->family == Family::kTimers) return std::nullopt;
  if (missing == Missing::kDoWithout && filter_.if_made() == nullptr) return std::nullopt;
  WEIR_ASSIGN_OR_RETURN(const Filter* filter, filter_.Get([&] { return FindFilter(); }));
  if (filter->lines == 0) return std::nullopt;
  const std::size_t offset = bloom_filter::OffsetOf(hash, filter->lines);
  BlockCache::Pin page = filter->pages.Find(offset / kPageBytes);
  if (!page) {
    if (!Loads(missing)) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(page, LoadPage(*filter, offset / kPageBytes));
  }
  return bloom_filter::LineMayHold(&page.bytes()[offset % kPageBytes], hash);
}

// From a store, any part of the tail brings all of it.
void Table::HintTail(ReadHints& hints) const {
  constexpr std::uint64_t kEndBytes = 64 << 10;
  const bool lacks_filter = info_->family == Family::kRows && filter_.if_made() == nullptr;
  if (index_.if_made() != nullptr && !lacks_filter) return;
  const std::uint64_t bytes = std::min({info_->TailBytes(), info_->size, kEndBytes});
  hints.Add(*source_, info_->size - bytes, bytes);
}

Status Table::HintFilter(std::uint64_t hash, Missing missing, ReadHints& hints) const {
  if (info_->family == Family::kTimers) return {};
  WEIR_ASSIGN_OR_RETURN(const Filter* filter, filter_.Get([&] { return FindFilter(); }));
  if (filter->lines == 0) return {};
  const std::size_t page = bloom_filter::OffsetOf(hash, filter->lines) / kPageBytes;
  if (!Loads(missing) || filter->pages.Find(page)) return {};
  const std::string key = bloom_filter::KeyOfPage(filter->lines, static_cast<std::uint32_t>(page));
  return TableCursor().HintBlocks(*this, key, 0, 1, hints);
}

Status Table::HintIndex(std::string_view key, ReadHints& hints) const {
  WEIR_ASSIGN_OR_RETURN(const BlockIndex* blocks, index());
  if (const std::optional<BlockHandle> partition = blocks->MissingPartition(key)) {
    hints.Add(*source_, partition->offset, partition->end() - partition->offset);
  }
  return {};
}

void Table::HintValue(const ValuePointer& pointer, ReadHints& hints) const {
  const std::uint64_t size = info_->values[pointer.file].file.size;
  if (pointer.offset > size || pointer.stored_size > size - pointer.offset) return;
  hints.Add(*value_files_[pointer.file], pointer.offset, pointer.stored_size);
}

void Table::Prefetch(std::uint64_t hash) const {
  const Filter* filter = filter_.if_made();
  if (filter == nullptr || filter->lines == 0) return;
  const std::size_t offset = bloom_filter::OffsetOf(hash, filter->lines);
  filter->pages.Prefetch(offset / kPageBytes, offset % kPageBytes);
}

Result<std::unique_ptr<Table::Filter>> Table::FindFilter() const {
  TableCursor rows(*this);
  WEIR_RETURN_IF_ERROR(rows.Seek(bloom_filter::KeyOfPage(0, 0)));
  const std::uint32_t lines = bloom_filter::LinesInKey(rows.key());
  // However well it compresses, each page takes some bytes.
  if (lines * kLineBytes / kPageBytes > info_->size / 8) return rows.Malformed("filter");
  return std::make_unique<Filter>(lines, cache_);
}

Result<BlockCache::Pin> Table::LoadPage(const Filter& filter, std::size_t page) const {
  const std::string key = bloom_filter::KeyOfPage(filter.lines, static_cast<std::uint32_t>(page));
  TableCursor rows(*this);
  WEIR_RETURN_IF_ERROR(rows.Seek(key));
  const std::size_t size = std::min(kPageBytes, filter.bytes() - page * kPageBytes);
  if (rows.key() != key || rows.row().size() != size) return rows.Malformed("filter");
  return filter.pages.Insert(page, rows.row());
}

Result<ValuePointer> Table::PointerIn(std::string_view indirect_row) const {
  const std::optional<ValuePointer> pointer = ValuePointer::Parse(indirect_row);
  if (pointer && pointer->file < value_files_.size()) return *pointer;
  return TableCursor(*this).Malformed("pointer to a value");
}

Result<std::string_view> Table::ReadValue(const ValuePointer& pointer, ValueReader& reader) const {
  const FileSource& file = *value_files_[pointer.file];
  return file.Rereading(
      [&] { return reader.Read(file, info_->values[pointer.file].file, pointer); });
}

Result<std::span<const Sample>> Table::samples() const {
  const auto load = [&]() -> Result<std::unique_ptr<Samples>> {
    WEIR_ASSIGN_OR_RETURN(std::vector<Sample> samples,
                          info_->is_format_1() ? DrawSamplesOfFormat1() : ReadSamples());
    return std::make_unique<Samples>(std::move(samples), cache_);
  };
  WEIR_ASSIGN_OR_RETURN(const Samples* samples, samples_.Get(load));
  return std::span<const Sample>(samples->all);
}

Result<std::vector<Sample>> Table::ReadSamples() const {
  TableCursor rows(*this);
  WEIR_RETURN_IF_ERROR(rows.Seek(kNotesKey));
  ByteReader in(rows.key() == kNotesKey ? rows.row() : std::string_view());
  std::vector<Sample> samples = TakeSamples(in);
  const auto is_short = [&](const Sample& sample) {
    return sample.key.size() < ShortestKey(info_->family);
  };
  if (!in.ok() || std::ranges::any_of(samples, is_short)) return rows.Malformed("sample");
  return samples;
}

// Its blocks are the next best thing to its bytes. Each gives its largest row.
Result<std::vector<Sample>> Table::DrawSamplesOfFormat1() const {
  constexpr std::uint64_t kDraws = 32;
  WEIR_ASSIGN_OR_RETURN(const BlockIndex* blocks, index());
  WEIR_ASSIGN_OR_RETURN(const std::vector<BlockIndex::Stretch> stretches,
                        blocks->BlocksAtEvery(info_->size / kDraws + 1));
  std::vector<Sample> samples;
  TableCursor rows(*this);
  for (const auto& [after, until, draws] : stretches) {
    std::optional<Sample> largest;
    std::size_t most_bytes = 0;
    WEIR_RETURN_IF_ERROR(rows.Seek(after + '\0'));
    while (rows.valid() && rows.key() <= until && GroupOf(rows.key()) < kMaxKeyGroups) {
      if (const std::size_t bytes = rows.key().size() + rows.row().size(); bytes > most_bytes) {
        most_bytes = bytes;
        largest = Sample::Of(rows.key(), rows.row());
      }
      WEIR_RETURN_IF_ERROR(rows.Next());
    }
    if (largest) samples.emplace_back(*std::move(largest)).weight = draws;
  }
  return samples;
}

Result<std::optional<std::string>> Table::KeyBefore(std::string_view key,
                                                    std::size_t blocks) const {
  WEIR_ASSIGN_OR_RETURN(const BlockIndex* found, index());
  return found->KeyBefore(key, blocks);
}

}  // namespace weir
