#include "tools/input/column_selection.h"

#include <algorithm>

#include "base/error.h"
#include "tools/input/kafka.h"

namespace weir::input {
namespace {

Status NamedTwice(std::string_view name) {
  return Error(StatusCode::kInvalidArgument, "column {} is named twice", Quote(name));
}

std::string InPayload(std::string_view name) { return fmt::format("{}.{}", kPayload, name); }

}  // namespace

Status ColumnSelection::Select() {
  const RowReaderOptions& options = reading_.options;
  key.clear();
  for (const std::string& name : options.key_columns) {
    WEIR_ASSIGN_OR_RETURN(const std::size_t column, Find(name));
    if (std::ranges::count(key, column) > 0) return NamedTwice(name);
    key.push_back(column);
  }
  WEIR_ASSIGN_OR_RETURN(content_, ResolveAll(options.content_columns));
  WEIR_ASSIGN_OR_RETURN(ignored_, ResolveAll(options.ignored_columns));
  if (options.time_column) {
    WEIR_ASSIGN_OR_RETURN(time, Find(*options.time_column));
  }
  return {};
}

Result<std::size_t> ColumnSelection::Find(std::string_view name) const {
  Result<std::size_t> column = columns_.Find(name);
  if (column.ok() || !IsKafka(reading_.format)) return column;
  Result<std::size_t> in_payload = columns_.Find(InPayload(name));
  return in_payload.ok() ? in_payload : column;
}

bool ColumnSelection::IsContent(std::size_t column) const {
  const std::string& name = columns_.names()[column];
  if (std::ranges::count(ignored_, name) > 0 || IsWithin(column, ignored_)) return false;
  if (std::ranges::count(content_, name) > 0) return true;
  if (column == time) return false;
  return content_.empty() ? !IsAboutMessage(column) : IsWithin(column, content_);
}

bool ColumnSelection::IsAboutMessage(std::size_t column) const {
  const std::string& name = columns_.names()[column];
  return IsKafka(reading_.format) && name != kPayload && !LeadsInto(name, kPayload);
}

Result<std::string> ColumnSelection::Resolve(const std::string& name) const {
  const auto is_opened = [&](const std::string& object) {
    return reading_.opens_paths() &&
           std::ranges::any_of(columns_.names(),
                               [&](const std::string& path) { return LeadsInto(path, object); });
  };
  const Result<std::size_t> column = Find(name);
  if (column.ok()) return columns_.names()[*column];
  if (is_opened(name)) return name;
  if (IsKafka(reading_.format) && is_opened(InPayload(name))) return InPayload(name);
  return column.status();
}

Result<std::vector<std::string>> ColumnSelection::ResolveAll(
    const std::vector<std::string>& names) const {
  std::vector<std::string> all;
  for (const std::string& name : names) {
    WEIR_ASSIGN_OR_RETURN(std::string resolved, Resolve(name));
    if (std::ranges::count(all, resolved) > 0) return NamedTwice(name);
    all.push_back(std::move(resolved));
  }
  return all;
}

bool ColumnSelection::IsWithin(std::size_t column, const std::vector<std::string>& objects) const {
  return reading_.opens_paths() && std::ranges::any_of(objects, [&](const std::string& object) {
           return LeadsInto(columns_.names()[column], object);
         });
}

}  // namespace weir::input
