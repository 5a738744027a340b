package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import weir.jvm.Exchange;
import weir.jvm.NativeBackend;
import weir.jvm.Verb;

/**
 * Builds requests, for one thread. The key, the namespace, the map key and the payload lie back to
 * back, and setting one keeps those before it. So a key is serialized once for all of its states.
 */
final class Request extends Exchange<DataInputDeserializer> {
  private final MemorySegment memory = MemorySegmentFactory.wrapOffHeapMemory(memory());
  private final DataOutputSerializer out = new DataOutputSerializer(256);
  private final DataInputDeserializer in = new DataInputDeserializer();
  private byte[] reply = new byte[256];
  private long sent;

  Request(NativeBackend backend) {
    super(backend);
  }

  <K> Request key(int keyGroup, K key, TypeSerializer<K> serializer) throws IOException {
    out.clear();
    serializer.serialize(key, out);
    return endKey(keyGroup);
  }

  Request key(int keyGroup, byte[] bytes, int from, int to) throws IOException {
    out.clear();
    out.write(bytes, from, to - from);
    return endKey(keyGroup);
  }

  /** The empty key of a group. */
  Request group(int keyGroup) {
    out.clear();
    return endKey(keyGroup);
  }

  private Request endKey(int keyGroup) {
    group = keyGroup;
    keyEnd = out.length();
    return endNamespace();
  }

  <N> Request namespace(N namespace, TypeSerializer<N> serializer) throws IOException {
    out.setPosition(keyEnd);
    serializer.serialize(namespace, out);
    return endNamespace();
  }

  Request namespace(byte[] bytes, int from, int to) throws IOException {
    out.setPosition(keyEnd);
    out.write(bytes, from, to - from);
    return endNamespace();
  }

  /** Takes the other's key and namespace. */
  void scopeOf(Request other) throws IOException {
    out.clear();
    out.write(other.out.getSharedBuffer(), 0, other.namespaceEnd);
    group = other.group;
    keyEnd = other.keyEnd;
    endNamespace();
  }

  private Request endNamespace() {
    namespaceEnd = out.length();
    return endMapKey();
  }

  <M> Request mapKey(M mapKey, TypeSerializer<M> serializer) throws IOException {
    out.setPosition(namespaceEnd);
    serializer.serialize(mapKey, out);
    return endMapKey();
  }

  Request mapKey(byte[] bytes, int from, int to) throws IOException {
    out.setPosition(namespaceEnd);
    out.write(bytes, from, to - from);
    return endMapKey();
  }

  private Request endMapKey() {
    mapKeyEnd = out.length();
    return this;
  }

  /** Where to write the payload, which starts empty. */
  DataOutputSerializer payload() {
    out.setPosition(mapKeyEnd);
    return out;
  }

  /** Returns the reply, which is valid until the next one, or null. */
  DataInputDeserializer send(Verb verb, int state) {
    return send(verb, state, 0);
  }

  DataInputDeserializer send(Verb verb, int state, long number) {
    sent++;
    return execute(verb, state, number, out.length());
  }

  /** How often it has crossed to native code. */
  long sent() {
    return sent;
  }

  /** A request, or its first parts, to come back to. */
  static final class Copy {
    private final int group;
    private final int keyEnd;
    private final int namespaceEnd;
    private final int mapKeyEnd;
    private final byte[] bytes;

    private Copy(Request request, int end) {
      group = request.group;
      keyEnd = request.keyEnd;
      namespaceEnd = request.namespaceEnd;
      mapKeyEnd = Math.min(request.mapKeyEnd, end);
      bytes = Arrays.copyOf(request.out.getSharedBuffer(), end);
    }

    Request enterKey(Request request) throws IOException {
      return request.key(group, bytes, 0, keyEnd);
    }

    Request enterScope(Request request) throws IOException {
      return enterKey(request).namespace(bytes, keyEnd, namespaceEnd);
    }

    Request enterAddress(Request request) throws IOException {
      return enterScope(request).mapKey(bytes, namespaceEnd, mapKeyEnd);
    }

    Request enterWhole(Request request) throws IOException {
      enterAddress(request).payload().write(bytes, mapKeyEnd, bytes.length - mapKeyEnd);
      return request;
    }

    int size() {
      return bytes.length;
    }

    /** As a batch has it. */
    void writeTo(DataOutputSerializer batch) throws IOException {
      batch.writeInt(group);
      batch.writeInt(keyEnd);
      batch.writeInt(namespaceEnd);
      batch.writeInt(mapKeyEnd);
      Pieces.write(bytes, batch);
    }
  }

  /** The key and the namespace. */
  Copy scope() {
    return new Copy(this, namespaceEnd);
  }

  Copy copy() {
    return new Copy(this, out.length());
  }

  @Override
  protected void writeRequest(int size) {
    memory.put(0, out.getSharedBuffer(), 0, size);
  }

  @Override
  protected byte[] largeRequest() {
    return out.getSharedBuffer();
  }

  @Override
  protected DataInputDeserializer readReply(int offset, int size) {
    if (reply.length < size) {
      reply = new byte[2 * size];
    }
    memory.get(offset, reply, 0, size);
    in.setBuffer(reply, 0, size);
    return in;
  }

  @Override
  protected DataInputDeserializer readLargeReply(byte[] large) {
    return new DataInputDeserializer(large);
  }
}
