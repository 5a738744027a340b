package weir.flink;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import weir.jvm.NativeBackend;
import weir.jvm.NativeLibrary;

/** Puts a keyed backend together, or leaves nothing open. */
final class Opener {
  private Opener() {}

  static <K> AbstractKeyedStateBackend<K> open(
      StateBackend.KeyedStateBackendParameters<K> parameters, Settings settings)
      throws IOException {
    Environment env = parameters.getEnv();
    Path ofProcess = env.getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    NativeLibrary library = NativeLibrary.load(ofProcess, WeirException::new);
    List<Path> chosen = settings.directories();

    RangeReader reader = new RangeReader();
    SlotBudgets budgets = null;
    Restored<K> restored = null;
    try {
      budgets = new SlotBudgets(library, env.getMemoryManager(),
          parameters.getManagedMemoryFraction(), settings,
          chosen.isEmpty() ? List.of(ofProcess) : chosen);
      NativeBackend.Home home = new NativeBackend.Home(
          chosen.isEmpty() ? ofProcess : WorkingDirectories.next(chosen),
          parameters.getNumberOfKeyGroups(), budgets.memory(), budgets.disk(), settings.deadline());
      restored = new Restored<>(parameters, home, settings, reader);
      return new WeirKeyedStateBackend<>(parameters, restored, budgets, settings);
    } catch (Throwable e) {
      IOUtils.closeAllQuietly(restored == null ? null : restored.backend(), reader, budgets);
      ExceptionUtils.rethrowIfFatalErrorOrOOM(e);
      throw new BackendBuildingException(
          "Cannot open Weir for " + LogText.subtask(parameters) + ".", e);
    }
  }
}
