// An input is four lines: a type, a later type, a field's path, and then a value or its JSON.

#include <simdjson.h>

#include <array>
#include <tuple>

#include "fuzz/target.h"
#include "serializers/evolution.h"
#include "serializers/field_reader.h"
#include "serializers/json.h"
#include "support/assertions.h"

namespace weir::fuzz {
namespace {

using test::Must;

std::string_view TakeLine(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

Result<std::string> FromJson(const Type& type, std::string_view text) {
  static simdjson::dom::parser parser;
  simdjson::dom::element json;
  if (parser.parse(simdjson::padded_string(text)).get(json) != simdjson::SUCCESS) {
    return Status(StatusCode::kInvalidArgument, "it is not JSON");
  }
  std::string value;
  WEIR_RETURN_IF_ERROR(EncodeFromJson(type, json, value));
  return value;
}

void Evolve(const Schema& stored, const Schema& declared, std::string_view value, bool valid) {
  const Result<Conversion> conversion = PlanConversion(stored, declared);
  if (!conversion.ok()) return;
  std::string converted;
  const Status status = conversion->Convert(value, converted);
  if (!valid) return;
  Must(status);
  Must(ValidateValue(Must(ParseType(declared.type)), converted));
}

void ReadField(const Type& type, std::string_view path, std::string_view value, bool valid) {
  const Result<FieldReader> field = FieldReader::Resolve(type, path);
  if (!field.ok()) return;
  std::string scratch;
  Require(field->Extract(value, scratch).ok() || !valid, "a valid value has its fields");
  std::ignore = field->Parse(value);
}

void Run(std::string_view input) {
  const Schema stored = {std::string(TakeLine(input)), 1};
  const Schema declared = {std::string(TakeLine(input)), 2};
  const std::string_view path = TakeLine(input);
  const Result<Type> type = ParseType(stored.type);
  if (!type.ok()) return;
  Require(PrintType(*type) == stored.type, "a type has one spelling");

  const Result<std::string> from_json = FromJson(*type, input);
  const std::string_view value = from_json.ok() ? *from_json : input;
  const bool valid = ValidateValue(*type, value).ok();
  Require(valid || !from_json.ok(), "JSON yields only valid values");
  std::string json;
  Require(AppendAsJson(*type, value, json).ok() == valid, "exactly the valid values have JSON");
  Require(!valid || Must(FromJson(*type, json)) == value, "JSON loses nothing");
  Evolve(stored, declared, value, valid);
  ReadField(*type, path, value, valid);
}

Seeds Examples() {
  return {
      "i64\ni64\n\n-12",
      "f32\nf64\n\n1.5",
      "string\nbytes\n\n\"a\\u0000\"",
      "list<optional<tuple<bool,u8,i16,u32,bytes>>>\nlist<bool>\n0\n[null]",
      "tuple<string,f64,u64,i8>\ntuple<string,f64,u64,i8>\n2\n[\"a\",2.5,7,-1]",
      ("struct<a:i32,b:optional<struct<c:string>>>\nstruct<b:optional<struct<d:u16,c:string>>>\n"
       "b.c\n{\"a\":1,\"b\":{\"c\":\"x\"}}")};
}

}  // namespace

const Target kSchemas = {"schemas", Run, Examples};

}  // namespace weir::fuzz
