package weir.flink.jobs;

import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix;
import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.isAmbiguousKeyPossible;
import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.readKey;
import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.readKeyGroup;
import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.readNamespace;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.ListDelimitedSerializer;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroup;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.runtime.state.restore.ThrowingIterator;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;

/** The keyed entries of a canonical savepoint, as Flink's own reader and serializers give them. */
final class FlinkReading {
  private static final ClassLoader CLASSES = FlinkReading.class.getClassLoader();

  private final TypeSerializer<Object> keys;
  private final int groupBytes;

  private FlinkReading(KeyGroupsStateHandle handle, int keyGroups) throws IOException {
    KeyedBackendSerializationProxy<Object> header = new KeyedBackendSerializationProxy<>(CLASSES);
    try (InputStream in = handle.openInputStream()) {
      header.read(new DataInputViewStreamWrapper(in));
    }
    keys = header.getKeySerializerSnapshot().restoreSerializer();
    groupBytes = computeRequiredBytesInKeyGroupPrefix(keyGroups);
  }

  /** Each has the members of a dump's line, but for the operator, the subtask and the kind. */
  static List<Map<String, Object>> entriesOf(Path savepoint) throws Exception {
    List<Map<String, Object>> entries = new ArrayList<>();
    try (DataInputStream in =
        new DataInputStream(Files.newInputStream(savepoint.resolve("_metadata")))) {
      for (OperatorState operator : Checkpoints
          .loadCheckpointMetadata(in, CLASSES, savepoint.toString()).getOperatorStates()) {
        for (OperatorSubtaskState subtask : operator.getStates()) {
          for (KeyedStateHandle handle : subtask.getManagedKeyedState()) {
            new FlinkReading((KeyGroupsStateHandle) handle, operator.getMaxParallelism())
                .read(handle, entries);
          }
        }
      }
    }
    return entries;
  }

  private void read(KeyedStateHandle handle, List<Map<String, Object>> entries) throws Exception {
    SavepointRestoreResult stream = new FullSnapshotRestoreOperation<>(handle.getKeyGroupRange(),
        CLASSES, List.of(handle), StateSerializerProvider.fromNewRegisteredSerializer(keys))
        .restore().next();
    try (ThrowingIterator<KeyGroup> groups = stream.getRestoredKeyGroups()) {
      while (groups.hasNext()) {
        try (ThrowingIterator<KeyGroupEntry> group = groups.next().getKeyGroupEntries()) {
          while (group.hasNext()) {
            KeyGroupEntry entry = group.next();
            entries.add(read(stream.getStateMetaInfoSnapshots().get(entry.getKvStateId()), entry));
          }
        }
      }
    }
  }

  private Map<String, Object> read(StateMetaInfoSnapshot state, KeyGroupEntry entry)
      throws Exception {
    DataInputDeserializer key = new DataInputDeserializer(entry.getKey());
    Map<String, Object> line =
        new HashMap<>(Map.of("state", state.getName(), "key_group", readKeyGroup(groupBytes, key)));
    TypeSerializer<?> values = serializerOf(state, "VALUE_SERIALIZER");
    if (values instanceof TimerSerializer) {
      TimerSerializer<?, ?> timers = (TimerSerializer<?, ?>) values;
      TimerHeapInternalTimer<?, ?> timer = timers.deserialize(key);
      line.put("key", ShownValues.ofKey(keys, timer.getKey()));
      line.put("namespace", ShownValues.of(timers.getNamespaceSerializer(), timer.getNamespace()));
      line.put("timestamp", timer.getTimestamp());
      return line;
    }
    TypeSerializer<?> namespaces = serializerOf(state, "NAMESPACE_SERIALIZER");
    boolean ambiguous = isAmbiguousKeyPossible(keys, namespaces);
    line.put("key", ShownValues.ofKey(keys, readKey(keys, key, ambiguous)));
    line.put("namespace", ShownValues.of(namespaces, readNamespace(namespaces, key, ambiguous)));

    DataInputDeserializer value = new DataInputDeserializer(entry.getValue());
    String kind = state.getOption("KEYED_STATE_TYPE");
    if (kind.equals("MAP")) {
      MapSerializer<?, ?> maps = (MapSerializer<?, ?>) values;
      line.put("user_key", show(maps.getKeySerializer(), key));
      line.put("value", value.readBoolean() ? null : show(maps.getValueSerializer(), value));
    } else if (kind.equals("LIST")) {
      line.put("value", ShownValues.of(values, new ListDelimitedSerializer()
          .deserializeList(entry.getValue(), ((ListSerializer<?>) values).getElementSerializer())));
    } else {
      line.put("value", show(values, value));
    }
    return line;
  }

  private static TypeSerializer<?> serializerOf(StateMetaInfoSnapshot state, String role) {
    return state.getTypeSerializerSnapshot(role).restoreSerializer();
  }

  private static Object show(TypeSerializer<?> serializer, DataInputDeserializer in)
      throws Exception {
    return ShownValues.of(serializer, serializer.deserialize(in));
  }
}
