#pragma once

// Keys and values as bytes. One encoding serves both: it has one spelling for each value, and the
// order of the bytes is the order of the values. docs/serializers.md gives it byte by byte.

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weir/schema.h"

// Makes a default-constructible struct serializable. It goes inside the struct, after the fields.
// The listed order is the stored order; the names let a later run add, remove and reorder fields.
//
//   struct Offer {
//     double price = 0;
//     std::int32_t stock = 0;
//     WEIR_FIELDS(Offer, price, stock);
//     static constexpr std::uint32_t kSchemaVersion = 2;  // Optional; 1 if left out.
//   };
#define WEIR_FIELDS(Struct, ...)                                                        \
  [[maybe_unused]] static std::string_view WeirFieldNames() { return #__VA_ARGS__; }    \
  using WeirFields [[maybe_unused]] = ::weir::detail::Fields<Struct WEIR_DETAIL_RESCAN( \
      WEIR_DETAIL_MEMBERS(Struct, __VA_ARGS__, ))>

namespace weir {

namespace detail {
template <typename T>
struct Codec {};
}  // namespace detail

// bool, integers of 8 to 64 bits, float, double, std::string, Bytes, structs with WEIR_FIELDS, and
// std::optional, std::vector, std::pair and std::tuple of these.
template <typename T>
concept Serializable = requires { detail::Codec<T>::kSize; };

// Bytes that mean nothing to Weir. Tools show them as hex, where they show a std::string as text.
struct Bytes {
  std::string data;

  friend auto operator<=>(const Bytes&, const Bytes&) = default;
};

// Appends to `out`. A std::string or Bytes that is not inside another type is appended as it is.
template <Serializable T>
void Encode(const T& value, std::string& out);

// False unless `bytes` are exactly one T; `out` then holds some valid but unspecified value.
template <Serializable T>
[[nodiscard]] bool Decode(std::string_view bytes, T& out);

// The version is T::kSchemaVersion, or 1 if T has none.
template <Serializable T>
Schema SchemaOf();

// For rows whose shape is known only at run time. A tuple or struct is its fields one after
// another: Encode() for each that is not a string, and these functions for each that is.

inline void AppendNestedString(std::string_view text, std::string& out);

// Removes one nested string from the front of `in`, or yields nullopt if there is none. The result
// points into `in`, or into `scratch` if the text holds the byte 0 or 1.
inline std::optional<std::string_view> ReadNestedString(std::string_view& in, std::string& scratch);

// Removes one nested string without looking at its content. False if it has no end.
[[nodiscard]] inline bool SkipNestedString(std::string_view& in);

struct FieldType {
  std::string name;  // Any bytes, but not the name of another field.
  std::string type;  // As in Schema::type.
};

// The Schema::type of a struct with these fields.
inline std::string StructType(const std::vector<FieldType>& fields);

// The rest of this file is not part of the contract.
namespace detail {

// Ends a nested string or a list, or stands for nullopt. Being the least byte, it sorts a prefix
// before whatever extends it.
inline constexpr char kEnd = 0;
// Comes before each element of a list and before the value of an optional.
inline constexpr char kMore = 1;
// In a nested string, the bytes 0 and 1 are written as this byte and then their value plus one.
inline constexpr char kEscape = 1;

// Codec<T>::kSize of a type whose values differ in length.
inline constexpr std::size_t kVariableSize = SIZE_MAX;

// The position of the first byte that is kEnd or kEscape, or else text.size().
inline std::size_t FindReservedByte(std::string_view text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if (((word - 2 * kEachByte) & ~word & 0x80 * kEachByte) != 0) break;
  }
  while (at < text.size() && static_cast<unsigned char>(text[at]) > kEscape) ++at;
  return at;
}

inline bool IsNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// An identifier as it is. Any other name in double quotes, with \xNN for quotes, backslashes and
// all that is not printable ASCII.
inline std::string SpellFieldName(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  bool identifier = !name.empty() && (name[0] < '0' || name[0] > '9');
  std::string text;
  for (const char c : name) {
    identifier = identifier && IsNameCharacter(c);
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte > 0x7E || c == '"' || c == '\\') {
      text += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      text += c;
    }
  }
  return identifier ? text : '"' + text + '"';
}

// Stands in for the output string, so that a value of fixed size costs one append.
template <std::size_t kCapacity>
struct FixedBuffer {
  void append(const char* data, std::size_t count) {
    std::memcpy(bytes.data() + size, data, count);
    size += count;
  }

  std::array<char, kCapacity> bytes;
  std::size_t size = 0;
};

// Each Codec has kSize, Type(), Write() for the nested form, and Read(), which consumes its input.

template <>
struct Codec<bool> {
  static constexpr std::size_t kSize = 1;
  static std::string Type() { return "bool"; }
  static void Write(bool value, auto& out) { out.append(value ? "\1" : "\0", 1); }
  static bool Read(std::string_view& in, bool& out) {
    if (in.empty() || static_cast<unsigned char>(in[0]) > 1) return false;
    out = in[0] == 1;
    in.remove_prefix(1);
    return true;
  }
};

template <typename T, typename... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

// Plain char is left out, because its sign differs between machines.
template <OneOf<signed char, short, int, long, long long, unsigned char, unsigned short, unsigned,
                unsigned long, unsigned long long>
              T>
struct Codec<T> {
  static constexpr std::size_t kSize = sizeof(T);
  static std::string Type() {
    return (std::is_signed_v<T> ? 'i' : 'u') + std::to_string(8 * kSize);
  }
  static void Write(T value, auto& out) {
    const Bits bits = BigEndian(static_cast<Bits>(value) ^ kFlip);
    out.append(reinterpret_cast<const char*>(&bits), kSize);
  }
  static bool Read(std::string_view& in, T& out) {
    if (in.size() < kSize) return false;
    Bits bits;
    std::memcpy(&bits, in.data(), kSize);
    out = static_cast<T>(BigEndian(bits) ^ kFlip);
    in.remove_prefix(kSize);
    return true;
  }

 private:
  using Bits = std::make_unsigned_t<T>;
  static constexpr Bits kFlip = std::is_signed_v<T> ? Bits{1} << (8 * kSize - 1) : 0;

  static Bits BigEndian(Bits bits) {
    if constexpr (std::endian::native == std::endian::big) return bits;
    return static_cast<Bits>(__builtin_bswap64(bits) >> (64 - 8 * kSize));
  }
};

// IEEE 754 total order: a negative number has all its bits flipped, any other only its sign.
template <OneOf<float, double> T>
struct Codec<T> {
  static constexpr std::size_t kSize = sizeof(T);
  static std::string Type() { return kSize == 4 ? "f32" : "f64"; }
  static void Write(T value, auto& out) {
    const auto bits = std::bit_cast<Bits>(value);
    Codec<Bits>::Write((bits & kSign) != 0 ? ~bits : bits ^ kSign, out);
  }
  static bool Read(std::string_view& in, T& out) {
    Bits bits = 0;
    if (!Codec<Bits>::Read(in, bits)) return false;
    out = std::bit_cast<T>((bits & kSign) != 0 ? bits ^ kSign : ~bits);
    return true;
  }

 private:
  using Bits = std::conditional_t<kSize == 4, std::uint32_t, std::uint64_t>;
  static constexpr Bits kSign = Bits{1} << (8 * kSize - 1);
};

template <OneOf<std::string, Bytes> T>
struct Codec<T> {
  static constexpr std::size_t kSize = kVariableSize;
  static std::string Type() { return std::same_as<T, Bytes> ? "bytes" : "string"; }
  static void Write(const T& value, std::string& out) { AppendNestedString(Content(value), out); }
  static bool Read(std::string_view& in, T& out) {
    std::string& content = Content(out);
    const std::optional<std::string_view> text = ReadNestedString(in, content);
    if (text && text->data() != content.data()) content = *text;
    return text.has_value();
  }
  static auto& Content(auto& value) {
    if constexpr (std::same_as<T, Bytes>) {
      return value.data;
    } else {
      return value;
    }
  }
};

template <Serializable T>
struct Codec<std::optional<T>> {
  static constexpr std::size_t kSize = kVariableSize;
  static std::string Type() { return "optional<" + Codec<T>::Type() + ">"; }
  static void Write(const std::optional<T>& value, std::string& out) {
    out += value ? kMore : kEnd;
    if (value) Codec<T>::Write(*value, out);
  }
  static bool Read(std::string_view& in, std::optional<T>& out) {
    bool present = false;
    if (!Codec<bool>::Read(in, present)) return false;
    if (!present) out.reset();
    if (present && !out) out.emplace(T());
    return !present || Codec<T>::Read(in, *out);
  }
};

template <Serializable T>
struct Codec<std::vector<T>> {
  static constexpr std::size_t kSize = kVariableSize;
  static std::string Type() { return "list<" + Codec<T>::Type() + ">"; }
  static void Write(const std::vector<T>& list, std::string& out) {
    for (const T& element : list) {
      out += kMore;
      Codec<T>::Write(element, out);
    }
    out += kEnd;
  }
  static bool Read(std::string_view& in, std::vector<T>& out) {
    out.clear();
    for (bool more = false; Codec<bool>::Read(in, more);) {
      if (!more) return true;
      T element = T();
      if (!Codec<T>::Read(in, element)) return false;
      out.push_back(std::move(element));
    }
    return false;
  }
};

template <Serializable... Ts>
struct TupleCodec {
  static constexpr std::size_t kSize = ((Codec<Ts>::kSize == kVariableSize) || ...)
                                           ? kVariableSize
                                           : (std::size_t{0} + ... + Codec<Ts>::kSize);
  static std::string Type() {
    std::string text = "tuple<";
    ((text += Codec<Ts>::Type() + ','), ...);
    if (text.back() == ',') text.pop_back();
    return text + '>';
  }
  static void Write(const auto& tuple, auto& out) {
    std::apply([&](const Ts&... parts) { (Codec<Ts>::Write(parts, out), ...); }, tuple);
  }
  static bool Read(std::string_view& in, auto& out) {
    return std::apply([&](Ts&... parts) { return (Codec<Ts>::Read(in, parts) && ...); }, out);
  }
};

template <Serializable... Ts>
struct Codec<std::tuple<Ts...>> : TupleCodec<Ts...> {};

template <Serializable First, Serializable Second>
struct Codec<std::pair<First, Second>> : TupleCodec<First, Second> {};

// What WEIR_FIELDS declares. It names its struct, so that a derived one does not pass for its base.
template <typename Struct, auto... kMembers>
struct Fields {
  using Owner = Struct;
};

template <typename T, auto kMember>
using MemberType = std::remove_reference_t<decltype(std::declval<T&>().*kMember)>;

template <typename List>
struct StructCodec;

template <typename T, auto... kMembers>
struct StructCodec<Fields<T, kMembers...>> {
  static_assert((Serializable<MemberType<T, kMembers>> && ...),
                "each field must be Serializable, and a struct cannot hold itself");

  static constexpr std::size_t kSize = TupleCodec<MemberType<T, kMembers>...>::kSize;
  static std::string Type() {
    std::vector<FieldType> fields = {FieldType{"", Codec<MemberType<T, kMembers>>::Type()}...};
    auto field = fields.begin();
    for (const char c : T::WeirFieldNames()) {
      if (c == ',') ++field;
      if (c != ',' && c != ' ') field->name += c;
    }
    return StructType(fields);
  }
  static void Write(const T& value, auto& out) {
    (Codec<MemberType<T, kMembers>>::Write(value.*kMembers, out), ...);
  }
  static bool Read(std::string_view& in, T& out) {
    return (Codec<MemberType<T, kMembers>>::Read(in, out.*kMembers) && ...);
  }
};

template <typename T>
  requires std::same_as<T, typename T::WeirFields::Owner>
struct Codec<T> : StructCodec<typename T::WeirFields> {};

}  // namespace detail

