#include "snapshot/pruning/field_filter.h"

#include <cstdint>

#include "base/coding.h"
#include "base/error.h"

namespace weir::pruning {
namespace {

// Stored filter, format 1. A string is a varint length and its bytes.
//
//   format      u8
//   present     u8       bit 0 min, bit 1 max, bit 2 expression; 0 for a file with no values
//   min, max, expression strings, those that are present
//
// The values "a" and "c":  01 | 07 | 01 61 | 01 63 | 08 "^([ac])$"
constexpr std::uint8_t kFormat = 1;
constexpr unsigned kHasMin = 1;
constexpr unsigned kHasMax = 2;
constexpr unsigned kHasExpression = 4;

}  // namespace

std::string FieldFilter::Encode() const {
  std::string out(1, static_cast<char>(kFormat));
  if (!has_values) return out + '\0';
  out += static_cast<char>(kHasMin | (max ? kHasMax : 0) | (expression ? kHasExpression : 0));
  AppendSized(min, out);
  if (max) AppendSized(*max, out);
  if (expression) AppendSized(*expression, out);
  return out;
}

Result<FieldFilter> FieldFilter::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const auto format = in.BigEndian<std::uint8_t>();
  if (format > kFormat) {
    return Error(StatusCode::kIncompatible,
                 "a pruning filter has format {}, and this version reads format {}", format,
                 kFormat);
  }
  const unsigned present = in.BigEndian<std::uint8_t>();
  FieldFilter filter;
  filter.has_values = (present & kHasMin) != 0;
  if (filter.has_values) filter.min = in.Sized();
  if ((present & kHasMax) != 0) filter.max = in.Sized();
  if ((present & kHasExpression) != 0) filter.expression = in.Sized();

  const unsigned allowed = filter.has_values ? kHasMin | kHasMax | kHasExpression : 0;
  if (!in.ok() || !in.empty() || format != kFormat || (present & ~allowed) != 0 ||
      (filter.max && *filter.max < filter.min)) {
    return Error(StatusCode::kCorruption, "a pruning filter is damaged");
  }
  return filter;
}

}  // namespace weir::pruning
