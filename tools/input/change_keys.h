#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/input/columns.h"
#include "tools/input/input_row.h"

namespace weir::input {

// Finds out which key a change event takes a row from. A database may log only the primary key of
// the old row, and its other fields are then missing, null or empty.
class ChangeKeys {
 public:
  // Both must outlive this.
  ChangeKeys(const Columns& columns, const std::vector<std::size_t>& key)
      : columns_(columns), key_(key) {}

  // Takes what the next row was before its update.
  void NoteFormerRow(const InputRow& row);

  // Sets row.former_key. Fails for a delete that does not show its key.
  Status Complete(InputRow& row);

 private:
  bool ShowsField(const InputRow& row, std::size_t part) const;

  const Columns& columns_;
  const std::vector<std::size_t>& key_;
  std::vector<bool> was_blank_;  // For each part of the key, in any row that was written.
  std::vector<std::string> former_key_;
  bool has_former_key_ = false;
};

}  // namespace weir::input
