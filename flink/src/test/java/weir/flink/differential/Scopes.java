package weir.flink.differential;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceTypeInfo;

/** The keys and namespaces of one history. They are few, so that operations meet. */
final class Scopes {
  private static final int OVER_A_MEBIBYTE = 1_100_000;
  private static final int OVER_THE_DIRECT_BUFFER = 40_000;

  final int keyGroups;
  final List<Object> keys = new ArrayList<>();
  final List<Object> namespaces = new ArrayList<>();
  /** Is among the keys, the namespaces and the map keys, wherever they hold text. */
  final String longText;
  /**
   * Whether states have an enum for a namespace, of whose constants {@link #namespaces} has the
   * names. Timers keep the names: RocksDB would read theirs with a serializer that does not suit.
   */
  final boolean hasEnumNamespaces;
  private final TypeInformation<?> keyType;
  private final TypeInformation<?> namespaceType;

  Scopes(Dice dice) {
    keyGroups = dice.oneOf(3, 4, 7, 128, 300);
    longText = "k".repeat(
        dice.oneIn(50) ? OVER_A_MEBIBYTE : dice.oneIn(8) ? OVER_THE_DIRECT_BUFFER : 200);
    TypeInformation<?> tuple = Types.TUPLE(Types.STRING, Types.INT);
    keyType = dice.oneOf(Types.STRING, Types.LONG, tuple, tuple);
    namespaceType = dice.oneOf(Types.VOID, Types.STRING, Types.LONG, tuple);

    int keyCount = dice.between(2, 10);
    for (int i = 0; i < keyCount; i++) {
      keys.add(make(keyType, i, dice.oneIn(keyCount)));
    }
    hasEnumNamespaces = namespaceType == Types.STRING && dice.oneIn(2);
    if (hasEnumNamespaces) {
      namespaces.addAll(UserCode.LASTING_CONSTANTS);
      return;
    }
    int namespaceCount = namespaceType == Types.VOID ? 1 : dice.between(2, 4);
    for (int i = 0; i < namespaceCount; i++) {
      namespaces.add(make(namespaceType, i, dice.oneIn(20)));
    }
  }

  /** One text is empty, and each short one is a prefix of the next. */
  private Object make(TypeInformation<?> type, int number, boolean isLong) {
    String text = isLong ? longText + number : "a".repeat(number);
    if (type == Types.VOID) {
      return VoidNamespace.INSTANCE;
    }
    if (type == Types.LONG) {
      return 255L * (number - 1);
    }
    return type == Types.STRING ? text : Tuple2.of(text, number);
  }

  TypeSerializer<Object> newKeySerializer() {
    return serializer(keyType);
  }

  TypeSerializer<Object> newNamespaceSerializer() {
    return serializer(namespaceType == Types.VOID ? VoidNamespaceTypeInfo.INSTANCE : namespaceType);
  }

  @SuppressWarnings("unchecked")
  private static TypeSerializer<Object> serializer(TypeInformation<?> type) {
    return (TypeSerializer<Object>) type.createSerializer(new SerializerConfigImpl());
  }

  boolean areLong() {
    return longText.length() >= OVER_THE_DIRECT_BUFFER;
  }

  int groupOf(Object key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, keyGroups);
  }

  /** Gives {@code reused} the contents of {@code wanted}, if that is a tuple and so can change. */
  static Object reuse(Tuple2<Object, Object> reused, Object wanted) {
    if (!(wanted instanceof Tuple2)) {
      return wanted;
    }
    reused.setFields(((Tuple2<?, ?>) wanted).f0, ((Tuple2<?, ?>) wanted).f1);
    return reused;
  }

  @Override
  public String toString() {
    return keyGroups + " key groups, keys " + keys + ", namespaces " + namespaces;
  }
}
