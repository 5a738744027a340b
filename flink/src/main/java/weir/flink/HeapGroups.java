package weir.flink;

import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * A key group as the heap backend stores it. Each state has its number, a count, and that many of
 * either a queue's element, or a namespace, a key and the whole value, list or map. Serializers
 * only find the ends of these, and the stored bytes are what is kept.
 */
final class HeapGroups {
  private HeapGroups() {}

  static void load(Recorder in, int group, EntryLoader loader) throws IOException {
    for (int left = loader.stateCount(); left > 0; left--) {
      EntryLoader.Target state = loader.state(in.readUnsignedShort());
      for (int entries = in.readInt(); entries > 0; entries--) {
        if (state.form.kind.isQueue()) {
          state.addElement(group, in.bytesOf(state.ofValue), 0);
        } else {
          byte[] namespace = in.bytesOf(state.form.namespaceSerializer);
          byte[] key = in.bytesOf(loader.keySerializer);
          loadValue(in, state, loader.request.key(group, key, 0, key.length)
              .namespace(namespace, 0, namespace.length));
        }
      }
    }
  }

  private static void loadValue(Recorder in, EntryLoader.Target state, Request request)
      throws IOException {
    if (state.form.kind == Kind.LIST) {
      for (int elements = in.readInt(); elements > 0; elements--) {
        Pieces.write(in.bytesOf(state.ofValue), request.payload());
        state.send();
      }
    } else if (state.form.kind == Kind.MAP) {
      for (int entries = in.readInt(); entries > 0; entries--) {
        byte[] mapKey = in.bytesOf(state.ofMapKey);
        DataOutputSerializer value = request.mapKey(mapKey, 0, mapKey.length).payload();
        boolean isNull = in.readBoolean();
        value.writeBoolean(isNull);
        if (!isNull) {
          value.write(in.bytesOf(state.ofValue));
        }
        state.send();
      }
    } else {
      request.payload().write(in.bytesOf(state.ofValue));
      state.send();
    }
  }
}
