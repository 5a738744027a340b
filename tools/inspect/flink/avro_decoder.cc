#include <bit>

#include "base/coding.h"
#include "tools/inspect/flink/avro_schema.h"

namespace weir::flink {
namespace {

using enum AvroNode::Kind;

class AvroDecoder {
 public:
  AvroDecoder(std::string_view bytes, ValueTree& out)
      : in_(bytes), size_(bytes.size()), out_(out) {}

  std::string_view rest() const { return in_.rest(); }
  Outcome outcome() const {
    if (in_.ok()) return Outcome::kDecoded;
    return too_large_ ? Outcome::kOpaque : Outcome::kDamaged;
  }

  void Decode(const AvroNode& node, int depth) {
    // Nulls take no bytes, so a few could ask for any number of them.
    const std::size_t allowed = kFreeValues + kValuesPerByte * (size_ - rest().size());
    if (in_.ok() && (depth > kMaxDepth || ++values_ > allowed)) {
      too_large_ = true;
      in_.Fail();
    }
    if (!in_.ok()) return;
    switch (node.kind) {
      case kRecord:
        return Record(node, depth);
      case kUnion:
        return Union(node, depth);
      case kArray:
      case kMap:
        return Blocks(node, depth);
      default:
        return Leaf(node);
    }
  }

 private:
  static constexpr int kMaxDepth = 200;
  static constexpr std::size_t kFreeValues = 4096;
  static constexpr std::size_t kValuesPerByte = 8;

  std::string_view SizedBytes() { return in_.Bytes(in_.BigEndian<std::uint32_t>()); }

  // Of a symbol or a branch.
  std::size_t Index(const AvroNode& node) {
    const auto index = in_.BigEndian<std::uint32_t>();
    if (index >= node.type.names.size()) in_.Fail();
    return index;
  }

  void Record(const AvroNode& node, int depth) {
    const std::size_t record = out_.Open(node.type, Shape::kObject);
    for (std::size_t i = 0; i < node.parts.size() && in_.ok(); ++i) {
      out_.Name(node.type.names[i]);
      Decode(*node.parts[i], depth + 1);
    }
    out_.Close(record);
  }

  void Union(const AvroNode& node, int depth) {
    const std::size_t index = Index(node);
    if (!in_.ok()) return;
    const AvroNode& branch = *node.parts[index];
    if (node.IsOptional() || branch.kind == kNull) return Decode(branch, depth + 1);
    const std::size_t named = out_.Open(node.type, Shape::kObject);
    out_.Name(node.type.names[index]);
    Decode(branch, depth + 1);
    out_.Close(named);
  }

  void Blocks(const AvroNode& node, int depth) {
    const std::size_t all = out_.Open(node.type, Shape::kArray);
    for (std::uint64_t left = in_.Varint(); left > 0 && in_.ok();) {
      node.kind == kMap ? Pair(node, depth) : Decode(*node.parts[0], depth + 1);
      if (--left == 0) left = in_.Varint();
    }
    out_.Close(all);
  }

  void Pair(const AvroNode& map, int depth) {
    const std::size_t pair = out_.Open(map.type, Shape::kArray);
    out_.AddScalar(map.type, kTextType) += SizedBytes();
    Decode(*map.parts[0], depth + 1);
    out_.Close(pair);
  }

  void Leaf(const AvroNode& node) {
    const DataType& type = node.type;
    switch (node.kind) {
      case kBoolean:
        return out_.AddBoolean(type, in_.BigEndian<std::uint8_t>() != 0);
      case kInteger: {
        const std::int64_t number = SignedNumber(in_.Bytes(type.length));
        return node.clock ? out_.AddTime(type, number, *node.clock) : out_.AddInteger(type, number);
      }
      case kFloat:
        if (type.length == sizeof(float)) {
          return out_.AddFloat(type, std::bit_cast<float>(in_.BigEndian<std::uint32_t>()));
        }
        return out_.AddFloat(type, std::bit_cast<double>(in_.BigEndian<std::uint64_t>()));
      case kString:
        out_.AddScalar(type, kTextType) += SizedBytes();
        return;
      case kBytes:
        return Bytes(type, type.length < 0 ? SizedBytes() : in_.Bytes(type.length));
      case kEnum:
        if (const std::size_t index = Index(node); in_.ok()) {
          out_.AddScalar(type, kTextType) += type.names[index];
        }
        return;
      default:
        return out_.AddNull(type);
    }
  }

  void Bytes(const DataType& type, std::string_view bytes) {
    if (type.precision > 0 && !bytes.empty() && bytes.size() <= kMaxBigNumberBytes) {
      out_.AddScalar(type, kBigNumberType) += PlainDecimalText(bytes, type.scale);
    } else {
      out_.AddScalar(type, {TypeKind::kBytes}) += bytes;
    }
  }

  ByteReader in_;
  std::size_t size_;
  ValueTree& out_;
  std::size_t values_ = 0;
  bool too_large_ = false;
};

}  // namespace

Outcome TakeAvro(const AvroSchema& schema, std::string_view& in, ValueTree& out) {
  AvroDecoder decoder(in, out);
  decoder.Decode(schema.nodes.front(), 0);
  in = decoder.rest();
  return decoder.outcome();
}

}  // namespace weir::flink
