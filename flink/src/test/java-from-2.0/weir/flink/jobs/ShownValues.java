package weir.flink.jobs;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getFieldNames;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;

import java.lang.reflect.Field;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.CompositeTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryFormat;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.dataview.NullSerializer;
import org.apache.flink.table.runtime.operators.window.TimeWindow;
import org.apache.flink.table.runtime.typeutils.ExternalSerializer;
import org.apache.flink.table.runtime.typeutils.SortedMapSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RawType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.StringUtils;

/** What docs/flink-savepoints.md promises for the objects that Flink SQL keeps in state. */
final class ShownValues {
  private ShownValues() {}

  static Object ofKey(TypeSerializer<?> serializer, Object key) throws Exception {
    return row((RowData) key, typesOf(serializer), null, true);
  }

  static Object of(TypeSerializer<?> serializer, Object value) throws Exception {
    if (value == null || value instanceof VoidNamespace) {
      return null;
    } else if (serializer instanceof ExternalSerializer) {
      DataType type = ((ExternalSerializer<?, ?>) serializer).getDataType();
      return sql(type.getLogicalType(), (Boolean) field(serializer, "isInternalInput") ? value
          : converted(type, value));
    } else if (value instanceof RowData) {
      return row((RowData) value, typesOf(serializer), null, false);
    } else if (value instanceof TimeWindow) {
      return Map.of("start", ((TimeWindow) value).getStart(), "end", ((TimeWindow) value).getEnd());
    } else if (value instanceof TtlValue) {
      TtlValue<?> stamped = (TtlValue<?>) value;
      return Map.of("ttl_timestamp", stamped.getLastAccessTimestamp(),
          "value", of(part(serializer, 1), stamped.getUserValue()));
    }
    List<Object> parts = new ArrayList<>();
    if (value instanceof Tuple) {
      for (int i = 0; i < ((Tuple) value).getArity(); i++) {
        parts.add(of(part(serializer, i), ((Tuple) value).getField(i)));
      }
    } else if (value instanceof Collection) {
      for (Object element : (Collection<?>) value) {
        parts.add(of(part(serializer, 0), element));
      }
    } else if (value instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        parts.add(Arrays.asList(
            of(part(serializer, 0), entry.getKey()), of(part(serializer, 1), entry.getValue())));
      }
    } else {
      return scalar(value);
    }
    return parts;
  }

  private static Object converted(DataType type, Object external) {
    DataStructureConverter<Object, Object> converter = DataStructureConverters.getConverter(type);
    converter.open(ShownValues.class.getClassLoader());
    return converter.toInternal(external);
  }

  private static Object scalar(Object value) {
    if (value instanceof byte[]) {
      return Map.of("hex", StringUtils.byteToHexString((byte[]) value));
    }
    boolean isWide = value instanceof Long && ((Long) value > 1L << 53 || (Long) value < -1L << 53);
    return value instanceof Boolean || value instanceof Number && !isWide ? value
        : value.toString();
  }

  private static TypeSerializer<?> part(TypeSerializer<?> whole, int index) {
    if (whole instanceof SortedMapSerializer) {
      SortedMapSerializer<?, ?> maps = (SortedMapSerializer<?, ?>) whole;
      return index == 0 ? maps.getKeySerializer() : maps.getValueSerializer();
    }
    return ((CompositeTypeSerializerSnapshot<?, ?>) whole.snapshotConfiguration())
        .getNestedSerializerSnapshots()[index].restoreSerializer();
  }

  private static List<LogicalType> typesOf(TypeSerializer<?> rows) throws Exception {
    return List.of((LogicalType[]) field(rows, "types"));
  }

  private static Object field(Object of, String name) throws ReflectiveOperationException {
    Field field = of.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(of);
  }

  private static Object row(RowData row, List<LogicalType> types, List<String> names,
      boolean isKey) throws Exception {
    List<Object> fields = new ArrayList<>();
    Map<String, Object> named = new LinkedHashMap<>();
    boolean padded = isKey;
    for (int i = 0; i < types.size(); i++) {
      LogicalType type = types.get(i);
      fields.add(sql(type, RowData.createFieldGetter(type.copy(true), i).getFieldOrNull(row)));
      named.put(names == null ? "" : names.get(i), fields.get(i));
      boolean isLong = type.is(LogicalTypeRoot.DECIMAL) ? getPrecision(type) > 18
          : type.is(LogicalTypeFamily.TIMESTAMP) && getPrecision(type) > 3;
      if (isLong && row.isNullAt(i) && row instanceof BinaryFormat) {
        padded = row.getLong(i) != 0;
      }
    }
    Object shown = names == null ? fields : named;
    String kind = row.getRowKind().shortString();
    if (padded != isKey) {
      return Map.of("kind", kind, "fields", shown, "padded_nulls", padded);
    }
    return row.getRowKind() == RowKind.INSERT ? shown : Map.of("kind", kind, "fields", shown);
  }

  private static Object sql(LogicalType type, Object value) throws Exception {
    if (value == null) {
      return null;
    }
    List<LogicalType> parts = type.getChildren();
    switch (type.getTypeRoot()) {
      case DATE:
        return LocalDate.ofEpochDay((Integer) value).toString();
      case TIME_WITHOUT_TIME_ZONE:
        return time(LocalTime.ofNanoOfDay((Integer) value * 1_000_000L));
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        return ((TimestampData) value).toInstant().toString().replace("Z", "");
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return ((TimestampData) value).toInstant().toString();
      case ROW:
      case STRUCTURED_TYPE:
        return row((RowData) value, parts, getFieldNames(type), false);
      case ARRAY:
        return array(parts.get(0), (ArrayData) value);
      case MAP:
        return map(parts.get(0), parts.get(1), (MapData) value);
      case MULTISET:
        return map(parts.get(0), new IntType(), (MapData) value);
      case RAW:
        return raw(((RawType<?>) type).getTypeSerializer(), value);
      default:
        return scalar(value);
    }
  }

  /** Unlike a LocalTime, an Instant always shows its seconds. */
  private static String time(LocalTime time) {
    return time.atDate(LocalDate.EPOCH).toInstant(ZoneOffset.UTC).toString()
        .replaceAll(".*T|Z", "");
  }

  private static List<Object> array(LogicalType type, ArrayData array) throws Exception {
    List<Object> elements = new ArrayList<>();
    for (int i = 0; i < array.size(); i++) {
      elements.add(
          sql(type, ArrayData.createElementGetter(type.copy(true)).getElementOrNull(array, i)));
    }
    return elements;
  }

  private static Object map(LogicalType key, LogicalType value, MapData map) throws Exception {
    List<Object> keys = array(key, map.keyArray());
    List<Object> values = array(value, map.valueArray());
    List<Object> pairs = new ArrayList<>();
    for (int i = 0; i < map.size(); i++) {
      pairs.add(Arrays.asList(keys.get(i), values.get(i)));
    }
    return pairs;
  }

  @SuppressWarnings("unchecked")
  private static <T> Object raw(TypeSerializer<T> serializer, Object value) throws Exception {
    return serializer instanceof NullSerializer ? Collections.singletonList(null)
        : of(serializer, ((RawValueData<T>) value).toObject(serializer));
  }
}
