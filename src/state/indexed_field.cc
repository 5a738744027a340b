#include "state/indexed_field.h"

#include "base/error.h"

namespace weir {

Result<IndexedField> IndexedField::Resolve(std::string_view name, const Schema& key_schema,
                                           const Schema& value_schema) {
  const std::size_t dot = name.find('.');
  const std::string_view root = name.substr(0, dot);
  if (root != "key" && root != "value") {
    return Error(StatusCode::kInvalidArgument, "field {} must start with 'key' or 'value'",
                 Quote(name));
  }
  const bool in_key = root == "key";
  WEIR_ASSIGN_OR_RETURN(const Type type, ParseType((in_key ? key_schema : value_schema).type));
  WEIR_ASSIGN_OR_RETURN(
      FieldReader reader,
      FieldReader::Resolve(type, dot == std::string_view::npos ? "" : name.substr(dot + 1)));
  return IndexedField{in_key, std::move(reader)};
}

}  // namespace weir
