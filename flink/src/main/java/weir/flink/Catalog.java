package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.FunctionWithException;

/**
 * The serializers of a backend's states, whether the job has opened them or they are only restored.
 *
 * <p>A job opens a state when it first needs it, so subtasks migrate at different times. After a
 * rescale, one state may therefore be stored in several forms until it is opened.
 */
final class Catalog {
  /** A state that the job has opened. */
  static final class Opened<I extends RegisteredStateMetaInfoBase> {
    final int id;
    final I meta;
    final StateSnapshotTransformFactory<?> transforms;

    private Opened(
        int id, I meta, StateSnapshotTransformFactory<?> transforms) {
      this.id = id;
      this.meta = meta;
      this.transforms = transforms;
    }
  }

  private final Store store;
  private final ClassLoader userCode;
  private final TtlTimeProvider clock;
  private final Map<String, List<StateMeta>> forms = new LinkedHashMap<>();
  private final Map<String, Opened<?>> opened = new HashMap<>();
  private int lastVersion;

  Catalog(Store store, List<MetaStream> restored, ClassLoader userCode, TtlTimeProvider clock) {
    this.store = store;
    this.userCode = userCode;
    this.clock = clock;
    lastVersion = restored.stream().mapToInt(part -> part.lastVersion).max().orElse(1);
    restored.stream().flatMap(part -> part.states.stream()).distinct()
        .forEach(form -> forms.computeIfAbsent(form.name, name -> new ArrayList<>()).add(form));
  }

  /** Migrates the state's values if its serializer demands it. */
  <N, V> Opened<RegisteredKeyValueStateBackendMetaInfo<N, V>> openState(
      StateDescriptor<?, V> descriptor, TypeSerializer<N> namespaceSerializer,
      StateSnapshotTransformFactory<?> transforms)
      throws IOException, StateMigrationException {
    RegisteredKeyValueStateBackendMetaInfo<N, V> meta =
        new RegisteredKeyValueStateBackendMetaInfo<>(descriptor.getType(), descriptor.getName(),
            namespaceSerializer, descriptor.getSerializer());
    boolean migrates = false;
    boolean first = true;
    for (StateMeta form : storedForms(descriptor.getName())) {
      SerializerChange<N, V> change = changeFrom(form, descriptor, meta);
      // A serializer can be reconfigured to suit only one form.
      migrates |= first
          ? change.verdict.isCompatibleAfterMigration()
          : !change.verdict.isCompatibleAsIs();
      meta = first ? change.meta : meta;
      first = false;
    }
    return declare(meta, transforms, migrates ? ++lastVersion : Store.STORED_VERSION,
        cleanupAge(descriptor.getTtlConfig()), migration(descriptor, meta));
  }

  private <N, V> SerializerChange<N, V> changeFrom(StateMeta form, StateDescriptor<?, V> descriptor,
      RegisteredKeyValueStateBackendMetaInfo<N, V> to) throws IOException, StateMigrationException {
    return new SerializerChange<>(
        form.read(userCode), descriptor, to.getNamespaceSerializer(), to.getStateSerializer());
  }

  private <N, V> Native.Callback migration(
      StateDescriptor<?, V> descriptor, RegisteredKeyValueStateBackendMetaInfo<N, V> to) {
    Map<StateMeta, FunctionWithException<byte[], byte[], IOException>> converters = new HashMap<>();
    return (storedMeta, value) -> {
      StateMeta form = new StateMeta(storedMeta);
      try {
        if (!converters.containsKey(form)) {
          converters.put(form, changeFrom(form, descriptor, to).converter(clock));
        }
        return converters.get(form).apply(value);
      } catch (IOException | RuntimeException e) {
        throw new StateMigrationException("Cannot migrate the state '" + form.name + "'.", e);
      }
    };
  }

