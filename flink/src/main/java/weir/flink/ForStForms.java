package weir.flink;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.BackendStateType;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.util.StateMigrationException;

/**
 * ForSt stores the entries of State V2 as those of State V1, but describes them otherwise: lists
 * and maps by the serializers of their parts, and a TTL by a twin of its class. This puts the
 * stored snapshots together as State V1 has them, without writing any of them anew.
 */
final class ForStForms {
  private static final String VALUE = "VALUE_SERIALIZER";
  private static final String NAMESPACE = "NAMESPACE_SERIALIZER";
  private static final String MAP_KEY = "USER_KEY_SERIALIZER";
  private static final String TYPE = "KEYED_STATE_TYPE";
  private static final String TTL_OF_STATE_V2 =
      "org.apache.flink.runtime.state.v2.ttl.TtlStateFactory$TtlSerializerSnapshot";
  /** Only the outermost snapshot starts with the version of this layout. */
  private static final int PREAMBLE_BYTES = Integer.BYTES;

  private ForStForms() {}

  /** Any other form comes back as it is. */
  static StateMeta asStateV1(StateMeta form, ClassLoader userCode)
      throws IOException, StateMigrationException {
    StateMetaInfoSnapshot snapshot = form.read(userCode);
    if (!snapshot.getBackendStateType().name().equals("KEY_VALUE_V2")) {
      return form;
    }
    String type = snapshot.getOption(TYPE);
    Map<String, byte[]> stored = serializersOf(form, userCode);
    byte[] value = withTtlOfStateV1(stored.get(VALUE));
    TypeSerializer<Long> any = LongSerializer.INSTANCE;
    if (type.equals("LIST")) {
      value = nest(new ListSerializer<>(any), value);
    } else if (type.equals("MAP") && stored.containsKey(MAP_KEY)) {
      value = nest(new MapSerializer<>(any, any), stored.get(MAP_KEY), value);
    } else if (type.equals("MAP")) {
      throw new StateMigrationException("ForSt did not record the serializer of the keys of the "
          + "map '" + form.name + "'. It does from Flink 2.1 on: run the job there, and take "
          + "another checkpoint.");
    }
    DataOutputSerializer out = new DataOutputSerializer(2 * form.bytes.length);
    out.writeUTF(form.name);
    out.writeInt(BackendStateType.KEY_VALUE.ordinal());
    out.writeInt(1);
    out.writeUTF(TYPE);
    out.writeUTF(type);
    out.writeInt(2);
    out.writeUTF(VALUE);
    out.write(value);
    out.writeUTF(NAMESPACE);
    out.write(stored.get(NAMESPACE));
    return new StateMeta(out.getCopyOfBuffer());
  }

  private static Map<String, byte[]> serializersOf(StateMeta form, ClassLoader userCode)
      throws IOException {
    Recorder in = new Recorder(new ByteArrayInputStream(form.bytes));
    in.readUTF(); // The name, the kind, and then options with their values.
    in.readInt();
    for (int texts = 2 * in.readInt(); texts > 0; texts--) {
      in.readUTF();
    }
    Map<String, byte[]> byRole = new HashMap<>();
    for (int count = in.readInt(); count > 0; count--) {
      byRole.put(in.readUTF(), in.bytesOf(
          () -> TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(in, userCode)));
    }
    return byRole;
  }

  private static byte[] withTtlOfStateV1(byte[] snapshot) throws IOException {
    DataInputDeserializer in = new DataInputDeserializer(snapshot);
    DataOutputSerializer out = new DataOutputSerializer(snapshot.length);
    out.writeInt(in.readInt());
    String name = in.readUTF();
    out.writeUTF(name.equals(TTL_OF_STATE_V2)
        ? TtlStateFactory.TtlSerializerSnapshot.class.getName()
        : name);
    out.write(snapshot, in.getPosition(), in.available());
    return out.getCopyOfBuffer();
  }

  /** A collection's snapshot ends with those of its parts, which in the model are of longs. */
  private static byte[] nest(TypeSerializer<?> model, byte[]... parts) throws IOException {
    byte[] whole = MetaStream.snapshotOf(model);
    int ofLong = MetaStream.snapshotOf(LongSerializer.INSTANCE).length - PREAMBLE_BYTES;
    DataOutputSerializer out = new DataOutputSerializer(whole.length);
    out.write(Arrays.copyOf(whole, whole.length - parts.length * ofLong));
    for (byte[] part : parts) {
      out.write(part, PREAMBLE_BYTES, part.length - PREAMBLE_BYTES);
    }
    return out.getCopyOfBuffer();
  }
}
