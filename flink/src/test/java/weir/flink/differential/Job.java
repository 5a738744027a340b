package weir.flink.differential;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import weir.flink.Exports;

/** The program on one backend. */
final class Job {
  /** Returns the answer. */
  interface Action {
    Object on(Job job) throws Exception;
  }

  final Backend backend;
  final Storage storage;
  final Coordinator coordinator;
  final List<Instance> instances = new ArrayList<>();
  private final Path folder;
  private final Scopes scopes;
  private Slot slot;
  private Instance current;

  Job(Backend backend, Program program, Path root) throws IOException {
    this.backend = backend;
    folder = root.resolve(backend.name());
    scopes = program.scopes;
    storage = new Storage(backend == Backend.WEIR ? program.storage : Storage.Kind.LOCAL,
        folder.resolve("checkpoints"));
    coordinator = new Coordinator(backend, program, storage.checkpoints);
  }

  /** Restores the latest snapshot, with an instance from each of the key groups to the next. */
  void start(Run run, NavigableSet<Integer> firstGroups, TtlTimeProvider clock, boolean preferLocal)
      throws Exception {
    slot = new Slot(
        backend, storage.options(), run, clock, folder.resolve("work"), coordinator.storage);
    Snapshot latest = coordinator.latest();
    for (int first : firstGroups) {
      int end = Objects.requireNonNullElse(firstGroups.higher(first), scopes.keyGroups);
      KeyGroupRange groups = KeyGroupRange.of(first, end - 1);
      Instance instance =
          slot.open(groups, latest == null ? List.of() : latest.handlesFor(groups, preferLocal));
      instances.add(instance);
      for (StateSpec state : run.statesOpenedEarly()) {
        instance.open(state);
      }
    }
  }

  Snapshot export(Snapshot savepoint) throws Exception {
    return new Snapshot(savepoint.id, List.of(Exports.canonical(
        savepoint.handlesFor(KeyGroupRange.of(0, scopes.keyGroups - 1), false), scopes.keyGroups,
        folder)));
  }

  void stop() throws Exception {
    coordinator.abortAll();
    instances.clear();
    if (slot != null) {
      slot.close();
      slot = null;
    }
  }

  void crowdOutFiles() throws Exception {
    if (storage.kind == Storage.Kind.LIMITED_DISK) {
      slot.overfillDisk();
    }
  }

  Instance ownerOf(int group) {
    return instances.stream()
        .filter(instance -> instance.groups().contains(group))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the instance that has the key. */
  Instance select(Object key) {
    current = ownerOf(scopes.groupOf(key));
    current.select(key);
    return current;
  }

  Instance current() {
    return current;
  }

  void forEachInstance(ThrowingConsumer<Instance, Exception> action) throws Exception {
    for (Instance instance : instances) {
      action.accept(instance);
    }
  }

  /** The answers of all instances, sorted. */
  List<String> gather(FunctionWithException<Instance, Collection<?>, Exception> question)
      throws Exception {
    List<Object> answers = new ArrayList<>();
    forEachInstance(instance -> answers.addAll(question.apply(instance)));
    return Text.sorted(answers);
  }
}
