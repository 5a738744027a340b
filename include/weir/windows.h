#pragma once

// Windows in event time, made of keyed state and timers. docs/windows.md has the rules.
//
//   backend.SetKey(key);
//   windows.Add(time, input);
//   backend.AdvanceClock(TimeDomain::kEventTime, watermark);
//   windows.Fire();
//
// Both calls change the current namespace, and Fire() the current key. A snapshot does not bring
// the watermark back: set it again after a restore, before the first event.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "weir/combiners.h"
#include "weir/function_ref.h"
#include "weir/state.h"

namespace weir {

// From `start` up to, but not including, `end`. A bound that int64 cannot hold is shown as
// INT64_MIN or INT64_MAX. It is also the namespace of a window's state.
struct Window {
  std::int64_t start = 0;
  std::int64_t end = 0;
  WEIR_FIELDS(Window, start, end);

  friend auto operator<=>(const Window&, const Window&) = default;
};

// Durations are positive, in the unit of the host's clock.
struct WindowShape {
  enum class Kind : std::uint8_t { kTumbling, kSliding, kSession };

  static WindowShape Tumbling(std::int64_t size) { return {Kind::kTumbling, size}; }
  static WindowShape Sliding(std::int64_t size, std::int64_t slide) {
    return {Kind::kSliding, size, slide};
  }
  static WindowShape Session(std::int64_t gap) { return {Kind::kSession, gap}; }

  Kind kind = Kind::kTumbling;
  std::int64_t size = 0;   // Of sessions, the gap.
  std::int64_t slide = 0;  // Of sliding windows only.
};

// They are fixed for the life of the state: others are refused with kIncompatible.
struct WindowOptions {
  std::string owner = "windows";  // Of all their states and timers. Nothing else may use it.
  WindowShape shape;

  // A window gives its result when the watermark reaches end - 1, and closes this much later. Each
  // event that joins it in between gives the whole result again.
  std::int64_t allowed_lateness = 0;

  // For restored accumulators or elements of another type. These alone may differ between runs.
  FieldChanges field_changes;
};

enum class Arrival : std::uint8_t {
  kAccepted,
  kLate,  // All its windows have closed. Nothing was stored, so the event is still the caller's.
};

// Takes the result of one window. It may use other state of the current key, but must not set the
// key or call the windows. If it fails, so do the call that fired it and the backend: the result
// comes again after a restore, and no snapshot goes without it.
template <typename T>
using WindowSink = std::function<Status(std::string_view key, Window window, const T& result)>;

// This namespace is not part of the contract.
namespace detail {

// The windows' logic, on bytes.
class RawWindows {
 public:
  enum class Role : std::uint8_t { kBuffer, kAggregate, kCombiner, kFirstPhase, kSecondPhase };

  struct Contents {
    Role role = Role::kBuffer;
    Schema schema;
    std::function<Status(std::string& into, std::string_view from)> merge;
    WindowSink<std::string_view> sink;  // Gets the accumulator. A buffer is in the current scope.
  };

  // Yields the accumulator with the event in it, or for a buffer the element.
  using Event = FunctionRef<Result<std::string_view>(std::optional<std::string_view> accumulator)>;

  static Result<std::unique_ptr<RawWindows>> Declare(Backend& backend, const WindowOptions& options,
                                                     Contents contents);
  static StateDescriptor DescribeContents(const WindowOptions& options, const Contents& contents);

  virtual ~RawWindows() = default;
  virtual Result<Arrival> Add(std::int64_t time, Event event) = 0;
  virtual Result<std::size_t> Fire(std::size_t limit) = 0;
  virtual std::uint64_t late_events() const = 0;
};

// The contents of windows that hold accumulators of A.
template <Aggregate A>
RawWindows::Contents Accumulators(RawWindows::Role role, const A& aggregate,
                                  WindowSink<typename A::Accumulator> sink) {
  using Accumulator = typename A::Accumulator;
  RawWindows::Contents contents{.role = role, .schema = SchemaOf<Accumulator>()};
  contents.merge = [aggregate](std::string& into, std::string_view from) -> Status {
    Accumulator sum = Accumulator();
    Accumulator part = Accumulator();
    WEIR_RETURN_IF_ERROR(DecodeStored(into, sum));
    WEIR_RETURN_IF_ERROR(DecodeStored(from, part));
    aggregate.Merge(sum, part);
    into.clear();
    Encode(sum, into);
    return {};
  };
  if (!sink) return contents;
  contents.sink = [sink = std::move(sink)](std::string_view key, Window window,
                                           std::string_view bytes) -> Status {
    Accumulator accumulator = Accumulator();
    WEIR_RETURN_IF_ERROR(DecodeStored(bytes, accumulator));
    return sink(key, window, accumulator);
  };
  return contents;
}

template <Aggregate A>
WindowSink<typename A::Accumulator> Finishing(
    const A& aggregate, WindowSink<typename AggregatingState<A>::Output> sink) {
  if (!sink) return nullptr;
  return [aggregate, sink = std::move(sink)](std::string_view key, Window window,
                                             const typename A::Accumulator& accumulator) {
    return sink(key, window, aggregate.Finish(accumulator));
  };
}

// Folds inputs into stored accumulators.
template <Aggregate A>
class Folder {
 public:
  explicit Folder(A aggregate) : aggregate_(std::move(aggregate)) {}

