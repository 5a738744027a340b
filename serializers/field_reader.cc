#include "serializers/field_reader.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>

#include "base/coding.h"
#include "base/error.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir {
namespace {

// What is left of a path; nullopt once all of it is used, since a name may be empty.
using Rest = std::optional<std::string_view>;

struct Route {
  const Type* field;
  // A value to step over, or nullopt for the marker of an optional that encloses the field.
  std::vector<std::optional<Type>> before;
};

struct Match {
  std::size_t index;
  Rest rest;
};

// The fields that the path can start with, longest name first.
std::vector<Match> MatchFields(const Type& parent, std::string_view path) {
  std::vector<Match> matches;
  for (std::size_t i = 0; i < parent.children.size(); ++i) {
    const std::string name = parent.FieldName(i);
    for (const std::string& spelling : {name, '"' + name + '"'}) {
      if (path == spelling) {
        matches.push_back({i, std::nullopt});
        break;
      }
      if (path.starts_with(spelling + '.')) {
        matches.push_back({i, path.substr(spelling.size() + 1)});
        break;
      }
    }
  }
  std::ranges::sort(matches, {}, [&](const Match& match) {
    return std::pair(match.rest ? match.rest->size() + 1 : 0,
                     SIZE_MAX - parent.FieldName(match.index).size());
  });
  return matches;
}

std::optional<Route> FindRoute(const Type& type, Rest path) {
  if (type.kind == TypeKind::kOptional) {
    std::optional<Route> route = FindRoute(type.children[0], path);
    if (route) route->before.insert(route->before.begin(), std::nullopt);
    return route;
  }
  if (!path) return Route{&type, {}};
  if (type.kind == TypeKind::kList) return std::nullopt;

  for (const auto& [index, rest] : MatchFields(type, *path)) {
    if (std::optional<Route> route = FindRoute(type.children[index], rest)) {
      const Type* first = type.children.data();
      route->before.insert(route->before.begin(), first, first + index);
      return route;
    }
  }
  return std::nullopt;
}

// Nested strings hold no zero but their last byte, so this counts zeros, eight bytes at a time.
bool SkipNestedStrings(std::size_t count, std::string_view& in) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  constexpr std::uint64_t kLowBits = 0x7F * kEach;
  for (; in.size() >= sizeof kEach; in.remove_prefix(sizeof kEach)) {
    const std::uint64_t word = __builtin_bswap64(LoadBigEndian<std::uint64_t>(in.data()));
    const std::uint64_t zeros = ~(((word & kLowBits) + kLowBits) | word | kLowBits) >> 7;
    const std::uint64_t zeros_so_far = zeros * kEach;  // In each byte, lowest first.
    if (zeros_so_far >> 56 >= count) {
      const std::uint64_t enough = (zeros_so_far + (0x80 - count) * kEach) & ~kLowBits;
      in.remove_prefix(std::countr_zero(enough) / 8 + 1);
      return true;
    }
    count -= zeros_so_far >> 56;
  }
  while (count > 0 && SkipNestedString(in)) --count;
  return count == 0;
}

// The string after `count` others, if it has no escapes and ends within the first 64 bytes. That is
// most indexed fields of most rows, and a drain pays for each mispredicted branch, so no branch
// here depends on the lengths of the strings.
std::optional<std::string_view> FindPlainString([[maybe_unused]] std::size_t count,
                                                [[maybe_unused]] std::string_view in) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics): other processors take the general way.
  constexpr std::size_t kWidth = sizeof(__m128i);
  if (in.size() < kWidth) return std::nullopt;
  std::uint64_t ends = 0;  // A bit for each byte.
  std::uint64_t escapes = 0;
  for (std::size_t block = 0; block < 4; ++block) {
    const std::size_t at = std::min(block * kWidth, in.size() - kWidth);
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in.data() + at));
    const auto positions_of = [&](char byte) {
      const int bits = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
      return static_cast<std::uint64_t>(bits) << at;
    };
    ends |= positions_of(detail::kEnd);
    escapes |= positions_of(detail::kEscape);
  }
  // NOLINTEND(portability-simd-intrinsics)
  std::uint64_t starts = ends << 1 | 1;
  for (; count > 0; --count) {
    starts &= starts - 1;
    ends &= ends - 1;
  }
  if (ends == 0) return std::nullopt;
  const int start = std::countr_zero(starts);
  const int end = std::countr_zero(ends);
  if (std::countr_zero(escapes >> start) < end - start) return std::nullopt;
  return std::string_view(in.data() + start, end - start);
