package org.apache.flink.state.rocksdb;

import java.io.IOException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.util.DynamicCodeLoadingException;

/** The tests ask for "rocksdb", for which Flink loads the class of this name. It yields Weir. */
public final class EmbeddedRocksDBStateBackendFactory implements StateBackendFactory<StateBackend> {
  @Override
  public StateBackend createFromConfig(ReadableConfig config, ClassLoader loader)
      throws IOException {
    Configuration weir = Configuration.fromMap(config.toMap());
    weir.setString("state.backend.type", "weir.flink.WeirStateBackendFactory");
    try {
      return StateBackendLoader.loadStateBackendFromConfig(weir, loader, null);
    } catch (DynamicCodeLoadingException e) {
      throw new IOException(e);
    }
  }
}
