#include "session.h"

#include <string>

namespace weir::jni {
namespace {

Result<bool> Done(Status status) {
  if (!status.ok()) return status;
  return false;
}

Result<bool> ReplyWith(Result<std::optional<std::string_view>> value, Reply& reply) {
  if (!value.ok()) return std::move(value).status();
  if (*value) reply.Add(**value);
  return value->has_value();
}

Status Unsupported() { return {StatusCode::kInvalidArgument, "this state has no such operation"}; }

}  // namespace

Result<int> Session::Declare(StateDescriptor descriptor) {
  if (const auto stored = Stored(descriptor.name)) descriptor.value_schema = stored->value_schema;
  if (const auto known = numbers_.find(descriptor.name); known != numbers_.end()) {
    WEIR_RETURN_IF_ERROR(backend_->AmendState(descriptor));
    return known->second;
  }
  WEIR_ASSIGN_OR_RETURN(const Handle handle, DeclareHandle(descriptor));
  states_.push_back({handle, descriptor.ttl.has_value()});
  return numbers_[descriptor.name] = static_cast<int>(states_.size() - 1);
}

Status Session::Describe(const std::string& name, std::string host_data) {
  StateDescriptor descriptor = Stored(name).value_or(StateDescriptor{.name = name});
  descriptor.host_data = std::move(host_data);
  return backend_->AmendState(descriptor);
}

Status Session::Drop(const std::string& name) {
  numbers_.erase(name);
  return backend_->DropState("", name);
}

std::optional<StateDescriptor> Session::Stored(std::string_view name) const {
  for (StateDescriptor& state : backend_->states()) {
    if (state.name == name) return std::move(state);
  }
  return std::nullopt;
}

Result<Session::Handle> Session::DeclareHandle(const StateDescriptor& descriptor) {
  // In checkpoints of format 1, groups may differ in the version of their values. Java has found
  // that its serializers read them all.
  const Migration migrate = [](const StateDescriptor&, std::string_view value, std::string& out) {
    out += value;
    return Status();
  };
  const auto as_handle = [](const auto& declared) -> Result<Handle> {
    if (!declared.ok()) return declared.status();
    return *declared;
  };
  switch (descriptor.kind) {
    case StateKind::kList:
      return as_handle(RawListState::Declare(*backend_, descriptor, migrate));
    case StateKind::kMap:
      return as_handle(RawMapState::Declare(*backend_, descriptor, migrate));
    case StateKind::kEventTimers:
      return as_handle(TimerQueue::Declare(*backend_, descriptor, TimeDomain::kEventTime));
    case StateKind::kProcessingTimers:
      return as_handle(TimerQueue::Declare(*backend_, descriptor, TimeDomain::kProcessingTime));
    default:
      return as_handle(RawValueState::Declare(*backend_, descriptor, migrate));
  }
}

Result<bool> Session::Execute(int state, const Request& request, Reply& reply) {
  const State& target = states_[state];
  has_ttl_ = target.has_ttl;
  return std::visit([&](const auto& handle) { return Apply(handle, request, reply); },
                    target.handle);
}

// Every request names its key, but most name that of the one before, which is hashed already.
Status Session::Enter(const Request& request) {
  const bool same_key = group_ == request.group && backend_->key() == request.key;
  if (same_key && backend_->name_space() == request.name_space) return {};
  group_.reset();
  if (!same_key) WEIR_RETURN_IF_ERROR(backend_->SetKey(request.key, request.group));
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace(request.name_space));
  group_ = request.group;
  return {};
}

// Weir's TTL counts from the time that Flink put into the value, so it never ends before Flink's.
void Session::TakeTimestamp(std::string_view value) {
  if (has_ttl_ && value.size() >= sizeof(std::int64_t)) {
    backend_->SetEventTime(LoadInteger<std::int64_t>(value));
  }
}

