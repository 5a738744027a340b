#pragma once

// The bytes that cross between Java and C++. Integers are big-endian, as Java's streams read them.
// A piece is an i32 length and that many bytes.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace weir::jni {

// REQUIRES: bytes.size() >= sizeof(Integer)
template <typename Integer>
Integer LoadInteger(std::string_view bytes) {
  std::make_unsigned_t<Integer> value = 0;
  for (std::size_t i = 0; i < sizeof(Integer); ++i) {
    value = static_cast<decltype(value)>(value << 8 | static_cast<unsigned char>(bytes[i]));
  }
  return static_cast<Integer>(value);
}

// Removes the first integer. REQUIRES: there is one.
template <typename Integer>
Integer TakeInteger(std::string_view& bytes) {
  const auto value = LoadInteger<Integer>(bytes);
  bytes.remove_prefix(sizeof(Integer));
  return value;
}

template <typename Integer>
void StoreInteger(Integer value, char* bytes) {
  for (std::size_t i = sizeof(Integer); i-- > 0; value >>= 8) bytes[i] = static_cast<char>(value);
}

// Removes the first piece. REQUIRES: there is one.
inline std::string_view TakePiece(std::string_view& pieces) {
  const std::string_view piece = pieces.substr(4, LoadInteger<std::uint32_t>(pieces));
  pieces.remove_prefix(4 + piece.size());
  return piece;
}

// Bytes for Java. They stay in a buffer that Java can read directly for as long as they fit it.
class Reply {
 public:
  explicit Reply(std::span<char> buffer = {}) : buffer_(buffer) {}

  void Add(std::string_view bytes) {
    if (size_ + bytes.size() <= buffer_.size()) [[likely]] {
      std::ranges::copy(bytes, buffer_.data() + size_);
    } else {
      if (overflow_.empty()) overflow_.assign(buffer_.data(), size_);
      overflow_ += bytes;
    }
    size_ += bytes.size();
  }

  template <typename Integer>
  void AddInteger(Integer value) {
    std::array<char, sizeof(Integer)> bytes{};
    StoreInteger(value, bytes.data());
    Add({bytes.data(), bytes.size()});
  }

  void AddPiece(std::string_view bytes) {
    AddInteger(static_cast<std::int32_t>(bytes.size()));
    Add(bytes);
  }

  // Turns the i32 at `start` into the length of all that follows it.
  void MakePiece(std::size_t start) {
    char* const bytes = overflow_.empty() ? buffer_.data() : overflow_.data();
    StoreInteger(static_cast<std::int32_t>(size_ - start - sizeof(std::int32_t)), bytes + start);
  }

  std::size_t size() const { return size_; }

  // All the bytes if they outgrew the buffer, and else none.
  std::string& overflow() { return overflow_; }

 private:
  std::span<char> buffer_;
  std::size_t size_ = 0;
  std::string overflow_;
};

}  // namespace weir::jni
