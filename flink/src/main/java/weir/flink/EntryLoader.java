package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.MathUtils;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.NativeBackend;
import weir.jvm.Verb;

/** Writes the entries of another backend to an empty one of Weir's. For one thread. */
final class EntryLoader {
  final Request request;
  final TypeSerializer<?> keySerializer;
  private final int prefixBytes;
  private final CloseableRegistry cancellation;
  private final List<Target> states = new ArrayList<>();
  private final DataInputDeserializer in = new DataInputDeserializer();

  EntryLoader(NativeBackend backend, List<StateMeta> forms, TypeSerializer<?> keySerializer,
      int keyGroups, ClassLoader userCode, CloseableRegistry cancellation)
      throws IOException, StateMigrationException {
    this.keySerializer = keySerializer;
    this.cancellation = cancellation;
    request = new Request(backend);
    prefixBytes = CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(keyGroups);
    for (StateMeta meta : forms) {
      states.add(new Target(backend, meta, new CanonicalState(meta.read(userCode), keySerializer)));
    }
  }

  int stateCount() {
    return states.size();
  }

  Target state(int place) throws IOException {
    if (place >= states.size()) {
      throw new IOException("The keyed state is damaged: an entry belongs to no state.");
    }
    return states.get(place);
  }

  List<StateMeta> forms() {
    return states.stream().map(state -> state.meta).collect(Collectors.toList());
  }

  /** Takes a key and a value as RocksDB and canonical savepoints have them. */
  void add(int place, int group, byte[] key, byte[] value, int valueBytes) throws IOException {
    Target state = state(place);
    if (state.form.kind.isQueue()) {
      state.addElement(group, key, prefixBytes);
      return;
    }
    boolean hasLengths = state.form.hasLengths;
    in.setBuffer(key, prefixBytes, key.length - prefixBytes);
    request.key(group, key, in.getPosition(), skip(keySerializer, hasLengths));
    request.namespace(key, in.getPosition(), skip(state.form.namespaceSerializer, hasLengths));
    request.mapKey(key, in.getPosition(), key.length);
    if (state.form.kind == Kind.LIST) {
      splitList(value, valueBytes, state.ofValue, request.payload());
    } else {
      // The heap backend writes more behind the flag of a map's null.
      boolean isNull = state.form.kind == Kind.MAP && value[0] != 0;
      request.payload().write(value, 0, isNull ? 1 : valueBytes);
    }
    state.send();
  }

  /** Only its serializer can tell where a part ends. Returns that, and steps over its length. */
  private int skip(TypeSerializer<?> serializer, boolean hasLength) throws IOException {
    int start = in.getPosition();
    serializer.deserialize(in);
    int end = in.getPosition();
    if (hasLength) {
      CompositeKeySerializationUtils.readVariableIntBytes(in, end - start);
    }
    return end;
  }

  private void splitList(byte[] list, int listBytes, TypeSerializer<?> ofElement,
      DataOutputSerializer pieces) throws IOException {
    in.setBuffer(list, 0, listBytes);
    while (in.available() > 0) {
      int start = in.getPosition();
      int length = skip(ofElement, false) - start;
      pieces.writeInt(length);
      pieces.write(list, start, length);
      if (in.available() > 0 && in.readByte() != CanonicalState.LIST_DELIMITER) {
        throw new IOException("A stored list does not fit its serializer.");
      }
    }
  }

  /** One of the states. */
  final class Target {
    private static final int REQUESTS_PER_LOOK = 64;

    final CanonicalState form;
    /** Of a value, a list's element, a map's value, or a queue's element. */
    final TypeSerializer<?> ofValue;
    /** Null for all but maps. */
    final TypeSerializer<?> ofMapKey;
    private final StateMeta meta;
    private final int id;

    private Target(NativeBackend backend, StateMeta stored, CanonicalState form)
        throws IOException {
      this.form = form;
      meta = form.kind.isQueue()
          ? stored
          : new StateMeta(stored.bytes, form.namespaceSerializer.getLength());
      ofValue = form.valueSerializer();
      ofMapKey = form.kind == Kind.MAP ? form.mapKeySerializer() : null;
      // Without their own timestamps, entries would age from when the job opens the state.
      long ttl = form.hasTimestamps() ? NativeBackend.FOREVER : NativeBackend.NO_TTL;
      id = form.kind.declare(backend, meta, ttl, 0);
    }

    /** Adds the timer or other element of a queue that the bytes have from {@code start} on. */
    void addElement(int group, byte[] bytes, int start) throws IOException {
      if (!form.kind.isTimers()) {
        request.group(group).mapKey(bytes, start, bytes.length);
        send();
        return;
      }
      in.setBuffer(bytes, start, bytes.length - start);
      long time = MathUtils.flipSignBit(in.readLong());
      request.key(group, bytes, in.getPosition(),
          skip(((TimerSerializer<?, ?>) ofValue).getKeySerializer(), false));
      request.namespace(bytes, in.getPosition(), bytes.length);
      send(time);
    }

    /** Adds what the loader's request has. */
    void send() throws IOException {
      send(0);
    }

    private void send(long time) throws IOException {
      // The registry has a lock, which all loaders of a restore share.
      if (request.sent() % REQUESTS_PER_LOOK == 0
          && (cancellation.isClosed() || Thread.currentThread().isInterrupted())) {
        throw new IOException("The restore was cancelled.");
      }
      request.send(Verb.ADD, id, time);
    }
  }
}
