#pragma once

// The entries of some states, in batches for Scan.java.

#include <jni.h>

#include <cstddef>
#include <string>
#include <vector>

#include "binding/cursor.h"

namespace weir::jni {

// Takes turns among cursors, so that each key group comes as a whole.
class EntriesByGroup {
 public:
  explicit EntriesByGroup(std::vector<EntryCursor> cursors) : cursors_(std::move(cursors)) {}

  // Null at the end. The entry is valid until the next call.
  Result<const StateEntry*> Next();

 private:
  std::vector<EntryCursor> cursors_;
  std::vector<const StateEntry*> heads_;  // Of each cursor, from the first call on.
  std::size_t current_ = 0;
};

class Scan {
 public:
  // Java knows a state by its place among the names. Entries of other states are left out.
  Scan(std::vector<EntryCursor> cursors, std::vector<std::string> names, bool with_values)
      : cursor_(EntriesByGroup(std::move(cursors))),
        names_(std::move(names)),
        with_values_(with_values) {}

  // It has no bytes at the end.
  Result<jbyteArray> NextBatch(JNIEnv* env) noexcept;

 private:
  binding::Cursor<EntriesByGroup> cursor_;
  std::vector<std::string> names_;
  bool with_values_;
};

}  // namespace weir::jni
