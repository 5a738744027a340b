package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import weir.jvm.Verb;

/** A state that is stored as one value. */
abstract class SingleValueState<K, N, V> extends WeirState<K, N, V> {
  SingleValueState(Keys<K> keys, OpenState state) {
    super(keys, state);
  }

  final V read(Request request) throws IOException {
    DataInputDeserializer reply = request.send(Verb.GET, id);
    return reply == null ? null : serializer.deserialize(reply);
  }

  final void write(Request request, V value) throws IOException {
    if (value == null) {
      request.send(Verb.CLEAR, id);
    } else {
      serializer.serialize(admit(value), request.payload());
      request.send(Verb.PUT, id);
    }
  }

  @Override
  final byte[] query(Request request, TypeSerializer<V> ownSerializer) throws IOException {
    DataInputDeserializer reply = request.send(Verb.GET, id);
    if (reply == null) {
      return null;
    }
    byte[] value = new byte[reply.available()];
    reply.readFully(value);
    return value;
  }
}
