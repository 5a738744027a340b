package weir.flink.differential;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.function.RunnableWithException;
import org.apache.flink.util.function.ThrowingConsumer;

/** One keyed backend, as an operator sees it. */
final class Instance {
  /** What an operator does at the current key. Returns the answer. */
  interface Action {
    Object on(Instance instance) throws Exception;
  }

  final CheckpointableKeyedStateBackend<Object> backend;
  private final Run run;
  private final TypeSerializer<Object> namespaceSerializer;
  private final Map<StateSpec, StateDescriptor<?, ?>> opened = new LinkedHashMap<>();
  private final Map<String, KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>>>
      queues = new HashMap<>();
  // As with object reuse, every record and every timer brings the same tuples.
  private final Tuple2<Object, Object> reusedKey = new Tuple2<>();
  private final Tuple2<Object, Object> reusedNamespace = new Tuple2<>();
  private Consumer<String> functionListener = call -> { };

  Instance(CheckpointableKeyedStateBackend<Object> backend, Run run) {
    this.backend = backend;
    this.run = run;
    namespaceSerializer = run.program.scopes.hasEnumNamespaces
        ? DataType.ENUM.newSerializer(run.code)
        : run.program.scopes.newNamespaceSerializer();
  }

  KeyGroupRange groups() {
    return backend.getKeyGroupRange();
  }

  void select(Object key) {
    backend.setCurrentKey(Scopes.reuse(reusedKey, key));
  }

  /** Changes the object that is the current key, as a function may that changes its record. */
  void overwriteKey(Object other) {
    Scopes.reuse(reusedKey, other);
  }

  void open(StateSpec state) throws Exception {
    backend.getOrCreateKeyedState(namespaceSerializer, descriptor(state));
  }

  Set<StateSpec> openedStates() {
    return opened.keySet();
  }

  /** The caller knows the kind. */
  @SuppressWarnings("unchecked")
  <S> S state(StateSpec state, Object namespace) throws Exception {
    return (S) backend.getPartitionedState(namespace, namespaceSerializer, descriptor(state));
  }

  void forEachKey(StateSpec state, Object namespace, ThrowingConsumer<Object, Exception> action)
      throws Exception {
    backend.applyToAllKeys(
        namespace, namespaceSerializer, descriptor(state), (key, unused) -> action.accept(key));
  }

  private StateDescriptor<?, ?> descriptor(StateSpec state) {
    return opened.computeIfAbsent(state, unused -> state.newDescriptor(run.code, run.expiry(state),
        new UserFunction(
            number -> state.values.make(run.code, number), call -> functionListener.accept(call))));
  }

  /** Tells the listener of each call that the action makes to a reduce or aggregate function. */
  Object listening(Consumer<String> listener, Action action) throws Exception {
    Consumer<String> outer = functionListener;
    functionListener = listener;
    try {
      return action.on(this);
    } finally {
      functionListener = outer;
    }
  }

  List<String> functionCallsOf(RunnableWithException action) throws Exception {
    List<String> calls = new ArrayList<>();
    listening(functionListener.andThen(calls::add), unused -> {
      action.run();
      return null;
    });
    return calls;
  }

  KeyGroupedInternalPriorityQueue<TimerHeapInternalTimer<Object, Object>> timers(String queue) {
    return queues.computeIfAbsent(queue, name -> backend.create(name, new TimerSerializer<>(
        backend.getKeySerializer(), run.program.scopes.newNamespaceSerializer())));
  }

  TimerHeapInternalTimer<Object, Object> timerOfCurrentKey(Object namespace, long time) {
    return new TimerHeapInternalTimer<>(
        time, backend.getCurrentKey(), Scopes.reuse(reusedNamespace, namespace));
  }
}
