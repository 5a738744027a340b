#include "serializers/scalar_text.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "weir/serializer.h"

namespace weir {
namespace {

// Comes before the IEEE 754 bits, in hex, of any NaN but the usual one.
constexpr std::string_view kNanPrefix = "NaN:";

template <std::floating_point T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <typename T>
bool ParseWhole(std::string_view text, T& value, auto... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base...);
  return result.ec == std::errc() && result.ptr == end;
}

// The shortest digits that give the value back.
std::string_view Digits(auto value, std::array<char, 32>& buffer) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

template <std::floating_point T>
void AppendFinite(T value, std::string& out) {
  std::array<char, 32> buffer;
  std::string_view digits = Digits(value, buffer);
  if constexpr (std::same_as<T, float>) {
    // JSON parsers read a double, and rounding twice would move a rare float to its neighbour.
    double wide = 0;
    if (!ParseWhole(digits, wide) || static_cast<float>(wide) != value) {
      digits = Digits(double{value}, buffer);
    }
  }
  out += digits;
  // Read as integers, -0 would lose its sign and large numbers would overflow.
  if (digits.find_first_of(".e") == std::string_view::npos) out += ".0";
}

template <std::floating_point T>
void AppendNotFinite(T value, std::string& out) {
  const auto bits = std::bit_cast<BitsOf<T>>(value);
  if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else if (bits == std::bit_cast<BitsOf<T>>(std::numeric_limits<T>::quiet_NaN())) {
    out += "NaN";
  } else {
    out += fmt::format("{}{:x}", kNanPrefix, bits);
  }
}

template <typename T>
bool ParseFixed(std::string_view text, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = text == "true";
    return value || text == "false";
  } else {
    if constexpr (std::floating_point<T>) {
      if (BitsOf<T> bits = 0; text.starts_with(kNanPrefix)) {
        if (!ParseWhole(text.substr(kNanPrefix.size()), bits, 16)) return false;
        value = std::bit_cast<T>(bits);
        return std::isnan(value);
      }
    }
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    return ParseWhole(text, value);
  }
}

template <typename T>
std::string ValuesOf() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<T, bool>) return "true or false";
  return fmt::format("{} from {} to {}", Limits::is_integer ? "an integer" : "a number",
                     +Limits::lowest(), +Limits::max());
}

}  // namespace

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char c : bytes) {
    out += kDigits[c >> 4 & 15];
    out += kDigits[c & 15];
  }
}

bool ParseHex(std::string_view hex, std::string& out) {
  for (std::uint8_t byte = 0; hex.size() >= 2 && ParseWhole(hex.substr(0, 2), byte, 16);) {
    out += static_cast<char>(byte);
    hex.remove_prefix(2);
  }
  return hex.empty();
}

bool AppendFixedAsText(TypeKind kind, std::string_view encoded, std::string& out) {
  return VisitFixed(kind, [&]<typename T>(T value) {
    WEIR_CHECK(Decode(encoded, value));
    if constexpr (std::same_as<T, bool>) {
      out += value ? "true" : "false";
    } else if constexpr (std::integral<T>) {
      std::array<char, 32> buffer;
      out += Digits(value, buffer);
    } else if (std::isfinite(value)) {
      AppendFinite(value, out);
    } else {
      AppendNotFinite(value, out);
      return false;
    }
    return true;
  });
}

Status ParseScalar(TypeKind kind, std::string_view text, std::string& out) {
  const auto refuse = [&](std::string_view expected) {
    return Error(StatusCode::kInvalidArgument, "{} is not a valid {}: expected {}", Quote(text),
                 kind == TypeKind::kBytes ? "byte string" : NameOf(kind), expected);
  };
  if (kind == TypeKind::kString) {
    out += text;
    return {};
  }
  if (kind == TypeKind::kBytes) {
    return ParseHex(text, out) ? Status() : refuse("pairs of hexadecimal digits");
  }
  return VisitFixed(kind, [&]<typename T>(T value) {
    if (!ParseFixed(text, value)) return refuse(ValuesOf<T>());
    Encode(value, out);
    return Status();
  });
}

}  // namespace weir
