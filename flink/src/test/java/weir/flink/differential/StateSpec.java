package weir.flink.differential;

import java.util.List;
import java.util.Locale;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor.Type;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;

/** What stays the same about a state from run to run. */
final class StateSpec {
  private static final List<Type> KINDS =
      List.of(Type.VALUE, Type.LIST, Type.MAP, Type.MAP, Type.REDUCING, Type.AGGREGATING);

  final String name;
  final Type kind;
  final DataType values;
  /** Null unless it is a map. */
  final DataType mapKeys;
  /** Whether any run may give it a TTL. */
  final boolean mayExpire;

  StateSpec(Dice dice, int number) {
    kind = dice.oneOf(KINDS);
    name = kind.name().toLowerCase(Locale.ROOT) + number;
    mapKeys = kind == Type.MAP
        ? dice.oneOf(DataType.LONG, DataType.TEXT, DataType.TEXT, DataType.ENUM)
        : null;
    // Flink refuses to migrate the values of a map whose keys' serializer was reconfigured.
    boolean mayMigrate = mapKeys != DataType.ENUM;
    values = !mayMigrate ? DataType.TEXT
        : dice.oneIn(5) ? DataType.SUBCLASSES : dice.oneOf(DataType.values());
    mayExpire = mayMigrate && dice.oneIn(2);
  }

  boolean folds() {
    return kind == Type.REDUCING || kind == Type.AGGREGATING;
  }

  StateDescriptor<?, ?> newDescriptor(UserCode code, Expiry expiry, UserFunction function) {
    StateDescriptor<?, ?> descriptor = newDescriptor(code, function);
    if (expiry.isOn()) {
      descriptor.enableTimeToLive(expiry.config);
    }
    return descriptor;
  }

  private StateDescriptor<?, ?> newDescriptor(UserCode code, UserFunction function) {
    TypeSerializer<Object> serializer = values.newSerializer(code);
    switch (kind) {
      case LIST:
        return new ListStateDescriptor<>(name, serializer);
      case MAP:
        return new MapStateDescriptor<>(name, mapKeys.newSerializer(code), serializer);
      case REDUCING:
        return new ReducingStateDescriptor<>(name, function, serializer);
      case AGGREGATING:
        return new AggregatingStateDescriptor<>(name, function, serializer);
      default:
        return new ValueStateDescriptor<>(name, serializer);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
