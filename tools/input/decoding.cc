#include "tools/input/decoding.h"

#define ZLIB_CONST
#include <simdjson.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/check.h"
#include "base/error.h"
#include "base/utf8.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSniffedBytes = 512;
constexpr std::string_view kGzipMagic = "\x1F\x8B";

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(ReadBuffer in) : in_(std::move(in)) {
    constexpr int kGzipWrapper = 16;
    WEIR_CHECK(inflateInit2(&zlib_, MAX_WBITS + kGzipWrapper) == Z_OK);
  }
  ~GzipStream() override { inflateEnd(&zlib_); }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  Result<std::size_t> Read(std::span<char> out) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(out.data());
    zlib_.avail_out = static_cast<uInt>(out.size());
    while (zlib_.avail_out == out.size()) {
      WEIR_RETURN_IF_ERROR(in_.FillTo(1));
      if (in_.pending().empty()) {
        if (!in_member_) break;
        return Error(StatusCode::kCorruption, "the gzip data is cut short");
      }
      if (!in_member_ && in_.pending().front() == '\0') {
        in_.Consume(1);  // Some archivers pad to a whole block.
      } else {
        WEIR_RETURN_IF_ERROR(Inflate());
      }
    }
    return out.size() - zlib_.avail_out;
  }

 private:
  Status Inflate() {
    const std::string_view bytes = in_.pending();
    zlib_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    zlib_.avail_in = static_cast<uInt>(bytes.size());
    const int outcome = inflate(&zlib_, Z_NO_FLUSH);
    in_.Consume(bytes.size() - zlib_.avail_in);
    if (outcome != Z_OK && outcome != Z_STREAM_END) {
      return Error(StatusCode::kCorruption, "the gzip data is damaged: {}",
                   zlib_.msg != nullptr ? zlib_.msg : zError(outcome));
    }
    in_member_ = outcome == Z_OK;
    if (!in_member_) inflateReset(&zlib_);
    return {};
  }

  ReadBuffer in_;
  z_stream zlib_ = {};
  bool in_member_ = false;
};

// Appends the UTF-8 for `bytes` and returns how many it used. It may leave the start of a
// character unless `is_last`.
using Converter = std::size_t (*)(std::string_view bytes, bool is_last, std::string& out);

char32_t FromWindows1252(unsigned char byte) {
  // Elsewhere the code page agrees with Latin-1. Its five unused bytes keep their values.
  constexpr std::u32string_view kFrom0x80 = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(kFrom0x80.size() == 0x20);
  return byte >= 0x80 && byte < 0xA0 ? kFrom0x80[byte - 0x80] : byte;
}

// Judges each character alone, so that equal bytes give equal keys wherever they stand in a file.
std::size_t ConvertBytes(std::string_view bytes, bool is_last, std::string& out) {
  if (simdjson::validate_utf8(bytes.data(), bytes.size())) {
    out.append(bytes);
    return bytes.size();
  }
  constexpr std::size_t kLongestCharacter = 4;
  std::string_view rest = bytes;
  while (!rest.empty()) {
    const auto lead = static_cast<unsigned char>(rest[0]);
    std::size_t used = 1;
    if (lead < 0x80) {
      out += rest[0];
    } else if (const std::optional<CodePoint> next = FirstCodePoint(rest)) {
      used = next->bytes;
      out.append(rest.substr(0, used));
    } else if (rest.size() < kLongestCharacter && !is_last) {
      break;
    } else {
      AppendUtf8(FromWindows1252(lead), out);
    }
    rest.remove_prefix(used);
  }
  return bytes.size() - rest.size();
}

// Stops at half a surrogate pair.
template <std::size_t kHighByte>
std::size_t ConvertUtf16(std::string_view bytes, bool /*is_last*/, std::string& out) {
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + kHighByte]) << 8 |
           static_cast<unsigned char>(bytes[at + 1 - kHighByte]);
  };
  std::size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    char32_t value = unit(at);
    if (value >= 0xD800 && value < 0xE000) {
      if (value >= 0xDC00 || at + 4 > bytes.size() || (unit(at + 2) & 0xFC00) != 0xDC00) break;
      at += 2;
      value = 0x10000 + ((value & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(value, out);
  }
  return at;
}

class Utf8Stream final : public ByteStream {
 public:
  Utf8Stream(ReadBuffer in, Converter convert) : in_(std::move(in)), convert_(convert) {}

  Result<std::size_t> Read(std::span<char> out) override {
    if (taken_ == text_.size()) WEIR_RETURN_IF_ERROR(Convert());
    const std::size_t count = text_.copy(out.data(), out.size(), taken_);
    taken_ += count;
    return count;
  }

 private:
  Status Convert() {
    text_.clear();
    taken_ = 0;
    while (true) {
      in_.Consume(convert_(in_.pending(), in_.at_end(), text_));
      const std::size_t left = in_.pending().size();
      if (!text_.empty() || (in_.at_end() && left == 0)) return {};
      if (in_.at_end() || left >= 4) {
        return Error(StatusCode::kCorruption, "the UTF-16 text holds half a character");
      }
      WEIR_RETURN_IF_ERROR(in_.Fill());
    }
  }

  ReadBuffer in_;
  Converter convert_;
  std::string text_;
  std::size_t taken_ = 0;
};

// Some databases write UTF-16 with no mark. It shows in the zero bytes of its first characters.
Converter ChooseConverter(std::string_view head) {
  if (head.starts_with("\xFF\xFE")) return ConvertUtf16<1>;
  if (head.starts_with("\xFE\xFF")) return ConvertUtf16<0>;
  const auto is_ascii_in_utf16 = [&](std::size_t high_byte) {
    constexpr std::size_t kChecked = 8;
    if (head.size() < kChecked) return false;
    for (std::size_t at = 0; at < kChecked; at += 2) {
      if (head[at + high_byte] != '\0' || head[at + 1 - high_byte] == '\0') return false;
    }
    return true;
  };
  if (is_ascii_in_utf16(1)) return ConvertUtf16<1>;
  return is_ascii_in_utf16(0) ? ConvertUtf16<0> : ConvertBytes;
}

struct ForeignFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view advice = "save it as CSV or JSON Lines";
  std::size_t offset = 0;
};