  Result<Arrival> Add(RawWindows& windows, std::int64_t time, const typename A::Input& input) {
    return windows.Add(time, [&](std::optional<std::string_view> old) -> Result<std::string_view> {
      typename A::Accumulator accumulator = typename A::Accumulator();
      if (old) WEIR_RETURN_IF_ERROR(DecodeStored(*old, accumulator));
      aggregate_.Add(accumulator, input);
      return encode_(accumulator);
    });
  }

 private:
  A aggregate_;
  Encoder encode_;
};

}  // namespace detail

// Windows that keep one accumulator each.
template <Aggregate A>
class AggregatingWindows {
 public:
  using Output = typename AggregatingState<A>::Output;

  static Result<AggregatingWindows> Declare(Backend& backend, const WindowOptions& options,
                                            WindowSink<Output> sink, A aggregate = A()) {
    auto contents = detail::Accumulators(
        Combiner<A> ? detail::RawWindows::Role::kCombiner : detail::RawWindows::Role::kAggregate,
        aggregate, detail::Finishing(aggregate, std::move(sink)));
    WEIR_ASSIGN_OR_RETURN(auto raw,
                          detail::RawWindows::Declare(backend, options, std::move(contents)));
    return AggregatingWindows(std::move(raw), std::move(aggregate));
  }

  // Adds an event of the current key. If one of its windows is due, the sink gets that at once.
  Result<Arrival> Add(std::int64_t time, const typename A::Input& input) {
    return folder_.Add(*raw_, time, input);
  }

  // Gives the sink what the watermark has made due, earliest end first, and removes what has
  // closed. Returns how many timers that took: if it is `limit`, more may be due. Events and
  // snapshots may come between calls, and change no result.
  Result<std::size_t> Fire(std::size_t limit = SIZE_MAX) { return raw_->Fire(limit); }

  // Since Declare().
  std::uint64_t late_events() const { return raw_->late_events(); }

 private:
  AggregatingWindows(std::unique_ptr<detail::RawWindows> raw, A aggregate)
      : raw_(std::move(raw)), folder_(std::move(aggregate)) {}
  std::unique_ptr<detail::RawWindows> raw_;
  detail::Folder<A> folder_;
};

// Windows that keep their elements, which may be more than memory holds. The sink reads them from
// a list that it must not change. They are in the order of arrival, unless sessions have merged.
template <Serializable T>
class BufferingWindows {
 public:
  static Result<BufferingWindows> Declare(Backend& backend, const WindowOptions& options,
                                          WindowSink<ListState<T>> sink) {
    auto list = std::make_shared<std::optional<ListState<T>>>();
    detail::RawWindows::Contents contents{.schema = SchemaOf<T>()};
    if (sink) {
      contents.sink = [list, sink = std::move(sink)](std::string_view key, Window window,
                                                     std::string_view) {
        return sink(key, window, **list);
      };
    }
    WEIR_ASSIGN_OR_RETURN(auto raw, detail::RawWindows::Declare(backend, options, contents));
    WEIR_ASSIGN_OR_RETURN(
        *list,
        ListState<T>::Declare(backend, detail::RawWindows::DescribeContents(options, contents)));
    return BufferingWindows(std::move(raw));
  }

  // These three are as in AggregatingWindows.
  Result<Arrival> Add(std::int64_t time, const T& element) {
    const std::string_view bytes = encode_(element);
    return raw_->Add(time, [&](auto) { return Result<std::string_view>(bytes); });
  }
  Result<std::size_t> Fire(std::size_t limit = SIZE_MAX) { return raw_->Fire(limit); }
  std::uint64_t late_events() const { return raw_->late_events(); }

 private:
  explicit BufferingWindows(std::unique_ptr<detail::RawWindows> raw) : raw_(std::move(raw)) {}
  std::unique_ptr<detail::RawWindows> raw_;
  detail::Encoder encode_;
};

}  // namespace weir
