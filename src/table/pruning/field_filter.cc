#include "table/pruning/field_filter.h"

#include <bit>
#include <cstdint>

#include "base/coding.h"
#include "base/error.h"

namespace weir::pruning {
namespace {

// Stored filter, format 2. A string is a varint length and its bytes.
//
//   format      u8
//   present     u8       the bits below; 0 for a file with no values
//   min, max, expression strings, those that are present
//   numbers     the bits of the least and the greatest as doubles, u64 each, if present
//
// The values "a" and "c":  02 | 07 | 01 61 | 01 63 | 08 "^([ac])$"
//
// Format 1 has only the first three bits, and says nothing of numbers.
constexpr std::uint8_t kFormat = 2;
constexpr unsigned kHasMin = 1;
constexpr unsigned kHasMax = 2;
constexpr unsigned kHasExpression = 4;
constexpr unsigned kHasNumbers = 8;
constexpr unsigned kNumbersArePlain = 16;

unsigned AllowedBits(std::uint8_t format, unsigned present) {
  if ((present & kHasMin) == 0) return 0;
  const bool has_numbers = format > 1 && (present & kHasNumbers) != 0;
  return kHasMin | kHasMax | kHasExpression | (has_numbers ? kHasNumbers | kNumbersArePlain : 0);
}

}  // namespace

std::string FieldFilter::Encode() const {
  std::string out(1, static_cast<char>(kFormat));
  if (!has_values) return out + '\0';
  out += static_cast<char>(kHasMin | (max ? kHasMax : 0) | (expression ? kHasExpression : 0) |
                           (numbers ? kHasNumbers : 0) |
                           (numbers && numbers->plain ? kNumbersArePlain : 0));
  AppendSized(min, out);
  if (max) AppendSized(*max, out);
  if (expression) AppendSized(*expression, out);
  if (numbers) {
    AppendBigEndian(std::bit_cast<std::uint64_t>(numbers->min), out);
    AppendBigEndian(std::bit_cast<std::uint64_t>(numbers->max), out);
  }
  return out;
}

Result<FieldFilter> FieldFilter::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const auto format = in.BigEndian<std::uint8_t>();
  if (format > kFormat) {
    return Error(StatusCode::kIncompatible,
                 "a pruning filter has format {}, and this version reads formats up to {}", format,
                 kFormat);
  }
  const unsigned present = in.BigEndian<std::uint8_t>();
  FieldFilter filter;
  filter.has_values = (present & kHasMin) != 0;
  if (filter.has_values) filter.min = in.Sized();
  if ((present & kHasMax) != 0) filter.max = in.Sized();
  if ((present & kHasExpression) != 0) filter.expression = in.Sized();
  if ((present & kHasNumbers) != 0) {
    filter.numbers = {.min = std::bit_cast<double>(in.BigEndian<std::uint64_t>()),
                      .max = std::bit_cast<double>(in.BigEndian<std::uint64_t>()),
                      .plain = (present & kNumbersArePlain) != 0};
  }
  if (format == 1 && filter.has_values) filter.numbers = NumberBounds();

  const bool ordered = (!filter.max || filter.min <= *filter.max) &&
                       (!filter.numbers || filter.numbers->min <= filter.numbers->max);
  if (!in.ok() || !in.empty() || format == 0 || (present & ~AllowedBits(format, present)) != 0 ||
      !ordered) {
    return Error(StatusCode::kCorruption, "a pruning filter is damaged");
  }
  return filter;
}

}  // namespace weir::pruning
