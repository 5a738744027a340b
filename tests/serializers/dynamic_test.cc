// Types known only at run time: their text, their values as JSON, and their fields.

#include <simdjson.h>

#include "base/error.h"
#include "serializers/field_reader.h"
#include "serializers/json.h"
#include "serializers/scalar_text.h"
#include "serializers/type.h"
#include "support/assertions.h"
#include "values.h"

namespace weir::test {
namespace {

using namespace std::string_literals;

template <typename T>
Type TypeOf() {
  return Must(ParseType(SchemaOf<T>().type));
}

std::string ToJson(const Type& type, std::string_view encoded) {
  std::string json;
  Must(AppendAsJson(type, encoded, json));
  return json;
}

template <typename T>
std::string JsonOf(const T& value) {
  return ToJson(TypeOf<T>(), Encoded(value));
}

Result<std::string> FromJson(const Type& type, const std::string& text) {
  simdjson::dom::parser parser;
  simdjson::dom::element json;
  if (parser.parse(text).get(json) != simdjson::SUCCESS) {
    return Status(StatusCode::kCorruption, "not JSON: " + text);
  }
  std::string encoded;
  const Status status = EncodeFromJson(type, json, encoded);
  EXPECT_TRUE(status.ok() || encoded.empty());
  if (!status.ok()) return status;
  return encoded;
}

TEST(Type, ParsesOnlyWhatItPrints) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string name = RandomText(random);
    const std::string text =
        StructType({{name, "tuple<>"}, {name + "x", SchemaOf<Product>().type}});
    const Type type = Must(ParseType(text));
    ASSERT_EQ(type.names[0], name);
    ASSERT_EQ(PrintType(type), text);

    std::string changed = text;
    changed.replace(random() % text.size(), random() % 3, text, random() % text.size(),
                    random() % 3);
    const Result<Type> other = ParseType(changed);
    ASSERT_TRUE(!other.ok() || PrintType(*other) == changed) << changed;
  }
}

TEST(Type, NamesTheFault) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "at byte 0, expected a type"},
           {"list<int>", "at byte 5, unknown type 'int'"},
           {"list", "expected '<'"},
           {"list<i8,i8>", "expected '>'"},
           {"tuple<i8, i8>", "expected a type, not a space"},
           {"tuple<i8", "expected ',' or '>'"},
           {"i8>", "expected the end"},
           {"struct<i8>", "expected ':'"},
           {"struct<a:i8,>", "expected a field name"},
           {"struct<a:i8,a:u8>", "a second field named 'a'"},
           {"struct<\"a:i8>", "no closing quote"},
           {"struct<\"\\x4", "two hexadecimal digits"},
           {"struct<1st:i8>", "must be written as '\"1st\"'"}}) {
    EXPECT_ERROR(ValidateSchema({text}), kInvalidArgument, cause);
  }
}

TEST(Type, LimitsNesting) {
  std::string text = "i8";
  for (int depth = 0; depth < kMaxTypeDepth; ++depth) text = "list<" + text + ">";
  EXPECT_OK(ValidateSchema({text}));
  EXPECT_ERROR(ValidateSchema({"list<" + text + ">"}), kInvalidArgument, "more than 32 deep");
}

// `decodes` says whether the typed decoder takes the bytes.
void CheckAgainstTypedDecoder(const Type& type, const std::string& bytes, bool decodes) {
  std::string json;
  const Status status = AppendAsJson(type, bytes, json);
  ASSERT_EQ(status.code(), decodes ? StatusCode::kOk : StatusCode::kCorruption) << Quote(bytes);
  if (!decodes) return;
  ASSERT_EQ(Printable(json), json);
  ASSERT_EQ(Must(FromJson(type, json)), bytes) << json;
}

TEST(Json, RoundTripsExactlyWhatTheTypedDecoderAccepts) {
  ForEachType([]<typename T>() {
    SCOPED_TRACE(SchemaOf<T>().type);
    const Type type = TypeOf<T>();
    Random random(2);
    for (int round = 0; round < 2000 && !HasFailure(); ++round) {
      T value = RandomValue<T>(random);
      const std::string bytes = round % 2 == 0 ? Encoded(value) : Damaged(Encoded(value), random);
      CheckAgainstTypedDecoder(type, bytes, Decode(bytes, value));
    }
  });
}

