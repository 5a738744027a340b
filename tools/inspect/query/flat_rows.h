#pragma once

// The entries of one state as rows of flat columns.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/query/state_layout.h"
#include "weir/function_ref.h"

namespace weir::query {

struct Column {
  std::string name;  // No two differ only by letter case, which SQL ignores.
  bool is_number = false;
};

// Makes a row of each entry, and of each element of a keyed list. What does not have the parts that
// its type promises, such as bytes in hex, goes whole into the first of its columns.
class FlatRows {
 public:
  // Each cell is JSON as in a dump, or empty for a null.
  using Visitor = FunctionRef<Status(std::span<const std::string_view> cells)>;

  explicit FlatRows(StateLayout layout);

  const std::vector<Column>& columns() const { return columns_; }

  // These take what an EntrySink is given.
  Status Begin(const DumpEntry& entry, Visitor visit);
  Status Continue(std::string_view more, Visitor visit);

 private:
  // The columns of one member of a line. It has none if its layout is absent.
  struct Group {
    Layout layout;
    std::size_t first = 0;
    std::string text;  // For JSON that the entry does not have as such.
  };

  void AddColumns(Group& group, Layout layout, const std::string& root);
  void NameColumns(const std::vector<std::string>& key_columns);
  void Fill(const Group& group, std::string_view json);
  void FillNumber(Group& group, auto number);
  void FillText(Group& group, std::string_view text);
  Status VisitValue(std::string_view json, Visitor visit);

  std::vector<Column> columns_;
  Group state_, kind_, subtask_, key_group_, key_, name_space_, user_key_, timestamp_, index_;
  Group stamp_, value_, filter_times_, record_timestamp_, headers_;
  std::vector<std::string_view> cells_;
  std::uint64_t elements_ = 0;
};

}  // namespace weir::query
