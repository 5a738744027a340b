package weir.flink;

import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.runtime.state.ttl.OpenTestContext;
import org.apache.flink.runtime.state.ttl.StateBackendTestContext;
import org.apache.flink.runtime.state.ttl.TtlStateTestBase;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** Flink's suite for TTL, with checkpoints. */
class FlinkTtlSuiteTest extends TtlStateTestBase {
  @Override
  protected StateBackendTestContext createStateBackendTestContext(TtlTimeProvider clock) {
    return new OpenTestContext(clock) {
      @Override
      protected StateBackend createStateBackend() {
        return new WeirStateBackend();
      }

      @Override
      public KeyedStateHandle takeSnapshot() throws Exception {
        return isSavepoint()
            ? Subtask.canonicalSavepoint(
                getKeyedStateBackend(), new MemCheckpointStreamFactory(Integer.MAX_VALUE))
            : super.takeSnapshot();
      }
    };
  }

  @Override
  public boolean isSavepoint() {
    return false;
  }
}
