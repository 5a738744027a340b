#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "hot/disk_gauge.h"
#include "hot/storage.h"
#include "serializers/key_hash.h"
#include "skew/load_tracker.h"
#include "state/clocks.h"
#include "state/locator.h"
#include "state/read_ahead.h"
#include "state/write_queue.h"
#include "weir/descriptor.h"
#include "weir/metrics.h"

namespace weir {

// How the keys of an instance find their groups.
struct KeyGrouping {
  KeyHash hash = KeyHash::kXxh3;
  std::uint32_t groups = 1;
  std::optional<FlinkKeyType> flink_type;
};

// What the states of one instance share.
struct StateContext {
  Storage& storage;
  KeyGroupRange groups;
  KeyGrouping grouping;
  LoadTracker load;
  Locator locator;
  bool has_key = false;
  Clocks clocks;
  std::uint64_t bytes_accepted = 0;
  RowWrites row_writes{storage};  // Apply them before the storage is frozen for a snapshot.
  ReadAhead read_ahead;

  // Free for any use that calls no code of the application.
  Locator spare_locator;
  std::string scratch;
};

// kLimitExceeded, for a "key", "value" or the like.
[[gnu::cold]] Status TooLarge(std::string_view what, std::size_t size, std::size_t limit);

// The part that all kinds of keyed state and timer queues have in common.
class KeyedState {
 public:
  KeyedState(StateContext& context, StateDescriptor descriptor, bool has_filter_times);
  KeyedState(const KeyedState&) = delete;
  KeyedState& operator=(const KeyedState&) = delete;
  virtual ~KeyedState() = default;

  const StateDescriptor& descriptor() const { return descriptor_; }
  const StateMetrics& metrics() const { return metrics_; }
  bool has_filter_times() const { return has_filter_times_; }

  // REQUIRES: stored rows mean the same under both descriptors.
  void Amend(StateDescriptor descriptor) { descriptor_ = std::move(descriptor); }

  // The object stays, so that its handles can fail cleanly.
  void MarkDropped() { dropped_ = true; }

 protected:
  // Every call of a handle runs in here.
  template <typename Body>
  [[gnu::always_inline]] auto Call(const Body& body) {
    return storage_.Call(body);
  }

  Status CheckOpen() const { return storage_.status().ok() && !dropped_ ? Status() : Refusal(); }

  Status CheckKeyIsSet() const { return context_.has_key ? CheckOpen() : Refusal(); }

  // These are in prefetch.cc. The first is all of a handle's call.
  template <typename Address>
  void PrefetchAll(std::span<const Address> addresses, const auto& hash_of);
  template <typename Address>
  Status PrefetchFromFiles(std::span<const Address> addresses, const auto& hash_of);

  // Starts an operation on the current key.
  Status Begin() {
    WEIR_RETURN_IF_ERROR(Admit());
    return context_.row_writes.Apply();
  }

  // Starts a write of `value`, and of `extra_bytes` of a map key.
  Status BeginWrite(std::string_view value, std::size_t extra_bytes = 0) {
    WEIR_RETURN_IF_ERROR(AdmitWrite(value, extra_bytes));
    return context_.row_writes.Apply();
  }

  // These two are the same, but leave earlier writes in their queue.
  Status Admit() {
    if (!storage_.status().ok() || dropped_ || !context_.has_key) [[unlikely]] {
      return Refusal();
    }
    context_.load.CountOperation(context_.locator);
    return {};
  }

  Status AdmitWrite(std::string_view value, std::size_t extra_bytes = 0) {
    WEIR_RETURN_IF_ERROR(Admit());
    if (value.size() > kMaxValueBytes)
      return InState(TooLarge("value", value.size(), kMaxValueBytes));
    if (ttl() && Stamp() == ClockTimes::kUnset) return ClockIsUnset();
    offered_ = context_.locator.key().size() + extra_bytes + value.size();
    context_.load.CountBytes(context_.locator, offered_);
    return {};
  }

  bool FitsQueue(std::size_t bytes) const {
    return context_.locator.size() + bytes <= kMaxQueuedBytes;
  }
  // A write under a TTL needs the clocks as they are now.
  bool MayQueue(std::size_t bytes) const { return !ttl() && FitsQueue(bytes); }

  // Room is made last, because the value may have pointed into the storage.
  Status EndWrite() {
    CountWritten(offered_);
    return storage_.MakeRoom();
  }
  void CountWritten(std::size_t bytes) {
    ++metrics_.written;
    context_.bytes_accepted += bytes;
  }

  const std::optional<Ttl>& ttl() const { return descriptor_.ttl; }
  bool RefreshesOnRead() const { return ttl() && ttl()->refresh_on_read; }
  std::int64_t Stamp() const { return context_.clocks.Stamp(*ttl()); }
  Cutoff cutoff() const { return context_.clocks.expiry.CutoffOf(ttl()); }

  // Nullopt if it is absent or expired.
  Result<std::optional<Row>> ParseLive(std::string_view bytes) {
    if (bytes.empty()) return std::nullopt;
    const std::optional<Row> row = Row::Parse(bytes);
    if (!row || row->stamped() != ttl().has_value()) return Malformed();
    if (row->stamped() && cutoff().Expires(row->stamp)) return std::nullopt;
    return row;
  }
  Result<std::optional<Row>> ReadLive(const RowKey& key) {
    std::string_view bytes;
    WEIR_RETURN_IF_ERROR(storage_.Get(space_, key, bytes));
    return ParseLive(bytes);
  }

  // Calls `visit` with the spare locator set to each of the namespaces once, except the current
  // one.
  Status ForEachSource(std::span<const std::string> sources, FunctionRef<Status(Locator&)> visit);

  [[gnu::cold]] Status InState(const Status& failure) const;
  [[gnu::cold]] Status Malformed();

  StateContext& context_;
  Storage& storage_;
  const StateId id_;
  const Space& space_;
  bool has_filter_times_;
  StateMetrics metrics_;

 private:
  [[gnu::cold]] Status Refusal() const;
  [[gnu::cold]] Status ClockIsUnset() const;

  bool dropped_ = false;
  std::size_t offered_ = 0;
  StateDescriptor descriptor_;
  DiskGauge gauge_;
};

}  // namespace weir