constexpr std::array kForeignFormats = {
    ForeignFormat{"PK\x03\x04", "a zip archive or an xlsx or ods workbook",
                  "unpack it, or save the sheet as CSV"},
    ForeignFormat{"\xD0\xCF\x11\xE0", "an xls workbook"},
    ForeignFormat{"\x28\xB5\x2F\xFD", "zstd data", "pipe it through zstd -dc"},
    ForeignFormat{"1AY&SY", "bzip2 data", "pipe it through bzip2 -dc", 4},
    ForeignFormat{"\xFD\x37zXZ", "xz data", "pipe it through xz -dc"},
    ForeignFormat{"\x04\x22\x4D\x18", "LZ4 data", "pipe it through lz4 -dc"},
    ForeignFormat{kGzipMagic, "gzip data inside gzip data", "pipe it through gzip -dc"},
    ForeignFormat{"7z\xBC\xAF", "a 7z archive", "unpack it"},
    ForeignFormat{"ustar\0"sv, "a tar archive", "unpack it", 257},
    ForeignFormat{"ustar  \0"sv, "a tar archive", "unpack it", 257},
    ForeignFormat{"PAR1\x15", "a Parquet file"},
    ForeignFormat{"Obj\x01", "an Avro file"},
    ForeignFormat{"ARROW1\0"sv, "an Arrow file"},
    ForeignFormat{"SQLite format 3\0"sv, "a SQLite database"},
    ForeignFormat{"%PDF-", "a PDF document"},
    ForeignFormat{"\xFF\xFE\0\0"sv, "UTF-32 text", "save it as UTF-8"},
    ForeignFormat{"\0\0\xFE\xFF"sv, "UTF-32 text", "save it as UTF-8"},
};

Status RefuseForeignFormat(std::string_view head) {
  for (const ForeignFormat& format : kForeignFormats) {
    if (head.size() > format.offset && head.substr(format.offset).starts_with(format.magic)) {
      return Error(StatusCode::kInvalidArgument, "this is {}; {}", format.name, format.advice);
    }
  }
  return {};
}

// A tenth of random bytes are control characters. Text may hold a stray few.
Status RefuseBinary(std::string_view head) {
  const std::size_t controls = std::ranges::count_if(head, [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\x1B';
  });
  if (controls < 8 || controls < head.size() / 32) return {};
  return Error(StatusCode::kInvalidArgument, "this is a binary file, not CSV, TSV or JSON Lines");
}

Result<std::string_view> Sniff(ReadBuffer& buffer) {
  WEIR_RETURN_IF_ERROR(buffer.FillTo(kSniffedBytes));
  return buffer.pending().substr(0, kSniffedBytes);
}

}  // namespace

Result<ReadBuffer> OpenText(std::unique_ptr<ByteStream> stream) {
  ReadBuffer bytes(std::move(stream));
  WEIR_ASSIGN_OR_RETURN(std::string_view head, Sniff(bytes));
  if (head.starts_with(kGzipMagic)) {
    auto gzip = std::make_unique<GzipStream>(std::move(bytes));
    bytes = ReadBuffer(std::move(gzip));
    WEIR_ASSIGN_OR_RETURN(head, Sniff(bytes));
  }
  WEIR_RETURN_IF_ERROR(RefuseForeignFormat(head));

  const Converter converter = ChooseConverter(head);
  ReadBuffer text(std::make_unique<Utf8Stream>(std::move(bytes), converter));
  WEIR_ASSIGN_OR_RETURN(head, Sniff(text));
  WEIR_RETURN_IF_ERROR(RefuseBinary(head));
  while (SkipPrefix(head, kByteOrderMark)) text.Consume(kByteOrderMark.size());
  return text;
}

}  // namespace weir::input
