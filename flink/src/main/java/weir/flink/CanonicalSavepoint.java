package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.Cut;
import weir.jvm.NativeBackend;
import weir.jvm.Scan;

/** The state at a barrier, from which Flink writes a canonical savepoint. */
final class CanonicalSavepoint<K> implements FullSnapshotResources<K> {
  private final KeyGroupRange groups;
  private final TypeSerializer<K> keySerializer;
  private final StreamCompressionDecorator compression;
  private final int prefixBytes;
  private final List<String> names;
  private final List<StateMetaInfoSnapshot> metas = new ArrayList<>();
  private final List<CanonicalEntries.Source> sources = new ArrayList<>();
  private final Cut cut;

  CanonicalSavepoint(AbstractKeyedStateBackend<K> backend, Catalog catalog,
      NativeBackend nativeBackend) throws IOException, StateMigrationException {
    groups = backend.getKeyGroupRange();
    keySerializer = backend.getKeySerializer().duplicate();
    compression = backend.getKeyGroupCompressionDecorator();
    prefixBytes = CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
        backend.getNumberOfKeyGroups());
    names = catalog.names();
    for (String name : names) {
      StateMetaInfoSnapshot meta = catalog.snapshot(name);
      metas.add(meta);
      sources.add(new CanonicalEntries.Source(
          new CanonicalState(meta, keySerializer), catalog.newTransformer(name).orElse(null)));
    }
    cut = nativeBackend.snapshot();
  }

  @Override
  public KeyValueStateIterator createKVStateIterator() throws IOException {
    Scan scan = cut.scan(names, true);
    try {
      return new CanonicalEntries(scan, sources, prefixBytes);
    } catch (IOException | RuntimeException e) {
      scan.close();
      throw e;
    }
  }

  @Override
  public List<StateMetaInfoSnapshot> getMetaInfoSnapshots() {
    return metas;
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return groups;
  }

  @Override
  public TypeSerializer<K> getKeySerializer() {
    return keySerializer;
  }

  @Override
  public StreamCompressionDecorator getStreamCompressionDecorator() {
    return compression;
  }

  @Override
  public void release() {
    cut.close();
  }
}
