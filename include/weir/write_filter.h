#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "weir/raw_state.h"
#include "weir/serializer.h"

namespace weir {

namespace detail {

[[gnu::cold]] Status UndecodableValue(const Schema& schema);

template <Serializable T>
Status DecodeStored(std::string_view bytes, T& out) {
  if (Decode(bytes, out)) [[likely]] {
    return {};
  }
  return UndecodableValue(SchemaOf<T>());
}

// Unlike ==, it needs no operator of the user's, and finds a NaN equal to itself.
template <Serializable T>
bool SameEncoding(const T& a, const T& b) {
  std::string a_bytes;
  std::string b_bytes;
  Encode(a, a_bytes);
  Encode(b, b_bytes);
  return a_bytes == b_bytes;
}

}  // namespace detail

// A RawWriteFilter for values of type T. Make it once, and pass it with each write:
//
//   const auto offers = WriteFilter<Item>().SkipStale().SkipUnchanged(&Item::price, &Item::stock);
template <Serializable T>
class WriteFilter {
 public:
  // Skips events that are not newer than the last one that the clock accepted.
  WriteFilter& SkipStale(std::uint8_t clock = 0) {
    raw_.clock = clock;
    return *this;
  }

  // Skips a write that changes no byte.
  WriteFilter& SkipUnchanged() {
    raw_.skip_equal_bytes = true;
    return *this;
  }

  // Skips a write that changes none of these fields.
  template <typename Struct, typename... Fields>
  WriteFilter& SkipUnchanged(Fields Struct::*... fields) {
    return SkipIf([=](const T& stored, const T& incoming) {
      return (detail::SameEncoding(stored.*fields, incoming.*fields) && ...);
    });
  }

  // Skips a write for which `predicate` holds, and counts it as `outcome`. The first one that holds
  // decides.
  WriteFilter& SkipIf(std::function<bool(const T& stored, const T& incoming)> predicate,
                      WriteOutcome outcome = WriteOutcome::kUnchanged) {
    raw_.judge = [earlier = std::move(raw_.judge), predicate = std::move(predicate), outcome](
                     std::string_view stored_bytes,
                     std::string_view incoming_bytes) -> Result<WriteOutcome> {
      if (earlier) {
        Result<WriteOutcome> verdict = earlier(stored_bytes, incoming_bytes);
        if (!verdict.ok() || *verdict != WriteOutcome::kWritten) return verdict;
      }
      T stored = T();
      T incoming = T();
      WEIR_RETURN_IF_ERROR(detail::DecodeStored(stored_bytes, stored));
      WEIR_RETURN_IF_ERROR(detail::DecodeStored(incoming_bytes, incoming));
      return predicate(stored, incoming) ? outcome : WriteOutcome::kWritten;
    };
    return *this;
  }

  const RawWriteFilter& raw() const { return raw_; }

 private:
  RawWriteFilter raw_;
};

}  // namespace weir
