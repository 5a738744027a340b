#include "tools/inspect/query/inquiry.h"

#include "base/error.h"

namespace weir::query {

Status Inquiry::Conclude(FunctionRef<void(const std::string&)> remark) const {
  WEIR_RETURN_IF_ERROR(incomplete_);
  for (std::size_t i = 0; i < on_text_.size(); ++i) {
    const std::optional<std::string>& misfit = on_text_[i].misfit();
    const Condition& condition = query_.conditions[i];
    if (on_text_[i].operand_is_misfit()) {
      if (misfit || !on_text_[i].met_a_number()) continue;
      return Error(StatusCode::kInvalidArgument,
                   "field {} holds numbers, but {} is none; to compare as text, put it in double "
                   "quotes",
                   Quote(condition.field), Quote(condition.operands.front().text));
    }
    if (!misfit) continue;
    if (!on_text_[i].met_a_number()) {
      return Error(StatusCode::kInvalidArgument,
                   "field {} holds no numbers, but text such as {}; to compare as text, put {} in "
                   "double quotes",
                   Quote(condition.field), Quote(*misfit), Quote(condition.operands.front().text));
    }
    remark(fmt::format("field {} also holds text that is no number, such as {}, and was left out",
                       Quote(condition.field), Quote(*misfit)));
  }
  return {};
}

}  // namespace weir::query
