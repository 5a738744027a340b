#pragma once

// Java's own serialization, in which Flink SQL stores its column types in the middle of a header.
// Only the stream's grammar is followed, and nothing in it is run.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/inspect/flink/input.h"

namespace weir::flink {

// Null is one with nothing in it. Objects may refer to each other in circles.
struct JavaObject {
  // Null if there is no such field. An enum's constant has the field "name".
  const JavaObject& operator[](std::string_view field) const;

  std::string_view class_name;
  std::string text;                    // Of a string, unless it is longer than 64 KiB.
  std::optional<std::int32_t> number;  // Of an int. Other primitives are left out.
  std::vector<std::pair<std::string_view, const JavaObject*>> fields;
  // Of an array, or what a class wrote by itself, as collections do.
  std::vector<const JavaObject*> elements;
};

// Owns the objects that it reads.
class JavaHeap {
 public:
  // One object that a fresh ObjectOutputStream wrote.
  const JavaObject& Read(Input& in);

 private:
  std::deque<JavaObject> objects_;
};

}  // namespace weir::flink
