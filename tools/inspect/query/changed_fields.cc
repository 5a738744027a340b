#include "tools/inspect/query/changed_fields.h"

#include <algorithm>
#include <map>
#include <vector>

#include "tools/inspect/query/json_parts.h"
#include "tools/inspect/query/row_kinds.h"

namespace weir::query {
namespace {

std::vector<std::string_view> ElementsOf(std::string_view json) {
  std::vector<std::string_view> elements;
  for (JsonParts parts(json); parts.Next();) elements.push_back(parts.value());
  return elements;
}

bool AreOfOneShape(std::string_view before, std::string_view after) {
  return HasParts(before) && HasParts(after) && before.front() == after.front();
}

class FieldComparer {
 public:
  explicit FieldComparer(FunctionRef<Status(const ChangedField&)> visit) : visit_(visit) {}

  Status Compare(const std::string& path, std::string_view before, std::string_view after) {
    if (before == after) return {};
    if (!HaveLikeParts(before, after)) return visit_({path, before, after});
    const Stamped old_value = Stamped::Split(before);
    const Stamped new_value = Stamped::Split(after);
    if (!old_value.stamp.empty() || !new_value.stamp.empty()) {
      WEIR_RETURN_IF_ERROR(Compare(path + ".ttl_timestamp", old_value.stamp, new_value.stamp));
      return Compare(path, old_value.value, new_value.value);
    }
    // What is no row splits as an insert does, into itself.
    const RowParts old_row = RowParts::Split(before);
    const RowParts new_row = RowParts::Split(after);
    if (old_row.kind != new_row.kind) {
      WEIR_RETURN_IF_ERROR(
          visit_({path + '.' + std::string(kRowKindStep), old_row.kind, new_row.kind}));
    } else if (old_row.fields == new_row.fields) {
      return visit_({path, before, after});  // They differ in how they store nulls.
    }
    return CompareParts(path, old_row.fields, new_row.fields);
  }

 private:
  Status CompareParts(const std::string& path, std::string_view before, std::string_view after) {
    return before.starts_with('{') ? CompareMembers(path, before, after)
                                   : CompareElements(path, before, after);
  }

  Status CompareMembers(const std::string& path, std::string_view before, std::string_view after) {
    std::map<std::string_view, std::string_view> unpaired;
    for (JsonParts member(after); member.Next();) unpaired[member.name()] = member.value();
    const auto compare = [&](std::string_view name, std::string_view old_value) {
      const auto paired = unpaired.extract(name);
      const std::string_view new_value = paired ? paired.mapped() : std::string_view();
      if (old_value == new_value) return Status();
      std::string scratch;
      return Compare(path + '.' + std::string(Unescaped(name, scratch)), old_value, new_value);
    };
    for (JsonParts member(before); member.Next();) {
      WEIR_RETURN_IF_ERROR(compare(member.name(), member.value()));
    }
    while (!unpaired.empty()) WEIR_RETURN_IF_ERROR(compare(unpaired.begin()->first, {}));
    return {};
  }

  Status CompareElements(const std::string& path, std::string_view before, std::string_view after) {
    std::vector<std::string_view> olds = ElementsOf(before);
    std::vector<std::string_view> news = ElementsOf(after);
    const auto start =
        static_cast<std::size_t>(std::ranges::mismatch(olds, news).in1 - olds.begin());
    while (std::min(olds.size(), news.size()) > start && olds.back() == news.back()) {
      olds.pop_back();
      news.pop_back();
    }
    const std::size_t end = std::max(olds.size(), news.size());
    olds.resize(end);
    news.resize(end);
    for (std::size_t i = start; i < end; ++i) {
      WEIR_RETURN_IF_ERROR(Compare(path + '.' + std::to_string(i), olds[i], news[i]));
    }
    return {};
  }

  FunctionRef<Status(const ChangedField&)> visit_;
};

}  // namespace

bool HaveLikeParts(std::string_view before, std::string_view after) {
  return AreOfOneShape(RowParts::Split(before).fields, RowParts::Split(after).fields);
}

Status ForEachChangedField(std::string_view before, std::string_view after,
                           FunctionRef<Status(const ChangedField&)> visit) {
  return FieldComparer(visit).Compare("value", before, after);
}

}  // namespace weir::query
