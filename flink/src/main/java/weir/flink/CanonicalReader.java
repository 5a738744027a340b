package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.restore.FullSnapshotRestoreOperation;
import org.apache.flink.runtime.state.restore.KeyGroup;
import org.apache.flink.runtime.state.restore.KeyGroupEntry;
import org.apache.flink.runtime.state.restore.SavepointRestoreResult;
import org.apache.flink.runtime.state.restore.ThrowingIterator;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.MathUtils;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.NativeBackend;
import weir.jvm.Verb;

/** Loads one subtask's stream of a canonical savepoint, whichever backend wrote it. */
final class CanonicalReader<K> {
  private interface Loader {
    void load(int group, byte[] key, byte[] value) throws IOException;
  }

  private final NativeBackend backend;
  private final Request request;
  private final int prefixBytes;
  private final StateSerializerProvider<K> keySerializer;
  private final DataInputDeserializer in = new DataInputDeserializer();

  CanonicalReader(NativeBackend backend, int keyGroups, TypeSerializer<K> keySerializer) {
    this.backend = backend;
    this.keySerializer = StateSerializerProvider.fromNewRegisteredSerializer(keySerializer);
    request = new Request(backend);
    prefixBytes = CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(keyGroups);
  }

  TypeSerializer<K> keySerializer() {
    return keySerializer.currentSchemaSerializer();
  }

  /** Returns the states that the stream has. */
  List<StateMeta> load(KeyedStateHandle handle, ClassLoader userCode,
      CloseableRegistry cancellation) throws IOException, StateMigrationException {
    SavepointRestoreResult stream = new FullSnapshotRestoreOperation<>(
        handle.getKeyGroupRange(), userCode, List.of(handle), keySerializer).restore().next();
    try (ThrowingIterator<KeyGroup> groups = stream.getRestoredKeyGroups()) {
      List<StateMeta> states = storedForms((KeyGroupsStateHandle) handle, userCode);
      List<Loader> loaders = new ArrayList<>();
      for (StateMeta meta : states) {
        CanonicalState state = new CanonicalState(meta.read(userCode), keySerializer());
        // Without their own timestamps, entries would age from when the job opens the state.
        long ttl = state.hasTimestamps() ? NativeBackend.FOREVER : NativeBackend.NO_TTL;
        int id = state.kind.declare(backend, meta, ttl, 0);
        loaders.add(loader(state, id));
      }
      while (groups.hasNext()) {
        loadGroup(groups.next(), loaders, cancellation);
      }
      return states;
    }
  }

  /**
   * Cuts the forms out of the header, which Flink has checked. Written anew, a serializer's
   * snapshot would get its class's current version, which may stand for a newer format.
   */
  private static List<StateMeta> storedForms(KeyGroupsStateHandle handle, ClassLoader userCode)
      throws IOException {
    try (FSDataInputStream file = handle.openInputStream()) {
      DataInputViewStreamWrapper header = new DataInputViewStreamWrapper(file);
      header.skipBytesToRead(Integer.BYTES + 1); // The version, and whether it is compressed.
      TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(header, userCode);
      List<StateMeta> forms = new ArrayList<>();
      for (int count = header.readShort(); count > 0; count--) {
        long start = file.getPos();
        StateMeta.read(header, userCode);
        byte[] bytes = new byte[Math.toIntExact(file.getPos() - start)];
        file.seek(start);
        header.readFully(bytes);
        forms.add(new StateMeta(bytes));
      }
      return forms;
    }
  }

  private static void loadGroup(KeyGroup group, List<Loader> loaders,
      CloseableRegistry cancellation) throws IOException, StateMigrationException {
    try (ThrowingIterator<KeyGroupEntry> entries = group.getKeyGroupEntries()) {
      while (entries.hasNext()) {
        // One key group may be most of the state.
        if (cancellation.isClosed()) {
          throw new IOException("The restore was cancelled.");
        }
        KeyGroupEntry entry = entries.next();
        loaders.get(entry.getKvStateId())
            .load(group.getKeyGroupId(), entry.getKey(), entry.getValue());
      }
    }
  }

  private Loader loader(CanonicalState state, int id) {
    if (state.kind.isTimers()) {
      return timerLoader(state.valueSerializer(), id);
    } else if (state.kind == Kind.ELEMENT_QUEUE) {
      return (group, key, value) ->
          request.group(group).mapKey(key, prefixBytes, key.length).send(Verb.ADD, id);
    }
    TypeSerializer<?> ofElement = state.kind == Kind.LIST ? state.valueSerializer() : null;
    return (group, key, value) -> {
      address(state, group, key);
      if (ofElement != null) {
        splitList(value, ofElement, request.payload());
      } else {
        // The heap backend writes more behind the flag of a map's null.
        boolean isNull = state.kind == Kind.MAP && value[0] != 0;
        request.payload().write(value, 0, isNull ? 1 : value.length);
      }
      request.send(Verb.ADD, id);
    };
  }

  private Loader timerLoader(TypeSerializer<?> ofTimer, int id) {
    TypeSerializer<?> ofKey = ((TimerSerializer<?, ?>) ofTimer).getKeySerializer();
    return (group, key, value) -> {
      in.setBuffer(key, prefixBytes, key.length - prefixBytes);
      long time = MathUtils.flipSignBit(in.readLong());
      request.key(group, key, in.getPosition(), skip(ofKey, false));
      request.namespace(key, in.getPosition(), key.length).send(Verb.ADD, id, time);
    };
  }

  /** Only its serializer can tell where a part of a stored key ends. */
  private void address(CanonicalState state, int group, byte[] key) throws IOException {
    in.setBuffer(key, prefixBytes, key.length - prefixBytes);
    request.key(group, key, in.getPosition(), skip(keySerializer(), state.hasLengths));
    request.namespace(key, in.getPosition(), skip(state.namespaceSerializer, state.hasLengths));
    request.mapKey(key, in.getPosition(), key.length);
  }

  /** Steps over a part and its length, and returns where the part itself ends. */
  private int skip(TypeSerializer<?> serializer, boolean hasLength) throws IOException {
    int start = in.getPosition();
    serializer.deserialize(in);
    int end = in.getPosition();
    if (hasLength) {
      CompositeKeySerializationUtils.readVariableIntBytes(in, end - start);
    }
    return end;
  }

  private void splitList(byte[] list, TypeSerializer<?> ofElement, DataOutputSerializer pieces)
      throws IOException {
    in.setBuffer(list);
    while (in.available() > 0) {
      int start = in.getPosition();
      int length = skip(ofElement, false) - start;
      pieces.writeInt(length);
      pieces.write(list, start, length);
      if (in.available() > 0 && in.readByte() != CanonicalState.LIST_DELIMITER) {
        throw new IOException("A list in the savepoint does not fit its serializer.");
      }
    }
  }
}
