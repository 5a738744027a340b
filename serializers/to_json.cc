#include "serializers/json.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir {
namespace {

void AppendScalar(TypeKind kind, std::string_view top_level, std::string& out) {
  if (kind == TypeKind::kString) return AppendJsonString(top_level, out);
  if (kind == TypeKind::kBytes) return AppendJsonHex(top_level, out);
  const std::size_t start = out.size();
  if (!AppendFixedAsText(kind, top_level, out) ||
      IsWideInteger(std::string_view(out).substr(start))) {
    out.insert(start, 1, '"').push_back('"');
  }
}

// REQUIRES: `in` starts with a valid value.
void AppendNested(const Type& type, std::string_view& in, std::string& out) {
  std::string scratch;
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kBytes:
      return AppendScalar(type.kind, *ReadNestedString(in, scratch), out);
    case TypeKind::kOptional:
      if (!TakeMarker(in)) {
        out += "null";
      } else if (type.children[0].kind == TypeKind::kOptional) {
        // The brackets tell an inner null from an outer one.
        out += '[';
        AppendNested(type.children[0], in, out);
        out += ']';
      } else {
        AppendNested(type.children[0], in, out);
      }
      return;
    case TypeKind::kList:
      out += '[';
      for (bool first = true; TakeMarker(in); first = false) {
        if (!first) out += ',';
        AppendNested(type.children[0], in, out);
      }
      out += ']';
      return;
    case TypeKind::kTuple:
    case TypeKind::kStruct: {
      const bool named = type.kind == TypeKind::kStruct;
      out += named ? '{' : '[';
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        if (i > 0) out += ',';
        if (named) {
          AppendJsonString(JsonKeyOf(type.names[i], scratch), out);
          out += ':';
        }
        AppendNested(type.children[i], in, out);
      }
      out += named ? '}' : ']';
      return;
    }
    default:
      return AppendScalar(type.kind, TakeValue(type, in), out);
  }
}

}  // namespace

Status AppendAsJson(const Type& type, std::string_view encoded, std::string& out) {
  WEIR_RETURN_IF_ERROR(ValidateValue(type, encoded));
  if (IsScalar(type.kind)) {
    AppendScalar(type.kind, encoded, out);
  } else {
    AppendNested(type, encoded, out);
  }
  return {};
}

}  // namespace weir
