package weir.flink.jobs;

import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;

/** The state backends that are compared, each with the settings that suit it. */
enum Backend {
  WEIR("weir.flink.WeirStateBackendFactory"),
  ROCKSDB("rocksdb"),
  FORST("forst"),
  HEAP("hashmap");

  private final String type;

  Backend(String type) {
    this.type = type;
  }

  Configuration configuration() {
    return Configuration.fromMap(Map.of(
        "state.backend.type", type,
        "execution.checkpointing.incremental", "true",
        "state.backend.rocksdb.use-bloom-filter", "true",
        "state.backend.forst.use-bloom-filter", "true"));
  }

  /** Binds every port of a cluster to loopback. */
  static Configuration onLoopback() {
    Configuration config = new Configuration();
    Stream.of("jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host",
            "taskmanager.bind-host", "rest.address", "rest.bind-address")
        .forEach(option -> config.setString(option, "127.0.0.1"));
    return config;
  }
}
