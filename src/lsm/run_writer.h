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

// Where new tables go, and how large they get.
struct TableHome {
  std::shared_ptr<WorkDirectory> directory;
  BlockCache cache;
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
  struct OpenFile;
  std::string_view Expire(std::string_view key, std::string_view row);
  Status StartFile();

  const TableHome& home_;
  const RowRules& rules_;
  Family family_;
  Deletions deletions_;
  std::unique_ptr<OpenFile> file_;
  std::vector<TableInfo> infos_;  // Of the finished files, as are the sources.
  std::vector<std::shared_ptr<const FileSource>> sources_;
  std::string scratch_;
};

}  // namespace weir
