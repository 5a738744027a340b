#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/lazy.h"
#include "runtime/block_cache.h"
#include "runtime/file_source.h"
#include "table/samples.h"
#include "table/table_info.h"
#include "table/value_file.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

class BlockIndex;
class ReadHints;

// An immutable file of sorted rows, in RocksDB's table format. Nothing of it is read before it is
// needed. A TableCursor reads the rows. Thread-safe.
class Table {
 public:
  // The row that has the samples. Like the filter's, it sorts after all key groups.
  static constexpr std::string_view kNotesKey = "\xFF\xFE the file's own notes";

  // `value_files` match those of the info.
  Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
        std::shared_ptr<BlockCache> cache,
        std::vector<std::shared_ptr<const FileSource>> value_files = {});
  ~Table();

  const TableInfo& info() const { return *info_; }
  const std::shared_ptr<const TableInfo>& shared_info() const { return info_; }
  const std::shared_ptr<const FileSource>& source() const { return source_; }
  const std::vector<std::shared_ptr<const FileSource>>& value_files() const { return value_files_; }

  // Visits the table file and its value files.
  void ForEachFile(
      FunctionRef<void(const StoredFile&, const std::shared_ptr<const FileSource>&)> visit) const;

  // Whether a read may have to wait for a store.
  bool is_remote() const { return source_->remote_bytes().has_value(); }
  bool has_remote_values() const;

  // What to do about a page of the filter that is not in memory. Without it, the answer is true.
  // For a remote file there is always room, as the page is far nearer than the rows.
  enum class Missing { kLoad, kLoadIfThereIsRoom, kDoWithout };

  // Asks the filter for a hash from bloom_filter::Hashes. False is certain.
  Result<bool> MayHold(std::uint64_t hash, Missing missing = Missing::kLoad) const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<bool> answer, Ask(hash, missing));
    return answer.value_or(true);
  }
  // The same, but nullopt if there was no page to ask.
  Result<std::optional<bool>> Ask(std::uint64_t hash, Missing missing) const;
  std::optional<bool> AskInMemory(std::uint64_t hash) const {
    return *Ask(hash, Missing::kDoWithout);
  }
  void Prefetch(std::uint64_t hash) const;

  // These name what is not in memory, of that which opening the file, Ask(), a seek in the index
  // and ReadValue() would read. The two that can fail open the file.
  void HintTail(ReadHints& hints) const;
  Status HintFilter(std::uint64_t hash, Missing missing, ReadHints& hints) const;
  Status HintIndex(std::string_view key, ReadHints& hints) const;
  void HintValue(const ValuePointer& pointer, ReadHints& hints) const;

  // Fails unless the row is a sound pointer into one of this table's value files.
  Result<ValuePointer> PointerIn(std::string_view indirect_row) const;
  Result<std::string_view> ReadValue(const ValuePointer& pointer, ValueReader& reader) const;

  // By ascending key.
  Result<std::span<const Sample>> samples() const;

  // A key of the file's index that lies up to so many blocks before this one, or nullopt if none is
  // lower.
  Result<std::optional<std::string>> KeyBefore(std::string_view key, std::size_t blocks) const;

 private:
  friend class TableCursor;
  struct Filter;
  struct Samples;

  Result<const BlockIndex*> index() const;
  Result<std::unique_ptr<Filter>> FindFilter() const;
  bool Loads(Missing missing) const;
  Result<BlockCache::Pin> LoadPage(const Filter& filter, std::size_t page) const;
  Result<std::vector<Sample>> ReadSamples() const;
  Result<std::vector<Sample>> DrawSamplesOfFormat1() const;

  const std::shared_ptr<const TableInfo> info_;
  const std::shared_ptr<const FileSource> source_;
  const std::shared_ptr<BlockCache> cache_;
  const std::vector<std::shared_ptr<const FileSource>> value_files_;
  Lazy<BlockIndex> index_;
  Lazy<Filter> filter_;
  Lazy<Samples> samples_;
};

}  // namespace weir
