package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializer;

/** What is particular to the jar for Flink 2. */
final class Line {
  static final boolean IS_FLINK_2 = true;

  private Line() {}

  static <K> AsyncKeyedStateBackend<K> withStateV2(
      AbstractKeyedStateBackend<K> backend, StateBackend.KeyedStateBackendParameters<K> of) {
    return new AsyncBackend<>((WeirKeyedStateBackend<K>) backend, of);
  }

  /** Flink's checks of compatibility leave a wrapper in the snapshots of lists and maps. */
  static boolean hasTimestamps(TypeSerializer<?> ofValue) {
    return TtlAwareSerializer.isSerializerTtlEnabled(ofValue);
  }
}
