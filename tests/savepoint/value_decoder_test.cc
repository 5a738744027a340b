#include "tools/inspect/flink/value_decoder.h"

#include <random>

#include "flink_bytes.h"
#include "stored_entries.h"
#include "tools/inspect/flink/avro_values.h"

namespace weir::test {
namespace {

using flink::DataType;
using flink::Encoding;

std::string Shown(const DataType& type, const std::string& bytes) {
  flink::ValueTree value;
  if (!DecodeValue(type, bytes, value)) return "damaged";
  std::string json;
  AppendJson(value.root(), json);
  return json;
}

TEST(ValueDecoder, TheFieldsOfARowCannotShareOrLeaveItsBytes) {
  const DataType text = {Encoding::kUtf8, "STRING"};
  const DataType row = {Encoding::kSqlRow, "RowData", -1, {text, text}};
  const auto shown = [&](int second_offset, int second_size) {
    const auto slot = [](int offset, int size) { return Int(size << 24) + Int(offset << 24); };
    return Shown(
        row, Blob(Long(0) + slot(24, 8) + slot(second_offset, second_size) + "the firstthe next"));
  };
  EXPECT_EQ(shown(33, 8), R"(["the firs","the next"])");
  EXPECT_EQ(shown(24, 17), "damaged");
  EXPECT_EQ(shown(34, 8), "damaged");
  EXPECT_EQ(shown(0, 8), "damaged");
}

TEST(ValueDecoder, AvroThatClaimsMuchCostsLittle) {
  const DataType nulls = flink::AvroType(R"({"type":"array","items":"null"})");
  EXPECT_EQ(Shown(nulls, Byte(2) + Byte(0)), "[null,null]");
  EXPECT_EQ(Shown(nulls, Int(0xFFFFFF7F) + Byte(0)), R"({"hex":"ffffff7f00"})");
  EXPECT_EQ(Shown(flink::AvroType(R"("string")"), Int(INT32_MAX)), "damaged");
  const DataType endless =
      flink::AvroType(R"({"type":"record","name":"A","fields":[{"name":"a","type":"A"}]})");
  EXPECT_EQ(Shown(endless, Byte(1)), R"({"hex":"01"})");
}

TEST(ValueDecoder, AnAvroSchemaThatCannotBeReadLeavesItsValuesAsHex) {
  for (const std::string& schema :
       {std::string(R"({"type":"record","name":"A","fields":[{"name":"a","type":"B"}]})"),
        std::string("{"), std::string(9999, '[') + std::string(9999, ']')}) {
    EXPECT_EQ(Shown(flink::AvroType(schema), Byte(1)), R"({"hex":"01"})");
  }
  const DataType with_a_zero = flink::AvroType(
      R"({"type":"record","name":"A","fields":[{"name":"a","type":"bytes","default":"\u0000"}]})");
  EXPECT_EQ(Shown(with_a_zero, Int(0)), R"({"a":{"hex":""}})");
}

TEST(ValueDecoder, DamageToATypeOrAValueGivesAnErrorOrJson) {
  std::mt19937_64 random(1);
  simdjson::dom::parser parser;
  const auto damaged = [&](std::string bytes) {
    if (!bytes.empty()) bytes[random() % bytes.size()] = static_cast<char>(random());
    return bytes;
  };
  const auto check = [&](const DataType& type, const std::string& bytes) {
    const std::string shown = Shown(type, bytes);
    EXPECT_TRUE(shown == "damaged" || parser.parse(shown).error() == simdjson::SUCCESS) << shown;
  };
  ForEachStoredEntry(WEIR_FLINK_FIXTURES "/serializers",
                     [&](const flink::StateHeader& header, const flink::KeyedEntry& stored) {
                       const flink::StateInfo& state = header.states[stored.state];
                       const std::string value(stored.value);
                       for (int round = 0; round < 20; ++round) {
                         check(state.value, damaged(value));
                         flink::Input in(damaged(state.stored), "a state");
                         if (const auto other = ReadKeyedState(in); other.ok())
                           check(other->value, value);
                       }
                     });
}

}  // namespace
}  // namespace weir::test
