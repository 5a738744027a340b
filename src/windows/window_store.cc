#include "windows/window_store.h"

#include <utility>

#include "base/error.h"

namespace weir {
namespace {

using WindowRole = RawWindows::Role;
using ShapeKind = WindowShape::Kind;

// A window reads all its panes, even empty ones. Past this many, that costs a key with few events
// more than the panes save.
constexpr std::int64_t kMaxPanes = 16;
constexpr std::int64_t kMaxWindowsPerEvent = 10'000'000;

// The host data of every state says how to read it, beginning with the format's version.
constexpr std::string_view kWholeLayout = "windows 1: ";
constexpr std::string_view kPhaseLayout = "salted windows 1: ";

std::string Layout(const WindowOptions& options, WindowRole role) {
  const WindowShape& shape = options.shape;
  std::string text(role == WindowRole::kFirstPhase || role == WindowRole::kSecondPhase
                       ? kPhaseLayout
                       : kWholeLayout);
  text += shape.kind == ShapeKind::kSliding
              ? fmt::format("sliding {}/{}", shape.size, shape.slide)
              : fmt::format("{} {}", shape.kind == ShapeKind::kSession ? "session" : "tumbling",
                            shape.size);
  text += fmt::format(", lateness {}", options.allowed_lateness);
  if (role == WindowRole::kBuffer) text += ", buffered";
  if (UsesPanes(options, role)) text += ", in panes";
  return text;
}

StateDescriptor DescribeState(const WindowOptions& options, WindowRole role,
                              std::string_view name) {
  return {.owner = options.owner,
          .name = (role == WindowRole::kSecondPhase ? "combined-" : "") + std::string(name),
          .namespace_schema = SchemaOf<Window>(),
          .host_data = Layout(options, role)};
}

Status Validate(const WindowOptions& options) {
  const WindowShape& shape = options.shape;
  if (shape.size <= 0) {
    return Error(StatusCode::kInvalidArgument, "the {} must be positive, not {}",
                 shape.kind == ShapeKind::kSession ? "gap" : "size", shape.size);
  }
  if (options.allowed_lateness < 0) {
    return Error(StatusCode::kInvalidArgument,
                 "the allowed lateness must not be negative, but is {}", options.allowed_lateness);
  }
  if (shape.kind != ShapeKind::kSliding) return {};
  if (shape.slide <= 0) {
    return Error(StatusCode::kInvalidArgument, "the slide must be positive, not {}", shape.slide);
  }
  if (shape.size / shape.slide > kMaxWindowsPerEvent) {
    return Error(StatusCode::kLimitExceeded,
                 "size {} and slide {} put each event into {} windows; the limit is {}", shape.size,
                 shape.slide, shape.size / shape.slide, kMaxWindowsPerEvent);
  }
  return {};
}

// Timers and accumulators of another shape would give wrong results, or never be removed.
Status CheckRestored(const Backend& backend, const StateDescriptor& declared) {
  for (const StateDescriptor& stored : backend.states()) {
    if (stored.owner == declared.owner && stored.host_data != declared.host_data) {
      return Error(
          StatusCode::kIncompatible, "state {} was made for {}, not for {}", Quote(stored.name),
          stored.host_data.empty() ? "another use" : "'" + Printable(stored.host_data) + "'",
          "'" + declared.host_data + "'");
    }
  }
  return {};
}

}  // namespace

bool UsesPanes(const WindowOptions& options, WindowRole role) {
  const WindowShape& shape = options.shape;
  return role != WindowRole::kBuffer && role != WindowRole::kAggregate &&
         shape.kind == ShapeKind::kSliding && options.allowed_lateness == 0 &&
         shape.size % shape.slide == 0 && shape.size > shape.slide &&
         shape.size / shape.slide <= kMaxPanes;
}

bool BelongsToPhases(const StateDescriptor& state) {
  return state.host_data.starts_with(kPhaseLayout);
}

StateDescriptor RawWindows::DescribeContents(const WindowOptions& options,
                                             const Contents& contents) {
  StateDescriptor state = DescribeState(options, contents.role, "contents");
  state.kind = contents.role == WindowRole::kBuffer ? StateKind::kList : StateKind::kAggregating;
  state.value_schema = contents.schema;
  state.field_changes = options.field_changes;
  return state;
}

WindowStore::WindowStore(Backend& backend, WindowOptions options, RawWindows::Contents contents,
                         TimerQueue timers)
    : backend_(&backend),
      options_(std::move(options)),
      contents_(std::move(contents)),
      timers_(timers) {}

Result<WindowStore> WindowStore::Declare(Backend& backend, const WindowOptions& options,
                                         RawWindows::Contents contents) {
  const std::string context = "windows " + Quote(options.owner);
  if (!contents.sink) return Error(StatusCode::kInvalidArgument, "{}: the sink is empty", context);
  WEIR_RETURN_IF_ERROR(Validate(options).WithContext(context));
  const StateDescriptor state = RawWindows::DescribeContents(options, contents);
  WEIR_RETURN_IF_ERROR(CheckRestored(backend, state).WithContext(context));

  WEIR_ASSIGN_OR_RETURN(
      const TimerQueue timers,
      TimerQueue::Declare(backend, DescribeState(options, contents.role, "timers"),
                          TimeDomain::kEventTime));
  WindowStore store(backend, options, std::move(contents), timers);
  if (state.kind == StateKind::kList) {
    WEIR_ASSIGN_OR_RETURN(store.buffers_, RawListState::Declare(backend, state));
  } else {
    WEIR_ASSIGN_OR_RETURN(store.accumulators_, RawValueState::Declare(backend, state));
  }
  return store;
}

StateDescriptor WindowStore::Describe(std::string_view name, Schema value_schema) const {
  StateDescriptor state = DescribeState(options_, contents_.role, name);
  state.value_schema = std::move(value_schema);
  return state;
}

Result<Window> WindowStore::CurrentWindow() const {
  Window window;
  WEIR_RETURN_IF_ERROR(detail::DecodeStored(backend_->name_space(), window));
  return window;
}

Result<std::size_t> WindowStore::Fire(FunctionRef<Status(std::int64_t, Window)> on_timer,
                                      std::size_t limit) const {
  if (!Reached(INT64_MIN)) {
    WEIR_RETURN_IF_ERROR(timers_.Peek().status());  // A failed backend must still say so.
    return std::size_t{0};
  }
  const auto in_its_window = [&](std::int64_t time) -> Status {
    WEIR_ASSIGN_OR_RETURN(const Window window, CurrentWindow());
    return on_timer(time, window);
  };
  return AsOneChange([&] { return timers_.Fire(in_its_window, limit); });
}

Status WindowStore::Enter(Window window) const {
  using Codec = detail::Codec<Window>;
  detail::FixedBuffer<Codec::kSize> name_space;
  Codec::Write(window, name_space);
  return backend_->SetNamespace({name_space.bytes.data(), name_space.size});
}

Result<bool> WindowStore::Add(RawWindows::Event event) const {
  if (accumulators_) return Accumulate(*accumulators_, event);
  WEIR_ASSIGN_OR_RETURN(const std::string_view element, event(std::nullopt));
  WEIR_RETURN_IF_ERROR(buffers_->Append(element));
  return true;  // Registering a timer again is cheaper than reading the list.
}

Result<bool> WindowStore::IsEmpty() const {
  if (accumulators_) {
    WEIR_ASSIGN_OR_RETURN(const auto stored, accumulators_->Get());
    return !stored;
  }
  bool empty = true;
  WEIR_RETURN_IF_ERROR(buffers_->ForEach([&](std::string_view) { return empty = false; }));
  return empty;
}

Status WindowStore::Absorb(Window other) const {
  const std::string source = Encoded(other);
  return accumulators_ ? accumulators_->MergeNamespaces({&source, 1}, contents_.merge)
                       : buffers_->MergeNamespaces({&source, 1});
}

Result<bool> WindowStore::Collect(const RawValueState& state, bool sum_is_empty,
                                  std::string& sum) const {
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> part, state.Get());
  if (!part) return false;
  if (sum_is_empty) {
    sum = *part;
  } else {
    WEIR_RETURN_IF_ERROR(contents_.merge(sum, *part));
  }
  return true;
}

Status WindowStore::Deliver(Window window, std::string_view result) const {
  Status status = contents_.sink(backend_->key(), window, result);
  // The window's timer is gone by now, and perhaps its contents.
  if (!status.ok())
    backend_->Fail(status.WithContext("the sink of windows " + Quote(options_.owner)));
  return status;
}

Status WindowStore::Emit(Window shown) {
  WEIR_ASSIGN_OR_RETURN(const Window current, CurrentWindow());
  if (accumulators_) {
    WEIR_ASSIGN_OR_RETURN(const bool found, Collect(*accumulators_, true, result_));
    if (!found) return {};
  }
  WEIR_RETURN_IF_ERROR(Deliver(shown, result_));
  return Enter(current);
}

Status WindowStore::Clear() const {
  return accumulators_ ? accumulators_->Clear() : buffers_->Clear();
}

Status WindowStore::EmitAndClear(Window shown) {
  if (buffers_) {
    WEIR_RETURN_IF_ERROR(Emit(shown));
    return Clear();
  }
  WEIR_ASSIGN_OR_RETURN(const bool found, Collect(*accumulators_, true, result_));
  if (!found) return {};
  WEIR_RETURN_IF_ERROR(Clear());
  return Deliver(shown, result_);
}

}  // namespace weir