  /** The age at which Weir drops an entry, or 0 if the job wants no cleanup. */
  private static long cleanupAge(StateTtlConfig ttl) {
    StateTtlConfig.CleanupStrategies cleanup = ttl.getCleanupStrategies();
    boolean wanted = cleanup.isCleanupInBackground() || cleanup.inFullSnapshot()
        || cleanup.inRocksdbCompactFilter() || cleanup.getIncrementalCleanupStrategy() != null;
    return ttl.isEnabled() && wanted ? ttl.getTimeToLive().toMillis() : 0;
  }

  <T> Opened<RegisteredPriorityQueueStateBackendMetaInfo<T>> openQueue(
      String name, TypeSerializer<T> serializer) throws IOException, StateMigrationException {
    RegisteredPriorityQueueStateBackendMetaInfo<T> meta =
        new RegisteredPriorityQueueStateBackendMetaInfo<>(name, serializer);
    for (StateMeta form : storedForms(name)) {
      StateMetaInfoSnapshot stored = form.read(userCode);
      if (!Kind.of(stored).isQueue()) {
        throw SerializerChange.refusal(stored, "it is no timer queue");
      }
      TypeSerializer<T> wanted = meta.getElementSerializer();
      meta = new RegisteredPriorityQueueStateBackendMetaInfo<>(stored);
      if (!SerializerChange.keepsBytes(meta.updateElementSerializer(wanted))) {
        throw SerializerChange.refusal(stored, "a queue's serializer cannot change its bytes");
      }
    }
    return declare(meta, StateSnapshotTransformFactory.noTransform(),
        Store.STORED_VERSION, 0, null);
  }

  private <I extends RegisteredStateMetaInfoBase> Opened<I> declare(I meta,
      StateSnapshotTransformFactory<?> transforms, int version, long ttl,
      Native.Callback migration) throws IOException, StateMigrationException {
    StateMetaInfoSnapshot snapshot = meta.snapshot();
    StateMeta form = StateMeta.of(snapshot);
    int id = store.declare(form.name, Kind.of(snapshot), form.bytes, version, ttl,
        clock.currentTimestamp(), migration);
    Opened<I> state = new Opened<>(id, meta, transforms);
    forms.put(form.name, List.of(form));
    opened.put(form.name, state);
    return state;
  }

  private List<StateMeta> storedForms(String name) {
    return forms.getOrDefault(name, List.of());
  }

  List<String> names() {
    return new ArrayList<>(forms.keySet());
  }

  List<StateMeta> allForms() {
    return forms.values().stream().flatMap(List::stream).collect(Collectors.toList());
  }

  /** No state's values have a higher version, so a migration takes the next. */
  int lastVersion() {
    return lastVersion;
  }

  /** Null if there is no such state, or if it is a queue. */
  @SuppressWarnings("unchecked")
  <N> TypeSerializer<N> namespaceSerializer(String name) throws IOException {
    if (!forms.containsKey(name)) {
      return null;
    }
    RegisteredStateMetaInfoBase meta = opened.containsKey(name)
        ? opened.get(name).meta
        : RegisteredStateMetaInfoBase.fromMetaInfoSnapshot(forms.get(name).get(0).read(userCode));
    return meta instanceof RegisteredKeyValueStateBackendMetaInfo
        ? ((RegisteredKeyValueStateBackendMetaInfo<N, ?>) meta).getNamespaceSerializer()
        : null;
  }

  /** For a canonical savepoint, which has room for one form of each state. */
  StateMetaInfoSnapshot snapshot(String name) throws IOException {
    if (opened.containsKey(name)) {
      return opened.get(name).meta.snapshot();
    }
    if (forms.get(name).size() > 1) {
      throw new IOException("The state '" + name + "' was restored from subtasks with different "
          + "serializers. It fits a canonical savepoint once the job has used it; until then, "
          + "take a native one.");
    }
    return forms.get(name).get(0).read(userCode);
  }

  Optional<StateSnapshotTransformer<byte[]>> newTransformer(String name) {
    return opened.containsKey(name)
        ? opened.get(name).transforms.createForSerializedState()
        : Optional.empty();
  }
}
