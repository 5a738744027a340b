package weir.flink.differential;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.ReduceFunction;

/** Folds values of any type, in a way that shows their order. Tells a listener of each call. */
final class UserFunction
    implements ReduceFunction<Object>, AggregateFunction<Object, Object, Object> {
  private static final long serialVersionUID = 1L;

  private final transient IntFunction<Object> values;
  private final transient Consumer<String> listener;

  UserFunction(IntFunction<Object> values, Consumer<String> listener) {
    this.values = values;
    this.listener = listener;
  }

  @Override
  public Object reduce(Object first, Object second) {
    listener.accept("fold " + Text.of(first) + " and " + Text.of(second));
    // The arguments are read again, in case that the listener's use of state has changed them.
    return values.apply(Math.floorMod(Text.of(List.of(first, second)).hashCode(), 997));
  }

  @Override
  public Object createAccumulator() {
    listener.accept("create");
    return values.apply(1);
  }

  @Override
  public Object add(Object value, Object accumulator) {
    return reduce(accumulator, value);
  }

  @Override
  public Object merge(Object first, Object second) {
    return reduce(first, second);
  }

  @Override
  public Object getResult(Object accumulator) {
    listener.accept("result");
    return accumulator;
  }
}
