package weir.flink;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackendFactory;

/** What {@code state.backend.type: weir.flink.WeirStateBackendFactory} selects. */
public final class WeirStateBackendFactory implements StateBackendFactory<WeirStateBackend> {
  @Override
  public WeirStateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
    return new WeirStateBackend().configure(config, classLoader);
  }
}
