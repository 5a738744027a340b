#include "tools/inspect/query/flat_rows.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "serializers/json_text.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/json_parts.h"
#include "tools/inspect/query/row_kinds.h"

namespace weir::query {
namespace {

using Kind = Layout::Kind;

std::size_t WidthOf(const Layout& layout) {
  if (layout.kind != Kind::kRecord) return layout.kind == Kind::kAbsent ? 0 : 1;
  std::size_t width = 0;
  for (const Layout& part : layout.parts) width += WidthOf(part);
  return width;
}

void ListColumns(const Layout& layout, const std::string& path, std::vector<Column>& columns) {
  if (layout.kind == Kind::kNumber || layout.kind == Kind::kOther) {
    columns.push_back({path, layout.kind == Kind::kNumber});
  }
  for (const Layout& part : layout.parts) ListColumns(part, path + '.' + part.name, columns);
}

void Spread(const Layout& layout, std::string_view json, std::span<std::string_view> cells);

// False if the record has no room for one of the parts.
bool SpreadParts(const Layout& record, std::string_view json, std::span<std::string_view> cells) {
  if (!json.starts_with('{') && !json.starts_with('[')) return false;
  // Parts nearly always come in the order of the layout, so the search goes on from the last one.
  std::size_t next = 0;
  std::size_t offset = 0;
  std::size_t position = 0;
  for (JsonParts parts(json); parts.Next(); ++position) {
    bool found = false;
    for (std::size_t tries = 0; tries < record.parts.size() && !found; ++tries) {
      if (next == record.parts.size()) next = offset = 0;
      const Layout& part = record.parts[next++];
      const std::size_t width = WidthOf(part);
      found = part.label == parts.name() &&
              (!part.label.empty() || part.name == std::to_string(position));
      if (found) Spread(part, parts.value(), cells.subspan(offset, width));
      offset += width;
    }
    if (!found) return false;
  }
  return true;
}

// The kinds get Flink's long names, which no spreadsheet takes for formulas.
bool SpreadRow(const Layout& row, std::string_view json, std::span<std::string_view> cells) {
  const RowParts parts = RowParts::Split(json);
  if (!SpreadParts(row, parts.fields, cells)) return false;
  std::size_t offset = 0;
  for (const Layout& part : row.parts) {
    if (part.label == kRowKindLabel) {
      cells[offset] = parts.long_kind;
      return true;
    }
    offset += WidthOf(part);
  }
  return parts.kind == R"("+I")";
}

// REQUIRES: `cells` are the layout's, and empty.
void Spread(const Layout& layout, std::string_view json, std::span<std::string_view> cells) {
  if (cells.empty() || json == "null") return;
  const auto spread = layout.is_row ? SpreadRow : SpreadParts;
  if (layout.kind == Kind::kRecord && spread(layout, json, cells)) return;
  std::ranges::fill(cells, std::string_view());
  cells.front() = json;
}

std::string Folded(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

// A bare position would not say what it is a position in, and a spreadsheet would run "@class".
std::string ShortName(const std::string& path, const std::vector<std::string>& key_columns) {
  for (std::size_t i = 0; i < key_columns.size(); ++i) {
    if (path == "key." + std::to_string(i) && !key_columns[i].empty()) return key_columns[i];
  }
  for (const std::string_view root : {"key", "value"}) {
    const std::string_view rest = Below(root, path).value_or("");
    const std::string_view step = rest.substr(0, rest.find('.'));
    const bool is_position = step.find_first_not_of("0123456789") == std::string_view::npos;
    if (!is_position && step.find_first_of("=+-@") != 0) return std::string(rest);
  }
  return path;
}

}  // namespace

FlatRows::FlatRows(StateLayout layout) {
  using enum EntryKind;
  const auto has = [&](auto... kinds) { return (layout.kinds.contains(kinds) || ...); };
  const auto add_if = [&](bool present, Group& group, Kind kind, const std::string& name) {
    if (present) AddColumns(group, {kind}, name);
  };
  add_if(layout.names.size() > 1, state_, Kind::kOther, "state");
  add_if(layout.kinds.size() > 1, kind_, Kind::kOther, "kind");
  const bool is_kafkas = std::ranges::any_of(layout.kinds, IsKafkas);
  add_if(!is_kafkas, subtask_, Kind::kNumber, "subtask");
  add_if(!is_kafkas && std::ranges::any_of(layout.kinds, IsKeyed), key_group_, Kind::kNumber,
         "key_group");
  AddColumns(key_, std::move(layout.key), "key");
  AddColumns(name_space_, std::move(layout.name_space), is_kafkas ? "window" : "namespace");
  AddColumns(user_key_, std::move(layout.user_key), "user_key");
  add_if(has(kTimer), timestamp_, Kind::kNumber, "timestamp");
  add_if(has(kList, kSplit, kUnion), index_, Kind::kNumber, "index");
  AddColumns(value_, std::move(layout.value), "value");
  add_if(layout.stamped, stamp_, Kind::kNumber, "ttl_timestamp");
  add_if(layout.has_filter_times, filter_times_, Kind::kOther, "filter_times");
  add_if(layout.has_record_timestamps, record_timestamp_, Kind::kNumber, "timestamp");
  add_if(layout.has_headers, headers_, Kind::kOther, "headers");
  NameColumns(layout.key_columns);
  cells_.resize(columns_.size());
}

void FlatRows::AddColumns(Group& group, Layout layout, const std::string& root) {
  group = {std::move(layout), columns_.size()};
  ListColumns(group.layout, root, columns_);
}

// A column has its short name if no other could have that too, else its path, else a number as
// well.
void FlatRows::NameColumns(const std::vector<std::string>& key_columns) {
  std::map<std::string, int> claims;
  for (const Column& column : columns_) {
    const std::string name = ShortName(column.name, key_columns);
    ++claims[Folded(column.name)];
    if (name != column.name) ++claims[Folded(name)];
  }
  std::set<std::string> taken;
  for (Column& column : columns_) {
    const std::string name = ShortName(column.name, key_columns);
    const std::string chosen = claims[Folded(name)] == 1 ? name : column.name;
    column.name = chosen;
    for (int number = 2; !taken.insert(Folded(column.name)).second; ++number) {
      column.name = chosen + '_' + std::to_string(number);
    }
  }
}

void FlatRows::Fill(const Group& group, std::string_view json) {
  const auto cells = std::span(cells_).subspan(group.first, WidthOf(group.layout));
  std::ranges::fill(cells, std::string_view());
  Spread(group.layout, json, cells);
}

void FlatRows::FillNumber(Group& group, auto number) {
  Fill(group, group.text = std::to_string(number));
}

void FlatRows::FillText(Group& group, std::string_view text) {
  if (group.layout.kind == Kind::kAbsent) return;
  group.text.clear();
  AppendJsonString(text, group.text);
  Fill(group, group.text);
}

Status FlatRows::Begin(const DumpEntry& entry, Visitor visit) {
  using enum EntryKind;
  std::ranges::fill(cells_, std::string_view());
  FillText(state_, entry.state);
  FillText(kind_, NameOf(entry.kind));
  FillNumber(subtask_, entry.subtask);
  if (IsKeyed(entry.kind)) {
    FillNumber(key_group_, entry.key_group);
    Fill(key_, entry.key);
    Fill(name_space_, entry.name_space);
    Fill(filter_times_, entry.filter_times);
    Fill(record_timestamp_, entry.record_timestamp);
    Fill(headers_, entry.headers);
  }
  if (entry.kind == kMap || entry.kind == kBroadcast) Fill(user_key_, entry.user_key);
  if (entry.kind == kSplit || entry.kind == kUnion) FillNumber(index_, entry.index);
  if (entry.kind == kTimer) FillNumber(timestamp_, entry.timestamp);

  elements_ = 0;
  if (entry.kind == kTimer || (entry.kind == kList && entry.value == "[]")) return visit(cells_);
  const bool has_elements = entry.kind == kList && entry.value.starts_with('[');
  return has_elements ? Continue(entry.value, visit) : VisitValue(entry.value, visit);
}

Status FlatRows::Continue(std::string_view more, Visitor visit) {
  for (JsonParts elements(more); elements.Next();) {
    FillNumber(index_, elements_++);
    WEIR_RETURN_IF_ERROR(VisitValue(elements.value(), visit));
  }
  return {};
}

Status FlatRows::VisitValue(std::string_view json, Visitor visit) {
  const bool stamped = stamp_.layout.kind != Kind::kAbsent;
  const Stamped parts = stamped ? Stamped::Split(json) : Stamped{.value = json};
  Fill(stamp_, parts.stamp);
  Fill(value_, parts.value);
  return visit(cells_);
}

}  // namespace weir::query
