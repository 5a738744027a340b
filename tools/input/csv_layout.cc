// Finds the header and the separator of CSV.

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "tools/input/input_row.h"
#include "tools/input/layout.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using Outcome = CsvScanner::Outcome;
using NameSet = std::set<std::string>;

// Excel takes the separator from a first line such as "sep=;".
std::optional<char> TakeSeparatorLine(std::string_view& head) {
  std::string_view rest = head;
  std::string_view line = TakeLine(rest);
  SkipPrefix(line, "\"");
  if (line.size() < 5 || FoldName(line.substr(0, 4)) != "sep=") return std::nullopt;
  const char separator = line[4];
  const std::string padding = {separator, '"', ' ', ',', ';'};
  if (separator == '"' || static_cast<unsigned char>(separator) >= 0x80 ||
      line.find_first_not_of(padding, 5) != std::string_view::npos) {
    return std::nullopt;
  }
  head = rest;
  return separator;
}

// A record, judged as a header.
struct Candidate {
  char separator = ',';
  std::size_t offset = 0;
  std::size_t fields = 0;
  std::size_t used_fields = 0;
  std::size_t names = 0;
  std::size_t wanted_names = 0;
  bool has_number = false;
  bool heads_table = false;
  NameSet folded_names;

  auto rank() const { return std::tuple(wanted_names, heads_table, SIZE_MAX - offset, names); }
};

std::size_t CountShared(const NameSet& some, const NameSet& others) {
  return std::ranges::count_if(some, [&](const auto& name) { return others.contains(name); });
}

Candidate Describe(const CsvScanner& record, const NameSet& wanted) {
  Candidate candidate = {.fields = record.fields().size(), .used_fields = record.used_fields()};
  for (const std::string_view field : record.fields()) {
    std::string name = FoldColumnName(field);
    if (name.empty()) continue;
    ++candidate.names;
    if (IsDigit(name[0])) candidate.has_number = true;
    candidate.folded_names.insert(std::move(name));
  }
  candidate.wanted_names = CountShared(wanted, candidate.folded_names);
  return candidate;
}

// A title fills few of its cells, or has another width than most of what follows it.
bool HeadsTable(const Candidate& header, std::span<const Candidate> rows) {
  std::size_t fitting = 0;
  for (const Candidate& row : rows) {
    const bool has_width = row.used_fields <= header.fields && row.fields >= header.used_fields;
    if (has_width && header.names * 2 > row.names) ++fitting;
  }
  return header.names > 1 && fitting * 2 >= rows.size();
}

std::vector<Candidate> FindCandidates(std::string_view head, char separator,
                                      const NameSet& wanted) {
  std::vector<Candidate> candidates;
  CsvScanner scanner({.separator = separator});
  for (std::string_view rest = head; !rest.empty();) {
    if (scanner.Scan(rest, /*is_last=*/true) != Outcome::kRecord) {
      TakeLine(rest);  // A title need not be valid CSV.
      continue;
    }
    if (scanner.used_fields() > 0) {
      Candidate& candidate = candidates.emplace_back(Describe(scanner, wanted));
      candidate.separator = separator;
      candidate.offset = head.size() - rest.size();
    }
    rest.remove_prefix(scanner.bytes());
  }
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    // The last of several records has no rows to show that it is a header.
    const auto rows = std::span(candidates).subspan(i + 1);
    candidates[i].heads_table = (i == 0 || !rows.empty()) && HeadsTable(candidates[i], rows);
  }
  return candidates;
}

// In joined files a later header may fit more rows, but the rows above it are no titles.
Candidate FirstOfJoinedHeaders(Candidate header, std::span<const Candidate> candidates) {
  const auto end = std::ranges::lower_bound(candidates, header.offset, {}, &Candidate::offset);
  for (auto above = candidates.begin(); end - above > 1; ++above) {
    const std::size_t shared = CountShared(above->folded_names, header.folded_names);
    const bool is_alike = shared > 1 && shared * 2 > std::min(above->names, header.names);
    if (is_alike && above->wanted_names > 0 && HeadsTable(*above, {above + 1, end})) return *above;
  }
  return header;
}

std::optional<Candidate> FindHeader(std::string_view head, std::string_view separators,
                                    std::span<const std::string> wanted) {
  NameSet folded;
  for (const std::string& name : wanted) folded.insert(FoldColumnName(name));
  std::optional<Candidate> best;
  std::vector<std::vector<Candidate>> readings;
  for (const char separator : separators) {
    std::size_t names_above = 0;
    readings.push_back(FindCandidates(head, separator, folded));
    for (const Candidate& candidate : readings.back()) {
      // Numbers below a row of words are data, even if one of them is spelled like a wanted name.
      if (candidate.has_number && candidate.names <= names_above) continue;
      if (candidate.heads_table && !candidate.has_number) {
        names_above = std::max(names_above, candidate.names);
      }
      if (!best || candidate.rank() > best->rank()) best = candidate;
    }
  }
  if (!best) return std::nullopt;
  for (const auto& candidates : readings) best = FirstOfJoinedHeaders(*std::move(best), candidates);
  return best;
}

// Such a line is a candidate only under a separator that is not its own, which would mislead.
Status RefuseTooManyColumns(std::string_view head, std::string_view separators) {
  for (const char separator : separators) {
    if (CsvScanner({.separator = separator}).Scan(head, true) == Outcome::kTooManyFields) {
      return TooManyColumns();
    }
  }
  return {};
}

