package weir.flink.differential;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.state.AppendingState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;

/** A state and a namespace, as one run has them. */
final class Target {
  final Run run;
  final StateSpec state;
  final Object namespace;

  Target(Run run, StateSpec state, Object namespace) {
    this.run = run;
    this.state = state;
    this.namespace = run.stateNamespace(namespace);
  }

  static Target draw(Dice dice, Run run) {
    return new Target(
        run, dice.oneOf(run.statesInUse()), dice.oneOf(run.program.scopes.namespaces));
  }

  Target in(Object otherNamespace) {
    return new Target(run, state, otherNamespace);
  }

  Expiry expiry() {
    return run.expiry(state);
  }

  Object drawValue(Dice dice) {
    return state.values.make(run.code, dice.below(run.program.distinctValues));
  }

  /** The caller knows the kind. */
  <S> S at(Instance instance) throws Exception {
    return instance.state(state, namespace);
  }

  <S> Access query(String what, FunctionWithException<S, Object, Exception> question) {
    return access(what, instance -> Text.of(question.apply(this.<S>at(instance))));
  }

  <S> Access change(String what, ThrowingConsumer<S, Exception> change) {
    return this.<S>query(what, handle -> {
      change.accept(handle);
      return null;
    });
  }

  Access access(String what, Instance.Action action) {
    return new Access(this + " " + what, action);
  }

  /** Empty if it has nothing at the current key. A map's entries come in any order. */
  List<Object> read(Instance instance) throws Exception {
    List<Object> contents = new ArrayList<>();
    switch (state.kind) {
      case VALUE:
        contents.add(this.<ValueState<Object>>at(instance).value());
        break;
      case LIST:
        Iterable<Object> elements = this.<ListState<Object>>at(instance).get();
        Objects.requireNonNullElse(elements, List.of()).forEach(contents::add);
        break;
      case MAP:
        this.<MapState<Object, Object>>at(instance).entries().forEach(contents::add);
        contents.sort(Comparator.comparing(Text::of));
        break;
      default:
        contents.add(this.<AppendingState<Object, Object>>at(instance).get());
    }
    contents.removeIf(Objects::isNull);
    return contents;
  }

  /** Leaves what a read returns, with fresh timestamps, and certainly nothing else. */
  void rewrite(Instance instance) throws Exception {
    List<Object> contents = read(instance);
    this.<State>at(instance).clear();
    for (Object part : contents) {
      switch (state.kind) {
        case VALUE:
          this.<ValueState<Object>>at(instance).update(part);
          break;
        case MAP:
          Map.Entry<?, ?> entry = (Map.Entry<?, ?>) part;
          this.<MapState<Object, Object>>at(instance).put(entry.getKey(), entry.getValue());
          break;
        default:
          this.<AppendingState<Object, Object>>at(instance).add(part);
      }
    }
  }

  @Override
  public String toString() {
    return state + "[" + namespace + "]";
  }
}
