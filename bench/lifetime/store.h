#pragma once

// What the long-running job needs of a state backend, at any parallelism.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "weir/function_ref.h"

namespace weir::bench::lifetime {

inline constexpr std::uint32_t kKeyGroups = 128;

enum Value : std::uint8_t { kProfile, kFeed, kSession, kValues };
enum Queue : std::uint8_t { kSessionEnds, kJoinEnds, kWindowEnds, kQueues };

struct Setup {
  std::uint32_t parallelism = 0;
  std::size_t memory = 0;  // For all instances together.
  std::int64_t ttl = 0;    // Of what MarkSeen() writes.
};

struct Bytes {
  std::uint64_t written = 0;   // Since the last snapshot.
  std::uint64_t uploaded = 0;  // For this one.
  std::uint64_t on_disk = 0;   // A file counts for each instance that holds it.
};

class Store {
 public:
  using Visit = FunctionRef<void(std::string_view value)>;

  virtual ~Store() = default;

  virtual void SetKey(std::uint64_t key) = 0;

  virtual std::optional<std::string_view> Get(Value state) = 0;
  virtual void Put(Value state, std::string_view value) = 0;
  virtual void PutIfChanged(Value state, std::string_view value) = 0;
  virtual void Clear(Value state) = 0;

  // A map from times to records.
  virtual void AddToJoin(std::int64_t time, std::string_view record) = 0;
  virtual void ReadJoin(Visit visit) = 0;
  virtual void RemoveFromJoin(std::int64_t time) = 0;

  // A list of records of one size.
  virtual void AddToWindow(std::string_view record) = 0;
  virtual void EmptyWindow(std::size_t record_bytes, Visit visit) = 0;

  // Returns whether the key had been seen within the TTL, and if not, marks it.
  virtual bool MarkSeen() = 0;

  virtual void Register(Queue queue, std::int64_t time) = 0;
  virtual void Delete(Queue queue, std::int64_t time) = 0;
  // Sets both clocks, and calls `on_timer` with each due timer's key as the current one.
  virtual void Advance(std::int64_t now, FunctionRef<void(Queue, std::int64_t time)> on_timer) = 0;

  // Afterwards compaction catches up, as it would until the next one.
  virtual Bytes TakeSnapshot() = 0;
  // From the last snapshot.
  virtual void Rescale(std::uint32_t parallelism) = 0;
  // Rewrites all files, and returns what remains.
  virtual std::uint64_t CompactedBytes() = 0;
};

std::unique_ptr<Store> OpenWeir(const Setup& setup);
std::unique_ptr<Store> OpenRocksDb(const Setup& setup);

}  // namespace weir::bench::lifetime
