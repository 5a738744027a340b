// Values, lists, maps and timers.

#include "binding/c/handles.h"

namespace weir::c_api {
namespace {

static_assert(static_cast<int>(WriteOutcome::kWritten) == WEIR_WRITTEN &&
              static_cast<int>(WriteOutcome::kUnchanged) == WEIR_UNCHANGED &&
              static_cast<int>(WriteOutcome::kStale) == WEIR_STALE);

Status PutFiltered(const weir_filter* given, Callback& callback, weir_outcome* outcome,
                   FunctionRef<Result<WriteOutcome>(const RawWriteFilter&)> put) {
  WEIR_ASSIGN_OR_RETURN(const weir_filter in, ReadOptions(given));
  RawWriteFilter filter{.skip_equal_bytes = in.skip_equal_bytes,
                        .only_in_memory = in.only_in_memory != 0};
  if (in.skip_stale) filter.clock = in.clock;
  if (in.judge != nullptr) {
    filter.judge = [&](std::string_view stored, std::string_view incoming) -> Result<WriteOutcome> {
      weir_outcome verdict = WEIR_WRITTEN;
      WEIR_RETURN_IF_ERROR(
          callback.Check(in.judge(in.judge_context, BytesOf(stored), BytesOf(incoming), &verdict)));
      if (verdict < WEIR_WRITTEN || verdict > WEIR_STALE) {
        return Error(StatusCode::kInvalidArgument, "the judge gave {}, which is no outcome",
                     verdict);
      }
      return static_cast<WriteOutcome>(verdict);
    };
  }
  WEIR_ASSIGN_OR_RETURN(const WriteOutcome result, put(filter));
  *outcome = static_cast<weir_outcome>(result);
  return {};
}

Status WriteTimer(const Result<std::optional<Timer>>& next, weir_timer* timer, bool* found) {
  if (!next.ok()) return next.status();
  const Timer first = next->value_or(Timer());
  *found = next->has_value();
  *timer = {first.time, first.group, BytesOf(first.key), BytesOf(first.name_space)};
  return {};
}

using MapScan = Status (RawMapState::*)(std::string_view, std::optional<std::string_view>,
                                        RawMapState::Visitor) const;

weir_code ScanMap(weir_map* state, const weir_bytes* from, const weir_bytes* to,
                  PairVisitor visitor, MapScan scan) {
  const weir_bytes first = from != nullptr ? *from : weir_bytes{};
  const weir_bytes end = to != nullptr ? *to : weir_bytes{};
  return Use<RawMapState>(state, {first, end, visitor.visit}, [&](auto& own) {
    return (own.*scan)(View(first), to != nullptr ? std::optional(View(end)) : std::nullopt,
                       visitor);
  });
}

}  // namespace

extern "C" {

weir_code weir_value_declare(weir_backend* backend, const weir_state_options* options,
                             weir_value** state) {
  return Declare(backend, options, StateKind::kValue, state);
}

weir_code weir_value_get(weir_value* state, weir_bytes* value, bool* found) {
  return Use<RawValueState>(state, {value, found},
                            [&](auto& own) { return WriteFound(own.Get(), value, found); });
}

weir_code weir_value_put(weir_value* state, weir_bytes value) {
  return Use<RawValueState>(state, {value}, [&](auto& own) { return own.Put(View(value)); });
}

weir_code weir_value_put_filtered(weir_value* state, weir_bytes value, const weir_filter* filter,
                                  int64_t event_time, weir_outcome* outcome) {
  Callback callback;
  return callback.Prevail(Use<RawValueState>(state, {value, filter, outcome}, [&](auto& own) {
    return PutFiltered(filter, callback, outcome, [&](const RawWriteFilter& raw) {
      return own.Put(View(value), raw, event_time);
    });
  }));
}

weir_code weir_value_filter_time(weir_value* state, uint8_t clock, int64_t* time, bool* found) {
  return Use<RawValueState>(state, {time, found}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::int64_t> last, own.FilterTime(clock));
    *found = last.has_value();
    *time = last.value_or(0);
    return {};
  });
}

weir_code weir_value_prefetch(weir_value* state, const weir_bytes* keys, size_t count) {
  if (keys == nullptr && count > 0) return ReportMissingArgument();
  return Use<RawValueState>(state, {}, [&](auto& own) -> Status {
    std::vector<std::string_view> views(count);
    for (std::size_t i = 0; i < count; ++i) {
      WEIR_ASSIGN_OR_RETURN(views[i], CheckedView(keys[i]));
    }
    own.Prefetch(views);
    return {};
  });
}

weir_code weir_value_clear(weir_value* state) {
  return Use<RawValueState>(state, {}, [](auto& own) { return own.Clear(); });
}

weir_code weir_value_merge_namespaces(weir_value* state, const weir_bytes* sources, size_t count,
                                      weir_merge_fn merge, void* context) {
  Callback callback;
  const auto fold = [&](std::string& into, std::string_view from) -> Status {
    weir_bytes merged{};
    WEIR_RETURN_IF_ERROR(callback.Check(merge(context, BytesOf(into), BytesOf(from), &merged)));
    WEIR_ASSIGN_OR_RETURN(into, CheckedView(merged));
    return {};
  };
  return callback.Prevail(Use<RawValueState>(state, {merge}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto namespaces, ReadAllBytes(sources, count));
    return own.MergeNamespaces(namespaces, fold);
  }));
}

