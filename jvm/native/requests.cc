#include "requests.h"

#include <span>
#include <variant>

#include "base/check.h"
#include "base/error.h"
#include "base/short_bytes.h"
#include "batch.h"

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

void Prefetch(const binding::StateHandle& state, std::span<const StateAddress> reads) {
  if (const auto* value = std::get_if<RawValueState>(&state)) value->Prefetch(reads);
  if (const auto* list = std::get_if<RawListState>(&state)) list->Prefetch(reads);
  if (const auto* map = std::get_if<RawMapState>(&state)) map->Prefetch(reads);
}

}  // namespace

Result<int> Dispatcher::Declare(StateDescriptor descriptor, std::size_t timestamp_offset) {
  if (const auto stored = session_.Describe("", descriptor.name)) {
    descriptor.value_schema = stored->value_schema;
  }
  if (const binding::DeclaredState* known = session_.Find("", descriptor.name)) {
    WEIR_RETURN_IF_ERROR(backend_.AmendState(descriptor));
    return static_cast<int>(known->number);
  }
  // In checkpoints of format 1, groups may differ in the version of their values. Java has found
  // that its serializers read them all.
  const auto keep = [](const StateDescriptor&, std::string_view value, std::string& out) {
    out += value;
    return Status();
  };
  WEIR_ASSIGN_OR_RETURN(const binding::DeclaredState* state, session_.Declare(descriptor, keep));
  WEIR_CHECK(state->number == states_.size());
  states_.push_back({state});
  if (descriptor.ttl) states_.back().timestamp_offset = timestamp_offset;
  return static_cast<int>(state->number);
}

template <typename OperatorState>
Result<bool> Dispatcher::Apply(const OperatorState&, const Request&, Reply&) {
  return Unsupported();
}

[[gnu::flatten]] Result<bool> Dispatcher::ExecuteOne(int state, const Request& request,
                                                     Reply& reply) {
  if (static_cast<std::size_t>(state) >= states_.size()) {
    return Error(StatusCode::kInvalidArgument, "no state has the number {}", state);
  }
  target_ = &states_[state];
  return std::visit([&](const auto& handle) { return Apply(handle, request, reply); },
                    target_->declared->handle);
}

Result<bool> Dispatcher::ExecuteBatch(std::string_view bytes, Reply& reply) {
  const Batch batch(bytes);
  std::int32_t prefetched = 0;
  for (std::size_t state = 0; state < states_.size(); ++state) {
    const std::vector<StateAddress> reads = batch.ReadsOf(static_cast<int>(state));
    if (reads.empty()) continue;
    Prefetch(states_[state].declared->handle, reads);
    prefetched += static_cast<std::int32_t>(reads.size());
  }
  reply.AddInteger(prefetched);
  for (const Batch::Member& member : batch.members()) {
    if (reply.size() >= Batch::kReplyBytes) break;
    if (!member.runs) continue;
    const std::size_t start = reply.size();
    reply.AddInteger(Batch::kNoReply);
    WEIR_ASSIGN_OR_RETURN(const bool found, ExecuteOne(member.state, member.request, reply));
    if (found) reply.MakePiece(start);
  }
  return true;
}

// Every request names its key, but most name that of the one before, which is hashed already.
Status Dispatcher::Enter(const Request& request) {
  const bool same_key = group_ == request.group && SameBytes(backend_.key(), request.key);
  if (same_key && SameBytes(backend_.name_space(), request.name_space)) return {};
  group_.reset();
  if (!same_key) WEIR_RETURN_IF_ERROR(backend_.SetKey(request.key, request.group));
  WEIR_RETURN_IF_ERROR(backend_.SetNamespace(request.name_space));
  group_ = request.group;
  return {};
}

// Weir's TTL counts from the time that the engine put into the value, so it never ends before the
// engine's.
void Dispatcher::TakeTimestamp(std::string_view value) {
  const std::optional<std::size_t>& offset = target_->timestamp_offset;
  if (offset && value.size() >= *offset + sizeof(std::int64_t)) {
    backend_.SetEventTime(LoadInteger<std::int64_t>(value.substr(*offset)));
  }
}

Result<bool> Dispatcher::Apply(const RawValueState& value, const Request& request, Reply& reply) {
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

Status Dispatcher::AppendAll(const RawListState& list, std::string_view elements) {
  while (!elements.empty()) {
    const std::string_view element = TakePiece(elements);
    TakeTimestamp(element);
    WEIR_RETURN_IF_ERROR(list.Append(element));
  }
  return {};
}

// Keeps the stored elements if the new list starts with them, and no file must be read to see that.
Status Dispatcher::ReplaceList(const RawListState& list, std::string_view elements) {
  std::string_view rest = elements;
  WEIR_ASSIGN_OR_RETURN(bool is_prefix, list.IsInMemory());
  if (is_prefix) {
    WEIR_RETURN_IF_ERROR(list.ForEach([&](std::string_view stored) {
      is_prefix = !rest.empty() && TakePiece(rest) == stored;
      return is_prefix;
    }));
  }
  if (!is_prefix) {
    WEIR_RETURN_IF_ERROR(list.Clear());
    return AppendAll(list, elements);
  }
  if (rest.empty()) ++unchanged_lists_;
  return AppendAll(list, rest);
}

Result<bool> Dispatcher::Apply(const RawListState& list, const Request& request, Reply& reply) {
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

Result<bool> Dispatcher::Apply(const RawMapState& map, const Request& request, Reply& reply) {
  WEIR_RETURN_IF_ERROR(Enter(request));
  TakeTimestamp(request.payload);
  switch (request.verb) {
    case Verb::kGet:
      return ReplyWith(map.Get(request.map_key), reply);
    case Verb::kPut:
      return Done(map.PutIfChanged(request.map_key, request.payload));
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

Result<bool> Dispatcher::Apply(const TimerQueue& timers, const Request& request, Reply& reply) {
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
