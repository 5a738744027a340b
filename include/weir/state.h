#pragma once

// Keyed state of C++ types: thin templates over raw_state.h, whose rules hold here too. Stored
// bytes that are not a value of the type give kCorruption.

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weir/raw_state.h"
#include "weir/serializer.h"
#include "weir/write_filter.h"

namespace weir {

// The bytes of a key or namespace: backend.SetKey(Encoded(id)).
template <Serializable T>
std::string Encoded(const T& value) {
  std::string bytes;
  Encode(value, bytes);
  return bytes;
}

namespace detail {

// Keeps its buffer from call to call, so that a write allocates nothing.
class Encoder {
 public:
  template <Serializable T>
  std::string_view operator()(const T& value) const {
    bytes_.clear();
    Encode(value, bytes_);
    return bytes_;
  }

 private:
  mutable std::string bytes_;
};

template <Serializable T>
Result<std::optional<T>> DecodeFound(Result<std::optional<std::string_view>> found) {
  if (!found.ok()) return std::move(found).status();
  std::optional<T> value;
  if (*found) WEIR_RETURN_IF_ERROR(DecodeStored(**found, value.emplace(T())));
  return value;
}

// A visitor may return nothing if it never stops early.
template <typename Visitor, typename... Args>
bool Visit(Visitor& visit, Args&&... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<Visitor&, Args...>>) {
    visit(std::forward<Args>(arguments)...);
    return true;
  } else {
    return visit(std::forward<Args>(arguments)...);
  }
}

template <Serializable T>
Status MergeNamespaces(const RawValueState& raw, std::span<const std::string> sources,
                       const auto& merge) {
  return raw.MergeNamespaces(sources, [&](std::string& into, std::string_view from) -> Status {
    T sum = T();
    T part = T();
    WEIR_RETURN_IF_ERROR(DecodeStored(into, sum));
    WEIR_RETURN_IF_ERROR(DecodeStored(from, part));
    merge(sum, part);
    into = Encoded(sum);
    return {};
  });
}

}  // namespace detail

template <Serializable T>
class ValueState {
 public:
  static Result<ValueState> Declare(Backend& backend, StateDescriptor descriptor,
                                    const Migration& migrate = {}) {
    descriptor.kind = StateKind::kValue;
    descriptor.value_schema = SchemaOf<T>();
    WEIR_ASSIGN_OR_RETURN(auto raw, RawValueState::Declare(backend, descriptor, migrate));
    return ValueState(raw);
  }

  Result<std::optional<T>> Get() const { return detail::DecodeFound<T>(raw_.Get()); }

  Status Put(const T& value) const { return raw_.Put(encode_(value)); }

  Result<WriteOutcome> Put(const T& value, const WriteFilter<T>& filter,
                           std::optional<std::int64_t> event_time = {}) const {
    return raw_.Put(encode_(value), filter.raw(), event_time);
  }

  // Lets `change` edit the stored value, or T() if there is none, and puts the result.
  Result<WriteOutcome> Update(const std::invocable<T&> auto& change,
                              const WriteFilter<T>& filter = {},
                              std::optional<std::int64_t> event_time = {}) const {
    WEIR_ASSIGN_OR_RETURN(const auto stored, raw_.Get());
    T value = T();
    if (stored) WEIR_RETURN_IF_ERROR(detail::DecodeStored(*stored, value));
    change(value);
    return Put(value, filter, event_time);
  }

  Status Clear() const { return raw_.Clear(); }

  void Prefetch(std::span<const StateAddress> addresses) const { raw_.Prefetch(addresses); }
  void Prefetch(std::span<const std::string_view> keys) const { raw_.Prefetch(keys); }

 private:
  explicit ValueState(RawValueState raw) : raw_(raw) {}
  RawValueState raw_;
  detail::Encoder encode_;
};

template <Serializable T>
class ListState {
 public:
  static Result<ListState> Declare(Backend& backend, StateDescriptor descriptor,
                                   const Migration& migrate = {}) {
    descriptor.value_schema = SchemaOf<T>();
    WEIR_ASSIGN_OR_RETURN(auto raw, RawListState::Declare(backend, descriptor, migrate));
    return ListState(raw);
  }

