package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntSupplier;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.NativeBackend;

/**
 * The serializers of a backend's states, whether they are open or only restored.
 *
 * <p>A job opens a state when it first needs it, so subtasks migrate at different times. After a
 * rescale, one state may therefore be stored in several forms until it is opened.
 */
final class Catalog {
  private final NativeBackend backend;
  private final ClassLoader userCode;
  private final TtlTimeProvider clock;
  /** As the backend has them. An open state has one. */
  private final Map<String, List<StateMeta>> forms = new LinkedHashMap<>();
  private final Map<String, OpenState> open = new HashMap<>();
  private final Set<StateMeta> restoredInAllGroups;

  Catalog(Restored<?> restored, ClassLoader userCode, TtlTimeProvider clock)
      throws IOException, StateMigrationException {
    this.userCode = userCode;
    this.clock = clock;
    backend = restored.backend();
    restoredInAllGroups = restored.formsOfAllGroups();
    restored.forms()
        .forEach(form -> forms.computeIfAbsent(form.name, name -> new ArrayList<>()).add(form));
    if (restored.keys().areMixed()) {
      for (String name : names()) {
        if (!kindOf(name).isQueue()) {
          openForWeir(toCommonLayout(name).alsoOf(restored.keys()));
        }
      }
    }
  }

  /** Opens a state or queue with the job's serializers, and migrates it if they demand that. */
  OpenState open(Layout own, StateTtlConfig ttl, StateSnapshotTransformFactory<?> transforms)
      throws IOException, StateMigrationException {
    List<StateMeta> stored = formsOf(own.meta.getName());
    List<StateMeta> foreign = new ArrayList<>();
    Layout layout = own;
    // A serializer can be reconfigured to suit only one form, and may then not hold the others.
    boolean reconfigures = stored.size() == 1;
    for (StateMeta form : stored) {
      SerializerChange change = SerializerChange.of(form.read(userCode), own);
      layout = reconfigures ? change.suited : own;
      if (reconfigures ? change.migrates : !change.fitsAsIs) {
        foreign.add(form);
      }
    }
    Rewrite rewrite = new Rewrite(backend, layout, foreign, userCode, clock);
    return adopt(rewrite, cleanupAge(ttl), transforms);
  }

  /** The age at which compaction may remove an entry. */
  private static long cleanupAge(StateTtlConfig ttl) {
    StateTtlConfig.CleanupStrategies cleanup = ttl.getCleanupStrategies();
    boolean inBackground =
        cleanup.inRocksdbCompactFilter() || cleanup.getIncrementalCleanupStrategy() != null;
    return ttl.isEnabled() && inBackground ? ttl.getTimeToLive().toMillis() : NativeBackend.FOREVER;
  }

  /**
   * Opens a state or queue for the replay of a changelog. Nothing expires, as the job may yet open
   * it with a longer TTL. After a rescale the log may be older than what other subtasks stored.
   */
  OpenState openForReplay(Layout logged) throws IOException, StateMigrationException {
    String name = logged.meta.getName();
    Rewrite rewrite = toForm(logged.form());
    if (!isOlderThanEveryLog(name) && !rewrite.losesNothing()) {
      rewrite = toLosslessForm(name).orElseThrow(() -> Replay.refusal(name));
    }
    return openForWeir(rewrite);
  }

  /** A log follows its own subtask's files, so its writer has migrated a form that all had. */
  private boolean isOlderThanEveryLog(String name) {
    return !open.containsKey(name)
        && forms.getOrDefault(name, List.of()).size() == 1
        && restoredInAllGroups.containsAll(forms.get(name));
  }

  private OpenState openForWeir(Rewrite rewrite) throws IOException, StateMigrationException {
    return adopt(rewrite, NativeBackend.FOREVER, StateSnapshotTransformFactory.noTransform());
  }

  /** For when the state needs one form, and the job's serializers are not known. */
  private Rewrite toCommonLayout(String name) throws IOException, StateMigrationException {
    return toLosslessForm(name).orElseThrow(() -> new StateMigrationException("None of the "
        + "serializers that the state '" + name + "' was restored with can write all of it. Let "
        + "the job use the state first."));
  }

