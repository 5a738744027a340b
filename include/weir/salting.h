#pragma once

// Two-phase aggregation, for keys that are too hot for one instance. A sub-key is a key in another
// key group than its own, so the backends of the first phase need KeyHash::kHost.
//
//   For each event:       group = salter.Route(key);
//     on its instance:    backend.SetKey(key, group);  partial_windows.Add(time, input);
//   For each partial:     group = salter.Home(key);
//     on its instance:    backend.SetKey(key, group);  combined_windows.Add(window, partial);
//   For each watermark:   partial_windows.Fire() on all instances,
//     and then:           combined_windows.Fire().
//
// Results do not depend on the routes. So keys may be salted and unsalted at any moment, and no
// snapshot needs to know which were.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/key_groups.h"
#include "weir/metrics.h"
#include "weir/windows.h"

namespace weir {

struct SalterOptions {
  std::uint32_t sub_keys = 1;  // For each salted key. No more are used than there are instances.
  std::uint32_t parallelism = 1;
  std::uint32_t key_groups = 128;
};

// Picks the key group of each event. For one thread at a time; each sender may have its own.
class Salter {
 public:
  static Result<Salter> Create(const SalterOptions& options);

  void Salt(std::string_view key);
  void Unsalt(std::string_view key);

  // Takes the Backend::load() of all instances, and salts each key that has at least `share` of
  // their operations. Returns those keys, hottest first.
  std::vector<std::string> SaltHotKeys(std::span<const Load> loads, double share);

  // The key's own group: Xxh3KeyGroup().
  KeyGroup Home(std::string_view key) const;

  // Home(key), or for a salted key its sub-keys in turn, each on an instance of its own.
  KeyGroup Route(std::string_view key);

 private:
  struct Spread {
    std::vector<KeyGroup> groups;
    std::size_t next = 0;
  };

  explicit Salter(const SalterOptions& options) : options_(options) {}
  SalterOptions options_;
  std::map<std::string, Spread, std::less<>> salted_;
};

// Fails with the reason if such windows cannot be split: sessions, or any with allowed lateness.
Status CheckSaltable(const WindowOptions& options);

// This namespace is not part of the contract.
namespace detail {

Status CheckCombiner(bool is_combiner);
Status CheckFirstPhase(const Backend& backend, const WindowOptions& options);

class RawCombinedWindows {
 public:
  static Result<std::unique_ptr<RawCombinedWindows>> Declare(Backend& backend,
                                                             const WindowOptions& options,
                                                             RawWindows::Contents contents);
  virtual ~RawCombinedWindows() = default;
  virtual Status Add(Window window, std::string_view partial) = 0;
  virtual Result<std::size_t> Fire(std::size_t limit) = 0;
};

}  // namespace detail

// The first phase: windows of sub-keys.
template <Aggregate A>
class PartialWindows {
 public:
  // Refuses, with the reason, what CheckSaltable() does, an A that is no Combiner, and a backend
  // with other keyed state than that of the two phases. Only Fire() calls the sink, which here may
  // set the key.
  static Result<PartialWindows> Declare(Backend& backend, const WindowOptions& options,
                                        WindowSink<typename A::Accumulator> sink,
                                        A aggregate = A()) {
    WEIR_RETURN_IF_ERROR(detail::CheckCombiner(Combiner<A>));
    WEIR_RETURN_IF_ERROR(detail::CheckFirstPhase(backend, options));
    auto contents =
        detail::Accumulators(detail::RawWindows::Role::kFirstPhase, aggregate, std::move(sink));
    WEIR_ASSIGN_OR_RETURN(auto raw,
                          detail::RawWindows::Declare(backend, options, std::move(contents)));
    return PartialWindows(std::move(raw), std::move(aggregate));
  }

  // These three are as in AggregatingWindows.
  Result<Arrival> Add(std::int64_t time, const typename A::Input& input) {
    return folder_.Add(*raw_, time, input);
  }
  Result<std::size_t> Fire(std::size_t limit = SIZE_MAX) { return raw_->Fire(limit); }
  std::uint64_t late_events() const { return raw_->late_events(); }

 private:
  PartialWindows(std::unique_ptr<detail::RawWindows> raw, A aggregate)
      : raw_(std::move(raw)), folder_(std::move(aggregate)) {}
  std::unique_ptr<detail::RawWindows> raw_;
  detail::Folder<A> folder_;
};

// The second phase. It takes the same options as the first, and may share its backends.
template <Aggregate A>
class CombinedWindows {
 public:
  using Output = typename AggregatingState<A>::Output;

  static Result<CombinedWindows> Declare(Backend& backend, const WindowOptions& options,
                                         WindowSink<Output> sink, A aggregate = A()) {
    WEIR_RETURN_IF_ERROR(detail::CheckCombiner(Combiner<A>));
    auto contents = detail::Accumulators(detail::RawWindows::Role::kSecondPhase, aggregate,
                                         detail::Finishing(aggregate, std::move(sink)));
    WEIR_ASSIGN_OR_RETURN(
        auto raw, detail::RawCombinedWindows::Declare(backend, options, std::move(contents)));
    return CombinedWindows(std::move(raw));
  }

  // Takes what the sink of the first phase got for the current key. A partial is never late.
  Status Add(Window window, const typename A::Accumulator& partial) {
    return raw_->Add(window, encode_(partial));
  }

  // As in AggregatingWindows.
  // REQUIRES: every instance of the first phase has fired all that is due at this backend's
  // watermark, and those partials have been added.
  Result<std::size_t> Fire(std::size_t limit = SIZE_MAX) { return raw_->Fire(limit); }

 private:
  explicit CombinedWindows(std::unique_ptr<detail::RawCombinedWindows> raw)
      : raw_(std::move(raw)) {}
  std::unique_ptr<detail::RawCombinedWindows> raw_;
  detail::Encoder encode_;
};

}  // namespace weir
