#pragma once

#include <optional>

#include "table/row.h"

namespace weir {

// Steps through the elements of a list's row that have not expired.
class ListElements {
 public:
  ListElements() = default;
  explicit ListElements(const Row& row, Cutoff cutoff = {})
      : in_(row.payload), stamped_(row.stamped()), cutoff_(stamped_ ? cutoff : Cutoff()) {}

  // Nullopt at the end, and at a malformed element, which clears ok().
  std::optional<ListElement> Next() {
    while (!in_.empty()) {
      const ListElement element = ReadElement(in_, stamped_);
      if (in_.ok() && !cutoff_.Expires(element.stamp)) return element;
    }
    return std::nullopt;
  }

  bool ok() const { return in_.ok(); }

 private:
  ByteReader in_{{}};
  bool stamped_ = false;
  Cutoff cutoff_;
};

}  // namespace weir
