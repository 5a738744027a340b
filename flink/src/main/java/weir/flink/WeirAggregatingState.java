package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;

final class WeirAggregatingState<K, N, I, A, O> extends FoldingState<K, N, I, A, O>
    implements InternalAggregatingState<K, N, I, A, O> {
  private final AggregateFunction<I, A, O> function;

  WeirAggregatingState(Keys<K> keys, OpenState state, AggregateFunction<I, A, O> function) {
    super(keys, state);
    this.function = function;
  }

  @Override
  public O get() throws IOException {
    A accumulator = getInternal();
    return accumulator == null ? null : function.getResult(accumulator);
  }

  @Override
  public void add(I value) throws IOException {
    fold(request(),
        present -> function.add(value, present == null ? function.createAccumulator() : present));
  }

  @Override
  A merge(A first, A second) {
    return function.merge(first, second);
  }
}