weir_code weir_list_declare(weir_backend* backend, const weir_state_options* options,
                            weir_list** state) {
  return Declare(backend, options, StateKind::kList, state);
}

weir_code weir_list_append(weir_list* state, weir_bytes element) {
  return Use<RawListState>(state, {element}, [&](auto& own) { return own.Append(View(element)); });
}

weir_code weir_list_for_each(weir_list* state, weir_element_fn visit, void* context) {
  return Use<RawListState>(state, {visit}, [&](auto& own) {
    return own.ForEach([&](std::string_view element) { return visit(context, BytesOf(element)); });
  });
}

weir_code weir_list_clear(weir_list* state) {
  return Use<RawListState>(state, {}, [](auto& own) { return own.Clear(); });
}

weir_code weir_list_merge_namespaces(weir_list* state, const weir_bytes* sources, size_t count) {
  return Use<RawListState>(state, {}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto namespaces, ReadAllBytes(sources, count));
    return own.MergeNamespaces(namespaces);
  });
}

weir_code weir_map_declare(weir_backend* backend, const weir_state_options* options,
                           weir_map** state) {
  return Declare(backend, options, StateKind::kMap, state);
}

weir_code weir_map_get(weir_map* state, weir_bytes map_key, weir_bytes* value, bool* found) {
  return Use<RawMapState>(state, {map_key, value, found}, [&](auto& own) {
    return WriteFound(own.Get(View(map_key)), value, found);
  });
}

weir_code weir_map_put(weir_map* state, weir_bytes map_key, weir_bytes value) {
  return Use<RawMapState>(state, {map_key, value},
                          [&](auto& own) { return own.Put(View(map_key), View(value)); });
}

weir_code weir_map_put_filtered(weir_map* state, weir_bytes map_key, weir_bytes value,
                                const weir_filter* filter, int64_t event_time,
                                weir_outcome* outcome) {
  Callback callback;
  return callback.Prevail(
      Use<RawMapState>(state, {map_key, value, filter, outcome}, [&](auto& own) {
        return PutFiltered(filter, callback, outcome, [&](const RawWriteFilter& raw) {
          return own.Put(View(map_key), View(value), raw, event_time);
        });
      }));
}

weir_code weir_map_remove(weir_map* state, weir_bytes map_key) {
  return Use<RawMapState>(state, {map_key}, [&](auto& own) { return own.Remove(View(map_key)); });
}

weir_code weir_map_for_each(weir_map* state, const weir_bytes* from, const weir_bytes* to,
                            weir_pair_fn visit, void* context) {
  return ScanMap(state, from, to, {visit, context}, &RawMapState::ForEach);
}

weir_code weir_map_for_each_backwards(weir_map* state, const weir_bytes* from, const weir_bytes* to,
                                      weir_pair_fn visit, void* context) {
  return ScanMap(state, from, to, {visit, context}, &RawMapState::ForEachBackwards);
}

weir_code weir_map_clear(weir_map* state) {
  return Use<RawMapState>(state, {}, [](auto& own) { return own.Clear(); });
}

weir_code weir_timers_declare(weir_backend* backend, const weir_state_options* options,
                              int32_t domain, weir_timers** timers) {
  const weir_code code = Guard({}, [&] { return ReadDomain(domain).status(); });
  const auto kind =
      domain == WEIR_EVENT_TIME ? StateKind::kEventTimers : StateKind::kProcessingTimers;
  return code != WEIR_OK ? code : Declare(backend, options, kind, timers);
}

weir_code weir_timers_register(weir_timers* timers, int64_t time) {
  return Use<TimerQueue>(timers, {}, [&](auto& own) { return own.Register(time); });
}

weir_code weir_timers_delete(weir_timers* timers, int64_t time) {
  return Use<TimerQueue>(timers, {}, [&](auto& own) { return own.Delete(time); });
}

weir_code weir_timers_next(weir_timers* timers, int64_t* time, bool* found) {
  return Use<TimerQueue>(timers, {time, found}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> next, own.Peek());
    *found = next.has_value();
    *time = next ? next->time : 0;
    return {};
  });
}

weir_code weir_timers_peek(weir_timers* timers, weir_timer* timer, bool* found) {
  return Use<TimerQueue>(timers, {timer, found},
                         [&](auto& own) { return WriteTimer(own.Peek(), timer, found); });
}

weir_code weir_timers_pop(weir_timers* timers, weir_timer* timer, bool* found) {
  return Use<TimerQueue>(timers, {timer, found},
                         [&](auto& own) { return WriteTimer(own.Pop(), timer, found); });
}

weir_code weir_timers_fire(weir_timers* timers, size_t limit, weir_timer_fn on_timer, void* context,
                           size_t* fired) {
  Callback callback;
  const auto fire = [&](std::int64_t time) {
    const Session& session = StateOf(timers)->session;
    const Backend& backend = session.backend();
    const weir_code code =
        on_timer(context, time, BytesOf(backend.key()), BytesOf(backend.name_space()));
    return code != WEIR_OK ? callback.Check(code) : session.status();
  };
  return callback.Prevail(Use<TimerQueue>(timers, {on_timer}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::size_t count, own.Fire(fire, limit));
    if (fired != nullptr) *fired = count;
    return {};
  }));
}

}  // extern "C"
}  // namespace weir::c_api