template <Serializable T>
void Encode(const T& value, std::string& out) {
  using Codec = detail::Codec<T>;
  if constexpr (detail::OneOf<T, std::string, Bytes>) {
    out += Codec::Content(value);
  } else if constexpr (Codec::kSize == detail::kVariableSize) {
    Codec::Write(value, out);
  } else if constexpr (Codec::kSize > 0) {
    detail::FixedBuffer<Codec::kSize> buffer;
    Codec::Write(value, buffer);
    out.append(buffer.bytes.data(), Codec::kSize);
  }
}

template <Serializable T>
bool Decode(std::string_view bytes, T& out) {
  using Codec = detail::Codec<T>;
  if constexpr (detail::OneOf<T, std::string, Bytes>) {
    Codec::Content(out) = bytes;
    return true;
  } else {
    // One check here lets the compiler drop that of each field.
    if (Codec::kSize != detail::kVariableSize && bytes.size() != Codec::kSize) return false;
    return Codec::Read(bytes, out) && bytes.empty();
  }
}

template <Serializable T>
Schema SchemaOf() {
  Schema schema{.type = detail::Codec<T>::Type()};
  if constexpr (requires { T::kSchemaVersion; }) schema.version = T::kSchemaVersion;
  return schema;
}

inline void AppendNestedString(std::string_view text, std::string& out) {
  for (;;) {
    const std::size_t plain = detail::FindReservedByte(text);
    out.append(text.data(), plain);
    if (plain == text.size()) break;
    out += detail::kEscape;
    out += static_cast<char>(text[plain] + 1);
    text.remove_prefix(plain + 1);
  }
  out += detail::kEnd;
}

