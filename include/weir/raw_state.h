#pragma once

// Keyed state as bytes. state.h has the same for C++ types.
//
// Every call acts on the backend's current key and namespace. A view that a call returns is valid
// until the next call on the backend or its handles, and may be an argument of that call.
//
// Declaring a state again yields the same state, or kIncompatible if the descriptors differ. The
// first declaration after a restore may change the TTL, the indexed fields and the value schema;
// values are then rewritten, by `migrate` if there is one, and else by the rules in
// docs/serializers.md.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/descriptor.h"
#include "weir/function_ref.h"
#include "weir/key_groups.h"
#include "weir/status.h"

namespace weir {

class Backend;
class KeyedList;
class KeyedMap;
class KeyedValue;

enum class WriteOutcome : std::uint8_t { kWritten, kUnchanged, kStale };

// Decides whether a write is worth making, from what is stored. The checks run in this order, and
// the first write of an entry passes them all.
struct RawWriteFilter {
  // The write is stale unless its event time is later than the last one that this clock accepted
  // for the entry. An unchanged write advances that time too. Filters that guard different fields
  // of one record use different clocks. Clearing the entry forgets its times.
  std::optional<std::uint8_t> clock;

  bool skip_equal_bytes = false;

  // Must not use the backend.
  std::function<Result<WriteOutcome>(std::string_view stored, std::string_view incoming)> judge;

  // Compares bytes only with a value that is in memory, so that the write reads no file for that.
  bool only_in_memory = false;
};

// What a read is about to ask for.
struct StateAddress {
  std::string_view key;
  std::string_view name_space;
  // Only for a map. Without it, the read is a scan from the map's start.
  std::optional<std::string_view> map_key;
  std::optional<KeyGroup> group;  // Only for KeyHash::kHost, which needs it.
};

// One value. It also serves the kinds kReducing and kAggregating.
class RawValueState {
 public:
  static Result<RawValueState> Declare(Backend& backend, const StateDescriptor& descriptor,
                                       const Migration& migrate = {});

  // A missing value is nullopt, which is not an error.
  Result<std::optional<std::string_view>> Get() const;

  Status Put(std::string_view value) const;

  // `event_time` is required if the filter has a clock.
  Result<WriteOutcome> Put(std::string_view value, const RawWriteFilter& filter,
                           std::optional<std::int64_t> event_time = {}) const;

  // The last event time that this clock of a write filter accepted for the value, if any.
  Result<std::optional<std::int64_t>> FilterTime(std::uint8_t clock) const;

  Status Clear() const;

  // Tells that these values are about to be read. Their waits for main memory, the disk and the
  // store then overlap, which pays for batches of a few dozen. It may wait for files itself. It
  // changes no state, nor the current key, and ignores addresses that are not this instance's. A
  // failure of the disk or the store is left for the next call to report.
  void Prefetch(std::span<const StateAddress> addresses) const;
  // The same in the empty namespace.
  void Prefetch(std::span<const std::string_view> keys) const;

  // Folds the values of the `sources` into that of the current namespace, and clears them. `merge`
  // must not use the backend. If it fails, nothing has changed.
  Status MergeNamespaces(std::span<const std::string> sources,
                         FunctionRef<Status(std::string& into, std::string_view from)> merge) const;

 private:
  explicit RawValueState(KeyedValue* state) : state_(state) {}
  KeyedValue* state_;
};

// A list, which may be larger than memory.
class RawListState {
 public:
  static Result<RawListState> Declare(Backend& backend, StateDescriptor descriptor,
                                      const Migration& migrate = {});

  // Reads nothing, and writes only the element.
  Status Append(std::string_view element) const;

  // Streams the elements in order until `visit` returns false. `visit` may use the backend; changes
  // that it makes to this list may or may not be seen.
  Status ForEach(FunctionRef<bool(std::string_view element)> visit) const;

  // Takes constant time.
  Status Clear() const;

  // As for a value. Of a long list, it takes the start.
  void Prefetch(std::span<const StateAddress> addresses) const;

  // Whether ForEach() would look at no file.
  Result<bool> IsInMemory() const;

  // Moves the elements of the `sources`, in that order, to the end of the current namespace's list.
  Status MergeNamespaces(std::span<const std::string> sources) const;

 private:
  explicit RawListState(KeyedList* state) : state_(state) {}
  KeyedList* state_;
};

// A map in the byte order of its keys, which may be larger than memory.
class RawMapState {
 public:
  using Visitor = FunctionRef<bool(std::string_view map_key, std::string_view value)>;

  static Result<RawMapState> Declare(Backend& backend, StateDescriptor descriptor,
                                     const Migration& migrate = {});

  Result<std::optional<std::string_view>> Get(std::string_view map_key) const;

  Status Put(std::string_view map_key, std::string_view value) const;
  Result<WriteOutcome> Put(std::string_view map_key, std::string_view value,
                           const RawWriteFilter& filter,
                           std::optional<std::int64_t> event_time = {}) const;

  // As with a filter of `skip_equal_bytes` and `only_in_memory`. It tells no outcome, and so can
  // wait for main memory together with the writes that follow.
  Status PutIfChanged(std::string_view map_key, std::string_view value) const;

  Status Remove(std::string_view map_key) const;

  // Streams the entries from `from` up to, but not including, `to`, until `visit` returns false.
  // `visit` may use the backend; changes that it makes to later entries may or may not be seen.
  Status ForEach(std::string_view from, std::optional<std::string_view> to, Visitor visit) const;
  Status ForEach(Visitor visit) const { return ForEach({}, std::nullopt, visit); }
  // The same entries, from the last to the first.
  Status ForEachBackwards(std::string_view from, std::optional<std::string_view> to,
                          Visitor visit) const;

  // Takes constant time.
  Status Clear() const;

  // As for a value.
  void Prefetch(std::span<const StateAddress> addresses) const;

 private:
  explicit RawMapState(KeyedMap* state) : state_(state) {}
  KeyedMap* state_;
};

}  // namespace weir
