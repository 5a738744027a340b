#include "tools/inspect/flink/key_hash.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/coding.h"
#include "tools/inspect/flink/java_text.h"

namespace weir::flink {
namespace {

using enum Encoding;
using Hash = std::uint32_t;

// Flink's `Value` classes have the encodings of these, and other hashes.
constexpr auto kKnown = std::to_array<std::string_view>(
    {"Boolean", "Byte", "Short", "Int", "Long", "Float", "Double", "Char", "String", "BigInt",
     "BigDec", "Date", "SqlDate", "SqlTime", "SqlTimestamp", "Instant", "LocalDate", "LocalTime",
     "LocalDateTime"});

Hash Fold(std::uint64_t bits) { return static_cast<Hash>(bits ^ bits >> 32); }

// MurmurHash3 x86-32 with the seed of Flink SQL. A binary row is whole words.
Hash HashOfBinaryRow(std::string_view row) {
  Hash hash = 42;
  for (std::size_t at = 0; at + sizeof(Hash) <= row.size(); at += sizeof(Hash)) {
    const Hash word = __builtin_bswap32(LoadBigEndian<Hash>(&row[at]));
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<Hash>(row.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

// Of a number in two's complement: that of its magnitude's words, with its sign.
Hash HashOfBigInteger(std::string number) {
  const bool negative = !number.empty() && (number.front() & 0x80) != 0;
  bool carry = true;
  for (auto byte = number.rbegin(); negative && byte != number.rend(); ++byte) {
    *byte = static_cast<char>(~*byte + (carry ? 1 : 0));
    carry = carry && *byte == 0;
  }
  number.insert(0, -number.size() % sizeof(Hash), '\0');
  Hash hash = 0;
  for (ByteReader words(number); !words.empty();) hash = 31 * hash + words.BigEndian<Hash>();
  return negative ? 0 - hash : hash;
}

class KeyHasher {
 public:
  explicit KeyHasher(std::string_view bytes) : in_(bytes) {}

  bool ok() const { return in_.ok(); }

  // Nullopt for null.
  std::optional<Hash> Take(const DataType& type) {
    switch (type.encoding) {
      case kBoolean:
        return Number<std::uint8_t>() != 0 ? 1231 : 1237;
      case kInteger:
      case kFloat:  // Java hashes the bits that it writes.
        return Integer(type.length);
      case kChar:
        return Number<std::uint16_t>();
      case kString:
        return String();
      case kBigInteger:
      case kBigDecimal:
        return BigNumber(type.encoding == kBigDecimal);
      case kFields:
        return Tuple(type);
      case kRow:
        return Row(type);
      case kSqlRow:
        return HashOfBinaryRow(in_.Bytes(Number<std::uint32_t>()));
      default:
        return Time(type.encoding);
    }
  }

 private:
  template <std::integral T>
  T Number() {
    return static_cast<T>(in_.BigEndian<std::make_unsigned_t<T>>());
  }

  Hash Integer(std::int64_t length) {
    if (length == 1) return static_cast<Hash>(Number<std::int8_t>());
    if (length == 2) return static_cast<Hash>(Number<std::int16_t>());
    return length == 4 ? Number<Hash>() : Fold(Number<std::uint64_t>());
  }

  std::optional<Hash> String() {
    std::uint64_t left = in_.Varint();
    if (left-- == 0) return std::nullopt;
    Hash hash = 0;
    for (; left > 0 && in_.ok(); --left) hash = 31 * hash + static_cast<Hash>(in_.Varint());
    return hash;
  }

  // The size has 4 added, since 0 to 3 stand for null, zero, one and ten.
  std::optional<Hash> BigNumber(bool has_scale) {
    const auto size = Number<std::uint32_t>();
    if (size == 0) return std::nullopt;
    const Hash hash = HashOfBigInteger(
        std::string(size < 4 ? kCommonBigNumbers.substr(size - 1, 1) : in_.Bytes(size - 4)));
    return has_scale ? 31 * hash + Number<Hash>() : hash;
  }

  Hash Tuple(const DataType& type) {
    Hash hash = 0;
    for (const DataType& field : type.children) hash = 31 * hash + Take(field).value_or(0);
    return hash;
  }

  // A mask has two bits for the kind of change, and one for each field that is null.
  Hash Row(const DataType& type) {
    const std::string_view mask = in_.Bytes((2 + type.children.size() + 7) / 8);
    if (!in_.ok()) return 0;
    const auto bit = [&](std::size_t at) {
      return static_cast<Hash>(mask[at / 8] >> (7 - at % 8)) & 1;
    };
    Hash hash = 1;
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      // Flink hashes each field as an array of one.
      const std::optional<Hash> field = bit(2 + i) != 0 ? std::nullopt : Take(type.children[i]);
      hash = 31 * hash + (field ? 31 + *field : 0);
    }
    return 31 * (bit(0) + 2 * bit(1)) + hash;
  }

  // The least number in the first field stands for null.
  std::optional<Hash> Time(Encoding encoding) {
    if (encoding == kLocalDate) return LocalDate();
    if (encoding == kLocalTime) return LocalTime();
    if (encoding == kLocalDateTime) {
      const std::optional<Hash> date = LocalDate();
      const std::optional<Hash> time = LocalTime();
      return date && time ? std::optional(*date ^ *time) : std::nullopt;
    }
    const auto count = Number<std::int64_t>();
    const Hash nanos = encoding == kEpochMillis ? 0 : Number<Hash>();
    if (count == INT64_MIN) return std::nullopt;
    return Fold(count) + (encoding == kInstant ? 51 * nanos : 0);
  }

  std::optional<Hash> LocalDate() {
    const auto year = Number<Hash>();
    const Hash month = Number<std::uint8_t>();
    const Hash day = Number<std::uint8_t>();
    if (year == Hash{1} << 31) return std::nullopt;
    return (year & 0xFFFFF800) ^ ((year << 11) + (month << 6) + day);
  }

  std::optional<Hash> LocalTime() {
    const auto hour = Number<std::uint8_t>();
    std::uint64_t seconds = hour;
    for (int unit = 0; unit < 2; ++unit) seconds = 60 * seconds + Number<std::uint8_t>();
    const std::uint64_t nanos = seconds * 1'000'000'000 + Number<std::uint32_t>();
    return hour == 0x80 ? std::nullopt : std::optional(Fold(nanos));
  }

  ByteReader in_;
};

}  // namespace

const DataType* FindUnknownHash(const DataType& key) {
  if (key.encoding == kSqlRow) return nullptr;
  if (key.encoding != kRow && !(key.encoding == kFields && key.name.starts_with("Tuple<"))) {
    // A job's class may have any name, but not the encoding of a scalar.
    const bool is_scalar = key.encoding >= kBoolean && key.encoding <= kLocalDateTime;
    return is_scalar && std::ranges::count(kKnown, key.name) > 0 ? nullptr : &key;
  }
  for (const DataType& field : key.children) {
    if (const DataType* unknown = FindUnknownHash(field)) return unknown;
  }
  return nullptr;
}

std::optional<KeyGroup> GroupOfKey(const DataType& type, std::string_view bytes,
                                   std::uint32_t key_groups) {
  if (FindUnknownHash(type) != nullptr) return std::nullopt;
  KeyHasher hasher(bytes);
  const std::optional<Hash> hash = hasher.Take(type);
  if (!hash || !hasher.ok()) return std::nullopt;
  return FlinkKeyGroup(static_cast<std::int32_t>(*hash), key_groups);
}

}  // namespace weir::flink
