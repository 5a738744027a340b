package weir.flink.differential;

import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor.Type;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.util.function.ThrowingConsumer;

/** Draws accesses to value, list, reducing and aggregating state, and passes maps on. */
final class Accesses {
  private final Dice dice;
  private final Map<Type, Mix<Function<Target, Access>>> mixes = new EnumMap<>(Type.class);

  Accesses(Dice dice) {
    this.dice = dice;
    mixes.put(Type.VALUE, mixOf(this::update)
        .with(4, target -> target.<ValueState<Object>>query("value", ValueState::value)));
    mixes.put(Type.LIST, mixOf(this::add)
        .with(4, Accesses::get).with(3, this::writeList).with(2, this::merge));
    for (Type kind : List.of(Type.REDUCING, Type.AGGREGATING)) {
      mixes.put(kind, mixOf(this::add).with(4, Accesses::get).with(2, this::merge));
    }
    MapAccesses maps = new MapAccesses(dice);
    mixes.put(Type.MAP, maps.addTo(mixOf(maps::put)));
  }

  private Mix<Function<Target, Access>> mixOf(Function<Target, Access> write) {
    return new Mix<Function<Target, Access>>(dice)
        .with(6, write)
        .with(1, target -> target.change("clear", State::clear));
  }

  Access draw(Target target) {
    return mixes.get(target.state.kind).draw().apply(target);
  }

  /** Such accesses to different namespaces may be made in any order. */
  Access drawWithinNamespace(Target target) {
    Access access = draw(target);
    return access.text.startsWith(target + " merge") ? get(target) : access;
  }

  /** An access during which the user's function, or the loop over a map, uses other state. */
  Access drawNested(Target outer, Target inner) {
    Access inside = draw(inner);
    if (outer.state.kind == Type.MAP && inner.state != outer.state) {
      return MapAccesses.iterateAround(outer, inside);
    }
    if (!outer.state.folds()) {
      return draw(outer);
    }
    if (inner.state != outer.state) {
      return around(draw(outer), inside);
    }
    // The changelog would log the result under the namespace that the function left selected.
    return outer.run.logsChanges ? add(outer) : around(add(outer), inside);
  }

  private static Access around(Access outside, Access inside) {
    return new Access(outside.text + ", whose function does " + inside.text, instance -> {
      List<Object> answers = new ArrayList<>();
      answers.add(instance.listening(ThrowingConsumer.unchecked(
          call -> answers.add(instance.listening(nested -> { }, inside.action))), outside.action));
      return answers;
    });
  }

  /** Under a TTL, null is a value like any other, which most serializers refuse. */
  private Access update(Target target) {
    Object value = !target.expiry().isOn() && dice.oneIn(10) ? null : target.drawValue(dice);
    return target.<ValueState<Object>>change(
        "update " + Text.of(value), state -> state.update(value));
  }

  private static Access get(Target target) {
    return target.<AppendingState<Object, Object>>query("get", AppendingState::get);
  }

  private Access add(Target target) {
    Object value = target.drawValue(dice);
    return target.access("add " + Text.of(value), instance -> instance.functionCallsOf(
        () -> target.<AppendingState<Object, Object>>at(instance).add(value)));
  }

  private Access writeList(Target target) {
    List<Object> values = new ArrayList<>();
    // So many numbers fill several fragments, as fewer texts do.
    int many = target.state.values == DataType.LONG ? 2000 : 200;
    for (int count = dice.oneIn(10) ? many : dice.below(4); count > 0; count--) {
      values.add(target.drawValue(dice));
    }
    boolean replaces = dice.oneIn(2);
    ThrowingConsumer<ListState<Object>, Exception> write =
        replaces ? list -> list.update(values) : list -> list.addAll(values);
    String what = replaces ? "update " : "addAll ";
    if (dice.oneIn(10)) {
      values.add(null);
      return target.<ListState<Object>>change(what + Text.of(values),
          list -> assertThatNullPointerException().isThrownBy(() -> write.accept(list)));
    }
    return target.change(what + Text.of(values), write);
  }

  private Access merge(Target target) {
    boolean folds = target.state.folds();
    if (folds && target.run.logsChanges) {
      // Flink replays a merge before the job has given it the function, and fails.
      return get(target);
    }
    List<Object> sources = dice.someOf(target.run.program.scopes.namespaces);
    sources.replaceAll(target.run::stateNamespace);
    if (dice.oneIn(2)) {
      Collections.reverse(sources);
    }
    // A merged window can be one of the windows that it is made of, but is then no source.
    sources.remove(target.namespace);
    return target.access("merge " + sources, instance -> {
      if (folds && target.expiry().isOn()) {
        // Reads remove what has expired. Merging that would renew the rest, or fail on RocksDB.
        target.read(instance);
        for (Object source : sources) {
          target.in(source).read(instance);
        }
      }
      InternalMergingState<?, Object, ?, ?, ?> state = target.at(instance);
      return instance.functionCallsOf(() -> state.mergeNamespaces(target.namespace, sources));
    });
  }
}