TEST(Json, KeepsAnyFieldNames) {
  Random random(3);
  for (int round = 0; round < 1000 && !HasFailure(); ++round) {
    const std::string name = RandomText(random) + "-";
    // The second name is the key that the first one gets if it is not UTF-8.
    const std::string text = StructType({{name, "u8"}, {detail::SpellFieldName(name), "u8"}});
    CheckAgainstTypedDecoder(Must(ParseType(text)), "12", true);
  }
}

TEST(Json, MatchesTheDocumentedForms) {
  using Limits = std::numeric_limits<double>;
  EXPECT_EQ(JsonOf(Product{"é\n", Offer{0.1, -3}, {}, {true, {"\0\xff"s}}, {}, UINT64_MAX}),
            R"({"name":"é\n","best":{"price":0.1,"stock":-3},"offers":[],)"
            R"("image":[true,{"hex":"00ff"}],"note":null,"views":"18446744073709551615"})");
  EXPECT_EQ(JsonOf(std::vector{-0.0, 1e300, -Limits::infinity(), Limits::quiet_NaN(),
                               -Limits::quiet_NaN()}),
            R"([-0.0,1e+300,"-Infinity","NaN","NaN:fff8000000000000"])");
  EXPECT_EQ(JsonOf("a\xff"s), R"({"hex":"61ff"})");
  EXPECT_EQ(JsonOf("\x1b\x7f\u009b\u202e\u202c\u200f\u2028"s),
            R"("\u001b\u007f\u009b\u202e\u202c\u200f\u2028")");
  using Inner = std::optional<int>;
  EXPECT_EQ(JsonOf(std::vector<std::optional<Inner>>{std::nullopt, Inner(), Inner(5)}),
            "[null,[null],[5]]");
}

TEST(Json, KeepsAFloatThatRoundsWronglyByWayOfADouble) {
  ASSERT_NE(static_cast<float>(7.038531e-26), 7.038531e-26F);
  CheckAgainstTypedDecoder(TypeOf<float>(), Encoded(7.038531e-26F), true);
}

TEST(Json, ReadsEditedValues) {
  EXPECT_EQ(Must(FromJson(TypeOf<Offer>(), R"({"stock": 4, "price": 3})")), Encoded(Offer{3, 4}));
  EXPECT_EQ(Must(FromJson(TypeOf<std::string>(), R"({"hex": "4A"})")), "J");
}

TEST(Json, NamesWhatDoesNotFit) {
  for (const auto& [type, json, cause] : std::vector<std::array<std::string, 3>>{
           {"struct<a:list<u8>>", R"({"a":[1,256]})",
            "field 'a': element 1: '256' is not a valid u8: expected an integer from 0 to 255"},
           {"struct<a:u8>", "{}", "field 'a' is missing"},
           {"struct<a:u8>", R"({"a":1,"a":2})", "field 'a' is repeated"},
           {"struct<>", R"({"b":1})", "unknown field 'b'"},
           {"struct<>", "[]", "expected an object"},
           {"tuple<u8>", "[1,2]", "length 1"},
           {"tuple<u8>", "[]", "length 1"},
           {"list<u8>", "null", "expected an array, not 'null'"},
           {"i64", "9223372036854775808", "not a valid i64"},
           {"i64", "1.5", "expected an integer"},
           {"bool", "1", "true or false"},
           {"f32", "1e39", "fits f32"},
           {"f64", R"("NaN:0")", "not a valid f64"},
           {"string", "5", "expected a string"},
           {"bytes", R"("00")", "hex"},
           {"bytes", R"({"hex":"123"})", "pairs of hexadecimal digits"},
           {"optional<optional<u8>>", "5", "array of one element"}}) {
    EXPECT_ERROR(FromJson(Must(ParseType(type)), json), kInvalidArgument, cause);
  }
}

using Field = std::optional<std::string>;

Field Extract(const Type& type, std::string_view path, std::string_view encoded) {
  std::string scratch;
  return Field(Must(Must(FieldReader::Resolve(type, path)).Extract(encoded, scratch)));
}

TEST(FieldReader, AgreesWithTypedFields) {
  const Type type = TypeOf<Product>();
  const FieldReader last = Must(FieldReader::Resolve(type, "views"));
  Random random(4);
  std::string scratch;
  for (int round = 0; round < 500; ++round) {
    const auto product = RandomValue<Product>(random);
    const std::string bytes = Encoded(product);
    ASSERT_EQ(Extract(type, "name", bytes), product.name);
    ASSERT_EQ(Extract(type, "best.stock", bytes),
              product.best ? Encoded(product.best->stock) : Field());
    ASSERT_EQ(Extract(type, "image.1", bytes), product.image.second.data);
    ASSERT_EQ(Extract(type, "note", bytes), product.note.value_or(std::nullopt));
    ASSERT_EQ(Extract(type, "views", bytes), Encoded(product.views));
    EXPECT_ERROR(last.Extract(bytes.substr(0, random() % bytes.size()), scratch), kCorruption,
                 "'views'");
  }
}

