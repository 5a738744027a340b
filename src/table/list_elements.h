#pragma once

#include "table/row.h"

namespace weir {

// Steps through the elements of a list's row that have not expired.
class ListElements {
 public:
  ListElements() = default;
  explicit ListElements(const Row& row, Cutoff cutoff = {})
      : in_(row.payload), stamped_(row.stamped()), cutoff_(cutoff) {}

  // False at the end, and at a malformed element, which clears ok().
  bool Next(ListElement& element) {
    while (!in_.empty()) {
      element = ReadElement(in_, stamped_);
      if (!in_.ok()) return false;
      if (!stamped_ || !cutoff_.Expires(element.stamp)) return true;
    }
    return false;
  }

  bool ok() const { return in_.ok(); }

 private:
  ByteReader in_{{}};
  bool stamped_ = false;
  Cutoff cutoff_;
};

}  // namespace weir
