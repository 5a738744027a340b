#include "tools/input/layout.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "tools/input/input_row.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using Outcome = CsvScanner::Outcome;
using NameSet = std::set<std::string>;

bool IsComment(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

// `head` from its first line that is neither blank nor a comment.
std::string_view SkipComments(std::string_view head) {
  for (std::string_view rest = head; !rest.empty(); head = rest) {
    const std::string_view line = Trim(TakeLine(rest));
    if (!line.empty() && !IsComment(line)) break;
  }
  return head;
}

bool StartsJsonObject(std::string_view text) {
  text = Trim(text);
  if (!SkipPrefix(text, "{")) return false;
  text = Trim(text);
  return text.starts_with('"') || text.starts_with('}') || text.starts_with('\'');
}

void SkipTitle(std::string_view title, Layout& layout) {
  layout.bytes_before_rows += title.size();
  for (; !title.empty(); ++layout.lines_before_rows) {
    if (TakeLine(title).find_first_not_of(" \t,;|") != std::string_view::npos) ++layout.title_lines;
  }
}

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

Result<Layout> DetectCsvLayout(std::string_view head, std::span<const std::string> wanted) {
  Layout layout;
  std::string separators = ",;\t|";
  const std::size_t head_bytes = head.size();
  if (const std::optional<char> declared = TakeSeparatorLine(head)) {
    separators = *declared;
    layout.bytes_before_rows = head_bytes - head.size();
    layout.lines_before_rows = 1;
  }
  WEIR_RETURN_IF_ERROR(RefuseTooManyColumns(head, separators));
  const std::optional<Candidate> header = FindHeader(head, separators, wanted);
  if (!header) return Error(StatusCode::kInvalidArgument, "no line can be read as a header");
  if (header->used_fields > kMaxColumns) return TooManyColumns();
  SkipTitle(head.substr(0, header->offset), layout);

  CsvScanner scanner({.separator = header->separator});
  scanner.Scan(head.substr(header->offset), /*is_last=*/true);
  layout.bytes_before_rows += scanner.bytes();
  layout.lines_before_rows += scanner.lines();
  layout.dialect = CsvDialect::Of(scanner.text(), header->separator);
  layout.header = scanner.text();
  layout.header_fields = std::min(header->fields, kMaxColumns);
  layout.columns = Columns::FromHeader(scanner.fields().first(header->used_fields));
  return layout;
}

}  // namespace

Result<Layout> DetectLayout(std::string_view head, std::span<const std::string> wanted) {
  if (Trim(head).empty()) return Error(StatusCode::kInvalidArgument, "the input is empty");
  const std::string_view body = SkipComments(head);
  if (StartsJsonObject(body)) {
    Layout layout = {.is_json = true};
    SkipTitle(head.substr(0, head.size() - body.size()), layout);
    return layout;
  }
  if (std::string_view array = Trim(body); SkipPrefix(array, "[") && StartsJsonObject(array)) {
    return Error(StatusCode::kInvalidArgument,
                 "this is a JSON array, not JSON Lines; pipe it through jq -c '.[]'");
  }
  return DetectCsvLayout(head, wanted);
}

}  // namespace weir::input
