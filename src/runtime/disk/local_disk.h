#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "runtime/disk/deadlines.h"
#include "runtime/disk/disk_use.h"
#include "runtime/thread_pool.h"

namespace weir {

// Keeps the accounts of a disk that backends share, and decides which of their files come and go.
// Thread-safe.
class LocalDisk {
 public:
  static constexpr std::uint64_t kNoLimit = UINT64_MAX;

  // A file that is also stored elsewhere. The disk calls it under its own lock.
  class Tenant {
   public:
    enum class Want { kNothing, kTail, kRest };
    struct Standing {
      std::uint64_t size = 0;
      std::uint64_t tail = 0;
      std::uint64_t charged = 0;
      std::uint64_t reads = 0;   // Of late.
      std::uint64_t misses = 0;  // Those of them that went to the store.
      bool may_leave = false;
      Want want = Want::kNothing;
      const void* stepper = nullptr;  // Who runs its fetches, if no thread is to.
    };

    virtual Standing standing() const = 0;
    virtual void ForgetHalfOfTheReads() = 0;
    // Its bytes go with the result. Null if it has to stay after all.
    virtual std::shared_ptr<void> Leave() = 0;
    // Claims the next piece of what it wants, and ends with FetchEnded(). A stepper gets it to run,
    // and else it goes to one of the transfers(). Nullopt if that fails.
    virtual std::optional<std::function<void()>> StartFetch() = 0;

   protected:
    ~Tenant() = default;
  };

  explicit LocalDisk(std::uint64_t limit = kNoLimit);

  bool is_limited() const { return limit_ != kNoLimit; }
  std::uint64_t limit() const { return limit_; }
  std::uint64_t used() const;
  // What cannot leave.
  std::uint64_t pinned() const;

  // Makes room by letting the least read files go. If none can, it waits until the deadline, and is
  // then false. The last sixteenth is only for snapshots, since it takes one to make more room.
  bool Charge(std::uint64_t bytes, DiskUse use, Deadlines::Clock::time_point deadline = {},
              const std::stop_token& cancel = {});
  void Refund(std::uint64_t bytes);

  // Null unless the bytes fit this part of the limit, beside all that is pinned or promised. They
  // count as promised while the result is held.
  std::shared_ptr<void> Promise(double bytes, double part_of_limit);

  void Add(Tenant& tenant);
  void Remove(Tenant& tenant);
  void FetchEnded(Tenant& tenant);
  // Call it when a tenant may leave that could not.
  void WakeWaiters();
  // The same, and for one that may want more, or deserve it sooner.
  void Reconsider();

  // Runs the next fetch of this stepper's tenants. False if there is none.
  bool Step(const void* stepper);

  // They wait for the network, so there are more of them than cores.
  ThreadPool& transfers() { return transfers_; }
  Deadlines& deadlines() { return deadlines_; }

 private:
  struct Seen {
    Tenant* tenant;
    Tenant::Standing file;
  };

  std::vector<Seen> LookAtAll() const;
  std::uint64_t Pinned() const;
  bool FindColdest();
  std::vector<Tenant*> PlanFetches(const void* stepper) const;
  std::optional<std::function<void()>> Start(Tenant& tenant);
  void Schedule();

  const std::uint64_t limit_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t used_ = 0;
  double promised_ = 0;
  std::vector<Tenant*> tenants_;
  std::vector<Tenant*> fetching_;  // Once for each fetch that runs.
  // A look at all tenants serves for many choices. The next of each is at the back.
  std::vector<Tenant*> to_fetch_;
  std::vector<Tenant*> to_evict_;
  Deadlines deadlines_;
  ThreadPool transfers_;
};

}  // namespace weir
