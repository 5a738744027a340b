package weir.flink;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.util.StateMigrationException;

/**
 * The key serializers of the subtasks that are restored into one. They differ if some were
 * reconfigured to suit stored keys, while others started with no state.
 */
final class KeyForms<K> {
  private final TypeSerializer<K> own;
  private final ClassLoader userCode;
  private final Set<ByteBuffer> snapshots = new HashSet<>();
  private final Map<Integer, Conversion.Part> conversionOfGroup = new HashMap<>();
  private TypeSerializer<K> suited;

  KeyForms(TypeSerializer<K> own, ClassLoader userCode) {
    this.own = own;
    this.userCode = userCode;
    suited = own;
  }

  /** The job's serializer as it reads keys that were stored by the snapshot's. */
  TypeSerializer<K> suitedTo(byte[] snapshot) throws IOException, StateMigrationException {
    StateSerializerProvider<K> provider = StateSerializerProvider.fromNewRegisteredSerializer(own);
    TypeSerializerSchemaCompatibility<K> verdict =
        provider.setPreviousSerializerSnapshotForRestoredState(
            TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(
                new DataInputDeserializer(snapshot), userCode));
    if (!SerializerChange.keepsBytes(verdict)) {
      throw new StateMigrationException("The new key serializer " + own
          + " must be compatible with the stored one without migration.");
    }
    return verdict.isCompatibleAsIs() ? own : provider.currentSchemaSerializer();
  }

  void add(KeyGroupRange groups, byte[] snapshot) throws IOException, StateMigrationException {
    TypeSerializer<K> reader = suitedTo(snapshot);
    snapshots.add(ByteBuffer.wrap(snapshot));
    if (reader != own) {
      suited = reader;
      Conversion.Part conversion = Conversion.ofAddress(suited, own);
      groups.forEach(group -> conversionOfGroup.put(group, conversion));
    }
  }

  /** Whether no serializer reads all stored keys, so that they must be converted. */
  boolean areMixed() {
    return snapshots.size() > 1 && !conversionOfGroup.isEmpty();
  }

  /** The job's, reconfigured if the stored keys agree in demanding it. */
  TypeSerializer<K> serializer() {
    return areMixed() ? own : suited;
  }

  byte[] convert(int group, byte[] key) throws IOException {
    return conversionOfGroup.getOrDefault(group, Conversion.Part.UNCHANGED).convert(key);
  }
}