#else
  return std::nullopt;
#endif
}

}  // namespace

void FieldReader::StepOver(const Type& type) {
  if (type.kind == TypeKind::kTuple || type.kind == TypeKind::kStruct) {
    for (const Type& field : type.children) StepOver(field);
  } else if (IsScalar(type.kind)) {
    const Step::Over over = IsFixed(type.kind) ? Step::Over::kBytes : Step::Over::kStrings;
    if (steps_.empty() || steps_.back().over != over) steps_.push_back({over});
    steps_.back().count += IsFixed(type.kind) ? SizeOf(type.kind) : 1;
  } else {
    steps_.push_back({.over = Step::Over::kValue, .value = type});
  }
}

Result<FieldReader> FieldReader::Resolve(const Type& type, std::string_view path) {
  std::optional<Route> route = FindRoute(type, path);
  if (!route && path.empty()) route = FindRoute(type, std::nullopt);
  if (!route) {
    return Error(StatusCode::kNotFound, "no field {} in {}", Quote(path), PrintType(type));
  }
  if (!IsScalar(route->field->kind)) {
    return Error(StatusCode::kInvalidArgument,
                 "field {} is a {}; only numbers, booleans, strings and bytes can be compared",
                 Quote(path), PrintType(*route->field));
  }
  FieldReader reader;
  reader.path_ = path;
  reader.kind_ = route->field->kind;
  reader.whole_value_ = route->field == &type;
  for (const std::optional<Type>& other : route->before) {
    other ? reader.StepOver(*other) : reader.steps_.push_back({Step::Over::kMarkerOfOptional});
  }
  return reader;
}

Result<std::optional<std::string_view>> FieldReader::Extract(std::string_view encoded,
                                                             std::string& scratch) const {
  const bool behind_strings = steps_.size() == 1 && steps_[0].over == Step::Over::kStrings;
  if (IsStringOrBytes(kind_) && !whole_value_ && (behind_strings || steps_.empty())) {
    const std::size_t count = behind_strings ? steps_[0].count : 0;
    if (const auto text = FindPlainString(count, encoded)) return text;
  }
  const auto damaged = [&] {
    return Error(StatusCode::kCorruption, "a value of {} bytes has no valid field {}",
                 encoded.size(), Quote(path_));
  };
  std::string_view in = encoded;
  for (const auto& [over, count, value] : steps_) {
    switch (over) {
      case Step::Over::kBytes:
        if (in.size() < count) return damaged();
        in.remove_prefix(count);
        break;
      case Step::Over::kStrings:
        if (!SkipNestedStrings(count, in)) return damaged();
        break;
      case Step::Over::kValue:
        if (!SkipValue(value, in)) return damaged();
        break;
      case Step::Over::kMarkerOfOptional:
        bool present = false;
        if (!detail::Codec<bool>::Read(in, present)) return damaged();
        if (!present) return std::nullopt;
    }
  }
  if (IsStringOrBytes(kind_)) {
    const std::optional<std::string_view> text = whole_value_ ? in : ReadNestedString(in, scratch);
    if (!text) return damaged();
    return text;
  }
  const std::string_view field = in.substr(0, SizeOf(kind_));
  if (!VisitFixed(kind_, [&](auto value) { return Decode(field, value); })) return damaged();
  return field;
}

Result<std::string> FieldReader::Parse(std::string_view text) const {
  std::string encoded;
  const Status status = ParseScalar(kind_, text, encoded);
  if (!status.ok()) return path_.empty() ? status : status.WithContext("field " + Quote(path_));
  return encoded;
}

}  // namespace weir