  Status Append(const T& element) const { return raw_.Append(encode_(element)); }

  // `visit` returns false to stop, or returns nothing.
  Status ForEach(std::invocable<const T&> auto&& visit) const {
    Status decoded;
    T element = T();
    WEIR_RETURN_IF_ERROR(raw_.ForEach([&](std::string_view bytes) {
      decoded = detail::DecodeStored(bytes, element);
      return decoded.ok() && detail::Visit(visit, std::as_const(element));
    }));
    return decoded;
  }

  // The whole list at once.
  Result<std::vector<T>> Get() const {
    std::vector<T> elements;
    WEIR_RETURN_IF_ERROR(ForEach([&](const T& element) { elements.push_back(element); }));
    return elements;
  }

  Status Clear() const { return raw_.Clear(); }

  void Prefetch(std::span<const StateAddress> addresses) const { raw_.Prefetch(addresses); }

  Status MergeNamespaces(std::span<const std::string> sources) const {
    return raw_.MergeNamespaces(sources);
  }

 private:
  explicit ListState(RawListState raw) : raw_(raw) {}
  RawListState raw_;
  detail::Encoder encode_;
};

// Entries are in the order of K.
template <Serializable K, Serializable V>
class MapState {
 public:
  static Result<MapState> Declare(Backend& backend, StateDescriptor descriptor,
                                  const Migration& migrate = {}) {
    descriptor.map_key_schema = SchemaOf<K>();
    descriptor.value_schema = SchemaOf<V>();
    WEIR_ASSIGN_OR_RETURN(auto raw, RawMapState::Declare(backend, descriptor, migrate));
    return MapState(raw);
  }

  Result<std::optional<V>> Get(const K& key) const {
    return detail::DecodeFound<V>(raw_.Get(encode_key_(key)));
  }

  Status Put(const K& key, const V& value) const {
    return raw_.Put(encode_key_(key), encode_value_(value));
  }

  Result<WriteOutcome> Put(const K& key, const V& value, const WriteFilter<V>& filter,
                           std::optional<std::int64_t> event_time = {}) const {
    return raw_.Put(encode_key_(key), encode_value_(value), filter.raw(), event_time);
  }

  Status Remove(const K& key) const { return raw_.Remove(encode_key_(key)); }

  // From `from` up to, but not including, `to`. `visit` returns false to stop, or returns nothing.
  Status ForEach(const std::optional<K>& from, const std::optional<K>& to,
                 std::invocable<const K&, const V&> auto&& visit) const {
    return Scan(&RawMapState::ForEach, from, to, visit);
  }

  Status ForEachBackwards(const std::optional<K>& from, const std::optional<K>& to,
                          std::invocable<const K&, const V&> auto&& visit) const {
    return Scan(&RawMapState::ForEachBackwards, from, to, visit);
  }

  Status ForEach(std::invocable<const K&, const V&> auto&& visit) const {
    return ForEach(std::nullopt, std::nullopt, visit);
  }

  Status Clear() const { return raw_.Clear(); }

  // Map keys are given as Encoded() makes them.
  void Prefetch(std::span<const StateAddress> addresses) const { raw_.Prefetch(addresses); }

 private:
  using RawScan = Status (RawMapState::*)(std::string_view, std::optional<std::string_view>,
                                          RawMapState::Visitor) const;

  explicit MapState(RawMapState raw) : raw_(raw) {}

  Status Scan(RawScan scan, const std::optional<K>& from, const std::optional<K>& to,
              auto& visit) const {
    const std::string from_bytes = from ? Encoded(*from) : std::string();
    const std::string to_bytes = to ? Encoded(*to) : std::string();
    Status decoded;
    K key = K();
    V value = V();
    WEIR_RETURN_IF_ERROR((raw_.*scan)(
        from_bytes, to ? std::optional<std::string_view>(to_bytes) : std::nullopt,
        [&](std::string_view key_bytes, std::string_view value_bytes) {
          decoded = detail::DecodeStored(key_bytes, key);
          if (decoded.ok()) decoded = detail::DecodeStored(value_bytes, value);
          return decoded.ok() && detail::Visit(visit, std::as_const(key), std::as_const(value));
        }));
    return decoded;
  }

