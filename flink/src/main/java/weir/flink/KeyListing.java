package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.BiFunctionWithException;
import weir.jvm.NativeBackend;
import weir.jvm.Scan;

/** Lists the keys of states as they are at the call, so that the caller may change them. */
final class KeyListing<K> {
  private final NativeBackend backend;
  private final Catalog catalog;
  private final TypeSerializer<K> keySerializer;

  KeyListing(NativeBackend backend, Catalog catalog, TypeSerializer<K> keySerializer) {
    this.backend = backend;
    this.catalog = catalog;
    this.keySerializer = keySerializer;
  }

  /** Each key once, however many of the states have it. */
  <N> Stream<K> keys(List<String> states, N namespace) {
    List<String> known = new ArrayList<>();
    List<byte[]> namespaces = new ArrayList<>();
    for (String state : states) {
      TypeSerializer<N> serializer = namespaceSerializer(state);
      if (serializer != null) {
        known.add(state);
        namespaces.add(serialize(namespace, serializer));
      }
    }
    // Only with several states can a key come back later in its group.
    Set<ByteBuffer> seen = new HashSet<>();
    return scopes(known, (entry, previous) -> {
      if (known.size() == 1 || previous != null && previous.group != entry.group) {
        seen.clear();
      }
      boolean wanted = Arrays.equals(entry.namespace, namespaces.get(entry.state))
          && seen.add(ByteBuffer.wrap(entry.key));
      return wanted ? deserialize(entry.key, keySerializer) : null;
    });
  }

  <N> Stream<Tuple2<K, N>> keysAndNamespaces(String state) {
    TypeSerializer<N> serializer = namespaceSerializer(state);
    return scopes(serializer == null ? List.of() : List.of(state), (entry, previous) -> Tuple2.of(
        deserialize(entry.key, keySerializer), deserialize(entry.namespace, serializer)));
  }

  /** Decodes the first entry of each key and namespace. */
  private <T> Stream<T> scopes(List<String> states,
      BiFunctionWithException<Scan.Entry, Scan.Entry, T, IOException> decoder) {
    if (states.isEmpty()) {
      return Stream.empty();
    }
    AtomicReference<Scan.Entry> last = new AtomicReference<>();
    return new ScanIterator<T>(backend.scan(states, false), entry -> {
      Scan.Entry previous = last.getAndSet(entry);
      return entry.hasScopeOf(previous) ? null : decoder.apply(entry, previous);
    }).stream();
  }

  private <N> TypeSerializer<N> namespaceSerializer(String state) {
    try {
      return catalog.namespaceSerializer(state);
    } catch (IOException | StateMigrationException e) {
      throw new FlinkRuntimeException(e);
    }
  }

  private static <T> byte[] serialize(T value, TypeSerializer<T> serializer) {
    try {
      return InstantiationUtil.serializeToByteArray(serializer, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> T deserialize(byte[] bytes, TypeSerializer<T> serializer) throws IOException {
    return serializer.deserialize(new DataInputDeserializer(bytes));
  }
}
