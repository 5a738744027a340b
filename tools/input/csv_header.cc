#include "tools/input/csv_header.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "tools/input/input_row.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

bool Contains(std::span<const std::size_t> columns, std::size_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

Columns NamesIn(const CsvScanner& record) {
  return Columns::FromHeader(record.fields().first(record.used_fields()));
}

// The same for both cases of a letter. All letters beyond ASCII share one.
std::size_t InitialOf(std::string_view name) {
  return std::min<std::size_t>(static_cast<unsigned char>(AsciiLower(name[0])), 0x80);
}

bool StartsLikeNumber(std::string_view cell) {
  if (!SkipPrefix(cell, "-")) SkipPrefix(cell, "+");
  return !cell.empty() && IsDigit(cell[0]);
}

}  // namespace

CsvHeader::CsvHeader(const Layout& layout, Columns& columns)
    : columns_(columns), named_fields_(layout.columns.size()), all_fields_(layout.header_fields) {
  if (columns.size() == 0) columns = layout.columns;
  for (std::size_t column = 0; column < named_fields_; ++column) {
    places_.push_back(column);
    Learn(column);
  }
}

CsvHeader::Verdict CsvHeader::Judge(const CsvScanner& record) const {
  if (!MayBeHeader(record)) return Verdict::kRow;
  const std::vector<std::optional<std::size_t>> matches = Match(NamesIn(record));
  std::vector<std::size_t> named;
  std::size_t spelled = 0;  // An empty field matches an unnamed column, but proves nothing.
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (!matches[i]) continue;
    named.push_back(*matches[i]);
    if (!Trim(record.fields()[i]).empty()) ++spelled;
  }
  if (!AreMost(spelled, record)) return Verdict::kRow;
  const auto is_named = [&](std::size_t column) { return Contains(named, column); };
  const bool is_whole = std::ranges::all_of(std::span(places_).first(named_fields_), is_named);
  const bool has_only_names = named.size() == record.fields().size();
  return is_whole || has_only_names || !Fits(record) ? Verdict::kHeader : Verdict::kAmbiguous;
}

Status CsvHeader::Adopt(const CsvScanner& record) {
  return Adopt(NamesIn(record), record.fields().size());
}

Status CsvHeader::Adopt(const Columns& names, std::size_t fields) {
  const std::vector<std::optional<std::size_t>> matches = Match(names);
  std::vector<std::size_t> taken;
  for (const auto& [name, column] : by_folded_name_) taken.push_back(column);
  absent_ = taken;
  places_.clear();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (matches[i]) {
      places_.push_back(*matches[i]);
      continue;
    }
    WEIR_ASSIGN_OR_RETURN(const std::size_t column, FindOrAdd(names.names()[i], taken));
    places_.push_back(column);
    taken.push_back(column);
    Learn(column);
  }
  std::erase_if(absent_, [&](std::size_t column) { return Contains(places_, column); });
  named_fields_ = places_.size();
  all_fields_ = fields;
  is_in_order_ = std::ranges::is_sorted(places_);
  return {};
}

Result<std::span<const std::string_view>> CsvHeader::Arrange(const CsvScanner& record) {
  const std::span<const std::string_view> fields = record.fields();
  if (is_in_order_ && fields.size() == places_.size() && fields.size() == columns_.size()) {
    return fields;
  }
  if (!Fits(record)) {
    return Error(StatusCode::kInvalidArgument, "the row has {} field{} but the header has {}: {}",
                 fields.size(), fields.size() == 1 ? "" : "s", named_fields_, Quote(record.text()));
  }
  for (const std::size_t used = record.used_fields(); places_.size() < used;) {
    WEIR_ASSIGN_OR_RETURN(const std::size_t column,
                          FindOrAdd(Columns::NameOfUnnamed(places_.size()), places_));
    is_in_order_ = is_in_order_ && column > places_.back();
    places_.push_back(column);
  }
  arranged_.assign(columns_.size(), "");
  for (const std::size_t column : absent_) arranged_[column] = {};
  for (std::size_t i = 0; i < std::min(fields.size(), places_.size()); ++i) {
    arranged_[places_[i]] = fields[i];
  }
  return std::span<const std::string_view>(arranged_);
}

bool CsvHeader::Fits(const CsvScanner& record) const {
  return record.fields().size() >= named_fields_ && record.used_fields() <= all_fields_;
}

bool CsvHeader::AreMost(std::size_t names, const CsvScanner& record) const {
  if (names < 2) return false;
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  const std::size_t filled = std::ranges::count_if(record.fields(), is_filled);
  return names * 2 > std::min(filled, named_fields_);
}

// Every row passes here, so it looks at no more than the start of each field.
bool CsvHeader::MayBeHeader(const CsvScanner& record) const {
  std::size_t candidates = 0;
  for (std::string_view cell : record.fields()) {
    if (!has_numeric_name_ && StartsLikeNumber(cell)) return false;
    while (SkipPrefix(cell, " ") || SkipPrefix(cell, "_")) continue;
    if (!cell.empty() && initials_[InitialOf(cell)]) ++candidates;
  }
  return AreMost(candidates, record);
}

// As in Columns::Find, the spelling matters only where it tells two columns apart.
std::vector<std::optional<std::size_t>> CsvHeader::Match(const Columns& names) const {
  std::vector<std::optional<std::size_t>> matches(names.size());
  std::vector<bool> is_matched(columns_.size());
  for (const bool exactly : {true, false}) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string& name = names.names()[i];
      if (matches[i]) continue;
      const auto [first, last] = by_folded_name_.equal_range(FoldColumnName(name));
      const auto found = std::find_if(first, last, [&](const auto& known) {
        return !is_matched[known.second] && (!exactly || columns_.names()[known.second] == name);
      });
      if (found == last) continue;
      matches[i] = found->second;
      is_matched[found->second] = true;
    }
  }
  return matches;
}

void CsvHeader::Learn(std::size_t column) {
  std::string folded = FoldColumnName(columns_.names()[column]);
  if (!folded.empty()) initials_.set(InitialOf(folded));
  has_numeric_name_ = has_numeric_name_ || StartsLikeNumber(folded);
  by_folded_name_.emplace(std::move(folded), column);
}

Result<std::size_t> CsvHeader::FindOrAdd(std::string name, std::span<const std::size_t> taken) {
  for (; const std::optional<std::size_t> column = columns_.FindExact(name); name += '_') {
    if (!Contains(taken, *column)) return *column;
  }
  if (columns_.size() == kMaxColumns) return TooManyColumns();
  columns_.Add(std::move(name));
  return columns_.size() - 1;
}

}  // namespace weir::input
