#include "tools/input/change_keys.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace weir::input {
namespace {

bool IsBlank(std::string_view field) { return field.empty() || field == "null"; }

}  // namespace

void ChangeKeys::NoteFormerRow(const InputRow& row) {
  former_key_.resize(key_.size());
  has_former_key_ = true;
  for (std::size_t part = 0; part < key_.size(); ++part) {
    former_key_[part] = row.fields[key_[part]];
    has_former_key_ = has_former_key_ && ShowsField(row, part);
  }
}

Status ChangeKeys::Complete(InputRow& row) {
  const auto field_of = [&](std::size_t column) { return row.fields[column]; };
  const bool moves = std::exchange(has_former_key_, false) &&
                     !std::ranges::equal(former_key_, key_, {}, {}, field_of);
  row.former_key = std::span(former_key_).first(moves ? key_.size() : 0);
  was_blank_.resize(key_.size());
  for (std::size_t part = 0; part < key_.size(); ++part) {
    if (row.change == Change::kWrite && IsBlank(field_of(key_[part]))) was_blank_[part] = true;
    if (row.change != Change::kDelete || ShowsField(row, part)) continue;
    return Error(StatusCode::kInvalidArgument,
                 "the delete does not say which {} its row had; take the primary key for --key, "
                 "dump the messages with their keys, or have the database log whole rows, as "
                 "REPLICA IDENTITY FULL does",
                 Quote(columns_.names()[key_[part]]));
  }
  return {};
}

bool ChangeKeys::ShowsField(const InputRow& row, std::size_t part) const {
  const std::string_view field = row.fields[key_[part]];
  return !IsMissing(field) && (!IsBlank(field) || (part < was_blank_.size() && was_blank_[part]));
}

}  // namespace weir::input
