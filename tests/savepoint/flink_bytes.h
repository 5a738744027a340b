#pragma once

// Savepoints made by hand, for what Flink would not write or would take too long to.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/coding.h"

namespace weir::test {

template <typename T>
std::string BigEndian(std::uint64_t number) {
  std::string bytes;
  AppendBigEndian(static_cast<T>(number), bytes);
  return bytes;
}
inline std::string Byte(std::uint64_t number) { return BigEndian<std::uint8_t>(number); }
inline std::string Short(std::uint64_t number) { return BigEndian<std::uint16_t>(number); }
inline std::string Int(std::uint64_t number) { return BigEndian<std::uint32_t>(number); }
inline std::string Long(std::uint64_t number) { return BigEndian<std::uint64_t>(number); }
inline std::string Utf(const std::string& text) { return Short(text.size()) + text; }
inline std::string Blob(const std::string& bytes) { return Int(bytes.size()) + bytes; }

// The snapshot of one of Flink's simple serializers, such as "Long".
inline std::string Simple(const std::string& name, const std::string& package = "") {
  return Utf("org.apache.flink.api.common.typeutils.base." + package + name + "Serializer$" + name +
             "SerializerSnapshot") +
         Int(3);
}

// What comes before the snapshots of a composite's parts.
inline std::string Composite(const std::string& class_name, int parts) {
  return Utf(class_name) + Int(3) + Int(911108) + Int(1) + Int(1333245) + Int(1) + Int(parts);
}

// One value state "v", with Long keys and Byte namespaces.
inline std::string KeyedHeader(const std::string& value_snapshot) {
  return Int(6) + Byte(0) + Int(2) + Simple("Long") + Short(1) + Utf("v") + Int(0) + Int(1) +
         Utf("KEYED_STATE_TYPE") + Utf("VALUE") + Int(2) + Utf("NAMESPACE_SERIALIZER") + Int(2) +
         Simple("Byte") + Utf("VALUE_SERIALIZER") + Int(2) + value_snapshot;
}

// A key group of that state, with the keys 0 to count - 1.
inline std::string Group(int group, int count, const std::string& value) {
  std::string bytes = Short(0);
  for (int key = 0; key < count; ++key) {
    bytes +=
        Blob(Byte(key + 1 == count ? group | 0x80 : group) + Long(key) + Byte(0)) + Blob(value);
  }
  return bytes + Short(0xFFFF);
}

inline std::string RelativeFile(const std::string& path, std::uint64_t size) {
  return Byte(6) + Utf(path) + Long(size);
}

inline std::string CanonicalHandle(const std::vector<std::uint64_t>& offsets,
                                   const std::string& stream) {
  std::string bytes = Byte(7) + Int(0) + Int(offsets.size());
  for (const std::uint64_t offset : offsets) bytes += Long(offset);
  return bytes + stream;
}

// Format 3, with one operator whose id is all 'a'. Of its two subtasks the second has finished.
inline std::string MetadataWith(const std::string& keyed_handle,
                                const std::string& raw_keyed_handle = Byte(0)) {
  return Int(0x4960672D) + Int(3) + Long(1) + Int(1) + Int(0xC96B1696) + Blob("master") + Int(1) +
         std::string(16, '\xAA') + Int(2) + Int(128) + Byte(0) + Int(2) + Int(-2) + Int(0) +
         Int(0) + Int(0) + keyed_handle + raw_keyed_handle + Int(0) + Int(0);
}

}  // namespace weir::test
