package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.runtime.state.internal.InternalReducingState;

final class WeirReducingState<K, N, V> extends FoldingState<K, N, V, V, V>
    implements InternalReducingState<K, N, V> {
  private final ReduceFunction<V> function;

  WeirReducingState(Keys<K> keys, OpenState state, ReduceFunction<V> function) {
    super(keys, state);
    this.function = function;
  }

  @Override
  public V get() throws IOException {
    return getInternal();
  }

  @Override
  public void add(V value) throws Exception {
    fold(request(),
        present -> present == null || value == null ? value : function.reduce(present, value));
  }

  @Override
  V merge(V first, V second) throws Exception {
    return function.reduce(first, second);
  }
}
