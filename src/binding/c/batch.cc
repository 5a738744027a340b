// Many requests or addresses in one call. Each request is run by the functions that the host would
// have called.

#include <array>
#include <bitset>
#include <span>

#include "binding/c/handles.h"

namespace weir::c_api {
namespace {

// How many requests' waits overlap.
constexpr std::size_t kPrefetchedKeys = 64;

template <typename Handle>
bool Is(const weir_request& request) {
  return std::holds_alternative<Handle>(StateOf(request.state)->handle);
}

Status Check(const weir_backend& backend, const weir_request& request) {
  const DeclaredState* state = StateOf(request.state);
  if (state == nullptr || &state->session != backend.session.get()) {
    return {StatusCode::kInvalidArgument, "its state is not one of this backend"};
  }
  if (!Required(request.key, request.name_space, request.map_key, request.value).present()) {
    return {StatusCode::kInvalidArgument, "it has bytes at NULL"};
  }
  const bool holds_values = Is<RawValueState>(request) || Is<RawMapState>(request);
  const auto suits = [&] {
    switch (request.verb) {
      case WEIR_GET:
      case WEIR_PUT:
        return holds_values;
      case WEIR_ADD:
        return Is<RawListState>(request) || Is<TimerQueue>(request);
      case WEIR_REMOVE:
        return Is<RawMapState>(request) || Is<TimerQueue>(request);
      case WEIR_CLEAR:
        return holds_values || Is<RawListState>(request);
      default:
        return false;
    }
  };
  if (suits()) return {};
  return Error(StatusCode::kInvalidArgument, "its state has no verb {}", request.verb);
}

StateAddress AddressOf(const weir_backend& backend, const DeclaredState& state,
                       const weir_address& given) {
  StateAddress address = {View(given.key), View(given.name_space)};
  if (std::holds_alternative<RawMapState>(state.handle) && !given.scans_map) {
    address.map_key = View(given.map_key);
  }
  if (backend.host_names_groups) address.group = given.group;
  return address;
}

// False for a kind of state that has no addresses.
bool Prefetch(const DeclaredState& state, std::span<const StateAddress> addresses) {
  return std::visit(
      [&](const auto& handle) {
        constexpr bool kIsKeyed = requires { handle.Prefetch(addresses); };
        if constexpr (kIsKeyed) handle.Prefetch(addresses);
        return kIsKeyed;
      },
      state.handle);
}

// Any other write looks at no file, and must not be made to wait for one.
bool MayReadFiles(const weir_request& request) {
  if (request.verb != WEIR_PUT || request.filter == nullptr) return request.verb == WEIR_GET;
  const Result<weir_filter> filter = ReadOptions(request.filter);
  return filter.ok() && (filter->skip_stale || filter->judge != nullptr ||
                         (filter->skip_equal_bytes && filter->only_in_memory == 0));
}

// REQUIRES: there are at most kPrefetchedKeys.
void Prefetch(const weir_backend& backend, std::span<const weir_request> requests) {
  std::bitset<kPrefetchedKeys> reads;
  for (std::size_t i = 0; i < requests.size(); ++i) reads[i] = MayReadFiles(requests[i]);
  std::array<StateAddress, kPrefetchedKeys> addresses;
  for (std::size_t first = 0; first < requests.size(); ++first) {
    if (!reads[first]) continue;
    const DeclaredState& state = *StateOf(requests[first].state);
    std::size_t count = 0;
    for (std::size_t i = first; i < requests.size(); ++i) {
      const weir_request& request = requests[i];
      if (!reads[i] || request.state != &state) continue;
      reads[i] = false;
      addresses[count++] = AddressOf(
          backend, state, {request.key, request.name_space, request.map_key, false, request.group});
    }
    Prefetch(state, std::span(addresses).first(count));
  }
}

weir_code Enter(weir_backend* backend, const weir_request& request) {
  weir_code code = backend->host_names_groups
                       ? weir_set_key_in_group(backend, request.key, request.group)
                       : weir_set_key(backend, request.key);
  if (code == WEIR_OK && request.name_space.size > 0) {
    code = weir_set_namespace(backend, request.name_space);
  }
  if (code == WEIR_OK && request.sets_event_time) {
    code = weir_set_event_time(backend, request.event_time);
  }
  return code;
}

weir_code Apply(weir_value* value, const weir_request& request, weir_reply& reply) {
  if (request.verb == WEIR_GET) return weir_value_get(value, &reply.value, &reply.found);
  if (request.verb == WEIR_CLEAR) return weir_value_clear(value);
  if (request.filter == nullptr) return weir_value_put(value, request.value);
  return weir_value_put_filtered(value, request.value, request.filter, request.event_time,
                                 &reply.outcome);
}

weir_code Apply(weir_map* map, const weir_request& request, weir_reply& reply) {
  const weir_bytes key = request.map_key;
  if (request.verb == WEIR_GET) return weir_map_get(map, key, &reply.value, &reply.found);
  if (request.verb == WEIR_REMOVE) return weir_map_remove(map, key);
  if (request.verb == WEIR_CLEAR) return weir_map_clear(map);
  if (request.filter == nullptr) return weir_map_put(map, key, request.value);
  return weir_map_put_filtered(map, key, request.value, request.filter, request.event_time,
                               &reply.outcome);
}

weir_code Apply(const weir_request& request, weir_reply& reply) {
  void* state = request.state;
  if (Is<RawValueState>(request)) return Apply(static_cast<weir_value*>(state), request, reply);
  if (Is<RawMapState>(request)) return Apply(static_cast<weir_map*>(state), request, reply);
  if (Is<RawListState>(request)) {
    auto* list = static_cast<weir_list*>(state);
    return request.verb == WEIR_ADD ? weir_list_append(list, request.value) : weir_list_clear(list);
  }
  auto* timers = static_cast<weir_timers*>(state);
  return request.verb == WEIR_ADD ? weir_timers_register(timers, request.timer)
                                  : weir_timers_delete(timers, request.timer);
}

class Batch {
 public:
  Batch(weir_backend* backend, std::span<const weir_request> requests, weir_reply* replies)
      : backend_(backend), requests_(requests), replies_(replies) {}

