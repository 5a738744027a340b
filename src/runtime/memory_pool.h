#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/appetite.h"
#include "runtime/block_cache.h"
#include "runtime/gate.h"

namespace weir {

// Divides a budget among backends and their one block cache. Thread-safe.
//
// The cache takes what it needs, up to half. The rest is dealt out as quotas, and a backend that
// wants more takes it from those that gain less from theirs. A busy one then shrinks by itself. One
// that is silent is shrunk by whoever needs the memory, through its gate.
//
// Time here is the work of all backends together, so nothing depends on the speed of the machine.
class MemoryPool {
 public:
  // Whoever holds memory.
  class Tenant {
   public:
    virtual Gate& gate() = 0;
    // Frees memory, without waiting for a drain, and reports what is left. False if it is above
    // `bytes` for good. It is called on another's thread, through the gate, and must not throw.
    virtual bool GiveBack(std::size_t bytes) = 0;

   protected:
    ~Tenant() = default;
  };

  // A tenant's account. For whoever is inside the tenant's gate.
  class Share {
   public:
    Share(MemoryPool& pool, Tenant& tenant);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    void SetResident(std::size_t bytes);

    struct Grant {
      std::size_t now;       // What it may hold.
      std::size_t promised;  // Others give up the difference as it is needed.
    };
    // Reports the latest work and how much the tenant would like to hold. Most calls take no lock.
    Grant Settle(const Activity& activity, std::size_t wanted);

    // The part of the budget that matches its part of all work.
    std::size_t due() const {
      return static_cast<std::size_t>(appetite_.pace() * static_cast<double>(pool_.usable_));
    }

   private:
    friend class MemoryPool;
    bool IsIdle(std::uint64_t now) const { return now > idle_from_; }
    double Gain() const;

    MemoryPool& pool_;
    Tenant& tenant_;
    Appetite appetite_;
    std::int64_t work_until_asking_ = 0;

    // Others read these.
    std::atomic<std::size_t> resident_ = 0;
    std::atomic<std::size_t> wanted_ = 0;
    std::atomic<std::uint64_t> last_heard_;
    std::atomic<std::uint64_t> idle_from_ = 0;
    std::atomic<double> miss_gain_ = 0;
    std::atomic<double> pace_ = 0;
    std::atomic<bool> at_its_least_ = false;  // It has been shrunk as far as it goes.
    std::atomic<std::size_t> quota_ = 0;      // Changes only under the pool's mutex.
  };

  explicit MemoryPool(std::size_t capacity);

  std::size_t capacity() const { return capacity_; }
  std::size_t resident() const { return tenant_bytes_ + cache_->resident(); }
  const std::shared_ptr<BlockCache>& cache() const { return cache_; }

  void CheckInvariants() const;

 private:
  std::size_t BesideQuotas() const { return cache_->resident() + overhead_; }
  bool IsOverbooked() const { return quotas_ + BesideQuotas() > usable_ + usable_ / 128; }
  bool IsNearlyFull() const { return tenant_bytes_ + BesideQuotas() > usable_ - usable_ / 16; }
  void UpdateOverhead();
  bool Rebalance(Share& asker);
  std::size_t Take(Share& donor, std::size_t bytes);
  void AgeCache();
  void Collect(const Share& asker);

  const std::size_t capacity_;
  const std::size_t usable_;
  const std::shared_ptr<BlockCache> cache_;

  std::atomic<std::uint64_t> now_ = 0;
  std::atomic<std::size_t> tenant_bytes_ = 0;
  std::atomic<std::size_t> overhead_ = 0;  // What tenants hold and do not report.
  // When next to look for silent tenants above their quotas.
  std::atomic<std::uint64_t> next_collection_ = UINT64_MAX;
  std::atomic<std::size_t> quotas_ = 0;  // Changes only under the mutex.

  mutable std::mutex mutex_;
  std::vector<Share*> shares_;
  std::uint64_t cache_aged_at_ = 0;
};

}  // namespace weir
