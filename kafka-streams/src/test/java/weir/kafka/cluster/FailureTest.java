package weir.kafka.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The disk or the place of the snapshots fails, and no thread of Streams dies. */
class FailureTest extends WithBroker {
  private Path workFolder(String machine) {
    return application.storeFolder(machine).resolve("work");
  }

  private boolean hasFailed() {
    return !application.logged("Weir failed").isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"AT_LEAST_ONCE, work", "AT_LEAST_ONCE, ''", "EXACTLY_ONCE, work",
      "TRANSACTIONAL_STORES, ''"})
  void aFolderIsLostWhileProcessing(Guarantee guarantee, String folder) throws Exception {
    application.use(guarantee);
    Instance instance = application.start("machine");
    application.process(500);
    Folders.replaceByFile(application.storeFolder("machine").resolve(folder));
    Await.until("the store is rebuilt", () -> {
      application.process(50);
      return instance.restores() > 1;
    });
    application.processUntilSaved(instance, "snapshots-total");
    assertThat(application.logged("Weir failed")).hasSize(1);
    application.assertGuaranteedOutput();
  }

  @ParameterizedTest
  @CsvSource({"AT_LEAST_ONCE, 0", "AT_LEAST_ONCE, 100000", "EXACTLY_ONCE, 0",
      "TRANSACTIONAL_STORES, 0"})
  void filesAreCutShortInTheMidstOfATransaction(Guarantee guarantee, int cacheBytes)
      throws Exception {
    application.use(guarantee);
    application.keys = 2_000;
    application.padding = 500;
    application.run("machine", 2_000);
    AtomicInteger seen = new AtomicInteger();
    application.topology = builder -> {
      application.count(builder);
      builder.stream(application.input.topic()).foreach((key, record) -> {
        if (seen.incrementAndGet() == 20) {
          Folders.cutFilesShort(workFolder("machine"));
        }
      });
    };
    application.settings.put("statestore.cache.max.bytes", cacheBytes);
    Instance instance = application.run("machine", 2_000);
    assertThat(hasFailed()).isTrue();
    assertThat(instance.replayed()).isGreaterThanOrEqualTo(2_000);
    application.assertGuaranteedOutput();
  }

  @Test
  void aQueryMeetsTheFailureFirst() throws Exception {
    application.use(Guarantee.EXACTLY_ONCE);
    application.keys = 2_000;
    application.padding = 500;
    application.run("machine", 2_000);
    Instance instance = application.start("machine");
    Folders.cutFilesShort(workFolder("machine"));
    assertThatThrownBy(() -> instance.store().get("key-999"))
        .isInstanceOf(InvalidStateStoreException.class);
    assertThat(hasFailed()).isTrue();
    application.process(100);
    assertThat(instance.store().get("key-999")).startsWith("1 1 ");
    application.assertExactOutput();
  }

  @ParameterizedTest
  @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
  void aFolderIsLostWhileRestoring(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    application.run("first", 5_000);
    application.settings.put("restore.consumer.max.poll.records", 5);
    Instance second = application.create("second");
    AtomicBoolean isWhole = new AtomicBoolean(true);
    second.afterBatch = () -> {
      if (isWhole.getAndSet(false)) {
        Folders.replaceByFile(workFolder("second"));
      }
      // The store writes its files, and so notices, in the background.
      Utils.sleep(hasFailed() ? 0 : 100);
    };
    second.start();
    Await.until("it has restored everything anew", () -> {
      second.checkThreads();
      return second.restores() == 2 && second.replayed() > 5_000;
    });
    application.process(100);
    application.assertExactOutput();
  }

  @ParameterizedTest
  @EnumSource(names = {"AT_LEAST_ONCE", "TRANSACTIONAL_STORES"})
  void aFolderIsLostOnAStandby(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    application.keepAStandby();
    Instance active = application.start("active");
    application.process(1_000);
    Instance standby = application.start("standby");
    application.processUntilSaved(standby, "snapshots-total");
    Folders.replaceByFile(workFolder("standby"));
    Await.until("the standby is rebuilt", () -> {
      application.process(2);
      return Files.isDirectory(workFolder("standby"));
    });
    assertThat(hasFailed()).isTrue();
    application.processUntilSaved(standby, "snapshots-total");
    active.close();
    application.process(100);
    assertThat(standby.replayed()).isLessThan(1_000);
    application.assertExactOutput();
  }

  @Test
  void uploadsStartAnewOnceTheDirectoryCanBeMadeAgain() throws Exception {
    application.use(Guarantee.EXACTLY_ONCE);
    Path shared = application.folder.resolve("shared");
    application.keepSnapshotsIn(shared);
    try (Instance instance = application.start("machine")) {
      application.processUntilSaved(instance, "uploads-total");
      Folders.replaceByFile(shared);
      application.processUntilSaved(instance, "upload-failures-total");
      Files.delete(shared);
      application.processUntilSaved(instance, "uploads-total");
      assertThat(instance.restores()).isOne();
    }
    assertThat(application.run("empty", 100).replayed()).isZero();
    application.assertExactOutput();
  }

  @Test
  void s3RefusesEverything() throws Exception {
    S3.endpoint();
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", exchange -> {
      exchange.getRequestBody().readAllBytes();
      exchange.sendResponseHeaders(403, -1);
      exchange.close();
    });
    server.start();
    try {
      runWithoutS3(server.getAddress().getPort(), "upload-failures-total");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void s3CannotBeReached() throws Exception {
    S3.endpoint();
    try (Socket deaf = new Socket()) {
      deaf.bind(new InetSocketAddress("127.0.0.1", 0));
      runWithoutS3(deaf.getLocalPort(), "snapshots-total");
    }
  }

  private void runWithoutS3(int port, String risingMetric) throws Exception {
    application.use(Guarantee.EXACTLY_ONCE);
    application.run("first", 100);
    S3.keepSnapshots(application, "http://127.0.0.1:" + port);
    try (Instance second = application.start("second")) {
      assertThat(second.replayed()).isEqualTo(100);
      assertThat(application.logged("Weir refuses the snapshot s3://")).hasSize(1);
      application.processUntilSaved(second, risingMetric);
    }
    assertThat(application.run("second", 100).replayed()).isZero();
    application.assertExactOutput();
  }
}
