#pragma once

#include <string_view>

#include "serializers/field_reader.h"
#include "weir/schema.h"

namespace weir {

// A scalar within a state's keys or values.
struct IndexedField {
  // `name` is as in StateDescriptor::indexed_fields.
  static Result<IndexedField> Resolve(std::string_view name, const Schema& key_schema,
                                      const Schema& value_schema);

  bool IsSameAs(const IndexedField& other) const {
    return in_key == other.in_key && reader.IsSameAs(other.reader);
  }

  bool in_key = false;
  FieldReader reader;
};

}  // namespace weir