inline std::optional<std::string_view> ReadNestedString(std::string_view& in,
                                                        std::string& scratch) {
  for (bool escaped = false;; escaped = true) {
    const std::string_view plain(in.data(), detail::FindReservedByte(in));
    in.remove_prefix(plain.size());
    if (in.starts_with(detail::kEnd)) {
      in.remove_prefix(1);
      return escaped ? scratch.append(plain) : plain;
    }
    if (in.size() < 2 || (in[1] != 1 && in[1] != 2)) return std::nullopt;
    if (!escaped) scratch.clear();
    scratch.append(plain).push_back(static_cast<char>(in[1] - 1));
    in.remove_prefix(2);
  }
}

inline bool SkipNestedString(std::string_view& in) {
  const std::size_t end = in.find(detail::kEnd);
  if (end == std::string_view::npos) return false;
  in.remove_prefix(end + 1);
  return true;
}

inline std::string StructType(const std::vector<FieldType>& fields) {
  std::string text = "struct<";
  for (const auto& [name, type] : fields) text += detail::SpellFieldName(name) + ':' + type + ',';
  if (!fields.empty()) text.pop_back();
  return text + '>';
}

}  // namespace weir

// Expands to ", &Struct::field" for each field. A rescan yields one more: enough for 64 fields.
#define WEIR_DETAIL_MEMBERS(Struct, field, ...) \
  , &Struct::field __VA_OPT__(WEIR_DETAIL_AGAIN WEIR_DETAIL_CALL(Struct, __VA_ARGS__))
#define WEIR_DETAIL_AGAIN() WEIR_DETAIL_MEMBERS
#define WEIR_DETAIL_CALL ()
#define WEIR_DETAIL_RESCAN(...) \
  WEIR_DETAIL_X16(WEIR_DETAIL_X16(WEIR_DETAIL_X16(WEIR_DETAIL_X16(__VA_ARGS__))))
#define WEIR_DETAIL_X16(...) \
  WEIR_DETAIL_X4(WEIR_DETAIL_X4(WEIR_DETAIL_X4(WEIR_DETAIL_X4(__VA_ARGS__))))
#define WEIR_DETAIL_X4(...) \
  WEIR_DETAIL_X1(WEIR_DETAIL_X1(WEIR_DETAIL_X1(WEIR_DETAIL_X1(__VA_ARGS__))))
#define WEIR_DETAIL_X1(...) __VA_ARGS__
