#include "serializers/evolution.h"

#include "support/assertions.h"
#include "values.h"

namespace weir::test {
namespace {

// Checks random values against a conversion written in C++, and damaged ones against Decode().
template <typename From, typename To>
void ExpectConversion(auto model, const FieldChanges& changes = {}) {
  SCOPED_TRACE(SchemaOf<From>().type + " to " + SchemaOf<To>().type);
  const Conversion conversion = Must(PlanConversion(SchemaOf<From>(), SchemaOf<To>(), changes));
  ASSERT_FALSE(conversion.is_identity());
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::string stored = Encoded(RandomValue<From>(random));
    if (round % 2 == 1) stored = Damaged(stored, random);
    std::string out = "kept";
    const Status status = conversion.Convert(stored, out);
    if (From value{}; Decode(stored, value)) {
      ASSERT_OK(status) << round;
      ASSERT_EQ(out, "kept" + Encoded<To>(model(value))) << round;
    } else {
      ASSERT_EQ(status.code(), StatusCode::kCorruption) << round;
      ASSERT_EQ(out, "kept") << round;
    }
  }
}

struct NewOffer {
  std::int64_t stock = 0;
  std::string currency;
  std::optional<double> price;
  WEIR_FIELDS(NewOffer, stock, currency, price);
};

struct NewProduct {
  std::vector<NewOffer> offers;
  std::tuple<std::int16_t, float, Offer, std::vector<bool>, std::optional<Bytes>> added;
  std::optional<NewOffer> best;
  std::tuple<std::optional<bool>, Bytes> image;
  std::string name;
  WEIR_FIELDS(NewProduct, offers, added, best, image, name);
  static constexpr std::uint32_t kSchemaVersion = 4;
};

TEST(Evolution, AddsRemovesAndReordersFieldsAtAnyDepth) {
  ExpectConversion<Product, NewProduct>(
      [](const Product& old) {
        const auto renew = [](const Offer& offer) {
          return NewOffer{offer.stock, "", offer.price};
        };
        NewProduct product{.image = old.image, .name = old.name};
        for (const Offer& offer : old.offers) product.offers.push_back(renew(offer));
        if (old.best) product.best = renew(*old.best);
        return product;
      },
      {.dropped = {"note", "views"}});
}

// The bytes "abc" of one type of three-byte values, as the other type has them.
Result<std::string> Abc(const std::string& from, const std::string& to,
                        const FieldChanges& changes = {}) {
  WEIR_ASSIGN_OR_RETURN(const Conversion conversion, PlanConversion({from}, {to}, changes));
  std::string out;
  WEIR_RETURN_IF_ERROR(conversion.Convert("abc", out));
  std::ranges::replace(out, '\0', '0');
  return out;
}

TEST(Evolution, LosingAndGainingFieldsAtOnceIsRefused) {
  const std::string stored = "struct<id:u8,amount:u8,in:struct<x:u8>>";
  EXPECT_ERROR(Abc(stored, "struct<id:u8,total:u8,in:struct<x:u8>>"), kIncompatible,
               "loses field 'amount' and gains 'total'", stored);
  EXPECT_ERROR(Abc(stored, "struct<id:u8,in:struct<x:u8,amount:u8>>"), kIncompatible,
               "loses field 'amount' and gains 'in.amount'");
  EXPECT_ERROR(Abc(stored, "struct<total:u8,in:struct<x:u8>>", {.dropped = {"amount"}}),
               kIncompatible, "loses field 'id' and");
  EXPECT_ERROR(Abc(stored, "struct<id:u8,total:u8,in:struct<x:u8>>", {{{"amount", "totl"}}}),
               kIncompatible, "loses field 'amount'");
  EXPECT_ERROR(PlanConversion({"list<struct<a:u8>>"}, {"list<struct<b:u8>>"}), kIncompatible,
               "loses field '[].a'");
  EXPECT_EQ(Must(Abc(stored, "struct<amount:u8>")), "b");
  EXPECT_EQ(Must(Abc(stored, "struct<id:u8,new:u8,amount:u8,in:struct<x:u8>>")), "a0bc");
}

TEST(Evolution, RenamesAndDropsThatAreNamedAreMade) {
  const std::string stored = "struct<id:u8,amount:u8,in:struct<x:u8>>";
  EXPECT_EQ(
      Must(Abc(stored, "struct<out:struct<y:u8>,total:u16,new:u8>",
               {{{"amount", "total"}, {"in", "out"}, {"in.x", "y"}, {"gone", "new"}}, {"id"}})),
      "c0b0");
  EXPECT_ERROR(Abc(stored, "struct<id:u8>", {{{"amount", "id"}}}), kIncompatible,
               "'id' and 'amount' would both become 'id'");
}

TEST(Evolution, ARenameHappensOnceEvenIfTheOldNameIsReused) {
  const FieldChanges changes = {{{"amount", "total"}}};
  EXPECT_EQ(
      Must(Abc("struct<a:u8,amount:u8,c:u8>", "struct<amount:u8,total:u8,a:u8,c:u8>", changes)),
      "0bac");
  EXPECT_EQ(Must(Abc("struct<amount:u8,total:u8,c:u8>", "struct<amount:u8,total:u8>", changes)),
            "ab");
}

TEST(Evolution, AFieldTakesTheNameThatAnotherGivesUpAlsoIfItsOwnIsReused) {
  const FieldChanges changes = {{{"price", "last"}, {"last", "older"}}};
  const std::string declared = "struct<price:u8,last:u8,older:u8,id:u8>";
  EXPECT_EQ(Must(Abc("struct<price:u8,last:u8,id:u8>", declared, changes)), "0abc");
  EXPECT_EQ(Must(Abc("struct<price:u8,last:u8,older:u8>", declared, changes)), "abc0");
}

TEST(Evolution, FieldsThatSwapNamesNeedAMigration) {
  EXPECT_ERROR(Abc("struct<x:u8,y:u8,z:u8>", "struct<y:u8,x:u8,z:u8>", {{{"x", "y"}, {"y", "x"}}}),
               kIncompatible, "renames of field", "circle", "give a migration");
}

TEST(Evolution, WidensAndWraps) {
  const auto same = [](auto value) { return value; };
  ExpectConversion<std::int8_t, std::int64_t>(same);
  ExpectConversion<std::uint16_t, std::uint32_t>(same);
  ExpectConversion<std::uint32_t, std::int64_t>(same);
  ExpectConversion<float, double>(same);
  ExpectConversion<std::string, std::optional<std::string>>(same);
  ExpectConversion<std::int16_t, std::optional<std::int32_t>>(same);
}

TEST(Evolution, EqualTypesNeedNoConversion) {
  const Conversion conversion = Must(PlanConversion({"list<i8>", 1}, {"list<i8>", 5}));
  EXPECT_TRUE(conversion.is_identity());
  std::string out;
  ASSERT_OK(conversion.Convert("bytes", out));
  EXPECT_EQ(out, "bytes");
}

TEST(Evolution, RefusesWhatCouldLoseData) {
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"i64", "i32"},
                                                        {"i8", "u64"},
                                                        {"u32", "i32"},
                                                        {"f64", "f32"},
                                                        {"i32", "f64"},
                                                        {"f32", "i64"},
                                                        {"bool", "u16"},
                                                        {"string", "bytes"},
                                                        {"optional<i8>", "i8"},
                                                        {"i8", "list<i8>"},
                                                        {"tuple<i8>", "tuple<i8,i8>"},
                                                        {"tuple<i8>", "struct<a:i8>"}}) {
    EXPECT_ERROR(PlanConversion({from, 1}, {to, 2}), kIncompatible, "from " + from + " to " + to);
  }
}

TEST(Evolution, NamesTheFieldAndBothSchemas) {
  EXPECT_ERROR(PlanConversion({"struct<a:list<struct<b:tuple<i8,i64>>>>", 1},
                              {"struct<a:list<struct<b:tuple<i8,i32>>>>", 2}),
               kIncompatible, "field 'a[].b.1' cannot change from i64 to i32",
               "stored as struct<a:list<struct<b:tuple<i8,i64>>>> (version 1)",
               "declared as struct<a:list<struct<b:tuple<i8,i32>>>> (version 2)");
  EXPECT_ERROR(PlanConversion({"i8", 2}, {"i8", 1}), kIncompatible, "version cannot go down",
               "i8 (version 2)", "i8 (version 1)");
  EXPECT_ERROR(PlanConversion({"i8", 1}, {"int", 1}), kInvalidArgument, "unknown type 'int'");
}

}  // namespace
}  // namespace weir::test
