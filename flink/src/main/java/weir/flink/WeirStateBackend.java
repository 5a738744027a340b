package weir.flink;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AbstractManagedMemoryStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import weir.jvm.Budget;
import weir.jvm.NativeBackend;
import weir.jvm.NativeLibrary;

/** Keeps keyed state and timers in Weir. Operator state stays on the heap, as with any backend. */
public final class WeirStateBackend extends AbstractManagedMemoryStateBackend
    implements ConfigurableStateBackend {
  private static final long serialVersionUID = 1L;
  private static final long UNMANAGED_BYTES = 256L << 20;

  /** Jobs use {@link WeirStateBackendFactory}. This is for the State Processor API. */
  public WeirStateBackend() {}

  @Override
  public WeirStateBackend configure(ReadableConfig config, ClassLoader classLoader) {
    WeirStateBackend configured = new WeirStateBackend();
    configured.latencyTrackingConfigBuilder = latencyTrackingConfigBuilder.configure(config);
    configured.sizeTrackingConfigBuilder = sizeTrackingConfigBuilder.configure(config);
    return configured;
  }

  @Override
  public boolean supportsNoClaimRestoreMode() {
    return true;
  }

  @Override
  public boolean supportsSavepointFormat(SavepointFormatType format) {
    return true;
  }

  @Override
  public <K> AbstractKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws IOException {
    Environment env = parameters.getEnv();
    Path directory = env.getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    NativeLibrary library = NativeLibrary.load(directory, WeirException::new);

    OpaqueMemoryResource<Budget> memory = null;
    Restored<K> restored = null;
    try {
      memory = lease(library, env.getMemoryManager(), parameters.getManagedMemoryFraction());
      restored = new Restored<>(parameters, new NativeBackend.Home(
          directory, parameters.getNumberOfKeyGroups(), memory.getResourceHandle()));
      MetricGroup metrics = parameters.getMetricGroup();
      return new WeirKeyedStateBackend<>(parameters, restored, memory,
          latencyTrackingConfigBuilder.setMetricGroup(metrics).build(),
          sizeTrackingConfigBuilder.setMetricGroup(metrics).build());
    } catch (Throwable e) {
      IOUtils.closeAllQuietly(restored == null ? null : restored.backend(), memory);
      ExceptionUtils.rethrowIfFatalErrorOrOOM(e);
      throw new BackendBuildingException(
          "Cannot open Weir for " + parameters.getOperatorIdentifier() + ".", e);
    }
  }

  /** All backends in a slot share its managed memory. Some tools run operators with none. */
  private static OpaqueMemoryResource<Budget> lease(
      NativeLibrary library, MemoryManager memory, double fraction) throws Exception {
    if (fraction > 0 && memory.getMemorySize() > 0) {
      return memory.getSharedMemoryResourceForManagedMemory(
          "weir", bytes -> new Budget(library, bytes), fraction);
    }
    Budget own = new Budget(library, UNMANAGED_BYTES);
    return new OpaqueMemoryResource<>(own, UNMANAGED_BYTES, own::close);
  }

  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return true;
  }

  @Override
  public <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws IOException {
    return new AsyncAdaptor<>(createKeyedStateBackend(parameters));
  }

  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters parameters)
      throws BackendBuildingException {
    Environment env = parameters.getEnv();
    return new DefaultOperatorStateBackendBuilder(env.getUserCodeClassLoader().asClassLoader(),
        env.getExecutionConfig(), true, parameters.getStateHandles(),
        parameters.getCancelStreamRegistry()).build();
  }
}
