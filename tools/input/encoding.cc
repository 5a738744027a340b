#include "tools/input/encoding.h"

#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using namespace std::string_view_literals;

Status NotInEncoding(unsigned char byte, const TextEncoding& encoding) {
  return Error(StatusCode::kInvalidArgument,
               "byte 0x{:02X} starts no character of {}; name the file's encoding, as in "
               "--encoding windows-1252",
               byte, Printable(encoding.name));
}

std::string_view ValidUtf8Prefix(std::string_view bytes) {
  if (simdjson::validate_utf8(bytes.data(), bytes.size())) return bytes;
  std::size_t size = 0;
  while (const auto next = FirstCodePoint(bytes.substr(size))) size += next->bytes;
  return bytes.substr(0, size);
}

// UTF-8 needs only a check. iconv is slow at that, and lets pass numbers beyond Unicode.
class Utf8Stream final : public ByteStream {
 public:
  explicit Utf8Stream(ReadBuffer in) : in_(std::move(in)) {}

  // REQUIRES: `out` has room for any one character.
  Result<std::size_t> Read(std::span<char> out) override {
    constexpr std::size_t kLongestCharacter = 4;
    while (true) {
      const std::string_view bytes = in_.pending().substr(0, out.size());
      const std::size_t size = ValidUtf8Prefix(bytes).copy(out.data(), out.size());
      in_.Consume(size);
      if (size > 0 || (bytes.empty() && in_.at_end())) return size;
      if (bytes.size() >= kLongestCharacter || in_.at_end()) return NotInEncoding(bytes[0], {});
      WEIR_RETURN_IF_ERROR(in_.Fill());
    }
  }

 private:
  ReadBuffer in_;
};

class IconvStream final : public ByteStream {
 public:
  // Owns `converter`.
  IconvStream(ReadBuffer in, iconv_t converter, TextEncoding encoding)
      : in_(std::move(in)), converter_(converter), encoding_(std::move(encoding)) {}
  ~IconvStream() override { iconv_close(converter_); }
  IconvStream(const IconvStream&) = delete;
  IconvStream& operator=(const IconvStream&) = delete;

  // REQUIRES: `out` has room for any one character.
  Result<std::size_t> Read(std::span<char> out) override {
    while (true) {
      const std::string_view bytes = in_.pending();
      const bool is_over = bytes.empty() && in_.at_end();
      char* from = const_cast<char*>(bytes.data());
      std::size_t unread = bytes.size();
      char* to = out.data();
      std::size_t room = out.size();
      // With no input, iconv gives up a letter that it holds back in case an accent follows.
      const bool failed =
          iconv(converter_, is_over ? nullptr : &from, &unread, &to, &room) == SIZE_MAX;
      in_.Consume(bytes.size() - unread);
      if (room < out.size() || is_over) return out.size() - room;
      if (failed && (errno == EILSEQ || in_.at_end())) return NotInEncoding(*from, encoding_);
      WEIR_RETURN_IF_ERROR(in_.Fill());
    }
  }

 private:
  ReadBuffer in_;
  iconv_t converter_;
  TextEncoding encoding_;
};

struct Mark {
  std::string_view bytes;
  std::string_view encoding;
};

constexpr std::array kMarks = {Mark{kByteOrderMark, "UTF-8"}, Mark{"\xFF\xFE\0\0"sv, "UTF-32"},
                               Mark{"\0\0\xFE\xFF"sv, "UTF-32"}, Mark{"\xFF\xFE", "UTF-16"},
                               Mark{"\xFE\xFF", "UTF-16"}};

}  // namespace

Result<TextEncoding> ParseEncoding(std::string_view name) {
  TextEncoding encoding = {std::string(name)};
  WEIR_RETURN_IF_ERROR(ToUtf8(ReadBuffer(StringSource("")), encoding).status());
  return encoding;
}

TextEncoding EncodingOf(std::string_view head, const TextEncoding& given) {
  const auto* const mark =
      std::ranges::find_if(kMarks, [&](const Mark& each) { return head.starts_with(each.bytes); });
  return mark == kMarks.end() ? given : TextEncoding{std::string(mark->encoding)};
}

Result<std::unique_ptr<ByteStream>> ToUtf8(ReadBuffer bytes, const TextEncoding& encoding) {
  if (const std::string name = FoldName(encoding.name); name == "utf-8" || name == "utf8") {
    return std::make_unique<Utf8Stream>(std::move(bytes));
  }
  // To iconv, no name means that of the locale, and "//IGNORE" drops what it cannot read.
  if (!encoding.name.empty() && encoding.name.find('/') == std::string::npos) {
    iconv_t converter = iconv_open("UTF-8", encoding.name.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
      return std::make_unique<IconvStream>(std::move(bytes), converter, encoding);
    }
  }
  return Error(StatusCode::kInvalidArgument,
               "{} is not an encoding such as UTF-8, UTF-16 or windows-1252; iconv -l lists them",
               Quote(encoding.name));
}

}  // namespace weir::input
