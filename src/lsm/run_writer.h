#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/block_cache.h"
#include "runtime/work_directory.h"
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
};

// Writes ascending rows to as many table files as they need.
class RunWriter {
 public:
  enum class Deletions { kKeep, kDrop };  // They may go only if no older run exists.

  // `home` and `rules` must outlive the writer.
  RunWriter(const TableHome& home, const RowRules& rules, Family family, Deletions deletions);
  ~RunWriter();

  // An expired row is written as a deletion.
  Status Add(std::string_view key, std::string_view row);

  // The next row starts a new file.
  Status Cut();

  Result<std::vector<std::shared_ptr<const Table>>> Finish();

 private:
  std::string_view Expire(std::string_view key, std::string_view row);
  Status StartFile();

  const TableHome& home_;
  const RowRules& rules_;
  Family family_;
  Deletions deletions_;
  std::vector<std::shared_ptr<const FileSource>> sources_;
  std::vector<TableInfo> infos_;  // Of the finished files.

  std::unique_ptr<TableWriter> file_;
  std::unique_ptr<TableIndexer> indexer_;
  std::uint64_t raw_bytes_ = 0;
  std::string scratch_;
};

}  // namespace weir
