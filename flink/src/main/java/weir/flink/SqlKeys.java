package weir.flink;

import java.lang.reflect.Field;
import java.util.StringJoiner;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

/** Spells the keys of SQL jobs, which have no toString(). It loads only where SQL's classes are. */
final class SqlKeys {
  private SqlKeys() {}

  /** Null unless the serializer has the types of the fields, which it tells no one. */
  static String spell(Object key, TypeSerializer<?> serializer) {
    try {
      Field field = serializer.getClass().getDeclaredField("types");
      field.setAccessible(true);
      LogicalType[] types = (LogicalType[]) field.get(serializer);
      StringJoiner fields = new StringJoiner(", ", "(", ")");
      for (int i = 0; i < types.length; i++) {
        fields.add(
            String.valueOf(RowData.createFieldGetter(types[i], i).getFieldOrNull((RowData) key)));
      }
      return fields.toString();
    } catch (ReflectiveOperationException | RuntimeException e) {
      return null;
    }
  }
}
