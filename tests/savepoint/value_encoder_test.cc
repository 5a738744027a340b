#include "tools/inspect/flink/value_encoder.h"

#include "flink_bytes.h"
#include "stored_entries.h"
#include "support/assertions.h"
#include "tools/inspect/flink/entry_decoder.h"

namespace weir::test {
namespace {

using flink::DataType;
using flink::Encoding;

Result<std::string> Encoded(const DataType& type, const std::string& json) {
  simdjson::dom::parser parser;
  std::string bytes;
  WEIR_RETURN_IF_ERROR(EncodeValue(type, parser.parse(json).value(), bytes));
  return bytes;
}

std::string EncodedAgain(const DataType& type, flink::Value value) {
  std::string json;
  AppendJson(value, json);
  return Must(Encoded(type, json));
}

void ExpectRoundTrip(const flink::StateHeader& header, const flink::KeyedEntry& stored) {
  flink::Entry entry;
  ASSERT_OK(DecodeKeyedEntry(header, stored, entry));
  const flink::StateInfo& state = *entry.state;
  SCOPED_TRACE(state.name);
  const bool is_map = state.kind == EntryKind::kMap;
  const std::string key = EncodedAgain(header.key, entry.key.root());
  const std::string name_space = EncodedAgain(state.name_space, entry.name_space.root());
  const std::string user_key = is_map ? EncodedAgain(state.user_key, entry.user_key.root()) : "";
  const flink::KeyPieces pieces = {key, name_space, user_key, entry.timestamp};
  std::string scratch;
  EXPECT_EQ(JoinedKey(header, {stored.state, stored.group, pieces}, scratch),
            std::get<std::string_view>(stored.key));

  if (state.kind == EntryKind::kTimer || (is_map && stored.value[0] == 1)) return;
  std::string value = is_map ? Byte(0) : "";
  ForEachElement(entry, [&](flink::Value element) {
    value += (value.empty() ? "" : ",") + EncodedAgain(state.value, element);
    return true;
  });
  if (!entry.elements) value += EncodedAgain(state.value, entry.value.root());
  EXPECT_EQ(value, stored.value);
}

class RoundTrip : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(ValueEncoder, RoundTrip, testing::Values("types", "sql", "serializers"));

TEST_P(RoundTrip, GivesTheBytesThatFlinkStored) {
  int entries = 0;
  ForEachStoredEntry(WEIR_FLINK_FIXTURES "/" + GetParam(), [&](const auto&... stored) {
    ++entries;
    ExpectRoundTrip(stored...);
  });
  EXPECT_GT(entries, 1);
}

TEST(StateHeader, KeepsItsStoredBytes) {
  const std::string bytes = KeyedHeader(Simple("Int"));
  flink::Input in(bytes + "entries", "a stream");
  const flink::StateHeader header = Must(ReadKeyedHeader(in));
  EXPECT_EQ(flink::EncodeKeyedHeader(header.stored_key, {&header.states.at(0).stored, 1}), bytes);
  EXPECT_EQ(in.position(), bytes.size());
}

TEST(ValueEncoder, NamesTheFieldAndTheCause) {
  const DataType bytes = {Encoding::kList, "List", -1, {{Encoding::kInteger, "Byte", 1}}};
  const DataType day = {Encoding::kLocalDate, "LocalDate", 6};
  const DataType type = {Encoding::kPojo, "Order", -1, {bytes, day}, {"sizes", "day"}};
  EXPECT_ERROR(Encoded(type, R"({"sizes":[1,300],"day":null})"), kInvalidArgument, "field 'sizes'",
               "element 1", "-128 to 127");
  EXPECT_ERROR(Encoded(type, R"({"sizes":[],"day":"2023-02-29"})"), kInvalidArgument, "field 'day'",
               "2013-01-31");
  EXPECT_ERROR(Encoded(type, R"({"sizes":[]})"), kInvalidArgument, "field 'day' is missing");
  EXPECT_ERROR(Encoded(type, R"({"size":[]})"), kInvalidArgument, "field 'size' is unknown");
  EXPECT_ERROR(Encoded({Encoding::kBigDecimal}, "0.1"), kInvalidArgument, "in quotes");
  EXPECT_ERROR(Encoded({Encoding::kOpaque, "Kryo<A>"}, "1"), kInvalidArgument, "Kryo<A>", "hex");
}

// The type of a state's values in the fixture "serializers".
DataType TypeOf(std::string_view state) {
  DataType type;
  ForEachStoredEntry(WEIR_FLINK_FIXTURES "/serializers",
                     [&](const auto& header, const auto& stored) {
                       if (header.states[stored.state].name == state)
                         type = header.states[stored.state].value;
                     });
  return type;
}

TEST(ValueEncoder, TakesAnySpellingOfASqlValueButRoundsNothing) {
  const DataType decimal = TypeOf("decimal");
  for (const char* twelve : {"12", R"("12.0")", R"("+012.000")", R"("1.2e1")"}) {
    EXPECT_EQ(Must(Encoded(decimal, twelve)), Long(1200));
  }
  for (const char* unfit : {R"("0.001")", "1000", R"("1e999999999")", R"("1,5")"}) {
    EXPECT_ERROR(Encoded(decimal, unfit), kInvalidArgument, "DECIMAL(5,2)");
  }
  const DataType row = TypeOf("external");
  EXPECT_EQ(Must(Encoded(row, R"(["1970-01-01 00:00:00.5Z",1])")),
            Must(Encoded(row, R"({"n":1,"at":"1970-01-01T00:00:00.500Z"})")));
  EXPECT_ERROR(Encoded(row, R"(["1970-01-01T00:00:00.0001Z",1])"), kInvalidArgument, "field 'at'",
               "fewer decimals");
  EXPECT_ERROR(Encoded(row, "[null]"), kInvalidArgument, "length 2");
}

TEST(ValueEncoder, RefusesWhatTheStateDoesNotTellHowToWrite) {
  EXPECT_ERROR(Encoded(TypeOf("subclasses"), R"({"@class":"Oval","id":1})"), kInvalidArgument,
               "no subclass 'Oval'");
  EXPECT_ERROR(
      Encoded(TypeOf("variant"), R"({"variant":false,"stored":{"hex":"0000000301000004"}})"),
      kInvalidArgument, "another value");
}

}  // namespace
}  // namespace weir::test
