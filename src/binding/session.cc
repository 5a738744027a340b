#include "binding/session.h"

#include <tuple>

namespace weir::binding {
namespace {

template <typename Handle>
Result<StateHandle> AsHandle(const Result<Handle>& declared) {
  if (!declared.ok()) return declared.status();
  return *declared;
}

Result<StateHandle> DeclareByKind(Backend& backend, const StateDescriptor& state,
                                  const Migration& migrate) {
  switch (state.kind) {
    case StateKind::kList:
      return AsHandle(RawListState::Declare(backend, state, migrate));
    case StateKind::kMap:
      return AsHandle(RawMapState::Declare(backend, state, migrate));
    case StateKind::kEventTimers:
      return AsHandle(TimerQueue::Declare(backend, state, TimeDomain::kEventTime));
    case StateKind::kProcessingTimers:
      return AsHandle(TimerQueue::Declare(backend, state, TimeDomain::kProcessingTime));
    case StateKind::kSplitList:
      return AsHandle(OperatorListState::Declare(backend, state, Redistribution::kSplit, migrate));
    case StateKind::kUnionList:
      return AsHandle(OperatorListState::Declare(backend, state, Redistribution::kUnion, migrate));
    case StateKind::kBroadcastMap:
      return AsHandle(BroadcastState::Declare(backend, state, migrate));
    default:
      return AsHandle(RawValueState::Declare(backend, state, migrate));
  }
}

}  // namespace

Result<std::unique_ptr<Session>> Session::Open(const BackendOptions& options,
                                               const RestoreSource* source) noexcept {
  PrepareThreadToThrow();
  return Catch([&]() -> Result<std::unique_ptr<Session>> {
    WEIR_ASSIGN_OR_RETURN(auto backend, source != nullptr ? Backend::Restore(options, *source)
                                                          : Backend::Open(options));
    return std::make_unique<Session>(std::move(backend));
  });
}

void Session::FailIfBrokenOff(const Status& failure) noexcept {
  const StatusCode code = failure.code();
  if (code == StatusCode::kOutOfMemory || code == StatusCode::kInternal) Fail(failure);
}

void Session::Fail(const Status& cause) noexcept {
  if (!std::exchange(usable_, false)) return;
  cause_ = cause;
  std::ignore = Catch([&] {
    backend_->Fail(cause);
    return Status();
  });
}

void Session::Close() noexcept {
  usable_ = false;
  cause_ = {};
  std::ignore = Catch([&] {
    backend_->Close();
    return Status();
  });
}

Status Session::status() const noexcept {
  if (usable_) return {};
  return Catch([&] {
    if (cause_.ok()) return Status(StatusCode::kCancelled, "the backend is closed");
    return cause_.WithContext("restore from a snapshot, since this backend has failed");
  });
}

Result<DeclaredState*> Session::Declare(const StateDescriptor& descriptor,
                                        const Migration& migrate) {
  WEIR_ASSIGN_OR_RETURN(const StateHandle handle, DeclareByKind(*backend_, descriptor, migrate));
  DeclaredState*& state = by_name_[{descriptor.owner, descriptor.name}];
  if (state == nullptr) state = &states_.emplace_back(DeclaredState{*this, states_.size(), handle});
  return state;
}

Status Session::Drop(const std::string& owner, const std::string& name) {
  WEIR_RETURN_IF_ERROR(backend_->DropState(owner, name));
  by_name_.erase({owner, name});
  return {};
}

DeclaredState* Session::Find(const std::string& owner, const std::string& name) const {
  const auto state = by_name_.find({owner, name});
  return state != by_name_.end() ? state->second : nullptr;
}

std::optional<StateDescriptor> Session::Describe(std::string_view owner,
                                                 std::string_view name) const {
  for (StateDescriptor& state : backend_->states()) {
    if (state.owner == owner && state.name == name) return std::move(state);
  }
  return std::nullopt;
}

StateMetrics SumOfStates(const Metrics& metrics) {
  StateMetrics sum;
  for (const StateMetrics& state : metrics.states) {
    sum.written += state.written;
    sum.skipped_unchanged += state.skipped_unchanged;
    sum.skipped_stale += state.skipped_stale;
  }
  return sum;
}

}  // namespace weir::binding
