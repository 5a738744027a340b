#pragma once

// The start of a subtask's stream of keyed or operator state: which states it has, and their types.

#include <span>
#include <string>
#include <string_view>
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
  DataType value;      // Of a list, one element.
  std::string stored;  // Its bytes in a header, from its name on.
};

struct StateHeader {
  bool compressed = false;
  DataType key;
  std::vector<StateInfo> states;
  std::string stored_key;  // The bytes of the key's serializer.
};

// These fail with kIncompatible for an unknown serializer, kind of state or format.
Result<StateHeader> ReadKeyedHeader(Input& in);
Result<StateHeader> ReadOperatorHeader(Input& in);

// The parts of a keyed header, which Weir's backend stores one by one.
DataType ReadKeySerializer(Input& in);
Result<StateInfo> ReadKeyedState(Input& in);
// The reverse, for a stream that is not compressed. REQUIRES: at most INT16_MAX states.
std::string EncodeKeyedHeader(std::string_view key_serializer, std::span<const std::string> states);

// These two need none of the state's other serializers, which may be unknown.
bool IsQueue(const std::string& state);
// Opaque if it is unknown too, or if the state is a queue.
DataType NamespaceOf(const std::string& state);

}  // namespace weir::flink
