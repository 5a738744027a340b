#include "tools/inspect/flink/java_object.h"

#include <algorithm>
#include <map>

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
constexpr int kMaxObjectDepth = 500;
constexpr std::size_t kMaxClasses = 1000;
constexpr std::size_t kMaxFields = 1000;
constexpr std::size_t kMaxItems = 1 << 20;

constexpr char kCustomData = '*';

const JavaObject kAbsent;

// Zero for an object or array.
std::uint64_t PrimitiveBytes(char type_code) {
  if (type_code == 'B' || type_code == 'Z') return 1;
  if (type_code == 'C' || type_code == 'S') return 2;
  if (type_code == 'I' || type_code == 'F') return 4;
  return type_code == 'J' || type_code == 'D' ? 8 : 0;
}

class ObjectReader {
 public:
  ObjectReader(Input& in, std::deque<JavaObject>& objects) : in_(in), objects_(objects) {}

  const JavaObject& ReadItem(int depth) { return ReadItem(NextTag(), depth); }

 private:
  struct Field {
    char type_code;  // Or kCustomData.
    std::string_view name;
  };
  struct Class {
    std::string_view name;
    std::vector<Field> fields;  // Those of superclasses first.
  };

  Tag NextTag() { return static_cast<Tag>(in_.Number<std::uint8_t>()); }

  // One that later items can refer to.
  JavaObject& NewObject() { return *handles_.emplace_back(&objects_.emplace_back()); }
  std::string_view ReadName() { return objects_.emplace_back().text = in_.Text(); }

  bool MayGoOn(int depth) {
    in_.Expect(depth < kMaxObjectDepth, "a Java object nests too deep");
    in_.Expect(++items_ < kMaxItems, kTooComplex);
    return in_.ok();
  }

  const JavaObject& ReadItem(Tag tag, int depth) {
    if (!MayGoOn(depth)) return kAbsent;
    switch (tag) {
      case Tag::kNull:
        break;
      case Tag::kReference: {
        const std::size_t handle = in_.Number<std::uint32_t>() - kFirstHandle;
        in_.Expect(handle < handles_.size(), "a Java object refers to nothing");
        return in_.ok() ? *handles_[handle] : kAbsent;
      }
      case Tag::kClassDescription:
        ReadClass(tag, depth);
        break;
      case Tag::kString:
        NewObject().text = in_.Text();
        return objects_.back();
      case Tag::kLongString:
        in_.Skip(in_.Offset());
        return NewObject();
      case Tag::kBlock:
      case Tag::kLongBlock:
        in_.Skip(tag == Tag::kBlock ? in_.Number<std::uint8_t>() : in_.Count());
        break;
      case Tag::kObject:
      case Tag::kArray:
      case Tag::kClass:
      case Tag::kEnum:
        return ReadInstance(tag, depth + 1);
      default:
        in_.Expect(false, "a Java object holds an unknown tag");
    }
    return kAbsent;
  }

  const JavaObject& ReadInstance(Tag tag, int depth) {
    const Class& type = ReadClass(NextTag(), depth);
    JavaObject& object = NewObject();
    object.class_name = type.name;
    if (tag == Tag::kEnum) object.fields.emplace_back("name", &ReadItem(depth));
    if (tag == Tag::kObject) {
      for (const Field& field : type.fields) ReadField(field, depth, object);
    }
    if (tag == Tag::kArray) {
      const std::uint64_t bytes = type.name.size() > 1 ? PrimitiveBytes(type.name[1]) : 0;
      const std::uint32_t count = in_.Count();
      in_.Skip(bytes * count);
      while (bytes == 0 && object.elements.size() < count && in_.ok()) {
        object.elements.push_back(&ReadItem(depth));
      }
    }
    return object;
  }

  void ReadField(const Field& field, int depth, JavaObject& object) {
    if (!MayGoOn(depth)) return;
    if (field.type_code == kCustomData) {
      for (Tag tag = NextTag(); tag != Tag::kEndOfBlocks && in_.ok(); tag = NextTag()) {
        const JavaObject& item = ReadItem(tag, depth);
        if (&item != &kAbsent) object.elements.push_back(&item);
      }
    } else if (field.type_code == 'I') {
      JavaObject& number = objects_.emplace_back();
      number.number = in_.Number<std::int32_t>();
      object.fields.emplace_back(field.name, &number);
    } else if (const std::uint64_t bytes = PrimitiveBytes(field.type_code); bytes > 0) {
      in_.Skip(bytes);
    } else {
      object.fields.emplace_back(field.name, &ReadItem(depth));
    }
  }

  const Class& ReadClass(Tag tag, int depth) {
    if (tag == Tag::kReference) {
      const auto known = classes_.find(in_.Number<std::uint32_t>() - kFirstHandle);
      if (known != classes_.end()) return known->second;
    }
    in_.Expect(tag == Tag::kNull || tag == Tag::kClassDescription, "a Java object has no class");
    in_.Expect(classes_.size() < kMaxClasses, kTooComplex);
    if (tag == Tag::kNull || !MayGoOn(depth)) return no_class_;

    Class type = {ReadName()};
    in_.Number<std::int64_t>();  // The serialVersionUID.
    const std::size_t handle = handles_.size();
    JavaObject& description = NewObject();
    const auto flags = in_.Number<std::uint8_t>();
    for (auto left = in_.Number<std::uint16_t>(); left > 0 && MayGoOn(depth); --left) {
      type.fields.push_back({in_.Number<char>(), ReadName()});
      if (PrimitiveBytes(type.fields.back().type_code) == 0) ReadItem(depth + 1);  // Its class.
    }
    if ((flags & (kHasWriteMethod | kExternalizable)) != 0) type.fields.push_back({kCustomData});
    ReadField({kCustomData}, depth + 1, description);  // The class's annotations.
    const Class& parent = ReadClass(NextTag(), depth + 1);
    if ((flags & kExternalizable) == 0) {
      type.fields.insert(type.fields.begin(), parent.fields.begin(), parent.fields.end());
    }
    in_.Expect(type.fields.size() <= kMaxFields, kTooComplex);
    return classes_[handle] = std::move(type);
  }

  static constexpr std::string_view kTooComplex = "a Java object is too complex";

  Input& in_;
  std::deque<JavaObject>& objects_;
  std::vector<JavaObject*> handles_;
  std::map<std::size_t, Class> classes_;  // By handle.
  Class no_class_;
  std::size_t items_ = 0;
};

}  // namespace

const JavaObject& JavaObject::operator[](std::string_view field) const {
  const auto found = std::ranges::find(fields, field, [](const auto& pair) { return pair.first; });
  return found == fields.end() ? kAbsent : *found->second;
}

const JavaObject& JavaHeap::Read(Input& in) {
  in.Expect(in.Number<std::uint32_t>() == kMagicAndVersion, "expected a Java object");
  return ObjectReader(in, objects_).ReadItem(0);
}

}  // namespace weir::flink
