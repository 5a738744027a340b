package weir.flink;

import static org.apache.flink.core.state.StateFutureUtils.completedFuture;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.state.v2.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.v2.internal.InternalMergingState;

/** Draws random calls of State V2. */
final class AsyncHistory {
  private static final List<String> NAMESPACES = List.of("n", "o", "p");

  /** One call and its answer. */
  static final class Step {
    final String name;
    final boolean expires;
    /** If so, it would see the record's later writes, unless those wait. */
    boolean takesSeveralBatches;
    private final String namespace;
    private final Function<AsyncStates, StateFuture<?>> call;
    private Function<AsyncStates, StateFuture<?>> callOnForSt;

    private Step(String name, boolean expires, String namespace,
        Function<AsyncStates, StateFuture<?>> call) {
      this.name = name + " in " + namespace + (expires ? " with a TTL" : "");
      this.expires = expires;
      this.namespace = namespace;
      this.call = call;
      callOnForSt = call;
      takesSeveralBatches = name.startsWith("iterate");
    }

    /** For where ForSt is wrong, or has another rule. */
    private Step onForSt(Function<AsyncStates, StateFuture<?>> equivalent) {
      callOnForSt = equivalent;
      return this;
    }

    StateFuture<?> apply(AsyncStates states, boolean isForSt) {
      states.all().forEach(state -> state.setCurrentNamespace(namespace));
      return (isForSt ? callOnForSt : call).apply(states);
    }
  }

  private final Random random;
  private boolean expires;
  private String namespace;

  AsyncHistory(Random random) {
    this.random = random;
  }

  Step next() {
    expires = random.nextBoolean();
    namespace = NAMESPACES.get(random.nextInt(NAMESPACES.size()));
    int kind = random.nextInt(5);
    if (random.nextInt(25) == 0) {
      return either("clear " + kind, states -> states.all().get(kind).asyncClear(),
          states -> done(states.all().get(kind)::clear));
    }
    switch (kind) {
      case 0:
        return ofValue();
      case 1:
        return ofList();
      case 2:
        return ofFolding("reduced", states -> states.reduced);
      case 3:
        return ofFolding("aggregated", states -> states.aggregated);
      default:
        return random.nextBoolean() ? mapWrite() : mapRead();
    }
  }

  private Step step(String name, Function<AsyncStates, StateFuture<?>> call) {
    return new Step(name, expires, namespace, call);
  }

  /** One call in four is synchronous. */
  private Step either(String name, Function<AsyncStates, StateFuture<?>> later,
      Function<AsyncStates, Object> now) {
    return random.nextInt(4) == 0
        ? step(name + " at once", states -> completedFuture(now.apply(states)))
        : step(name, later);
  }

  private static Object done(Runnable call) {
    call.run();
    return null;
  }

  private String text() {
    return random.nextInt(1000) + "x".repeat(random.nextInt(50) == 0 ? 3000 : 1);
  }

  private Step ofValue() {
    if (random.nextBoolean()) {
      return either("value", states -> states.value.asyncValue(), states -> states.value.value());
    }
    String text = random.nextInt(8) == 0 ? null : text();
    return either("update", states -> states.value.asyncUpdate(text),
        states -> done(() -> states.value.update(text)));
  }

  private Step ofList() {
    List<String> texts =
        Stream.generate(this::text).limit(1 + random.nextInt(4)).collect(Collectors.toList());
    switch (random.nextInt(8)) {
      case 0:
        return either("replace list", states -> states.list.asyncUpdate(texts),
            states -> done(() -> states.list.update(texts)));
      case 1:
        return either("add all", states -> states.list.asyncAddAll(texts),
            states -> done(() -> states.list.addAll(texts)));
      case 2:
      case 3:
        return either("append", states -> states.list.asyncAdd(texts.get(0)),
            states -> done(() -> states.list.add(texts.get(0))));
      case 4:
        return merge("list", states -> states.list);
      default:
        // ForSt's iterator for an empty list is null, on which Flink's TTL fails.
        return either("list", states -> AsyncTask.collect(states.list.asyncGet()),
            states -> listOf(states.list.get()))
            .onForSt(states -> completedFuture(listOf(states.list.get())));
    }
  }

  /** ForSt has no null for an empty list. */
  private static <T> List<T> listOf(Iterable<T> elements) {
    List<T> list = new ArrayList<>();
    if (elements != null) {
      elements.forEach(list::add);
    }
    return list;
  }

