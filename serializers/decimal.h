#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// A number that was written as text. It has any number of digits, and compares exactly.
class Decimal {
 public:
  // Takes such as -5, .5, 10.50 and +1.5E+3, with any spaces around them.
  static std::optional<Decimal> Parse(std::string_view text);

  // Whether the text had a leading zero, as codes such as 007 do.
  bool is_padded() const { return padded_; }
  bool is_negative() const { return negative_; }
  bool is_whole() const { return exponent_ >= static_cast<std::int64_t>(digits_.size()); }

  // Rounded to the nearest, and so never in another order than the numbers themselves.
  double ToDouble() const;

  // The one spelling with no exponent, plus sign or needless zero, unless it would be very long.
  std::optional<std::string> PlainText() const;

  friend std::weak_ordering operator<=>(const Decimal& a, const Decimal& b);
  friend bool operator==(const Decimal& a, const Decimal& b) { return std::is_eq(a <=> b); }

 private:
  // The number is 0.<digits> times ten to the exponent. Zero has no digits and no sign.
  bool negative_ = false;
  std::string digits_;  // Neither the first nor the last is a zero.
  std::int64_t exponent_ = 0;
  bool padded_ = false;
};

}  // namespace weir
