#include "tools/inspect/query/key_prefix.h"

#include <utility>
#include <vector>

#include "tools/inspect/query/operands.h"

namespace weir::query {
namespace {

std::string Unquoted(const std::string& text) {
  const Result<std::vector<std::string>> fields = SplitValues(text);
  return fields.ok() && fields->size() == 1 ? fields->front() : text;
}

}  // namespace

KeyPrefix::Piece::Piece(Operand of_operand)
    : operand(std::move(of_operand)),
      equal(Condition{.operands = {{operand.text, /*quoted=*/true}}}),
      starts(Condition{.comparison = Comparison::kStartsWith, .operands = {{operand.text}}}) {}

KeyPrefix::KeyPrefix(const std::string& text) : whole_(Operand{Unquoted(text)}) {
  Result<std::vector<Operand>> fields = SplitOperands(text, Spaces::kKeep);
  if (!fields.ok()) return;
  last_is_whole_ = text.ends_with(',');
  if (last_is_whole_) fields->pop_back();
  for (Operand& field : *fields) fields_.emplace_back(std::move(field));
}

bool KeyPrefix::IsOneText(KeyShape key) const {
  return !key.has_fields || (key.count == 1 && fields_.size() != 1);
}

std::optional<std::size_t> KeyPrefix::FieldsAmong(KeyShape key) const {
  if (IsOneText(key)) return 1;
  if (fields_.empty() || fields_.size() > key.count) return std::nullopt;
  return fields_.size();
}

ScalarCondition* KeyPrefix::TestFor(std::size_t position, KeyShape key, const Scalar& like) {
  Piece& piece = IsOneText(key) ? whole_ : fields_[position];
  const bool is_open = position + 1 == fields_.size() && !last_is_whole_ && HasPrefixes(like.type);
  ScalarCondition& test = (IsOneText(key) || is_open ? piece.starts : piece.equal).For(like);
  return test.Takes(piece.operand.text) ? &test : nullptr;
}

bool KeyPrefix::TakesNull(std::size_t position, KeyShape key) const {
  return !IsOneText(key) && NamesNull(fields_[position].operand);
}

}  // namespace weir::query
