package weir.flink;

import java.io.IOException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.AbstractManagedMemoryStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateBackend;

/** Keeps keyed state and timers in Weir. Operator state stays on the heap, as with any backend. */
@SuppressWarnings({"rawtypes", "unchecked"}) // On 1.20, AsyncKeyedStateBackend has no parameter.
public final class WeirStateBackend extends AbstractManagedMemoryStateBackend
    implements ConfigurableStateBackend {
  private static final long serialVersionUID = 1L;

  private Settings settings = Settings.DEFAULTS;

  /** Jobs use {@link WeirStateBackendFactory}. This is for the State Processor API. */
  public WeirStateBackend() {
    Lines.checkJar(Lines.RUNNING);
  }

  @Override
  public WeirStateBackend configure(ReadableConfig config, ClassLoader classLoader) {
    WeirStateBackend configured = new WeirStateBackend();
    configured.settings = settings.with(config);
    return configured;
  }

  @Override
  public boolean useManagedMemory() {
    return settings.fixedMemory().isEmpty();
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
    Lines.fit();
    // Flink leaves the TaskManager's options out if it is the job that chooses the backend.
    ReadableConfig ofMachine = parameters.getEnv().getTaskManagerInfo().getConfiguration();
    return Opener.open(parameters, Settings.DEFAULTS.with(ofMachine).with(settings.config));
  }

  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return Line.IS_FLINK_2;
  }

  @Override
  public <K> AsyncKeyedStateBackend createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws IOException {
    return Line.withStateV2(createKeyedStateBackend(parameters), parameters);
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
