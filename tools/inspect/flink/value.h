#pragma once

// A decoded key or value of Flink's: a tree with Scalars for leaves. Queries look into it, and
// dumps print it. docs/flink-savepoints.md gives the shape for each type.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/data_type.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/scalar.h"

namespace weir::flink {

enum class Shape : std::uint8_t {
  kNull,
  kScalar,
  kUndecoded,  // Bytes that only Java can read.
  kArray,
  kObject,
};

// As Flink prints them, in the order of their numbers.
inline const std::vector<std::string> kRowKinds = {"+I", "-U", "+U", "-D"};

// What a row of Flink SQL has besides its fields.
struct RowTraits {
  std::uint8_t kind = 0;
  // Whether a null takes the room of a long decimal or timestamp. Generated code leaves that room,
  // and the serializer does not.
  bool pads_nulls = false;

  friend bool operator==(const RowTraits&, const RowTraits&) = default;
};

// If not, its JSON is {"kind":"-D","fields":...}.
bool IsShownAsItsFields(const DataType& row, RowTraits traits);

class Value;

// Holds one value. It is filled in the order of the value's text, and keeps its memory for the
// next. The types and names that it is given must outlive its use.
class ValueTree {
 public:
  // REQUIRES: something was added, and all that was opened is closed.
  Value root() const;

  ValueTree& Clear() {
    nodes_.clear();
    bytes_.clear();
    next_name_ = nullptr;
    kept_names_.reset();
    return *this;
  }

  // To take back what is added from now on.
  struct Mark {
    std::size_t nodes;
    std::size_t bytes;
    const std::string* name;
  };
  Mark mark() const { return {nodes_.size(), bytes_.size(), next_name_}; }
  ValueTree& Rewind(const Mark& to) {
    nodes_.resize(to.nodes);
    bytes_.resize(to.bytes);
    next_name_ = to.name;
    return *this;
  }

  // For a name that comes with the value. The copy lasts until Clear().
  const std::string& Keep(std::string_view name);

  // For what is added next, which is a member of an object.
  void Name(const std::string& name) { next_name_ = &name; }

  void AddNull(const DataType& type) { Add(type, Shape::kNull); }
  void AddUndecoded(const DataType& type, std::string_view bytes) {
    Add(type, Shape::kUndecoded);
    bytes_ += bytes;
  }
  // The caller appends the scalar's bytes to the result.
  std::string& AddScalar(const DataType& type, ScalarType scalar) {
    Add(type, Shape::kScalar, scalar);
    return bytes_;
  }
  void AddBoolean(const DataType& type, bool value);
  void AddInteger(const DataType& type, std::int64_t value);
  void AddFloat(const DataType& type, float value);
  void AddFloat(const DataType& type, double value);
  // A time of day that lies outside the day stays a number.
  void AddTime(const DataType& type, std::int64_t ticks, Clock clock, std::uint32_t more_nanos = 0);

  // What is added until Close() becomes the parts of an array or object.
  [[nodiscard]] std::size_t Open(const DataType& type, Shape shape) {
    Add(type, shape);
    return nodes_.size() - 1;
  }
  void Close(std::size_t opened) { nodes_[opened].end = nodes_.size(); }
  void CloseRow(std::size_t opened, RowTraits traits) {
    Close(opened);
    nodes_[opened].row = traits;
  }

 private:
  friend class Value;

  // A node is followed by those of its parts.
  struct Node {
    const DataType* type;
    const std::string* name;
    std::size_t first_byte;  // Its bytes end where the next node's begin.
    std::size_t end;         // The first node that is no part of it.
    Shape shape;
    ScalarType scalar;
    RowTraits row;
  };

  void Add(const DataType& type, Shape shape, ScalarType scalar = {}) {
    nodes_.push_back({&type, next_name_, bytes_.size(), nodes_.size() + 1, shape, scalar});
    next_name_ = nullptr;
  }

  std::vector<Node> nodes_;
  std::string bytes_;
  const std::string* next_name_ = nullptr;
  std::shared_ptr<std::deque<std::string>> kept_names_;
};

// A value or a part of one. It is valid until its tree changes.
class Value {
 public:
  // Over the elements of an array or the members of an object. Others have no parts.
  class Iterator {
   public:
    Value operator*() const { return {*tree_, at_}; }
    void operator++() { at_ = tree_->nodes_[at_].end; }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    friend class Value;
    Iterator(const ValueTree& tree, std::size_t at) : tree_(&tree), at_(at) {}

    const ValueTree* tree_;
    std::size_t at_;
  };

  Iterator begin() const { return {*tree_, at_ + 1}; }
  Iterator end() const { return {*tree_, node().end}; }
  std::size_t CountParts() const;

  Shape shape() const { return node().shape; }
  bool is_null() const { return shape() == Shape::kNull; }
  bool is_undecoded() const { return shape() == Shape::kUndecoded; }
  bool has_parts() const { return shape() >= Shape::kArray; }

  // Without the wrappers that only allow for null.
  const DataType& type() const;
  // REQUIRES: it is a member of an object.
  const std::string& name() const { return *node().name; }
  // Of a scalar, or of what is undecoded.
  std::string_view bytes() const;
  // REQUIRES: shape() == Shape::kScalar
  Scalar scalar() const { return {node().scalar, bytes()}; }
  // REQUIRES: it is a kSqlRow with parts.
  RowTraits row_traits() const { return node().row; }
  // The scalar for a predicate: all NaNs are one, as they are in Java.
  Scalar Comparable(std::string& scratch) const;

  // The serializer that is to blame if it is undecoded.
  std::string UndecodedSerializer() const;

  // Follows names and positions between dots, but stops at a null or at what is undecoded.
  std::optional<Value> Follow(std::string_view path) const;

  // The value without the stamp of a TTL.
  Value Unstamped() const;

 private:
  friend class ValueTree;
  Value(const ValueTree& tree, std::size_t at) : tree_(&tree), at_(at) {}
  const ValueTree::Node& node() const { return tree_->nodes_[at_]; }
  std::optional<Value> FindPart(std::string_view name_or_position) const;

  const ValueTree* tree_;
  std::size_t at_;
};

inline Value ValueTree::root() const { return {*this, 0}; }

void AppendJson(const Value& value, std::string& out);

}  // namespace weir::flink
