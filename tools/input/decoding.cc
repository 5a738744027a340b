#include "tools/input/decoding.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/check.h"
#include "base/error.h"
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
  return Error(StatusCode::kInvalidArgument,
               "this is a binary file, not CSV, TSV or JSON Lines; or else name its encoding, as "
               "in --encoding UTF-16LE");
}

Result<std::string_view> Sniff(ReadBuffer& buffer) {
  WEIR_RETURN_IF_ERROR(buffer.FillTo(kSniffedBytes));
  return buffer.pending().substr(0, kSniffedBytes);
}

}  // namespace

Result<ReadBuffer> OpenText(std::unique_ptr<ByteStream> stream, const TextEncoding& encoding) {
  ReadBuffer bytes(std::move(stream));
  WEIR_ASSIGN_OR_RETURN(std::string_view head, Sniff(bytes));
  if (head.starts_with(kGzipMagic)) {
    auto gzip = std::make_unique<GzipStream>(std::move(bytes));
    bytes = ReadBuffer(std::move(gzip));
    WEIR_ASSIGN_OR_RETURN(head, Sniff(bytes));
  }
  WEIR_RETURN_IF_ERROR(RefuseForeignFormat(head));

  const TextEncoding actual = EncodingOf(head, encoding);
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ByteStream> utf8, ToUtf8(std::move(bytes), actual));
  ReadBuffer text(std::move(utf8));
  const Status filled = text.FillTo(kSniffedBytes);
  head = text.pending().substr(0, kSniffedBytes);
  WEIR_RETURN_IF_ERROR(RefuseBinary(head));
  if (!filled.ok()) return text.AtLine(1, filled);
  while (SkipPrefix(head, kByteOrderMark)) text.Consume(kByteOrderMark.size());
  return text;
}

}  // namespace weir::input
