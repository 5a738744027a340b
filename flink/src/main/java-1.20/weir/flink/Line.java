package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;

/** What is particular to the jar for Flink 1.20. */
final class Line {
  static final boolean IS_FLINK_2 = false;

  private Line() {}

  static <K> AsyncKeyedStateBackend withStateV2(
      AbstractKeyedStateBackend<K> backend, StateBackend.KeyedStateBackendParameters<K> of) {
    backend.dispose();
    throw new UnsupportedOperationException("State V2 needs Flink 2.");
  }

  static boolean hasTimestamps(TypeSerializer<?> ofValue) {
    return ofValue instanceof TtlStateFactory.TtlSerializer;
  }
}
