#include "tools/input/columns.h"

#include "base/error.h"
#include "tools/input/input_row.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

std::string ListNames(std::span<const std::string> names) {
  constexpr std::size_t kMostListed = 50;
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == kMostListed) return fmt::format("{} and {} more", list, names.size() - i);
    list += (i == 0 ? "" : ", ") + Quote(names[i]);
  }
  return list.empty() ? "none" : list;
}

}  // namespace

Columns Columns::FromHeader(std::span<const std::string_view> cells) {
  struct Uses {
    int in_all = 0;
    int so_far = 0;
  };
  std::map<std::string_view, Uses> uses;
  for (const std::string_view cell : cells) ++uses[Trim(cell)].in_all;

  Columns columns;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string_view written = Trim(cells[i]);
    std::string name(written);
    if (Uses& use = uses[written]; written.empty() || use.in_all > 1) {
      name = written.empty() ? NameOfUnnamed(i) : fmt::format("{}_{}", written, ++use.so_far);
      while (uses.contains(name)) name += '_';  // A name that the user wrote comes first.
    }
    columns.Add(std::move(name));
  }
  return columns;
}

std::string Columns::NameOfUnnamed(std::size_t field) {
  return fmt::format("column_{}", field + 1);
}

Result<std::size_t> Columns::Find(std::string_view name) const {
  if (const std::optional<std::size_t> exact = FindExact(name)) return *exact;
  const std::string folded = FoldColumnName(name);
  std::vector<std::string> similar;
  for (const std::string& column : names_) {
    if (FoldColumnName(column) == folded) similar.push_back(column);
  }
  if (similar.size() == 1) return *FindExact(similar.front());
  if (similar.empty()) {
    return Error(StatusCode::kInvalidArgument, "there is no column {}; the columns are {}",
                 Quote(name), ListNames(names_));
  }
  return Error(StatusCode::kInvalidArgument, "column {} could be any of {}; spell it exactly",
               Quote(name), ListNames(similar));
}

std::optional<std::size_t> Columns::FindExact(std::string_view name) const {
  const auto found = indexes_.find(name);
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

Result<std::size_t> Columns::FindOrAdd(std::string_view name) {
  if (const std::optional<std::size_t> known = FindExact(name)) return *known;
  if (size() == kMaxColumns) return TooManyColumns();
  if (name.size() > kMaxJsonNameBytes) {
    return Error(StatusCode::kLimitExceeded, "the name {} is longer than the limit of {} bytes",
                 Quote(name), kMaxJsonNameBytes);
  }
  Add(std::string(name));
  return size() - 1;
}

void Columns::Add(std::string name) {
  while (!indexes_.try_emplace(name, names_.size()).second) name += '_';
  names_.push_back(std::move(name));
}

Status TooManyColumns() {
  return Error(StatusCode::kLimitExceeded, "there are more columns than the limit of {}",
               kMaxColumns);
}

}  // namespace weir::input
