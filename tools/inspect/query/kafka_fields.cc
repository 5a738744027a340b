#include "tools/inspect/query/kafka_fields.h"

#include <utility>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/json_parts.h"

namespace weir::query {
namespace {

bool IsContainer(std::string_view json) { return json.starts_with('{') || json.starts_with('['); }

// As the rest of a dump: safe on a terminal, and with no integer that jq would round.
void AppendShown(std::string_view json, std::string& out) {
  if (std::string scratch; json.starts_with('"')) {
    AppendJsonString(Unescaped(json, scratch), out);
  } else if (IsContainer(json)) {
    out += json.front();
    bool is_first = true;
    for (JsonParts part(json); part.Next();) {
      if (!std::exchange(is_first, false)) out += ',';
      if (!part.name().empty()) {
        AppendShown(part.name(), out);
        out += ':';
      }
      AppendShown(part.value(), out);
    }
    out += json.back();
  } else {
    IsWideInteger(json) ? AppendJsonInteger(json, out) : void(out += json);
  }
}

bool AnyInJson(std::string_view json, std::string_view path,
               FunctionRef<bool(const Scalar&)> passes) {
  std::string scratch;
  if (IsContainer(json)) {
    std::size_t position = 0;
    for (JsonParts part(json); !path.empty() && part.Next(); ++position) {
      const bool is_element = part.name().empty();
      if (is_element) scratch = path.starts_with('*') ? "*" : std::to_string(position);
      const auto rest = Below(is_element ? scratch : Unescaped(part.name(), scratch), path);
      if (rest && AnyInJson(part.value(), *rest, passes)) return true;
    }
    return false;
  }
  if (!path.empty() || json == "null") return false;
  if (json.starts_with('"')) return passes({kTextType, Unescaped(json, scratch)});
  if (json != "true" && json != "false") return passes({kBigNumberType, json});
  return passes({{TypeKind::kBool}, scratch = json == "true" ? '\1' : '\0'});
}

}  // namespace

Status SerdeField::Read(std::string_view bytes) {
  const Status status = serde_.Read(bytes, encoded_);
  if (status.ok()) return {};
  return Error(status.code(), "its {0} does not fit --{0}-serde {1}: {2}", role_, serde_.name,
               status.message());
}

void SerdeField::Show(std::string& json) const {
  json.clear();
  if (serde_.form == kafka::Serde::Form::kVoid) {
    json = "null";
  } else {
    is_json() ? AppendShown(encoded_, json) : AppendJson({{serde_.kind}, encoded_}, json);
  }
}

bool SerdeField::AnyAt(std::string_view path, FunctionRef<bool(const Scalar&)> passes) const {
  if (is_json()) return AnyInJson(encoded_, path, passes);
  return serde_.form != kafka::Serde::Form::kVoid && passes({{serde_.kind}, encoded_});
}

Status SerdeField::CheckIsClear(std::string_view text) const {
  if (is_named_ || text.empty() || text.find_first_not_of("0123456789") != text.npos) return {};
  return Error(StatusCode::kInvalidArgument,
               "{0} could be a number, text or hex; say what the store's {1}s are, as with "
               "--{1}-serde long, string or bytes",
               Quote(text), role_);
}

Status SerdeField::Refuse(std::string_view text) const {
  if (is_named_) {
    return Error(StatusCode::kInvalidArgument,
                 "{} does not fit this condition on {}s of the serde {}", Quote(text), role_,
                 serde_.name);
  }
  return Error(StatusCode::kInvalidArgument,
               "{0} is not bytes in hex; say what the store's {1}s are, as with --{1}-serde string",
               Quote(text), role_);
}

}  // namespace weir::query