Result<bool> Session::Apply(const RawValueState& value, const Request& request, Reply& reply) {
  WEIR_RETURN_IF_ERROR(Enter(request));
  TakeTimestamp(request.payload);
  switch (request.verb) {
    case Verb::kGet:
      return ReplyWith(value.Get(), reply);
    case Verb::kPut:
      return Done(value.Put(request.payload, skip_unchanged_).status());
    case Verb::kAdd:
      return Done(value.Put(request.payload));
    case Verb::kClear:
      return Done(value.Clear());
    default:
      return Unsupported();
  }
}

Status Session::AppendAll(const RawListState& list, std::string_view elements) {
  while (!elements.empty()) {
    const std::string_view element = TakePiece(elements);
    TakeTimestamp(element);
    WEIR_RETURN_IF_ERROR(list.Append(element));
  }
  return {};
}

// Keeps the stored elements if the new list starts with them.
Status Session::ReplaceList(const RawListState& list, std::string_view elements) {
  std::string_view rest = elements;
  bool is_prefix = true;
  WEIR_RETURN_IF_ERROR(list.ForEach([&](std::string_view stored) {
    is_prefix = !rest.empty() && TakePiece(rest) == stored;
    return is_prefix;
  }));
  if (!is_prefix) {
    WEIR_RETURN_IF_ERROR(list.Clear());
    return AppendAll(list, elements);
  }
  if (rest.empty()) ++unchanged_lists_;
  return AppendAll(list, rest);
}

Result<bool> Session::Apply(const RawListState& list, const Request& request, Reply& reply) {
  WEIR_RETURN_IF_ERROR(Enter(request));
  switch (request.verb) {
    case Verb::kGet:
      WEIR_RETURN_IF_ERROR(list.ForEach([&](std::string_view element) {
        reply.AddPiece(element);
        return true;
      }));
      return reply.size() > 0;
    case Verb::kPut:
      return Done(ReplaceList(list, request.payload));
    case Verb::kAdd:
      return Done(AppendAll(list, request.payload));
    case Verb::kClear:
      return Done(list.Clear());
    case Verb::kMerge: {
      std::vector<std::string> sources;
      for (std::string_view rest = request.payload; !rest.empty();) {
        sources.emplace_back(TakePiece(rest));
      }
      return Done(list.MergeNamespaces(sources));
    }
    default:
      return Unsupported();
  }
}

Result<bool> Session::Apply(const RawMapState& map, const Request& request, Reply& reply) {
  WEIR_RETURN_IF_ERROR(Enter(request));
  if (!request.payload.empty()) TakeTimestamp(request.payload.substr(1));
  switch (request.verb) {
    case Verb::kGet:
      return ReplyWith(map.Get(request.map_key), reply);
    case Verb::kPut:
      return Done(map.Put(request.map_key, request.payload, skip_unchanged_).status());
    case Verb::kAdd:
      return Done(map.Put(request.map_key, request.payload));
    case Verb::kRemove:
      return Done(map.Remove(request.map_key));
    case Verb::kClear:
      return Done(map.Clear());
    case Verb::kScan: {
      std::int64_t wanted = request.number;
      WEIR_RETURN_IF_ERROR(map.ForEach(request.map_key, std::nullopt,
                                       [&](std::string_view map_key, std::string_view value) {
                                         reply.AddPiece(map_key);
                                         reply.AddPiece(value);
                                         return --wanted > 0;
                                       }));
      return reply.size() > 0;
    }
    default:
      return Unsupported();
  }
}

Result<bool> Session::Apply(const TimerQueue& timers, const Request& request, Reply& reply) {
  switch (request.verb) {
    case Verb::kAdd:
      WEIR_RETURN_IF_ERROR(Enter(request));
      return Done(timers.Register(request.number));
    case Verb::kRemove:
      WEIR_RETURN_IF_ERROR(Enter(request));
      return Done(timers.Delete(request.number));
    case Verb::kPop: {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> popped, timers.Pop());
      if (popped) group_ = popped->group;
      [[fallthrough]];
    }
    case Verb::kGet: {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> head, timers.Peek());
      if (!head) return false;
      reply.AddInteger(head->time);
      reply.Add(head->key);
      reply.Add(head->name_space);
      return true;
    }
    default:
      return Unsupported();
  }
}

}  // namespace weir::jni
