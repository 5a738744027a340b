package weir.kafka;

import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.HeadersBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.SessionBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowStore;

/** Kafka's suppliers for a layout. Streams tells a value's format by marker interfaces. */
final class Suppliers {
  private Suppliers() {}

  static KeyValueBytesStoreSupplier keyValue(Layout layout) {
    return hasHeaders(layout) ? new KeyValuesWithHeaders(layout) : new KeyValues(layout);
  }

  static WindowBytesStoreSupplier window(Layout layout) {
    return hasHeaders(layout) ? new WindowsWithHeaders(layout) : new Windows(layout);
  }

  static SessionBytesStoreSupplier session(Layout layout) {
    return hasHeaders(layout) ? new SessionsWithHeaders(layout) : new Sessions(layout);
  }

  private static boolean hasHeaders(Layout layout) {
    return layout.format == DslStoreFormat.HEADERS;
  }

  private abstract static class Any {
    final Layout layout;

    Any(Layout layout) {
      this.layout = layout;
    }

    public String name() {
      return layout.name;
    }

    public String metricsScope() {
      return layout.metricsScope();
    }

    public long segmentIntervalMs() {
      return layout.segment;
    }

    public long retentionPeriod() {
      return layout.retention;
    }
  }

  private static class KeyValues extends Any implements KeyValueBytesStoreSupplier {
    KeyValues(Layout layout) {
      super(layout);
    }

    @Override
    public KeyValueStore<Bytes, byte[]> get() {
      if (layout.format == DslStoreFormat.PLAIN) {
        return new WeirKeyValueStore(layout);
      }
      return hasHeaders(layout)
          ? new WeirKeyValueStore.WithHeaders(layout)
          : new WeirKeyValueStore.Timestamped(layout);
    }
  }

  private static class Windows extends Any implements WindowBytesStoreSupplier {
    Windows(Layout layout) {
      super(layout);
    }

    @Override
    public WindowStore<Bytes, byte[]> get() {
      if (layout.format == DslStoreFormat.PLAIN) {
        return new WeirWindowStore(layout);
      }
      return hasHeaders(layout)
          ? new WeirWindowStore.WithHeaders(layout)
          : new WeirWindowStore.Timestamped(layout);
    }

    @Override
    public long windowSize() {
      return layout.windowSize;
    }

    @Override
    public boolean retainDuplicates() {
      return layout.retainsDuplicates;
    }
  }

  private static class Sessions extends Any implements SessionBytesStoreSupplier {
    Sessions(Layout layout) {
      super(layout);
    }

    @Override
    public SessionStore<Bytes, byte[]> get() {
      return hasHeaders(layout)
          ? new WeirSessionStore.WithHeaders(layout)
          : new WeirSessionStore(layout);
    }
  }

  private static final class KeyValuesWithHeaders extends KeyValues
      implements HeadersBytesStoreSupplier {
    KeyValuesWithHeaders(Layout layout) {
      super(layout);
    }
  }

  private static final class WindowsWithHeaders extends Windows
      implements HeadersBytesStoreSupplier {
    WindowsWithHeaders(Layout layout) {
      super(layout);
    }
  }

  private static final class SessionsWithHeaders extends Sessions
      implements HeadersBytesStoreSupplier {
    SessionsWithHeaders(Layout layout) {
      super(layout);
    }
  }
}
