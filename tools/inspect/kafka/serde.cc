#include "tools/inspect/kafka/serde.h"

#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "base/error.h"
#include "base/utf8.h"

namespace weir::kafka {
namespace {

using enum TypeKind;
using Form = Serde::Form;

constexpr auto kSerdes = std::to_array<Serde>({{"string", kString},
                                               {"long", kI64},
                                               {"integer", kI32},
                                               {"short", kI16},
                                               {"double", kF64},
                                               {"float", kF32},
                                               {"boolean", kBool},
                                               {"uuid", kString, Form::kUuid},
                                               {"bytes", kBytes},
                                               {"byte-array", kBytes},
                                               {"byte-buffer", kBytes},
                                               {"void", kBytes, Form::kVoid},
                                               {"json", kString, Form::kJson}});

void ToLower(std::string& text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
}

// What "byte-array" and "Serdes$ByteArraySerde" have in common.
std::string CoreOf(std::string_view name) {
  for (const std::string_view outer :
       {"org.apache.kafka.common.serialization.", "Serdes$", "Serdes."}) {
    if (name.starts_with(outer)) name.remove_prefix(outer.size());
  }
  for (const std::string_view role : {"Serde", "Serializer", "Deserializer"}) {
    if (name.ends_with(role)) name.remove_suffix(role.size());
  }
  std::string core(name);
  std::erase(core, '-');
  ToLower(core);
  return core;
}

// Both are big-endian. Weir flips a number's sign bit, and all bits of a negative float, so that
// the bytes sort.
void FlipBits(TypeKind kind, bool is_negative, std::string& bytes) {
  if (IsFloat(kind) && is_negative) {
    for (char& byte : bytes) byte = static_cast<char>(~byte);
  } else if (kind != kBool) {
    bytes.front() = static_cast<char>(bytes.front() ^ 0x80);
  }
}

bool HasTopBit(std::string_view bytes) { return (bytes.front() & 0x80) != 0; }

// Kafka stores a UUID as its text.
bool IsUuid(std::string_view text) {
  return std::ranges::equal(
      text, std::string_view("00000000-0000-0000-0000-000000000000"),
      [](unsigned char c, char like) { return like == '-' ? c == '-' : std::isxdigit(c) != 0; });
}

Status Misfit(std::string reason) { return {StatusCode::kIncompatible, std::move(reason)}; }

// A parser would respell the numbers, so it only checks.
Status ReadJson(std::string_view text, std::string& out) {
  thread_local simdjson::dom::parser parser;
  std::size_t size = 0;
  simdjson::error_code error = parser.parse(text.data(), text.size()).error();
  out.resize(text.size() + simdjson::SIMDJSON_PADDING);
  if (error == simdjson::SUCCESS)
    error = simdjson::minify(text.data(), text.size(), out.data(), size);
  out.resize(size);
  return error == simdjson::SUCCESS ? Status() : Misfit(simdjson::error_message(error));
}

}  // namespace

Result<Serde> Serde::Named(std::string_view name) {
  for (const Serde& serde : kSerdes) {
    if (CoreOf(serde.name) == CoreOf(name)) return serde;
  }
  return Error(StatusCode::kInvalidArgument,
               "{} is none of {}, nor Kafka's class for one. Put a name with $ in single quotes",
               Quote(name), fmt::join(kSerdes | std::views::transform(&Serde::name), ", "));
}

Status Serde::Read(std::string_view bytes, std::string& out) const {
  if (form == Form::kJson) return ReadJson(bytes, out);
  if (form == Form::kUuid && !IsUuid(bytes)) return Misfit("it is not the text of a UUID");
  if (kind == kString && !IsValidUtf8(bytes)) return Misfit("it is not UTF-8");
  out = bytes;
  if (!IsFixed(kind) && form != Form::kVoid) return {};
  const std::size_t size = form == Form::kVoid ? 0 : SizeOf(kind);
  if (bytes.size() != size)
    return Misfit(fmt::format("its size is {}, not {}", bytes.size(), size));
  if (kind == kBool && (bytes.front() & ~1) != 0) return Misfit("it is neither 0 nor 1");
  if (IsFixed(kind)) FlipBits(kind, HasTopBit(out), out);
  return {};
}

std::string Serde::Write(std::string encoded) const {
  if (form == Form::kUuid) ToLower(encoded);
  if (IsFixed(kind)) FlipBits(kind, !HasTopBit(encoded), encoded);
  return encoded;
}

}  // namespace weir::kafka
