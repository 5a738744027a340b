#include "tools/inspect/flink/shapeless.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

#include "base/coding.h"
#include "base/error.h"
#include "tools/inspect/flink/binary_layout.h"

namespace weir::flink {
namespace {

const std::array<std::string, 2> kVariantMembers = {"variant", "stored"};
const std::array<std::string, 2> kBitmapMembers = {"bitmap", "stored"};

const std::array<std::string, 2>& MembersFor(const DataType& type) {
  return type.encoding == Encoding::kVariant ? kVariantMembers : kBitmapMembers;
}

std::uint64_t Take(ByteReader& in, std::size_t bytes) { return LittleEndian(in.Bytes(bytes)); }

// The size of the metadata, the metadata and the value, in the Variant encoding of Apache Parquet.
class VariantDecoder {
 public:
  VariantDecoder(const DataType& type, ValueTree& out) : type_(type), out_(out) {}

  bool Decode(std::string_view content) {
    ByteReader in(content);
    ByteReader metadata(in.Bytes(in.BigEndian<std::uint32_t>()));
    offset_bytes_ = (Take(metadata, 1) >> 6) + 1;
    name_offsets_ = metadata.Bytes((Take(metadata, offset_bytes_) + 1) * offset_bytes_);
    names_ = metadata.rest();
    unclaimed_ = content.size();
    return metadata.ok() && Value(in.rest(), 0);
  }

 private:
  static constexpr int kMaxDepth = 200;

  enum class Basic : std::uint8_t { kPrimitive, kShortString, kObject, kArray };
  enum class Primitive : std::uint8_t {
    kNull,
    kTrue,
    kFalse,
    kInt8,
    kInt16,
    kInt32,
    kInt64,
    kDouble,
    kDecimal4,
    kDecimal8,
    kDecimal16,
    kDate,
    kInstant,
    kDateTime,
    kFloat,
    kBytes,
    kString,
  };

  // If parts could overlap, a small value could unfold into a huge one.
  bool Claim(std::size_t bytes) { return std::exchange(unclaimed_, unclaimed_ - bytes) >= bytes; }

  bool Value(std::string_view bytes, int depth) {
    ByteReader in(bytes);
    const std::uint64_t header = Take(in, 1);
    const auto basic = static_cast<Basic>(header & 3);
    const std::uint64_t detail = header >> 2;
    if (basic == Basic::kObject || basic == Basic::kArray) {
      return depth < kMaxDepth && Claim(1) && Parts(in, basic == Basic::kObject, detail, depth);
    }
    if (basic == Basic::kShortString) {
      out_.AddScalar(type_, kTextType) += in.Bytes(detail);
    } else {
      Scalar(in, static_cast<Primitive>(detail));
    }
    return in.ok() && Claim(bytes.size() - in.rest().size());
  }

  bool Parts(ByteReader& in, bool named, std::uint64_t detail, int depth) {
    const std::uint64_t count = Take(in, (detail & (named ? 16 : 4)) != 0 ? 4 : 1);
    const std::size_t id_bytes = named ? (detail >> 2 & 3) + 1 : 0;
    const std::size_t offset_bytes = (detail & 3) + 1;
    ByteReader ids(in.Bytes(count * id_bytes));
    ByteReader offsets(in.Bytes((count + 1) * offset_bytes));
    const std::size_t parts = out_.Open(type_, named ? Shape::kObject : Shape::kArray);
    for (std::uint64_t i = 0; i < count && in.ok(); ++i) {
      const std::uint64_t offset = Take(offsets, offset_bytes);
      if ((named && !Name(Take(ids, id_bytes))) || offset >= in.rest().size() ||
          !Value(in.rest().substr(offset), depth + 1)) {
        return false;
      }
    }
    out_.Close(parts);
    return in.ok();
  }

  bool Name(std::uint64_t id) {
    const std::string*& name = kept_[id];
    if (name == nullptr) {
      ByteReader offsets(name_offsets_);
      offsets.Bytes(id * offset_bytes_);
      const std::uint64_t begin = Take(offsets, offset_bytes_);
      const std::uint64_t end = Take(offsets, offset_bytes_);
      if (!offsets.ok() || begin > end || end > names_.size() || !Claim(end - begin)) return false;
      name = &out_.Keep(names_.substr(begin, end - begin));
    }
    out_.Name(*name);
    return true;
  }

  void Scalar(ByteReader& in, Primitive primitive) {
    using enum Primitive;
    constexpr std::int64_t kMicros = 1'000'000;
    const auto doubling_from = [&](Primitive first) {
      return std::size_t{1} << (static_cast<int>(primitive) - static_cast<int>(first));
    };
    const auto big_endian = [&](std::size_t count) {
      const std::string_view bytes = in.Bytes(count);
      return in.ok() ? std::string(bytes.rbegin(), bytes.rend()) : std::string(1, '\0');
    };
    switch (primitive) {
      case kNull:
        return out_.AddNull(type_);
      case kTrue:
      case kFalse:
        return out_.AddBoolean(type_, primitive == kTrue);
      case kInt8:
      case kInt16:
      case kInt32:
      case kInt64:
        return out_.AddInteger(type_, SignedNumber(big_endian(doubling_from(kInt8))));
      case kFloat:
        return out_.AddFloat(type_, std::bit_cast<float>(static_cast<std::uint32_t>(Take(in, 4))));
      case kDouble:
        return out_.AddFloat(type_, std::bit_cast<double>(Take(in, 8)));
      case kDecimal4:
      case kDecimal8:
      case kDecimal16: {
        const auto scale = static_cast<std::int32_t>(Take(in, 1));
        out_.AddScalar(type_, kBigNumberType) +=
            PlainDecimalText(big_endian(4 * doubling_from(kDecimal4)), scale);
        return;
      }
      case kDate:
        return out_.AddTime(type_, SignedNumber(big_endian(4)), {TimeForm::kDate});
      case kInstant:
        return out_.AddTime(type_, SignedNumber(big_endian(8)), {TimeForm::kInstant, kMicros});
      case kDateTime:
        return out_.AddTime(type_, SignedNumber(big_endian(8)), {TimeForm::kDateAndTime, kMicros});
      case kBytes:
      case kString:
        out_.AddScalar(type_, primitive == kString ? kTextType : ScalarType{TypeKind::kBytes}) +=
            in.Bytes(Take(in, 4));
        return;
      default:
        return in.Fail();
    }
  }

