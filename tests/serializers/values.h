#pragma once

// Random values of any serializable type, and their order, stated without the encoding.

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>
#include <random>

#include "weir/serializer.h"

namespace weir::test {

using Random = std::mt19937_64;

template <Serializable T>
std::string Encoded(const T& value) {
  std::string bytes;
  Encode(value, bytes);
  return bytes;
}

struct Offer {
  double price = 0;
  std::int32_t stock = 0;
  WEIR_FIELDS(Offer, price, stock);
  auto Parts() { return std::tie(price, stock); }
};

struct Product {
  std::string name;
  std::optional<Offer> best;
  std::vector<Offer> offers;
  std::pair<bool, Bytes> image;
  std::optional<std::optional<std::string>> note;
  std::uint64_t views = 0;
  WEIR_FIELDS(Product, name, best, offers, image, note, views);
  static constexpr std::uint32_t kSchemaVersion = 3;
  auto Parts() { return std::tie(name, best, offers, image, note, views); }
};

template <typename T>
concept HasParts = requires(T value) { value.Parts(); };
template <typename T>
concept IsTuple = requires { std::tuple_size<T>::value; };
template <typename T>
concept IsOptional = requires(T value) { value.has_value(); };

// Draws from few pieces, so that equal values and prefixes are common.
inline std::string RandomText(Random& random) {
  using namespace std::string_view_literals;
  constexpr std::array kPieces = {"\0"sv, "\1"sv,   "\2"sv,     "a"sv,      "12345678"sv,  "\xff"sv,
                                  "\""sv, "\\x"sv,  "\n"sv,     "\x7f"sv,   "\u00e9"sv,    "."sv,
                                  ">"sv,  "\x80"sv, "\u0085"sv, "\u2028"sv, "\U0001f600"sv};
  std::string text;
  const std::size_t choices = random() % 2 == 0 ? 5 : kPieces.size();
  for (auto count = random() % 5; count > 0; --count) text += kPieces[random() % choices];
  return text;
}

template <typename T>
T RandomNumber(Random& random) {
  using Limits = std::numeric_limits<T>;
  const std::array edges = {T(0),
                            T(1),
                            T(-1),
                            T(-T(0)),
                            Limits::min(),
                            Limits::max(),
                            Limits::lowest(),
                            Limits::infinity(),
                            Limits::denorm_min(),
                            T(-Limits::infinity()),
                            Limits::quiet_NaN()};
  if (random() % 2 == 0) return edges[random() % edges.size()];
  // Mostly ones, at times, which makes a float a NaN with a payload.
  const std::uint64_t bits = random() | (random() % 8 == 0 ? 0x7FF000007F800000 : 0);
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <typename T>
T RandomValue(Random& random) {
  const auto fill = [&]<typename... Parts>(Parts&... parts) {
    ((parts = RandomValue<Parts>(random)), ...);
  };
  T value{};
  if constexpr (std::same_as<T, bool>) {
    value = random() % 2 == 0;
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = RandomNumber<T>(random);
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, Bytes>) {
    value = T{RandomText(random)};
  } else if constexpr (HasParts<T>) {
    std::apply(fill, value.Parts());
  } else if constexpr (IsTuple<T>) {
    std::apply(fill, value);
  } else if constexpr (IsOptional<T>) {
    if (random() % 3 != 0) value.emplace(RandomValue<typename T::value_type>(random));
  } else {
    while (random() % 3 != 0) value.push_back(RandomValue<typename T::value_type>(random));
  }
  return value;
}

template <typename T>
std::strong_ordering NaturalOrder(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::strong_order(a, b);
  } else if constexpr (std::is_integral_v<T> || detail::OneOf<T, std::string, Bytes>) {
    return a <=> b;
  } else if constexpr (HasParts<T>) {
    return NaturalOrder(T(a).Parts(), T(b).Parts());
  } else if constexpr (IsTuple<T>) {
    auto order = std::strong_ordering::equal;
    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
      ((order = std::is_eq(order) ? NaturalOrder(std::get<kAt>(a), std::get<kAt>(b)) : order), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
    return order;
  } else if constexpr (IsOptional<T>) {
    return a && b ? NaturalOrder(*a, *b) : a.has_value() <=> b.has_value();
  } else {
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(),
                                                  NaturalOrder<typename T::value_type>);
  }
}

// `bytes` cut short, extended or with a byte changed, or else noise.
inline std::string Damaged(std::string bytes, Random& random) {
  const auto roll = random() % 4;
  if (roll == 0) return RandomText(random);
  if (roll == 1 || bytes.empty()) return bytes + static_cast<char>(random() % 3);
  const std::size_t at = random() % bytes.size();
  if (roll == 2) return bytes.substr(0, at);
  bytes[at] = static_cast<char>(random() % 5 - 1);
  return bytes;
}

// Calls check<T>() for a spread of types.
void ForEachType(auto check) {
  [&]<typename... Ts>(std::type_identity<std::tuple<Ts...>>) {
    (check.template operator()<Ts>(), ...);
  }(std::type_identity<std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                  std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float,
                                  double, std::string, Bytes, Offer, Product, std::vector<bool>,
                                  std::vector<std::tuple<>>, std::vector<std::vector<std::string>>,
                                  std::optional<std::optional<std::vector<std::optional<float>>>>,
                                  std::tuple<std::string, std::string, std::int8_t>>>());
}

}  // namespace weir::test
