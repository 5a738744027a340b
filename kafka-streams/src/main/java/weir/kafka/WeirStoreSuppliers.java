package weir.kafka;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.state.DslKeyValueParams;
import org.apache.kafka.streams.state.DslSessionParams;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.DslWindowParams;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;

/** Set {@code dsl.store.suppliers.class} to this, and the DSL's stores are Weir's. */
public final class WeirStoreSuppliers implements DslStoreSuppliers {
  /** A wrong setting fails here, before the application starts. */
  @Override
  public void configure(Map<String, ?> settings) {
    WeirConfig config = new WeirConfig(settings);
    if (!config.snapshots.isEmpty()) {
      Root.remote(Natives.load(), config.snapshots, "", config).close();
    }
  }

  @Override
  public KeyValueBytesStoreSupplier keyValueStore(DslKeyValueParams params) {
    return Suppliers.keyValue(Layout.keyValue(params.name(), params.dslStoreFormat()));
  }

  @Override
  public WindowBytesStoreSupplier windowStore(DslWindowParams params) {
    DslStoreFormat format =
        Objects.requireNonNullElse(params.dslStoreFormat(), DslStoreFormat.TIMESTAMPED);
    return Suppliers.window(Layout.window(params.name(), format, params.retentionPeriod(),
        params.windowSize(), params.retainDuplicates(), emitsOnClose(params.emitStrategy()),
        params.isSlidingWindow()));
  }

  @Override
  public SessionBytesStoreSupplier sessionStore(DslSessionParams params) {
    return Suppliers.session(Layout.session(params.name(), params.storeFormat(),
        params.retentionPeriod(), emitsOnClose(params.emitStrategy())));
  }

  private static boolean emitsOnClose(EmitStrategy strategy) {
    return strategy.type() == EmitStrategy.StrategyType.ON_WINDOW_CLOSE;
  }
}
