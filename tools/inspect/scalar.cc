#include "tools/inspect/scalar.h"

#include "base/check.h"
#include "serializers/json.h"

namespace weir {

void AppendJson(const Scalar& scalar, std::string& out) {
  WEIR_CHECK(AppendAsJson(Type{scalar.type.encoding}, scalar.bytes, out).ok());
}

}  // namespace weir
