package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.internal.InternalReducingState;

final class WeirReducingState<K, N, V> extends FoldingState<K, N, V, V, V>
    implements InternalReducingState<K, N, V> {
  private final ReduceFunction<V> function;

  WeirReducingState(Keys<K> keys, int id, RegisteredKeyValueStateBackendMetaInfo<N, V> meta,
      ReduceFunction<V> function) {
    super(keys, id, meta);
    this.function = function;
  }

  @Override
  public V get() throws IOException {
    return getInternal();
  }

  @Override
  public void add(V value) throws Exception {
    Request request = request();
    V present = read(request);
    write(request, present == null || value == null ? value : function.reduce(present, value));
  }

  @Override
  V merge(V first, V second) throws Exception {
    return function.reduce(first, second);
  }
}