// A column that holds JSON is named by the first step of a path into it.
std::vector<std::string> NamesInHeader(const RowReaderOptions& options) {
  std::vector<std::string> names = options.RequiredColumns();
  for (const std::string& name : options.RequiredColumns()) {
    const std::size_t dot = name.find('.');
    if (dot != std::string::npos && dot > 0) names.push_back(name.substr(0, dot));
  }
  return names;
}

Status FindOwnHeader(std::string_view head, std::string_view separators,
                     const RowReaderOptions& options, Layout& layout) {
  const std::optional<Candidate> header = FindHeader(head, separators, NamesInHeader(options));
  if (!header) return Error(StatusCode::kInvalidArgument, "no line can be read as a header");
  if (header->used_fields > kMaxColumns) return TooManyColumns();
  layout.SkipTitle(head.substr(0, header->offset));

  CsvScanner scanner({.separator = header->separator});
  scanner.Scan(head.substr(header->offset), /*is_last=*/true);
  layout.bytes_before_rows += scanner.bytes();
  layout.lines_before_rows += scanner.lines();
  layout.dialect = CsvDialect::Of(scanner.text(), header->separator);
  layout.header = scanner.text();
  layout.header_fields = std::min(header->fields, kMaxColumns);
  layout.has_named_column = header->wanted_names > 0;
  layout.columns = Columns::FromHeader(scanner.fields().first(header->used_fields));
  return {};
}

// With no header to show where the rows begin, titles are the lines above the first blank one, if
// they all fill less than half of a row, or else comments that are too short to be rows.
std::string_view TitlesAboveRows(std::string_view head, char separator, std::size_t columns) {
  CsvScanner scanner({.separator = separator});
  std::size_t comment_bytes = 0;
  for (std::string_view rest = head; scanner.Scan(rest, /*is_last=*/true) == Outcome::kRecord;) {
    rest.remove_prefix(scanner.bytes());
    if (Trim(rest).empty()) break;
    if (scanner.is_blank()) return head.substr(0, head.size() - rest.size());
    const bool is_short = scanner.fields().size() == 1 && columns > 1;
    if (!is_short && 2 * Describe(scanner, {}).names >= columns) break;
    const bool is_next = comment_bytes + scanner.bytes() + rest.size() == head.size();
    if (is_next && is_short && scanner.text().starts_with('#')) comment_bytes += scanner.bytes();
  }
  return head.substr(0, comment_bytes);
}

// Whether each row is written as "a, b, c".
bool HasSpacesAfterSeparators(std::string_view rows, char separator) {
  CsvScanner scanner({.separator = separator});
  for (; !rows.empty() && scanner.Scan(rows, /*is_last=*/true) == Outcome::kRecord;
       rows.remove_prefix(scanner.bytes())) {
    if (scanner.is_blank()) continue;
    if (!CsvDialect::Of(scanner.text(), separator).space_after_separator) return false;
  }
  return true;
}

// The one that gives most rows a field for each column, or else splits most rows.
char SeparatorOfRows(std::string_view head, std::string_view separators, std::size_t columns) {
  return std::ranges::max(separators, {}, [&](char separator) {
    std::size_t fitting = 0;
    std::size_t split = 0;
    for (const Candidate& row : FindCandidates(head, separator, {})) {
      if (row.fields == 1) continue;
      ++split;
      if (row.fields >= columns && row.used_fields <= columns) ++fitting;
    }
    return std::pair(fitting, split);
  });
}

void UseGivenHeader(std::string_view head, std::string_view separators,
                    const std::vector<std::string>& names, Layout& layout) {
  const char separator = SeparatorOfRows(head, separators, names.size());
  layout.dialect.separator = separator;
  const std::string_view titles = TitlesAboveRows(head, separator, names.size());
  layout.SkipTitle(titles);
  layout.dialect.space_after_separator =
      HasSpacesAfterSeparators(head.substr(titles.size()), separator);
  layout.header = fmt::to_string(fmt::join(names, std::string(1, separator)));
  layout.header_fields = names.size();
  layout.has_named_column = true;
  layout.columns = Columns::FromHeader(std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace

Result<Layout> DetectCsvLayout(std::string_view head, const RowReaderOptions& options) {
  Layout layout;
  std::string separators = ",;\t|";
  const std::size_t head_bytes = head.size();
  if (const std::optional<char> declared = TakeSeparatorLine(head)) {
    separators = *declared;
    layout.bytes_before_rows = head_bytes - head.size();
    layout.lines_before_rows = 1;
  }
  if (options.separator) {
    separators = *options.separator;
    if (separators.size() != 1 || separators == "\"") {
      return Error(StatusCode::kInvalidArgument,
                   "the --separator of CSV must be one ASCII character and no quote, not {}",
                   Quote(separators));
    }
  }
  WEIR_RETURN_IF_ERROR(RefuseTooManyColumns(head, separators));
  if (options.header.empty()) {
    WEIR_RETURN_IF_ERROR(FindOwnHeader(head, separators, options, layout));
  } else {
    UseGivenHeader(head, separators, options.header, layout);
  }
  return layout;
}

}  // namespace weir::input
