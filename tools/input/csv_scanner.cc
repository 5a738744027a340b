#include "tools/input/csv_scanner.h"

#include <algorithm>
#include <cstring>

#include "tools/input/input_row.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

const char* SkipSpaces(const char* at, const char* end) {
  while (at != end && *at == ' ') ++at;
  return at;
}

}  // namespace

CsvDialect CsvDialect::Of(std::string_view header, char separator) {
  const std::size_t first = header.find(separator);
  return {separator, first != std::string_view::npos && header.substr(first + 1).starts_with(' ')};
}

CsvScanner::CsvScanner(CsvDialect dialect) : dialect_(dialect) {
  for (const char c : {dialect.separator, '\n', '\r'}) {
    ends_field_[static_cast<unsigned char>(c)] = true;
  }
}

CsvScanner::Outcome CsvScanner::Scan(std::string_view text, bool is_last) {
  fields_.clear();
  escaped_fields_.clear();
  quoted_fields_ = 0;
  lines_ = 1;
  const char* at = text.data();
  const char* const end = at + text.size();
  while (true) {
    const char* const first = at != end && *at == ' ' ? SkipSpaces(at, end) : at;
    bool is_quoted = first != end && *first == '"';
    if (is_quoted) {
      const char* after = first;
      const Outcome outcome = ScanQuoted(after, end, is_last);
      is_quoted = outcome == Outcome::kRecord;
      // TSV is often written with no quoting at all, and RFC 4180 has no quoting after a space.
      const bool may_be_text = dialect_.separator == '\t' || first != at;
      if (!is_quoted && !(outcome == Outcome::kTextAfterQuote && may_be_text)) return outcome;
      if (is_quoted) at = after;
    }
    if (!is_quoted) {
      const char* const start = dialect_.space_after_separator ? first : at;
      at = std::find_if(at, end, [this](unsigned char c) { return ends_field_[c]; });
      fields_.emplace_back(start, at - start);
    }
    if (at == end || *at != dialect_.separator) break;
    if (fields_.size() > kMaxColumns) return Outcome::kTooManyFields;
    ++at;
  }

  text_ = {text.data(), at};
  std::string_view rest(at, end);
  if (!is_last && (rest.empty() || rest == "\r")) return Outcome::kNeedsMore;
  SkipPrefix(rest, "\r");
  SkipPrefix(rest, "\n");
  bytes_ = text.size() - rest.size();
  if (!escaped_fields_.empty()) Unescape();
  return Outcome::kRecord;
}

CsvScanner::Outcome CsvScanner::ScanQuoted(const char*& at, const char* end, bool is_last) {
  const char* const start = at + 1;
  const char* quote = start;
  bool is_escaped = false;
  while (true) {
    quote = static_cast<const char*>(std::memchr(quote, '"', end - quote));
    if (quote == nullptr) return is_last ? Outcome::kUnclosedQuote : Outcome::kNeedsMore;
    if (quote + 1 == end || quote[1] != '"') break;
    is_escaped = true;
    quote += 2;
  }
  at = SkipSpaces(quote + 1, end);
  if (at != end && !ends_field_[static_cast<unsigned char>(*at)]) return Outcome::kTextAfterQuote;

  std::string_view field(start, quote);
  if (field.starts_with('\'') && IsFormula(field)) field.remove_prefix(1);  // See AppendCsvRow.
  if (is_escaped) escaped_fields_.push_back(fields_.size());
  fields_.push_back(field);
  lines_ += CountLineEnds(field);
  ++quoted_fields_;
  return Outcome::kRecord;
}

void CsvScanner::Unescape() {
  if (unescaped_.size() < text_.size()) unescaped_.resize(text_.size());
  char* out = unescaped_.data();
  for (const std::size_t index : escaped_fields_) {
    const std::string_view field = fields_[index];
    char* const start = out;
    for (std::size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) *out++ = field[i];
    fields_[index] = {start, out};
  }
}

std::size_t CsvScanner::used_fields() const {
  std::size_t count = fields_.size();
  while (count > 0 && Trim(fields_[count - 1]).empty()) --count;
  return count;
}

bool CsvScanner::is_blank() const {
  if (used_fields() > 0) return false;
  // Quotes mark an empty value as meant, unless the writer puts them around every field.
  return quoted_fields_ == 0 || (quoted_fields_ > 1 && quoted_fields_ == fields_.size() &&
                                 std::ranges::all_of(fields_, &std::string_view::empty));
}

}  // namespace weir::input
