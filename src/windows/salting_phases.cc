// What the two phases refuse, and the second phase. The first is ordinary windows.

#include <string>
#include <utility>

#include "base/error.h"
#include "state/descriptors.h"
#include "weir/salting.h"
#include "windows/window_store.h"

namespace weir {
namespace {

class SecondPhase final : public detail::RawCombinedWindows {
 public:
  explicit SecondPhase(WindowStore store) : store_(std::move(store)) {}

  Status Add(Window window, std::string_view partial) override {
    return store_.AsOneChange([&]() -> Status {
      const std::int64_t size = store_.options().shape.size;
      const WideTime start = StartOf(window, size);
      if (WindowAt(start, size) != window) {
        return Error(StatusCode::kInvalidArgument,
                     "windows {} have size {}, unlike that from {} to {}",
                     Quote(store_.options().owner), size, window.start, window.end);
      }
      const auto merge = [&](std::optional<std::string_view> stored) -> Result<std::string_view> {
        if (!stored) return partial;
        sum_ = *stored;
        WEIR_RETURN_IF_ERROR(store_.contents().merge(sum_, partial));
        return sum_;
      };
      WEIR_RETURN_IF_ERROR(store_.Enter(window));
      WEIR_ASSIGN_OR_RETURN(const bool is_new, store_.Add(merge));
      return is_new ? store_.timers().Register(DueTime(start, size)) : Status();
    });
  }

  Result<std::size_t> Fire(std::size_t limit) override {
    return store_.Fire([&](std::int64_t, Window window) { return store_.EmitAndClear(window); },
                       limit);
  }

 private:
  WindowStore store_;
  std::string sum_;
};

}  // namespace

Status CheckSaltable(const WindowOptions& options) {
  if (options.shape.kind == WindowShape::Kind::kSession) {
    return {StatusCode::kInvalidArgument,
            "sessions cannot be salted: where one ends depends on all events of its key, and a "
            "sub-key sees only some"};
  }
  if (options.allowed_lateness != 0) {
    return {StatusCode::kInvalidArgument,
            "windows with allowed lateness cannot be salted: a partial result that is given again "
            "would be counted twice"};
  }
  return {};
}

namespace detail {

Status CheckCombiner(bool is_combiner) {
  if (is_combiner) return {};
  return {StatusCode::kInvalidArgument,
          "the aggregate cannot be salted: it is not declared associative and commutative "
          "(kAssociativeAndCommutative), so its result may depend on the order of the events"};
}

Status CheckFirstPhase(const Backend& backend, const WindowOptions& options) {
  WEIR_RETURN_IF_ERROR(CheckSaltable(options));
  for (const StateDescriptor& state : backend.states()) {
    if (IsOperatorKind(state.kind) || IsTimerKind(state.kind) || BelongsToPhases(state)) continue;
    return Error(StatusCode::kInvalidArgument,
                 "the keys of this backend cannot be salted: {} {} depends on the order of a key's "
                 "events, and has no combiner to join its parts",
                 DescribeKind(state.kind), Quote(FullName(state)));
  }
  return {};
}

Result<std::unique_ptr<RawCombinedWindows>> RawCombinedWindows::Declare(
    Backend& backend, const WindowOptions& options, RawWindows::Contents contents) {
  WEIR_RETURN_IF_ERROR(CheckSaltable(options));
  WEIR_ASSIGN_OR_RETURN(WindowStore store,
                        WindowStore::Declare(backend, options, std::move(contents)));
  return std::make_unique<SecondPhase>(std::move(store));
}

}  // namespace detail
}  // namespace weir
