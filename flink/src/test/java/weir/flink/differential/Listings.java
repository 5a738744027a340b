package weir.flink.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.flink.differential.Transcript.Topic;

/** The steps that look at all keys. */
final class Listings {
  private final Dice dice;
  private final Lockstep both;
  private final Accesses accesses;

  Listings(Dice dice, Lockstep both, Accesses accesses) {
    this.dice = dice;
    this.both = both;
    this.accesses = accesses;
  }

  /** Listing a state does not open it, so any will do. */
  void listKeys() {
    Target target = Target.draw(dice, both.run());
    listKeys(new Target(both.run(), dice.oneOf(both.run().program.states), target.namespace));
  }

  private void listKeys(Target target) {
    both.compare(new Topic(target.state, null), "list the keys of " + target,
        job -> job.gather(instance -> {
          List<Object> keys = all(instance.backend.getKeys(target.state.name, target.namespace));
          return determined(keys, instance, key -> key, key -> target);
        }));
  }

  void listKeysAndNamespaces() {
    listKeysAndNamespaces(dice.oneOf(both.run().program.states));
  }

  private void listKeysAndNamespaces(StateSpec state) {
    both.compare(new Topic(state, null), "list the keys and namespaces of " + state,
        job -> job.gather(instance -> determined(
            all(instance.backend.getKeysAndNamespaces(state.name)), instance,
            scope -> scope.f0, scope -> new Target(both.run(), state, scope.f1))));
  }

  /** Where a backend cleans up, it may or may not list a key at which all has expired. */
  private static <T> List<T> determined(List<T> listed, Instance instance,
      Function<T, Object> keyOf, Function<T, Target> targetOf) throws Exception {
    List<T> certain = new ArrayList<>();
    for (T item : listed) {
      Target target = targetOf.apply(item);
      if (target.expiry().cleansUp) {
        instance.select(keyOf.apply(item));
        if (target.read(instance).isEmpty()) {
          continue;
        }
      }
      certain.add(item);
    }
    return certain;
  }

  /** RocksDB merges several states' keys by signed bytes, so it is asked for each state alone. */
  void listKeysOfSeveralStates() {
    Object namespace = Target.draw(dice, both.run()).namespace;
    List<String> names = dice.someOf(both.run().program.states).stream()
        .filter(state -> !both.run().expiry(state).cleansUp)
        .map(state -> state.name)
        .collect(Collectors.toList());
    both.compare(Topic.EVERYTHING, "list the keys of " + names + " in " + namespace,
        job -> job.gather(instance -> all(job == both.weir
            ? instance.backend.getKeys(names, namespace)
            : names.stream().flatMap(name -> instance.backend.getKeys(name, namespace))
                .distinct())));
  }

  /** Changes a state while its keys are being listed. */
  void applyToAllKeys() {
    Target target = Target.draw(dice, both.run());
    if (target.expiry().cleansUp) {
      listKeys(target);
      return;
    }
    Access access = accesses.draw(target);
    both.compare(new Topic(target.state, null), "at all keys, " + access,
        job -> job.gather(instance -> {
          List<Object> answers = new ArrayList<>();
          instance.forEachKey(target.state, target.namespace,
              key -> answers.add(List.of(key, Text.of(access.action.on(instance)))));
          return answers;
        }));
  }

  /** Opens the state wherever there is a key. */
  void readAll(StateSpec state) {
    listKeysAndNamespaces(state);
    Scopes scopes = both.run().program.scopes;
    for (Object key : scopes.keys) {
      both.compare(new Topic(state, key), "read all of " + state + " at " + key, job -> {
        Instance instance = job.select(key);
        List<Object> contents = new ArrayList<>();
        for (Object namespace : scopes.namespaces) {
          contents.add(new Target(both.run(), state, namespace).read(instance));
        }
        return contents;
      });
    }
  }

  private static <T> List<T> all(Stream<T> listing) {
    try (listing) {
      return listing.collect(Collectors.toList());
    }
  }
}
