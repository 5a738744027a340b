package weir.flink;

import java.io.IOException;
import org.apache.flink.runtime.state.internal.InternalValueState;

final class WeirValueState<K, N, V> extends SingleValueState<K, N, V>
    implements InternalValueState<K, N, V> {
  private final V defaultValue;

  WeirValueState(Keys<K> keys, OpenState state, V defaultValue) {
    super(keys, state);
    this.defaultValue = defaultValue;
  }

  @Override
  public V value() throws IOException {
    V value = read(request());
    return value != null || defaultValue == null ? value : serializer.copy(defaultValue);
  }

  @Override
  public void update(V value) throws IOException {
    write(request(), value);
  }
}
