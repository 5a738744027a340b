#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace weir {

template <std::unsigned_integral T>
constexpr T SwapToBigEndian(T value) {
  if constexpr (std::endian::native == std::endian::big || sizeof(T) == 1) return value;
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
}

template <std::unsigned_integral T>
T LoadBigEndian(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return SwapToBigEndian(value);
}

template <std::unsigned_integral T>
void StoreBigEndian(T value, char* bytes) {
  value = SwapToBigEndian(value);
  std::memcpy(bytes, &value, sizeof value);
}

template <std::unsigned_integral T>
void AppendBigEndian(T value, std::string& out) {
  char bytes[sizeof value];
  StoreBigEndian(value, bytes);
  out.append(bytes, sizeof bytes);
}

// A time is 8 bytes with its sign bit flipped, so that byte order is numeric order.
inline constexpr std::size_t kTimeBytes = 8;
inline constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

inline std::int64_t LoadTime(const char* bytes) {
  return static_cast<std::int64_t>(LoadBigEndian<std::uint64_t>(bytes) ^ kSignBit);
}
inline void StoreTime(std::int64_t time, char* bytes) {
  StoreBigEndian(static_cast<std::uint64_t>(time) ^ kSignBit, bytes);
}
inline void AppendTime(std::int64_t time, std::string& out) {
  AppendBigEndian(static_cast<std::uint64_t>(time) ^ kSignBit, out);
}

// A varint has 7 bits a byte, low bits first; the top bit says that more follow.
inline constexpr std::size_t kMaxVarintBytes = 10;

inline std::size_t VarintBytes(std::uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }

// Returns the end of what it wrote.
inline char* StoreVarint(std::uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline void AppendVarint(std::uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

// A varint length, then the bytes.
inline void AppendSized(std::string_view bytes, std::string& out) {
  AppendVarint(bytes.size(), out);
  out += bytes;
}

// Reads untrusted bytes. A read past the end yields zero or an empty view and clears ok() for good,
// so that a parser needs to check only once, and in the condition of each loop.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  void Fail() {
    ok_ = false;
    rest_ = {};
  }

  std::string_view Bytes(std::uint64_t count) {
    if (count > rest_.size()) {
      Fail();
      return {};
    }
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <std::unsigned_integral T>
  T BigEndian() {
    const std::string_view bytes = Bytes(sizeof(T));
    return bytes.size() == sizeof(T) ? LoadBigEndian<T>(bytes.data()) : T{0};
  }

  std::int64_t Time() { return static_cast<std::int64_t>(BigEndian<std::uint64_t>() ^ kSignBit); }

  std::uint64_t Varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  std::string_view Sized() { return Bytes(Varint()); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace weir
