#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/block_cache.h"
#include "runtime/disk/disk_use.h"
#include "runtime/work_directory.h"
#include "table/block.h"
#include "table/row_rules.h"
#include "table/table.h"

namespace weir {

class TableWriter;

// Where new tables go, and how large they get.
struct TableHome {
  std::shared_ptr<WorkDirectory> directory;
  std::shared_ptr<BlockCache> cache;
  // Before compression. It bounds the index and filter that a writer holds.
  std::uint64_t max_file_bytes = std::uint64_t{64} << 20;
  // A payload this large goes to a value file.
  std::size_t large_value_bytes = 1 << 10;
  std::size_t row_block_bytes = kUsualBlockBytes;  // Timers are never looked up.
  DiskUse use = DiskUse::kDrain;
};

struct WrittenRun {
  std::vector<std::shared_ptr<const Table>> tables;
  std::uint64_t bytes = 0;  // Of the new files, those of values included.
};

// Writes ascending rows to as many files as they need.
class RunWriter {
 public:
  // Whether a deletion under this key may hide anything. If it is empty, none does.
  using HidesSomething = std::function<Result<bool>(std::string_view key)>;

  // `home` and `rules` must outlive the writer.
  RunWriter(const TableHome& home, const RowRules& rules, Family family,
            HidesSomething hides_something = {});
  ~RunWriter();

  // An expired row is written as a deletion.
  Status Add(std::string_view key, std::string_view row);
  // The same for a row whose value is to stay in a value file of that table.
  Status AddPointer(std::string_view key, ValuePointer pointer, const Table& from);

  // The next row starts a new file.
  Status Cut();

  // The bounds of the files stay within `range`, as their rows must.
  Result<WrittenRun> Finish(const KeyRange& range = KeyRange::Of({0, kMaxKeyGroups}));

 private:
  struct Unfinished {
    std::shared_ptr<const FileSource> source;
    std::vector<std::shared_ptr<const FileSource>> value_files;
  };

  Status StartFile();
  Status AddLarge(std::string_view key, const Row& row);
  Status Put(std::string_view key, std::string_view row, const ValuePointer* pointer);
  Status FinishValueFile();

  const TableHome& home_;
  const RowRules& rules_;
  const Family family_;
  const HidesSomething hides_something_;
  std::vector<Unfinished> files_;
  std::vector<TableInfo> infos_;  // Of the finished ones.
  std::uint64_t bytes_ = 0;

  // Of the open table.
  std::unique_ptr<TableWriter> table_;
  std::unique_ptr<TableIndexer> indexer_;
  std::uint64_t table_bytes_ = 0;
  std::uint64_t value_bytes_ = 0;
  std::vector<ValueFileUse> values_;
  std::map<ContentHash, std::size_t> places_of_old_values_;
  std::unique_ptr<ValueFileWriter> value_file_;
  std::size_t place_of_value_file_ = 0;

  std::string live_row_;
  std::string pointer_row_;
  ValueReader value_reader_;
};

}  // namespace weir
