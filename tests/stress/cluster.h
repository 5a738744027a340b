#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "backend/seams.h"
#include "stress/basics.h"
#include "stress/world.h"
#include "weir/operator_state.h"
#include "weir/timers.h"
#include "weir/windows.h"

namespace weir::stress {

// What a seed fixes for all runs of its job.
struct JobShape {
  static JobShape Draw(Random& random);

  std::uint32_t key_groups = 0;
  std::uint32_t keys = 0;
  std::uint32_t largest_value = 0;
  WindowShape windows;
  std::array<std::uint32_t, 9> weights{};  // Of the kinds of step.
  bool serves_first = false;
  bool limits_disk = false;
};

// The instances of one run of the job, beside their model. A failed call throws a Failure, after
// which the two no longer agree. A wrong answer throws a Violation.
class Cluster {
 public:
  // Draws its parallelism, clocks, budget and TTL. Without a source, `world` must be empty.
  Cluster(const JobShape& shape, World world, const RestoreSource* source,
          const std::string& directory, Seams seams, std::uint64_t seed);

  const World& world() const { return world_; }
  std::uint64_t evictions() const;

  // One event, watermark or change of operator state.
  void Step();
  // One piece of what the backends' threads would do, or a call that waits for them.
  void StepBackground();

  std::vector<PendingCut> Freeze();

  // Compares every entry with the model.
  void CheckEntries();
  // Does so too, and then fires all timers and windows.
  void CheckToTheEnd();

 private:
  struct Instance {
    std::unique_ptr<Backend> backend;
    RawValueState value;
    RawListState list;
    RawMapState map;
    ReducingState<std::int64_t> reducing;
    AggregatingState<Sum<std::int64_t>> aggregating;
    std::array<TimerQueue, 2> timers;  // By domain.
    AggregatingWindows<Sum<std::int64_t>> windows;
    OperatorListState split_list;
    OperatorListState union_list;
    BroadcastState broadcast;
  };
  using Scope = test::ModelScope;

  Instance Declare(std::unique_ptr<Backend> backend, std::int64_t now);
  void Redistribute(std::uint32_t parallelism);
  void CheckOperatorState();
  void CheckInvariants() const;
  void ChangeOperatorState();
  void PileUpRuns();
  void AdvanceClocks();
  void AdvanceTo(std::size_t instance, std::int64_t time);

  // These are in keyed_steps.cc.
  std::string RandomName(std::uint32_t choices);
  std::string RandomValue();
  RawWriteFilter RandomFilter();
  Instance& Enter(const Scope& scope);
  std::set<test::ModelTimer>& TimersOf(std::size_t domain);
  void UseValue(const Scope& scope);
  void UseList(const Scope& scope);
  void UseMap(const Scope& scope);
  void UseSums(const Scope& scope);
  void UseTimers(const Scope& scope);
  void UseWindows(const Scope& scope);
  void AddBallast();
  void Fire(std::size_t number, std::size_t limit);
  Status OnWindow(std::string_view key, Window window, std::int64_t sum);

  const JobShape shape_;
  const bool threads_;
  World world_;
  Random random_;
  const bool clocks_differ_ = random_.OneIn(2);
  const bool time_may_end_ = random_.OneIn(4);
  std::vector<Instance> instances_;
};

}  // namespace weir::stress
