#include "tools/inspect/flink/java_object.h"

#include <cstdint>
#include <map>
#include <string>

namespace weir::flink {
namespace {

// From the Java Object Serialization Specification, chapter 6.
constexpr std::uint32_t kMagicAndVersion = 0xACED0005;
constexpr std::uint32_t kFirstHandle = 0x7E0000;
constexpr unsigned kHasWriteMethod = 0x01;
constexpr unsigned kExternalizable = 0x04;

enum class Tag : std::uint8_t {
  kNull = 0x70,
  kReference = 0x71,
  kClassDescription = 0x72,
  kObject = 0x73,
  kString = 0x74,
  kArray = 0x75,
  kClass = 0x76,
  kBlock = 0x77,
  kEndOfBlocks = 0x78,
  kLongBlock = 0x7A,
  kLongString = 0x7C,
  kEnum = 0x7E,
};

// Far above what types need. They bound the stack and the memory.
constexpr int kMaxDepth = 500;
constexpr std::size_t kMaxClasses = 1000;
constexpr std::size_t kMaxFields = 1000;

constexpr char kCustomData = '*';

// Zero for an object or array.
std::uint64_t PrimitiveBytes(char type_code) {
  if (type_code == 'B' || type_code == 'Z') return 1;
  if (type_code == 'C' || type_code == 'S') return 2;
  if (type_code == 'I' || type_code == 'F') return 4;
  return type_code == 'J' || type_code == 'D' ? 8 : 0;
}

class ObjectSkipper {
 public:
  explicit ObjectSkipper(Input& in) : in_(in) {}

  void SkipItem(int depth) { SkipItem(NextTag(), depth); }

 private:
  struct Class {
    char element = 0;    // The type code of an array's elements.
    std::string fields;  // Type codes and kCustomData, those of superclasses first.
  };

  Tag NextTag() { return static_cast<Tag>(in_.Number<std::uint8_t>()); }

  void SkipItem(Tag tag, int depth) {
    in_.Expect(depth < kMaxDepth, "a Java object nests too deep");
    if (!in_.ok()) return;
    switch (tag) {
      case Tag::kNull:
        return;
      case Tag::kReference:
        return in_.Skip(sizeof next_handle_);
      case Tag::kClassDescription:
        ReadClass(tag, depth);
        return;
      case Tag::kString:
      case Tag::kLongString:
        ++next_handle_;
        return in_.Skip(tag == Tag::kString ? in_.Number<std::uint16_t>() : in_.Offset());
      case Tag::kBlock:
      case Tag::kLongBlock:
        return in_.Skip(tag == Tag::kBlock ? in_.Number<std::uint8_t>() : in_.Count());
      case Tag::kObject:
      case Tag::kArray:
      case Tag::kClass:
      case Tag::kEnum:
        return SkipInstance(tag, depth + 1);
      default:
        return in_.Expect(false, "a Java object holds an unknown tag");
    }
  }

  void SkipInstance(Tag tag, int depth) {
    const Class& type = ReadClass(NextTag(), depth);
    ++next_handle_;
    if (tag == Tag::kEnum) SkipItem(depth);
    if (tag == Tag::kObject) {
      for (const char field : type.fields) SkipField(field, depth);
    }
    if (tag == Tag::kArray) {
      for (auto left = in_.Count(); left > 0 && in_.ok(); --left) SkipField(type.element, depth);
    }
  }

  void SkipField(char type_code, int depth) {
    if (type_code == kCustomData) {
      for (Tag tag = NextTag(); tag != Tag::kEndOfBlocks && in_.ok(); tag = NextTag()) {
        SkipItem(tag, depth);
      }
    } else if (const std::uint64_t bytes = PrimitiveBytes(type_code); bytes > 0) {
      in_.Skip(bytes);
    } else {
      SkipItem(depth);
    }
  }

  const Class& ReadClass(Tag tag, int depth) {
    if (tag == Tag::kReference) {
      const auto known = classes_.find(in_.Number<std::uint32_t>());
      if (known != classes_.end()) return known->second;
    }
    in_.Expect(tag == Tag::kNull || tag == Tag::kClassDescription, "a Java object has no class");
    in_.Expect(depth < kMaxDepth && classes_.size() < kMaxClasses, "a Java object is too complex");
    if (tag == Tag::kNull || !in_.ok()) return no_class_;

    const std::string name = in_.Text();
    in_.Number<std::int64_t>();  // The serialVersionUID.
    const std::uint32_t handle = next_handle_++;
    const auto flags = in_.Number<std::uint8_t>();
    std::string fields;
    for (auto left = in_.Number<std::uint16_t>(); left > 0 && in_.ok(); --left) {
      fields += in_.Number<char>();
      in_.Text();
      if (PrimitiveBytes(fields.back()) == 0) SkipItem(depth + 1);  // The name of its class.
    }
    if ((flags & (kHasWriteMethod | kExternalizable)) != 0) fields += kCustomData;
    SkipField(kCustomData, depth + 1);  // The class's annotations.
    const Class& parent = ReadClass(NextTag(), depth + 1);
    if ((flags & kExternalizable) == 0) fields.insert(0, parent.fields);
    in_.Expect(fields.size() <= kMaxFields, "a Java object is too complex");
    return classes_[handle] = {name.size() > 1 ? name[1] : '\0', std::move(fields)};
  }

  Input& in_;
  std::uint32_t next_handle_ = kFirstHandle;
  std::map<std::uint32_t, Class> classes_;
  Class no_class_;
};

}  // namespace

void SkipJavaObject(Input& in) {
  in.Expect(in.Number<std::uint32_t>() == kMagicAndVersion, "expected a Java object");
  ObjectSkipper(in).SkipItem(0);
}

}  // namespace weir::flink