TEST(FieldReader, FindsEachColumnOfAWideRow) {
  Random random(6);
  for (int round = 0; round < 100; ++round) {
    std::vector<FieldType> fields;
    std::vector<std::string> values;
    std::string row;
    for (int column = 0; column < 24; ++column) {
      const bool is_number = random() % 8 == 0;
      fields.push_back({"c" + std::to_string(column), is_number ? "u16" : "string"});
      if (is_number) {
        row += values.emplace_back(Encoded(RandomValue<std::uint16_t>(random)));
      } else {
        AppendNestedString(values.emplace_back(round % 4 == 0 ? "" : RandomText(random)), row);
      }
    }
    const Type type = Must(ParseType(StructType(fields)));
    for (std::size_t column = 0; column < fields.size(); ++column) {
      ASSERT_EQ(Extract(type, fields[column].name, row), values[column]) << round;
    }
    std::string scratch;
    const FieldReader last = Must(FieldReader::Resolve(type, fields.back().name));
    EXPECT_ERROR(last.Extract(row.substr(0, random() % row.size()), scratch), kCorruption, "'c23'");
  }
}

TEST(FieldReader, ResolvesNamesWithDots) {
  const Type type =
      Must(ParseType(R"(struct<a:struct<b:u8,"c.d":u8>,"a.b":u8,"a.c":struct<e:u8>,"":u8>)"));
  EXPECT_EQ(Extract(type, "\"a\".b", "12345"), "1");
  EXPECT_EQ(Extract(type, "a.c.d", "12345"), "2");
  EXPECT_EQ(Extract(type, "a.b", "12345"), "3");
  EXPECT_EQ(Extract(type, "a.c.e", "12345"), "4");
  EXPECT_EQ(Extract(type, "", "12345"), "5");
}

TEST(FieldReader, ReadsAWholeScalar) {
  EXPECT_EQ(Extract(TypeOf<std::string>(), "", "a\0\1"s), "a\0\1"s);
  EXPECT_EQ(Extract(TypeOf<Field>(), "", Encoded(Field("a\0"s))), "a\0"s);
}

TEST(FieldReader, RefusesWhatIsNoScalar) {
  const Type type = TypeOf<Product>();
  for (const std::string_view path : {"nam", "name.", "image.2", "offers.0"}) {
    EXPECT_ERROR(FieldReader::Resolve(type, path), kNotFound, Quote(path), "struct<name:string");
  }
  EXPECT_ERROR(FieldReader::Resolve(type, "image"), kInvalidArgument, "is a tuple<bool,bytes>");
}

TEST(FieldReader, ParsesTextIntoTheFieldsEncoding) {
  const auto parse = [](std::string_view path, std::string_view text) {
    return Must(FieldReader::Resolve(TypeOf<Product>(), path)).Parse(text);
  };
  EXPECT_EQ(Must(parse("name", "\"a\" ")), "\"a\" ");
  EXPECT_EQ(Must(parse("best.price", "+2")), Encoded(2.0));
  EXPECT_EQ(Must(parse("image.1", "00fF")), "\0\xff"s);
  for (const std::string_view text : {"", "1x", "1.5", "+-1", "2147483648"}) {
    EXPECT_ERROR(parse("best.stock", text), kInvalidArgument, "field 'best.stock'", "valid i32");
  }
  EXPECT_ERROR(parse("image.0", "yes"), kInvalidArgument, "true or false");

  ForEachType([]<typename T>() {
    const TypeKind kind = TypeOf<T>().kind;
    Random random(5);
    for (int round = 0; round < 500 && IsFixed(kind); ++round) {
      const std::string encoded = Encoded(RandomValue<T>(random));
      std::string text;
      std::string parsed;
      AppendFixedAsText(kind, encoded, text);
      ASSERT_OK(ParseScalar(kind, text, parsed));
      ASSERT_EQ(parsed, encoded) << text;
    }
  });
}

}  // namespace
}  // namespace weir::test