  Status Run() {
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      const Status status = Check(*backend_, requests_[i]);
      if (!status.ok()) return status.WithContext(fmt::format("requests[{}]", i));
    }
    while (done_ < requests_.size() && code_ == WEIR_OK) RunNext();
    return {};
  }

  // Only now may the replies of the batch before go, which these requests may have referred to.
  void Finish() {
    backend_->replies = std::move(values_);
    const char* next = backend_->replies.data();
    for (weir_reply& reply : std::span(replies_, done_)) {
      reply.value.data = next;
      next += reply.value.size;
    }
  }

  std::size_t done() const { return done_; }
  weir_code code() const { return code_; }  // Of the request that failed.

 private:
  void RunNext() {
    if (done_ % kPrefetchedKeys == 0) {
      Prefetch(*backend_,
               requests_.subspan(done_, std::min(kPrefetchedKeys, requests_.size() - done_)));
    }
    weir_reply reply{};
    code_ = Enter(backend_, requests_[done_]);
    if (code_ == WEIR_OK) code_ = Apply(requests_[done_], reply);
    if (code_ != WEIR_OK) return;
    const std::string_view value = View(reply.value);
    values_.insert(values_.end(), value.begin(), value.end());
    replies_[done_++] = reply;
  }

  weir_backend* backend_;
  std::span<const weir_request> requests_;
  weir_reply* replies_;
  std::vector<char> values_;  // Of the replies, back to back.
  std::size_t done_ = 0;
  weir_code code_ = WEIR_OK;
};

}  // namespace

extern "C" weir_code weir_run_batch(weir_backend* backend, const weir_request* requests,
                                    size_t count, weir_reply* replies, size_t* done) {
  if (done != nullptr) *done = 0;
  if (backend == nullptr || (count > 0 && !Required(requests, replies).present())) {
    return ReportMissingArgument();
  }
  Batch batch(backend, {requests, count}, replies);
  const weir_code code = Use(backend, {}, [&](Backend&) { return batch.Run(); });
  batch.Finish();
  if (done != nullptr) *done = batch.done();
  return code != WEIR_OK ? code : batch.code();
}

extern "C" weir_code weir_prefetch(weir_backend* backend, void* state,
                                   const weir_address* addresses, size_t count) {
  if (addresses == nullptr && count > 0) return ReportMissingArgument();
  return Use(backend, {state}, [&](Backend&) -> Status {
    const DeclaredState& own = *StateOf(state);
    if (&own.session != backend->session.get()) {
      return {StatusCode::kInvalidArgument, "the state is not one of this backend"};
    }
    std::vector<StateAddress> all;
    all.reserve(count);
    for (const weir_address& address : std::span(addresses, count)) {
      if (!Required(address.key, address.name_space, address.map_key).present()) {
        return Error(StatusCode::kInvalidArgument, "addresses[{}] has bytes at NULL", all.size());
      }
      all.push_back(AddressOf(*backend, own, address));
    }
    if (Prefetch(own, all)) return {};
    return {StatusCode::kInvalidArgument, "only values, lists and maps have addresses"};
  });
}

}  // namespace weir::c_api
