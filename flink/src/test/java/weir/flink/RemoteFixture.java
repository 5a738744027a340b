package weir.flink;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.RunnableWithException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Subtasks with checkpoints in a {@link TestStore}, and Flink's registry that deletes them. */
@Timeout(180)
abstract class RemoteFixture {
  @TempDir Path folder;
  TestStore store;
  SharedStateRegistry registry = new SharedStateRegistryImpl();

  @BeforeEach
  void openStore() {
    store = new TestStore(folder.resolve("store"));
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  /** The options are names below state.backend.weir, each followed by its value. */
  static WeirStateBackend configured(String... options) {
    Map<String, String> config = new HashMap<>();
    for (int i = 0; i < options.length; i += 2) {
      config.put("state.backend.weir." + options[i], options[i + 1]);
    }
    return new WeirStateBackendFactory()
        .createFromConfig(Configuration.fromMap(config), RemoteFixture.class.getClassLoader());
  }

  Subtask.Builder weir(String... options) {
    return new Subtask.Builder(configured(options), folder).storage(store.uri());
  }

  /** Does what the job manager does when a checkpoint completes, and returns its copies. */
  KeyedStateHandle[] complete(long id, KeyedStateHandle... handles) throws Exception {
    KeyedStateHandle[] copies = InstantiationUtil.clone(handles);
    registry.registerAll(List.of(copies), id);
    registry.unregisterUnusedState(id);
    return copies;
  }

  static FutureTask<Void> inBackground(RunnableWithException work) {
    FutureTask<Void> task = new FutureTask<>(() -> {
      work.run();
      return null;
    });
    new Thread(task).start();
    return task;
  }

  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(5);
    }
  }
}
