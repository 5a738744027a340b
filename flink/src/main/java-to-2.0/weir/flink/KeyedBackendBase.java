package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.metrics.LatencyTrackingStateConfig;

/** Calls the constructor that Flink has up to 2.0. */
abstract class KeyedBackendBase<K> extends AbstractKeyedStateBackend<K> {
  KeyedBackendBase(StateBackend.KeyedStateBackendParameters<K> of, TypeSerializer<K> keySerializer,
      ReadableConfig config, CloseableRegistry cancellation, InternalKeyContext<K> context) {
    super(of.getKvStateRegistry(), keySerializer,
        of.getEnv().getUserCodeClassLoader().asClassLoader(), of.getEnv().getExecutionConfig(),
        of.getTtlTimeProvider(),
        LatencyTrackingStateConfig.newBuilder().configure(config)
            .setMetricGroup(of.getMetricGroup()).build(),
        cancellation, context);
  }
}
