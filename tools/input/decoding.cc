#include "tools/input/decoding.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tools/input/decompression.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSniffedBytes = 512;

struct ForeignFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view advice = "save it as CSV or JSON Lines";
  std::size_t offset = 0;
};

constexpr std::string_view kNotDecompressed =
    "it is damaged, cut short or compressed twice, or libarchive was built without that format";

constexpr std::array kForeignFormats = {
    ForeignFormat{"PK\x03\x04", "a zip archive or an xlsx or ods workbook",
                  "unpack it, or save the sheet as CSV"},
    ForeignFormat{"\xD0\xCF\x11\xE0", "an xls workbook"},
    ForeignFormat{"\x1F\x8B", "gzip data", kNotDecompressed},
    ForeignFormat{"\x28\xB5\x2F\xFD", "zstd data", kNotDecompressed},
    ForeignFormat{"\xFD\x37zXZ", "xz data", kNotDecompressed},
    ForeignFormat{"1AY&SY", "bzip2 data", kNotDecompressed, 4},
    ForeignFormat{"\x04\x22\x4D\x18", "lz4 data", kNotDecompressed},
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

}  // namespace

Result<ReadBuffer> OpenText(std::unique_ptr<ByteStream> stream, const TextEncoding& encoding) {
  WEIR_ASSIGN_OR_RETURN(ReadBuffer bytes, Decompress(ReadBuffer(std::move(stream))));
  WEIR_RETURN_IF_ERROR(bytes.FillTo(kSniffedBytes));
  std::string_view head = bytes.pending().substr(0, kSniffedBytes);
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
