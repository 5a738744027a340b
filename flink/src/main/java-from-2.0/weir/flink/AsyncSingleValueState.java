package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.v2.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.v2.internal.InternalReducingState;
import org.apache.flink.runtime.state.v2.internal.InternalValueState;
import org.apache.flink.util.function.FunctionWithException;
import weir.jvm.Verb;

/** The kinds of State V2 that are stored as one value. */
abstract class AsyncSingleValueState<K, N, V> extends AsyncState<K, N, V> {
  private final TypeSerializer<Object> serializer;

  @SuppressWarnings("unchecked")
  private AsyncSingleValueState(Setup<K, N> setup) {
    super(setup);
    serializer = (TypeSerializer<Object>) setup.opened.serializer;
  }

  final Operation<V> load() throws IOException {
    return read(request(), (reply, address) -> {
      Object stored = reply == null ? null : serializer.deserialize(reply);
      Object left = lifetime.afterRead(stored);
      if (left != stored) {
        storeAt(address, left);
      }
      return lifetime.shown(stored, left);
    });
  }

  final Operation<Void> store(V value) throws IOException {
    Request request = request();
    return write(request, prepareWrite(request, lifetime.stored(value)));
  }

  /** Replaces what is stored, or null, before the record's next operation runs. */
  final Operation<Void> change(Request request,
      FunctionWithException<Object, Object, Exception> function) throws IOException {
    FunctionWithException<Object, Object, Exception> bound = requests.bind(function);
    return new Operation<>(
        requests.sequence(), request.copy(), Verb.GET, id, 0, true, (reply, address) -> {
          Object changed = bound.apply(reply == null ? null : serializer.deserialize(reply));
          if (reply != null || changed != null) {
            storeAt(address, changed);
          }
          return null;
        });
  }

  private void storeAt(Request.Copy address, Object stored) throws IOException {
    Request request = requestAt(address);
    request.send(prepareWrite(request, stored), id);
  }

  private Verb prepareWrite(Request request, Object stored) throws IOException {
    if (stored == null) {
      return Verb.CLEAR;
    }
    serializer.serialize(stored, request.payload());
    return Verb.PUT;
  }

  static final class Value<K, N, V> extends AsyncSingleValueState<K, N, V>
      implements InternalValueState<K, N, V> {
    Value(Setup<K, N> setup) {
      super(setup);
    }

    @Override
    public StateFuture<V> asyncValue() {
      return later(this::load);
    }

    @Override
    public V value() {
      return now(this::load);
    }

    @Override
    public StateFuture<Void> asyncUpdate(V value) {
      return later(() -> store(value));
    }

    @Override
    public void update(V value) {
      now(() -> store(value));
    }
  }

  /** Folds inputs I into an accumulator A, and yields an O. */
  private abstract static class Folding<K, N, I, A, O> extends AsyncSingleValueState<K, N, A>
      implements InternalAggregatingState<K, N, I, A, O> {
    Folding(Setup<K, N> setup) {
      super(setup);
    }

    /** The accumulator may be null. */
    abstract A plus(A accumulator, I input) throws Exception;

    abstract A merge(A first, A second) throws Exception;

    @Override
    public StateFuture<Void> asyncAdd(I input) {
      return later(() -> fold(input));
    }

    @Override
    public final void add(I input) {
      now(() -> fold(input));
    }

    private Operation<Void> fold(I input) throws IOException {
      return change(request(), stored -> lifetime.stored(plus(valueOf(stored), input)));
    }

    private A valueOf(Object stored) {
      return lifetime.shown(stored, lifetime.afterRead(stored));
    }

    @Override
    public final StateFuture<A> asyncGetInternal() {
      return later(this::load);
    }

    @Override
    public final A getInternal() {
      return now(this::load);
    }

    @Override
    public final StateFuture<Void> asyncUpdateInternal(A accumulator) {
      return later(() -> store(accumulator));
    }

    @Override
    public final void updateInternal(A accumulator) {
      now(() -> store(accumulator));
    }

    @Override
    public final StateFuture<Void> asyncMergeNamespaces(N target, Collection<N> sources) {
      return allLater(() -> merges(target, sources));
    }

    @Override
    public final void mergeNamespaces(N target, Collection<N> sources) {
      allNow(() -> merges(target, sources));
    }

    /** In the order of the other backends, which shows if the function is not commutative. */
    private List<Operation<Void>> merges(N target, Collection<N> sources) throws IOException {
      if (sources == null || sources.isEmpty()) {
        return List.of();
      }
      AtomicReference<Object> merged = new AtomicReference<>();
      List<Operation<Void>> steps = new ArrayList<>();
      for (N source : sources) {
        if (source != null) {
          steps.add(change(requestIn(source), part -> {
            merged.set(mergeStored(merged.get(), part));
            return null;
          }));
        }
      }
      steps.add(change(requestIn(target), present -> mergeStored(merged.get(), present)));
      return steps;
    }

    /** An accumulator that meets no other keeps its timestamp. */
    private Object mergeStored(Object first, Object second) throws Exception {
      A one = valueOf(first);
      A other = valueOf(second);
      if (one == null || other == null) {
        return one == null ? second : first;
      }
      return lifetime.stored(merge(one, other));
    }
  }

  static final class Reducing<K, N, V> extends Folding<K, N, V, V, V>
      implements InternalReducingState<K, N, V> {
    private final ReduceFunction<V> function;
    private final TypeSerializer<V> ofInput;

    Reducing(Setup<K, N> setup, ReduceFunction<V> function, TypeSerializer<V> ofInput) {
      super(setup);
      this.function = function;
      this.ofInput = ofInput;
    }

    @Override
    V plus(V present, V input) throws Exception {
      return present == null || input == null ? input : function.reduce(present, input);
    }

    @Override
    V merge(V first, V second) throws Exception {
      return function.reduce(first, second);
    }

    /** The job may change the input before the batch runs. */
    @Override
    public StateFuture<Void> asyncAdd(V input) {
      return super.asyncAdd(input == null ? null : ofInput.copy(input));
    }

    @Override
    public StateFuture<V> asyncGet() {
      return asyncGetInternal();
    }

    @Override
    public V get() {
      return getInternal();
    }
  }

  static final class Aggregating<K, N, I, A, O> extends Folding<K, N, I, A, O> {
    private final AggregateFunction<I, A, O> function;

    Aggregating(Setup<K, N> setup, AggregateFunction<I, A, O> function) {
      super(setup);
      this.function = function;
    }

    @Override
    A plus(A present, I input) {
      return function.add(input, present == null ? function.createAccumulator() : present);
    }

    @Override
    A merge(A first, A second) {
      return function.merge(first, second);
    }

    @Override
    public StateFuture<O> asyncGet() {
      return asyncGetInternal().thenApply(this::resultOf);
    }

    @Override
    public O get() {
      return resultOf(getInternal());
    }

    private O resultOf(A accumulator) {
      return accumulator == null ? null : function.getResult(accumulator);
    }
  }
}
