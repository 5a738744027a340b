#include "tools/inspect/query/row_kinds.h"

#include <array>

#include "tools/inspect/query/json_parts.h"

namespace weir::query {
namespace {

constexpr auto kKinds = std::to_array<RowParts>({{R"("+I")", R"("INSERT")"},
                                                 {R"("-U")", R"("UPDATE_BEFORE")"},
                                                 {R"("+U")", R"("UPDATE_AFTER")"},
                                                 {R"("-D")", R"("DELETE")"}});

std::string_view WithoutQuotes(std::string_view json) { return json.substr(1, json.size() - 2); }

}  // namespace

std::string_view LongNameOfRowKind(std::string_view kind) {
  for (const RowParts& names : kKinds) {
    if (WithoutQuotes(names.kind) == kind) return WithoutQuotes(names.long_kind);
  }
  return {};
}

RowParts RowParts::Split(std::string_view json) {
  const RowParts insert = {kKinds.front().kind, kKinds.front().long_kind, json};
  JsonParts parts(json);
  if (!json.starts_with(R"({"kind":)") || !parts.Next()) return insert;
  const std::string_view kind = parts.value();
  if (!parts.Next() || parts.name() != R"("fields")") return insert;
  const std::string_view fields = parts.value();
  if (parts.Next() && parts.name() != R"("padded_nulls")") return insert;
  for (const RowParts& names : kKinds) {
    if (names.kind == kind) return {names.kind, names.long_kind, fields};
  }
  return insert;
}

}  // namespace weir::query
