#include "serializers/decimal.h"

#include <gtest/gtest.h>

#include <vector>

namespace weir {
namespace {

TEST(Decimals, CompareExactlyHoweverTheyAreSpelled) {
  // Ascending, each with its plain spelling first.
  const std::vector<std::vector<std::string>> numbers = {{"-1000", "-1e3"},
                                                         {"-0.05", "-.050", "-5E-2"},
                                                         {"0", "-0", "0.00", "0e9"},
                                                         {"0.001", "1e-3"},
                                                         {"9", "+9", " 9 ", "9.", "009"},
                                                         {"10.5", "10.50", "0.105E+2"},
                                                         {"9007199254740992"},
                                                         {"9007199254740993"}};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    for (const std::string& text : numbers[i]) {
      const Decimal number = Decimal::Parse(text).value();
      EXPECT_EQ(number.PlainText(), numbers[i][0]);
      EXPECT_EQ(number.ToDouble(), std::stod(text));
      for (std::size_t j = 0; j < numbers.size(); ++j) {
        EXPECT_TRUE((number <=> Decimal::Parse(numbers[j][0]).value()) == (i <=> j)) << text << j;
      }
    }
  }
}

TEST(Decimals, AreNothingElse) {
  for (const char* text : {"", ".", "-", "+-1", "1e", "e1", "1,5", "1 5", "0x10", "NaN", "inf",
                           "2013-01-31", "1e99999999999"}) {
    EXPECT_FALSE(Decimal::Parse(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace weir
