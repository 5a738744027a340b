#include "serializers/type.h"

#include "base/error.h"
#include "weir/serializer.h"

namespace weir {

std::string PrintType(const Type& type) {
  std::string text(NameOf(type.kind));
  if (IsScalar(type.kind)) return text;
  text += '<';
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    if (i > 0) text += ',';
    if (type.kind == TypeKind::kStruct) text += detail::SpellFieldName(type.names[i]) + ':';
    text += PrintType(type.children[i]);
  }
  return text + '>';
}

Status ValidateSchema(const Schema& schema) { return ParseType(schema.type).status(); }

std::string DescribeSchema(const Schema& schema) {
  return fmt::format("{} (version {})", Printable(schema.type), schema.version);
}

bool SkipValue(const Type& type, std::string_view& in) {
  using Marker = detail::Codec<bool>;
  bool more = false;
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kBytes: {
      std::string scratch;
      return ReadNestedString(in, scratch).has_value();
    }
    case TypeKind::kOptional:
      return Marker::Read(in, more) && (!more || SkipValue(type.children[0], in));
    case TypeKind::kList:
      while (Marker::Read(in, more)) {
        if (!more) return true;
        if (!SkipValue(type.children[0], in)) return false;
      }
      return false;
    case TypeKind::kTuple:
    case TypeKind::kStruct:
      for (const Type& field : type.children) {
        if (!SkipValue(field, in)) return false;
      }
      return true;
    default:
      return VisitFixed(type.kind,
                        [&]<typename T>(T value) { return detail::Codec<T>::Read(in, value); });
  }
}

Status ValidateValue(const Type& type, std::string_view encoded) {
  std::string_view rest = encoded;
  if (IsStringOrBytes(type.kind) || (SkipValue(type, rest) && rest.empty())) return {};
  return Error(StatusCode::kCorruption, "a value of {} bytes is not a valid {}: see byte {}",
               encoded.size(), PrintType(type), encoded.size() - rest.size());
}

std::string_view TakeValue(const Type& type, std::string_view& in) {
  const std::string_view start = in;
  WEIR_CHECK(SkipValue(type, in));
  return start.substr(0, start.size() - in.size());
}

}  // namespace weir
