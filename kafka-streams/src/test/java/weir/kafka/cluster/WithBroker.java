package weir.kafka.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Gives each test an application of its own, on one broker. They mostly wait, so they overlap. */
@Execution(ExecutionMode.CONCURRENT)
abstract class WithBroker {
  private static Topics shared;

  Topics topics;
  Application application;

  private static synchronized Topics shared() throws IOException {
    if (shared == null) {
      Path folder = Files.createTempDirectory("weir-broker-");
      Broker broker = new Broker(folder);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> {
        broker.close();
        try {
          Utils.delete(folder.toFile());
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }));
      shared = new Topics(broker);
    }
    return shared;
  }

  @BeforeEach
  final void createApplication(@TempDir Path folder) throws Exception {
    topics = shared();
    application = new Application(topics, folder);
  }

  @AfterEach
  final void closeApplication() {
    application.close();
  }
}