  private Optional<Rewrite> toLosslessForm(String name)
      throws IOException, StateMigrationException {
    List<Rewrite> candidates = new ArrayList<>();
    for (StateMeta form : formsOf(name)) {
      StateMeta written = Layout.restore(form, userCode).writableForm();
      if (written != null) {
        candidates.add(toForm(written));
      }
    }
    // A job that has no TTL removes the timestamps, but one that has could not get them back.
    candidates.sort(Comparator.comparing(candidate -> !candidate.target.hasTimestamps()));
    for (Rewrite candidate : candidates) {
      if (candidate.losesNothing()) {
        return Optional.of(candidate);
      }
    }
    return Optional.empty();
  }

  private Rewrite toForm(StateMeta form) throws IOException, StateMigrationException {
    Layout target = Layout.restore(form, userCode);
    List<StateMeta> foreign = new ArrayList<>(formsOf(form.name));
    foreign.remove(form);
    for (StateMeta other : foreign) {
      SerializerChange.checkKind(other.read(userCode), target);
    }
    return new Rewrite(backend, target, foreign, userCode, clock);
  }

  private OpenState adopt(Rewrite rewrite, long cleanupAge,
      StateSnapshotTransformFactory<?> transforms) throws IOException, StateMigrationException {
    Layout layout = rewrite.target;
    StateMeta form = layout.form();
    long ttl = layout.hasTimestamps() ? cleanupAge : NativeBackend.NO_TTL;
    IntSupplier declare = () -> layout.kind.declare(backend, form, ttl, clock.currentTimestamp());
    OpenState before = open.get(form.name);
    // Weir cannot add a TTL to an open state or take it away, even if the state is empty.
    boolean switchesTtl = before != null && before.layout.hasTimestamps() != layout.hasTimestamps();
    if (switchesTtl || rewrite.changesBytes()) {
      rewrite.run(declare);
    }
    OpenState state = new OpenState(declare.getAsInt(), layout, transforms);
    forms.put(form.name, List.of(form));
    open.put(form.name, state);
    return state;
  }

  /** Tells the backend what the serializers of an open state have learned. */
  private List<StateMeta> formsOf(String name) throws IOException {
    OpenState state = open.get(name);
    if (state != null) {
      StateMeta form = state.layout.form();
      if (!forms.put(name, List.of(form)).contains(form)) {
        backend.describe(name, form.bytes);
      }
    }
    return forms.getOrDefault(name, List.of());
  }

  private Kind kindOf(String name) throws IOException, StateMigrationException {
    return open.containsKey(name)
        ? open.get(name).layout.kind
        : Kind.of(forms.get(name).get(0).read(userCode));
  }

  List<String> names() {
    return new ArrayList<>(forms.keySet());
  }

  /** Call it before the backend is frozen for a checkpoint, whose cut then has the same. */
  List<StateMeta> allForms() throws IOException {
    List<StateMeta> all = new ArrayList<>();
    for (String name : names()) {
      all.addAll(formsOf(name));
    }
    return all;
  }

  /** Null if there is no such state, or if it is a queue. */
  @SuppressWarnings("unchecked")
  <N> TypeSerializer<N> namespaceSerializer(String name)
      throws IOException, StateMigrationException {
    if (!forms.containsKey(name) || kindOf(name).isQueue()) {
      return null;
    }
    if (!open.containsKey(name)) {
      TypeSerializer<?> first = null;
      for (StateMeta form : forms.get(name)) {
        TypeSerializer<?> stored = Layout.restore(form, userCode).namespace();
        if (first == null) {
          first = stored;
        } else if (!Conversion.areAlike(first, stored)) {
          openForWeir(toCommonLayout(name));
          return namespaceSerializer(name);
        }
      }
      return (TypeSerializer<N>) first;
    }
    return (TypeSerializer<N>) open.get(name).layout.namespace();
  }

  /** For a canonical savepoint, which has room for one form of each state. */
  StateMetaInfoSnapshot snapshot(String name) throws IOException, StateMigrationException {
    if (!open.containsKey(name)) {
      List<StateMeta> stored = forms.get(name);
      StateMetaInfoSnapshot snapshot = stored.get(0).read(userCode);
      // A snapshot is written with its class's current version, which may stand for a new format.
      if (stored.equals(List.of(StateMeta.of(snapshot)))) {
        return snapshot;
      }
      openForWeir(toCommonLayout(name));
    }
    return open.get(name).layout.meta.snapshot();
  }

  Optional<StateSnapshotTransformer<byte[]>> newTransformer(String name) {
    return open.containsKey(name)
        ? open.get(name).transforms.createForSerializedState()
        : Optional.empty();
  }
}