  private Step merge(String name,
      Function<AsyncStates, InternalMergingState<?, String, ?, ?, ?, ?>> state) {
    String target = namespace;
    List<String> sources = NAMESPACES.stream()
        .filter(source -> !source.equals(target) && random.nextInt(3) > 0)
        .collect(Collectors.toList());
    return either("merge " + name + sources,
        states -> state.apply(states).asyncMergeNamespaces(target, sources),
        states -> done(() -> state.apply(states).mergeNamespaces(target, sources)));
  }

  private Step ofFolding(String name,
      Function<AsyncStates, InternalAggregatingState<?, String, String, ?, String>> state) {
    String text = text();
    int choice = random.nextInt(8);
    if (choice == 0) {
      Step merge = merge(name, state::apply);
      return expires ? renewing(merge, state) : merge;
    }
    if (choice >= 4) {
      return either(name, states -> state.apply(states).asyncGet(),
          states -> state.apply(states).get());
    }
    Function<AsyncStates, Object> addNow = states -> done(() -> state.apply(states).add(text));
    Step add = either("add to " + name, states -> state.apply(states).asyncAdd(text), addNow);
    // Under a TTL, Flink's asyncAdd() replaces what it should reduce.
    return expires ? add.onForSt(states -> completedFuture(addNow.apply(states))) : add;
  }

  /** Whether ForSt's merge extends a life depends on what it has cleaned up, so a write follows. */
  private Step renewing(Step merge,
      Function<AsyncStates, InternalAggregatingState<?, String, String, ?, String>> state) {
    Step both = step("merge and add", states -> merge.call.apply(states).thenAccept(done -> {
      state.apply(states).setCurrentNamespace(merge.namespace);
      state.apply(states).add("+");
    }));
    both.takesSeveralBatches = true;
    return both;
  }

  private String mapKey() {
    return "m" + random.nextInt(random.nextBoolean() ? 4 : 600);
  }

  private Step mapWrite() {
    String key = mapKey();
    switch (random.nextInt(8)) {
      case 0:
        Map<String, String> entries = new HashMap<>();
        for (int count = random.nextBoolean() ? 3 : 400; count > 0; count--) {
          entries.put(mapKey(), text());
        }
        // ForSt cannot read what its putAll() writes, which lacks the flag for null.
        return either("put all", states -> states.map.asyncPutAll(entries),
            states -> done(() -> states.map.putAll(entries)))
            .onForSt(states -> completedFuture(done(() -> entries.forEach(states.map::put))));
      case 1:
        return either("remove " + key, states -> states.map.asyncRemove(key),
            states -> done(() -> states.map.remove(key)));
      case 2:
        return removal(random.nextInt(3));
      case 3:
        return step("put null at " + key, states -> states.map.asyncPut(key, null));
      default:
        String text = text();
        return either("put " + key, states -> states.map.asyncPut(key, text),
            states -> done(() -> states.map.put(key, text)));
    }
  }

  /** Removes a third of the entries while it goes through them. */
  private Step removal(int third) {
    return step("iterate and remove", states -> states.map.asyncKeys().thenCompose(keys ->
        keys.onNext(key -> Math.floorMod(key.hashCode(), 3) == third
            ? states.map.asyncRemove(key).thenApply(removed -> key)
            : completedFuture("kept"))));
  }

  private static List<String> pairs(List<Map.Entry<String, String>> entries) {
    return entries.stream()
        .map(entry -> entry.getKey() + "=" + entry.getValue()).collect(Collectors.toList());
  }

  private Step mapRead() {
    String key = mapKey();
    switch (random.nextInt(6)) {
      case 0:
        return either("contains " + key, states -> states.map.asyncContains(key),
            states -> states.map.contains(key));
      case 1:
        Step isEmpty =
            either("is empty", states -> states.map.asyncIsEmpty(), states -> states.map.isEmpty());
        // Under a TTL, Flink counts what has expired, and its synchronous answer is the opposite.
        return expires
            ? isEmpty.onForSt(states -> completedFuture(listOf(states.map.keys()).isEmpty()))
            : isEmpty;
      case 2:
        return either("iterate entries",
            states -> AsyncTask.collect(states.map.asyncEntries()).thenApply(AsyncHistory::pairs),
            states -> pairs(listOf(states.map.entries())));
      case 3:
        return either("iterate values", states -> AsyncTask.collect(states.map.asyncValues()),
            states -> listOf(states.map.values()));
      default:
        return either("get " + key, states -> states.map.asyncGet(key),
            states -> states.map.get(key));
    }
  }
}
