package weir.flink.differential;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/** A job's own serializer, which changes with each release and reads no other release's bytes. */
public final class VersionedSerializer extends TypeSerializer<String> {
  private static final long serialVersionUID = 1L;

  private final int release;

  VersionedSerializer(int release) {
    this.release = release;
  }

  @Override
  public void serialize(String value, DataOutputView out) throws IOException {
    out.writeByte(release);
    StringValue.writeString(value, out);
  }

  @Override
  public String deserialize(DataInputView in) throws IOException {
    int writer = in.readByte();
    if (writer != release) {
      throw new IOException("Release " + release + " was given the bytes of " + writer + ".");
    }
    return StringValue.readString(in);
  }

  @Override
  public String deserialize(String reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    serialize(deserialize(in), out);
  }

  @Override
  public String copy(String value) {
    return value;
  }

  @Override
  public String copy(String value, String reuse) {
    return value;
  }

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public TypeSerializer<String> duplicate() {
    return this;
  }

  @Override
  public String createInstance() {
    return "";
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof VersionedSerializer && ((VersionedSerializer) other).release == release;
  }

  @Override
  public int hashCode() {
    return release;
  }

  @Override
  public TypeSerializerSnapshot<String> snapshotConfiguration() {
    Snapshot snapshot = new Snapshot();
    snapshot.release = release;
    return snapshot;
  }

  /** Public, since Flink makes one by reflection. */
  public static final class Snapshot implements TypeSerializerSnapshot<String> {
    private int release;

    @Override
    public int getCurrentVersion() {
      return 1;
    }

    @Override
    public void writeSnapshot(DataOutputView out) throws IOException {
      out.writeInt(release);
    }

    @Override
    public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
      release = in.readInt();
    }

    @Override
    public TypeSerializer<String> restoreSerializer() {
      return new VersionedSerializer(release);
    }

    @Override
    public TypeSerializerSchemaCompatibility<String> resolveSchemaCompatibility(
        TypeSerializerSnapshot<String> stored) {
      return ((Snapshot) stored).release == release
          ? TypeSerializerSchemaCompatibility.compatibleAsIs()
          : TypeSerializerSchemaCompatibility.compatibleAfterMigration();
    }
  }
}
