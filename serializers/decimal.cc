#include "serializers/decimal.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weir {
namespace {

constexpr std::int64_t kMaxPlainExponent = 400;

bool TakeAny(std::string_view& text, std::string_view characters) {
  const bool found = !text.empty() && characters.find(text.front()) != std::string_view::npos;
  if (found) text.remove_prefix(1);
  return found;
}

// True for a minus.
bool TakeSign(std::string_view& text) { return !TakeAny(text, "+") && TakeAny(text, "-"); }

std::string_view TakeDigits(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

// Zero if there is none.
std::optional<std::int64_t> TakeExponent(std::string_view& text) {
  if (!TakeAny(text, "eE")) return 0;
  const std::int64_t sign = TakeSign(text) ? -1 : 1;
  const std::string_view digits = TakeDigits(text);
  std::uint32_t size = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), size);
  return parsed.ec == std::errc() ? std::optional(sign * size) : std::nullopt;
}

}  // namespace

std::optional<Decimal> Decimal::Parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool negative = TakeSign(text);
  const std::string_view whole = TakeDigits(text);
  const std::string_view fraction = TakeAny(text, ".") ? TakeDigits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  const std::optional<std::int64_t> exponent = TakeExponent(text);
  if (!exponent || !text.empty()) return std::nullopt;

  Decimal number;
  number.padded_ = whole.size() > 1 && whole.front() == '0';
  std::string& digits = number.digits_.append(whole).append(fraction);
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.empty()) return number;
  const std::size_t zeros = digits.find_first_not_of('0');
  digits.erase(0, zeros);
  number.negative_ = negative;
  number.exponent_ = *exponent + std::ssize(whole) - static_cast<std::int64_t>(zeros);
  return number;
}

double Decimal::ToDouble() const {
  const std::string text = "0." + digits_ + "0e" + std::to_string(exponent_);
  double size = exponent_ > 0 ? HUGE_VAL : 0;  // It stays so if no double is near.
  std::from_chars(text.data(), text.data() + text.size(), size);
  return negative_ ? -size : size;
}

std::optional<std::string> Decimal::PlainText() const {
  if (digits_.empty()) return "0";
  if (std::abs(exponent_) > kMaxPlainExponent) return std::nullopt;
  std::string text = digits_;
  if (exponent_ <= 0) {
    text.insert(0, -exponent_, '0').insert(0, "0.");
  } else if (is_whole()) {
    text.resize(exponent_, '0');
  } else {
    text.insert(exponent_, 1, '.');
  }
  return negative_ ? '-' + text : text;
}

std::weak_ordering operator<=>(const Decimal& a, const Decimal& b) {
  if (a.negative_ != b.negative_) return b.negative_ <=> a.negative_;
  const auto by_size = [](const Decimal& x, const Decimal& y) {
    const bool has_zero = x.digits_.empty() || y.digits_.empty();
    return has_zero || x.exponent_ == y.exponent_ ? x.digits_ <=> y.digits_
                                                  : x.exponent_ <=> y.exponent_;
  };
  return a.negative_ ? by_size(b, a) : by_size(a, b);
}

}  // namespace weir
