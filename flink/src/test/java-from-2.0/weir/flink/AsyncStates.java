package weir.flink;

import java.util.List;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.v2.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;
import org.apache.flink.runtime.state.v2.internal.InternalListState;
import org.apache.flink.runtime.state.v2.internal.InternalMapState;
import org.apache.flink.runtime.state.v2.internal.InternalReducingState;
import org.apache.flink.runtime.state.v2.internal.InternalValueState;

/** One State V2 of each kind. Both that fold join their inputs, so that any other order shows. */
final class AsyncStates {
  static final StringSerializer TEXT = StringSerializer.INSTANCE;

  static final class Join implements AggregateFunction<String, String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String createAccumulator() {
      return "";
    }

    @Override
    public String add(String input, String accumulator) {
      return accumulator + input;
    }

    @Override
    public String getResult(String accumulator) {
      return accumulator;
    }

    @Override
    public String merge(String first, String second) {
      return first + second;
    }
  }

  final InternalValueState<String, String, String> value;
  final InternalListState<String, String, String> list;
  final InternalMapState<String, String, String, String> map;
  final InternalReducingState<String, String, String> reduced;
  final InternalAggregatingState<String, String, String, String, String> aggregated;

  AsyncStates(AsyncTask task, StateTtlConfig ttl) throws Exception {
    this(task, ttl, "");
  }

  AsyncStates(AsyncTask task, StateTtlConfig ttl, String prefix) throws Exception {
    value = task.state(new ValueStateDescriptor<>(prefix + "value", TEXT), ttl);
    list = task.state(new ListStateDescriptor<>(prefix + "list", TEXT), ttl);
    map = task.state(new MapStateDescriptor<>(prefix + "map", TEXT, TEXT), ttl);
    reduced =
        task.state(new ReducingStateDescriptor<>(prefix + "reduced", String::concat, TEXT), ttl);
    aggregated =
        task.state(new AggregatingStateDescriptor<>(prefix + "aggregated", new Join(), TEXT), ttl);
  }

  List<InternalKeyedState<String, String, String>> all() {
    return List.of(value, list, map, reduced, aggregated);
  }

  void write(String text) {
    value.asyncUpdate(text);
    list.asyncAdd(text);
    map.asyncPut("m", text);
    reduced.asyncAdd(text);
    aggregated.asyncAdd(text);
  }

  /** What the five hold, with a dash for nothing. */
  String read() {
    Iterable<String> elements = list.get();
    return String.join(" ", orDash(value.value()),
        elements == null ? "-" : String.join("", elements), orDash(map.get("m")),
        orDash(reduced.get()), orDash(aggregated.get()));
  }

  private static String orDash(String text) {
    return text == null ? "-" : text;
  }
}