  RawMapState raw_;
  detail::Encoder encode_key_;
  detail::Encoder encode_value_;
};

// Folds the values that are added into one of the same type.
template <Serializable T>
class ReducingState {
 public:
  using Reduce = std::function<T(const T&, const T&)>;

  static Result<ReducingState> Declare(Backend& backend, StateDescriptor descriptor, Reduce reduce,
                                       const Migration& migrate = {}) {
    descriptor.kind = StateKind::kReducing;
    descriptor.value_schema = SchemaOf<T>();
    WEIR_ASSIGN_OR_RETURN(auto raw, RawValueState::Declare(backend, descriptor, migrate));
    return ReducingState(raw, std::move(reduce));
  }

  Result<std::optional<T>> Get() const { return detail::DecodeFound<T>(raw_.Get()); }

  Status Add(const T& value) const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<T> stored, Get());
    return raw_.Put(stored ? encode_(reduce_(*stored, value)) : encode_(value));
  }

  Status Clear() const { return raw_.Clear(); }

  void Prefetch(std::span<const StateAddress> addresses) const { raw_.Prefetch(addresses); }

  Status MergeNamespaces(std::span<const std::string> sources) const {
    return detail::MergeNamespaces<T>(raw_, sources,
                                      [&](T& sum, const T& part) { sum = reduce_(sum, part); });
  }

 private:
  ReducingState(RawValueState raw, Reduce reduce) : raw_(raw), reduce_(std::move(reduce)) {}
  RawValueState raw_;
  Reduce reduce_;
  detail::Encoder encode_;
};

// Folds inputs into an accumulator, which starts as Accumulator().
template <typename A>
concept Aggregate = Serializable<typename A::Accumulator> &&
                    requires(const A aggregate, typename A::Accumulator accumulator,
                             const typename A::Input& input) {
                      aggregate.Add(accumulator, input);
                      aggregate.Merge(accumulator, std::as_const(accumulator));
                      aggregate.Finish(std::as_const(accumulator));
                    };

template <Aggregate A>
class AggregatingState {
 public:
  using Accumulator = typename A::Accumulator;
  using Output = std::remove_cvref_t<decltype(std::declval<const A&>().Finish(Accumulator()))>;

  static Result<AggregatingState> Declare(Backend& backend, StateDescriptor descriptor,
                                          A aggregate = A(), const Migration& migrate = {}) {
    descriptor.kind = StateKind::kAggregating;
    descriptor.value_schema = SchemaOf<Accumulator>();
    WEIR_ASSIGN_OR_RETURN(auto raw, RawValueState::Declare(backend, descriptor, migrate));
    return AggregatingState(raw, std::move(aggregate));
  }

  Result<std::optional<Output>> Get() const {
    WEIR_ASSIGN_OR_RETURN(const auto stored, detail::DecodeFound<Accumulator>(raw_.Get()));
    return stored ? std::optional<Output>(aggregate_.Finish(*stored)) : std::nullopt;
  }

  Status Add(const typename A::Input& input) const {
    WEIR_ASSIGN_OR_RETURN(const auto stored, raw_.Get());
    Accumulator accumulator = Accumulator();
    if (stored) WEIR_RETURN_IF_ERROR(detail::DecodeStored(*stored, accumulator));
    aggregate_.Add(accumulator, input);
    return raw_.Put(encode_(accumulator));
  }

  Status Clear() const { return raw_.Clear(); }

  void Prefetch(std::span<const StateAddress> addresses) const { raw_.Prefetch(addresses); }

  Status MergeNamespaces(std::span<const std::string> sources) const {
    return detail::MergeNamespaces<Accumulator>(
        raw_, sources,
        [&](Accumulator& sum, const Accumulator& part) { aggregate_.Merge(sum, part); });
  }

 private:
  AggregatingState(RawValueState raw, A aggregate) : raw_(raw), aggregate_(std::move(aggregate)) {}
  RawValueState raw_;
  A aggregate_;
  detail::Encoder encode_;
};

}  // namespace weir