  const DataType& type_;
  ValueTree& out_;
  std::size_t offset_bytes_ = 0;
  std::string_view name_offsets_;
  std::string_view names_;
  std::map<std::uint64_t, const std::string*> kept_;
  std::size_t unclaimed_ = 0;
};

// In the portable format of Roaring bitmaps. It is shown as ranges [first,last], since a few bytes
// can hold millions of numbers.
class BitmapDecoder {
 public:
  BitmapDecoder(const DataType& type, ValueTree& out) : type_(type), out_(out) {}

  bool Decode(std::string_view content) {
    constexpr std::uint64_t kCookie = 12346, kCookieWithRuns = 12347;
    ByteReader in(content);
    const std::uint64_t cookie = Take(in, 4);
    const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
    if (!has_runs && cookie != kCookie) return false;
    const std::uint64_t count = has_runs ? (cookie >> 16) + 1 : Take(in, 4);
    const std::string_view run_bits = in.Bytes(has_runs ? (count + 7) / 8 : 0);
    ByteReader containers(in.Bytes(4 * count));
    if (!has_runs || count >= 4) in.Bytes(4 * count);  // Their offsets.

    const std::size_t ranges = out_.Open(type_, Shape::kArray);
    for (std::uint64_t i = 0; i < count && in.ok(); ++i) {
      const std::uint64_t base = Take(containers, 2) << 16;
      Container(in, base, Take(containers, 2) + 1, has_runs && IsSet(run_bits, i));
    }
    Flush();
    out_.Close(ranges);
    return in.ok() && in.empty();
  }

 private:
  static bool IsSet(std::string_view bits, std::size_t at) {
    return (bits[at / 8] & 1 << at % 8) != 0;
  }

  void Container(ByteReader& in, std::uint64_t base, std::uint64_t members, bool of_runs) {
    constexpr std::uint64_t kMostInAnArray = 4096, kBitsetBytes = 8192;
    if (!of_runs && members > kMostInAnArray) {
      const std::string_view bits = in.Bytes(kBitsetBytes);
      for (std::size_t at = 0; at < 8 * bits.size(); ++at) {
        if (IsSet(bits, at)) Add(base + at, 1);
      }
      return;
    }
    for (auto left = of_runs ? Take(in, 2) : members; left > 0 && in.ok(); --left) {
      const std::uint64_t first = base + Take(in, 2);
      Add(first, of_runs ? Take(in, 2) + 1 : 1);
    }
  }

  void Add(std::uint64_t first, std::uint64_t count) {
    if (first != end_) {
      Flush();
      begin_ = first;
    }
    end_ = first + count;
  }

  void Flush() {
    if (begin_ == end_) return;
    const std::size_t range = out_.Open(type_, Shape::kArray);
    for (const auto bound : {begin_, end_ - 1})
      out_.AddInteger(type_, static_cast<std::int64_t>(bound));
    out_.Close(range);
  }

  const DataType& type_;
  ValueTree& out_;
  std::uint64_t begin_ = 0;  // Of the range that is not yet added.
  std::uint64_t end_ = 0;
};

bool DecodeShown(const DataType& type, std::string_view content, ValueTree& out) {
  return type.encoding == Encoding::kVariant ? VariantDecoder(type, out).Decode(content)
                                             : BitmapDecoder(type, out).Decode(content);
}

}  // namespace

// What cannot be read may be of a later version, and has its bytes to show.
void DecodeShapeless(const DataType& type, std::string_view content, ValueTree& out) {
  const ValueTree::Mark start = out.mark();
  const std::size_t both = out.Open(type, Shape::kObject);
  out.Name(MembersFor(type)[0]);
  if (!DecodeShown(type, content, out)) return out.Rewind(start).AddUndecoded(type, content);
  out.Name(MembersFor(type)[1]);
  out.AddScalar(type, {TypeKind::kBytes}) += content;
  out.Close(both);
}

Result<std::string> ShapelessContentOf(const DataType& type, Json json) {
  if (IsHex(json)) return BytesOf(json);
  WEIR_ASSIGN_OR_RETURN(const auto members, MembersOf(json, MembersFor(type)));
  WEIR_ASSIGN_OR_RETURN(std::string content, BytesOf(members[1]));
  ValueTree stored;
  std::string shown;
  if (DecodeShown(type, content, stored)) AppendJson(stored.root(), shown);
  simdjson::dom::parser parser;
  if (Json expected; parser.parse(shown).get(expected) == simdjson::SUCCESS &&
                     simdjson::minify(expected) == simdjson::minify(members[0])) {
    return content;
  }
  return Error(StatusCode::kInvalidArgument,
               "a {} is written from the bytes in 'stored', and they hold another value",
               MembersFor(type)[0]);
}

}  // namespace weir::flink
