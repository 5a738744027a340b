#include "weir/serializer.h"

#include <gtest/gtest.h>

#include "values.h"

namespace weir::test {
namespace {

using namespace std::string_literals;

struct DiscountedOffer : Offer {
  double discount = 0;
};
static_assert(!Serializable<DiscountedOffer>, "its own field would be lost");
static_assert(!Serializable<char> && !Serializable<std::vector<long double>>);

// A struct is usable inside the class that it is nested in.
struct Operator {
  struct Count {
    int value = 0;
    WEIR_FIELDS(Count, value);
  };
  static_assert(Serializable<Count>);
};

TEST(Serializer, MatchesTheDocumentedExample) {
  struct Item {
    std::string sku;
    double price = 0;
    std::optional<std::int16_t> stock;
    std::vector<std::uint8_t> sizes;
    WEIR_FIELDS(Item, sku, price, stock, sizes);
  };
  EXPECT_EQ(SchemaOf<Item>().type,
            "struct<sku:string,price:f64,stock:optional<i16>,sizes:list<u8>>");
  EXPECT_EQ(Encoded(Item{"a\0b"s, 1.5, -2, {7, 9}}),
            "a\1\1b\0"
            "\xbf\xf8\0\0\0\0\0\0"
            "\1\x7f\xfe"
            "\1\7\1\x09\0"s);
}

TEST(Serializer, StoresATopLevelStringAsItIs) {
  EXPECT_EQ(Encoded("a\0\1"s), "a\0\1"s);
  EXPECT_EQ(Encoded(Bytes{"\0\xff"s}), "\0\xff"s);
}

TEST(Serializer, DescribesTypes) {
  EXPECT_EQ(SchemaOf<std::uint16_t>(), (Schema{"u16", 1}));
  EXPECT_EQ((SchemaOf<std::tuple<long long, float, std::tuple<>>>().type),
            "tuple<i64,f32,tuple<>>");
  EXPECT_EQ(SchemaOf<Product>(),
            (Schema{"struct<name:string,best:optional<struct<price:f64,stock:i32>>,"
                    "offers:list<struct<price:f64,stock:i32>>,image:tuple<bool,bytes>,"
                    "note:optional<optional<string>>,views:u64>",
                    3}));
  EXPECT_EQ(StructType({}), "struct<>");
  EXPECT_EQ(StructType({{"a_1", "i8"}, {"1 a", "u8"}, {"", "f32"}, {"\"\\\n\xff", "bool"}}),
            R"(struct<a_1:i8,"1 a":u8,"":f32,"\x22\x5c\x0a\xff":bool>)");
}

TEST(Serializer, RoundTripsAndKeepsOrder) {
  ForEachType([]<typename T>() {
    SCOPED_TRACE(SchemaOf<T>().type);
    Random random(1);
    T decoded{};  // Reused, so that anything left from the last value would show.
    for (int round = 0; round < 1000; ++round) {
      const T a = RandomValue<T>(random);
      const T b = RandomValue<T>(random);
      ASSERT_TRUE(Decode(Encoded(a), decoded) && std::is_eq(NaturalOrder(a, decoded))) << round;
      ASSERT_TRUE((Encoded(a) <=> Encoded(b)) == NaturalOrder(a, b)) << round;
    }
  });
}

TEST(Serializer, AcceptsOnlyWhatItWouldWrite) {
  ForEachType([]<typename T>() {
    SCOPED_TRACE(SchemaOf<T>().type);
    Random random(2);
    for (int round = 0; round < 1000; ++round) {
      const std::string bytes = Damaged(Encoded(RandomValue<T>(random)), random);
      T decoded{};
      ASSERT_TRUE(!Decode(bytes, decoded) || Encoded(decoded) == bytes) << round;
    }
  });
}

TEST(Serializer, RowsBuiltAtRunTimeAreTuples) {
  Random random(3);
  std::string scratch;
  for (int round = 0; round < 1000; ++round) {
    const auto texts = RandomValue<std::pair<std::string, std::string>>(random);
    std::string row;
    AppendNestedString(texts.first, row);
    AppendNestedString(texts.second, row);
    ASSERT_EQ(row, Encoded(texts));

    std::string_view in = row;
    ASSERT_TRUE(SkipNestedString(in));
    ASSERT_EQ(ReadNestedString(in, scratch), texts.second);
    ASSERT_FALSE(SkipNestedString(in));
    ASSERT_FALSE(ReadNestedString(in, scratch));
  }
}

}  // namespace
}  // namespace weir::test
