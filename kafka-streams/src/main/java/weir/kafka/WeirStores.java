package weir.kafka;

import java.time.Duration;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;

/**
 * Suppliers for the Processor API and for {@code Materialized.as}. Each method stands in for its
 * namesake in {@link org.apache.kafka.streams.state.Stores}.
 */
public final class WeirStores {
  private WeirStores() {}

  public static KeyValueBytesStoreSupplier persistentKeyValueStore(String name) {
    return Suppliers.keyValue(Layout.keyValue(name, DslStoreFormat.PLAIN));
  }

  public static KeyValueBytesStoreSupplier persistentTimestampedKeyValueStore(String name) {
    return Suppliers.keyValue(Layout.keyValue(name, DslStoreFormat.TIMESTAMPED));
  }

  public static KeyValueBytesStoreSupplier persistentTimestampedKeyValueStoreWithHeaders(
      String name) {
    return Suppliers.keyValue(Layout.keyValue(name, DslStoreFormat.HEADERS));
  }

  public static WindowBytesStoreSupplier persistentWindowStore(
      String name, Duration retentionPeriod, Duration windowSize, boolean retainDuplicates) {
    return window(name, DslStoreFormat.PLAIN, retentionPeriod, windowSize, retainDuplicates);
  }

  public static WindowBytesStoreSupplier persistentTimestampedWindowStore(
      String name, Duration retentionPeriod, Duration windowSize, boolean retainDuplicates) {
    return window(name, DslStoreFormat.TIMESTAMPED, retentionPeriod, windowSize, retainDuplicates);
  }

  public static WindowBytesStoreSupplier persistentTimestampedWindowStoreWithHeaders(
      String name, Duration retentionPeriod, Duration windowSize, boolean retainDuplicates) {
    return window(name, DslStoreFormat.HEADERS, retentionPeriod, windowSize, retainDuplicates);
  }

  public static SessionBytesStoreSupplier persistentSessionStore(
      String name, Duration retentionPeriod) {
    return Suppliers.session(Layout.session(name, DslStoreFormat.PLAIN, retentionPeriod, false));
  }

  public static SessionBytesStoreSupplier persistentSessionStoreWithHeaders(
      String name, Duration retentionPeriod) {
    return Suppliers.session(Layout.session(name, DslStoreFormat.HEADERS, retentionPeriod, false));
  }

  private static WindowBytesStoreSupplier window(String name, DslStoreFormat format,
      Duration retention, Duration size, boolean retainsDuplicates) {
    return Suppliers.window(
        Layout.window(name, format, retention, size, retainsDuplicates, false, false));
  }
}
