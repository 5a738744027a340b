#include "weir/key_groups.h"

#include <bit>

#include "base/check.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "serializers/key_hash.h"
#include "weir/serializer.h"

namespace weir {
namespace {

// MurmurHash3 x86-32 with seed 0, of one four-byte block.
std::uint32_t Murmur3(std::uint32_t block) {
  std::uint32_t hash = std::rotl(block * 0xCC9E2D51U, 15) * 0x1B873593U;
  hash = (std::rotl(hash, 13) * 5 + 0xE6546B64U) ^ 4U;
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

struct JavaStringHash {
  std::int32_t code;
  bool valid_utf8;
};

// String.hashCode() runs over UTF-16 code units. Each stray byte counts as U+FFFD.
JavaStringHash HashAsJavaString(std::string_view utf8) {
  std::uint32_t hash = 0;
  bool valid = true;
  while (!utf8.empty()) {
    CodePoint next = {static_cast<unsigned char>(utf8[0]), 1};
    if (next.value >= 0x80) {
      const std::optional<CodePoint> decoded = FirstCodePoint(utf8);
      valid = valid && decoded;
      next = decoded.value_or(CodePoint{0xFFFD, 1});
    }
    if (next.value >= 0x10000) {
      hash = 31 * hash + 0xD800 + ((next.value - 0x10000) >> 10);
      next.value = 0xDC00 + (next.value & 0x3FF);
    }
    hash = 31 * hash + next.value;
    utf8.remove_prefix(next.bytes);
  }
  return {static_cast<std::int32_t>(hash), valid};
}

template <typename Integer>
std::optional<KeyGroup> GroupOfEncodedInteger(std::string_view bytes, std::uint32_t key_groups) {
  Integer key = 0;
  if (!Decode(bytes, key)) return std::nullopt;
  return FlinkKeyGroup(key, key_groups);
}

}  // namespace

KeyGroup Xxh3KeyGroup(std::string_view key, std::uint32_t key_groups) {
  return KeyGroupOfHash(Hash64(key), key_groups);
}

KeyGroup FlinkKeyGroup(std::int32_t key, std::uint32_t key_groups) {
  WEIR_CHECK(key_groups > 0);
  constexpr std::uint32_t kSign = 1U << 31;
  const std::uint32_t mixed = Murmur3(static_cast<std::uint32_t>(key));
  // The absolute value of the signed hash, where -2^31, which has none, becomes 0.
  const std::uint32_t magnitude = ((mixed & kSign) != 0 ? 0 - mixed : mixed) & ~kSign;
  return magnitude % key_groups;
}

KeyGroup FlinkKeyGroup(std::int64_t key, std::uint32_t key_groups) {
  return FlinkKeyGroup(static_cast<std::int32_t>(key ^ key >> 32), key_groups);
}

KeyGroup FlinkKeyGroup(std::string_view utf8_key, std::uint32_t key_groups) {
  return FlinkKeyGroup(HashAsJavaString(utf8_key).code, key_groups);
}

KeyGroupRange RangeOfInstance(std::uint32_t instance, std::uint32_t parallelism,
                              std::uint32_t key_groups) {
  WEIR_CHECK(parallelism > 0);
  const auto first_group = [&](std::uint32_t of) {
    return (of * key_groups + parallelism - 1) / parallelism;
  };
  return {first_group(instance), first_group(instance + 1)};
}

std::uint32_t InstanceOfGroup(KeyGroup group, std::uint32_t parallelism, std::uint32_t key_groups) {
  WEIR_CHECK(key_groups > 0);
  return group * parallelism / key_groups;
}

std::optional<FlinkKeyType> FlinkKeyTypeOf(std::string_view schema_type) {
  if (schema_type == "i32") return FlinkKeyType::kInt32;
  if (schema_type == "i64") return FlinkKeyType::kInt64;
  if (schema_type == "string") return FlinkKeyType::kString;
  return std::nullopt;
}

std::optional<KeyGroup> FlinkGroupOfEncodedKey(FlinkKeyType type, std::string_view encoded_key,
                                               std::uint32_t key_groups) {
  if (type == FlinkKeyType::kInt32) {
    return GroupOfEncodedInteger<std::int32_t>(encoded_key, key_groups);
  }
  if (type == FlinkKeyType::kInt64) {
    return GroupOfEncodedInteger<std::int64_t>(encoded_key, key_groups);
  }
  const JavaStringHash hash = HashAsJavaString(encoded_key);
  if (!hash.valid_utf8) return std::nullopt;
  return FlinkKeyGroup(hash.code, key_groups);
}

}  // namespace weir
