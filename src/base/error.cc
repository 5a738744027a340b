#include "base/error.h"

#include <cerrno>
#include <system_error>

#include "base/utf8.h"

namespace weir {
namespace {

bool ControlsTerminal(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || reorders_text;
}

}  // namespace

Status SystemError(std::string_view action, std::string_view path) {
  const int number = errno;
  StatusCode code = StatusCode::kIoError;
  if (number == ENOENT) code = StatusCode::kNotFound;
  if (number == EEXIST) code = StatusCode::kAlreadyExists;
  return Error(code, "cannot {} '{}': {}", action, Printable(path),
               std::generic_category().message(number));
}

std::string Printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const std::optional<CodePoint> next = FirstCodePoint(bytes);
    if (next && !ControlsTerminal(next->value)) {
      text += bytes.substr(0, next->bytes);
      bytes.remove_prefix(next->bytes);
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
      bytes.remove_prefix(1);
    }
  }
  return text;
}

std::string Quote(std::string_view bytes) {
  constexpr std::size_t kLongest = 200;
  return "'" + Printable(bytes.substr(0, kLongest)) + (bytes.size() > kLongest ? "...'" : "'");
}

}  // namespace weir
