#include "binding/c/handles.h"

namespace weir::c_api {
extern "C" {

weir_code weir_operator_list_declare(weir_backend* backend, const weir_state_options* options,
                                     int32_t redistribution, weir_operator_list** state) {
  if (redistribution != WEIR_SPLIT && redistribution != WEIR_UNION) {
    return Report(WEIR_INVALID_ARGUMENT, "the redistribution must be WEIR_SPLIT or WEIR_UNION");
  }
  const auto kind = redistribution == WEIR_SPLIT ? StateKind::kSplitList : StateKind::kUnionList;
  return Declare(backend, options, kind, state);
}

weir_code weir_operator_list_append(weir_operator_list* state, weir_bytes entry) {
  return Use<OperatorListState>(state, {entry}, [&](auto& own) { return own.Append(View(entry)); });
}

weir_code weir_operator_list_for_each(weir_operator_list* state, weir_element_fn visit,
                                      void* context) {
  return Use<OperatorListState>(state, {visit}, [&](auto& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> entries, own.Get());
    for (const std::string& entry : entries) {
      if (!visit(context, BytesOf(entry))) break;
    }
    return {};
  });
}

weir_code weir_operator_list_clear(weir_operator_list* state) {
  return Use<OperatorListState>(state, {}, [](auto& own) { return own.Clear(); });
}

weir_code weir_broadcast_declare(weir_backend* backend, const weir_state_options* options,
                                 weir_broadcast** state) {
  return Declare(backend, options, StateKind::kBroadcastMap, state);
}

weir_code weir_broadcast_get(weir_broadcast* state, weir_bytes key, weir_bytes* value,
                             bool* found) {
  return Use<BroadcastState>(state, {key, value, found}, [&](auto& own) {
    return WriteFound(own.Get(View(key)), value, found);
  });
}

weir_code weir_broadcast_put(weir_broadcast* state, weir_bytes key, weir_bytes value) {
  return Use<BroadcastState>(state, {key, value},
                             [&](auto& own) { return own.Put(View(key), View(value)); });
}

weir_code weir_broadcast_remove(weir_broadcast* state, weir_bytes key) {
  return Use<BroadcastState>(state, {key}, [&](auto& own) { return own.Remove(View(key)); });
}

weir_code weir_broadcast_for_each(weir_broadcast* state, weir_pair_fn visit, void* context) {
  return Use<BroadcastState>(state, {visit},
                             [&](auto& own) { return own.ForEach(PairVisitor{visit, context}); });
}

weir_code weir_broadcast_clear(weir_broadcast* state) {
  return Use<BroadcastState>(state, {}, [](auto& own) { return own.Clear(); });
}

}  // extern "C"
}  // namespace weir::c_api
