#pragma once

// The start of a subtask's stream of keyed or operator state: which states it has, and their types.

#include <string>
#include <vector>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/flink/data_type.h"
#include "tools/inspect/flink/input.h"

namespace weir::flink {

// A type that the kind does not have is left opaque and has no name.
struct StateInfo {
  std::string name;
  EntryKind kind = EntryKind::kValue;
  DataType name_space;
  DataType user_key;
  DataType value;  // Of a list, one element.
};

struct StateHeader {
  bool compressed = false;
  DataType key;
  std::vector<StateInfo> states;
};

// These fail with kIncompatible for an unknown serializer, kind of state or format.
Result<StateHeader> ReadKeyedHeader(Input& in);
Result<StateHeader> ReadOperatorHeader(Input& in);

// The parts of a keyed header, which Weir's backend stores one by one.
DataType ReadSerializer(Input& in);
Result<StateInfo> ReadKeyedState(Input& in);

}  // namespace weir::flink
