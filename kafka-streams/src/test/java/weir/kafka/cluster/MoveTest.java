package weir.kafka.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A task goes to another machine. */
class MoveTest extends WithBroker {
  private static final int BULK = 2_000;
  private static final int PADDING = 3_000;

  @ParameterizedTest
  @EnumSource
  void anEmptyFolderStartsFromADirectory(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    Path root = application.keepSnapshotsIn(application.folder.resolve("shared"));
    move(() -> Folders.files(root).stream().map(file -> root.relativize(file).toString())
        .collect(Collectors.toList()));
  }

  @Test
  void anEmptyFolderStartsFromS3() throws Exception {
    application.use(Guarantee.EXACTLY_ONCE);
    String prefix = S3.keepSnapshots(application, S3.endpoint());
    move(() -> S3.list(prefix));
  }

  private void move(Callable<List<String>> objects) throws Exception {
    application.keys = BULK;
    application.padding = PADDING;
    try (Instance first = application.start("first")) {
      application.process(BULK);
      application.processUntilSaved(first, "uploads-total");
      assertThat(first.metric("uploaded-bytes-total")).isGreaterThan(BULK * PADDING);
    }
    List<String> before = objects.call();

    application.padding = 0;
    try (Instance second = application.start("second")) {
      assertThat(second.replayed()).isZero();
      application.processUntilRise(second, "uploads-total", 3);
      assertThat(second.metric("uploaded-bytes-total")).isLessThan(BULK * PADDING / 4);
      assertThat(second.metric("upload-failures-total")).isZero();
      application.process(BULK);
    }
    application.assertExactOutput();
    assertThat(application.logged("Weir starts")).hasSize(1);
    assertThat(manifests(before)).hasSize(2);
    assertThat(manifests(objects.call())).hasSize(2).doesNotContainAnyElementsOf(before);
  }

  private static List<String> manifests(List<String> objects) {
    return objects.stream().filter(name -> name.startsWith("snapshots/"))
        .collect(Collectors.toList());
  }

  @Test
  void filesThatNoSnapshotNeedsAreCollected() throws Exception {
    Path root = application.keepSnapshotsIn(application.folder.resolve("shared"));
    application.run("machine", 100);
    List<Path> first = Folders.files(root.resolve("data"));
    assertThat(first).isNotEmpty();
    try (Instance instance = application.start("machine")) {
      Await.until("the first files are gone", () -> {
        application.process(100);
        return first.stream().noneMatch(Files::exists);
      });
      assertThat(instance.metric("upload-failures-total")).isZero();
    }
    assertThat(application.run("empty", 100).replayed()).isZero();
    application.assertExactOutput();
  }

  @ParameterizedTest
  @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
  void aStandbyUploadsOnlyOnceItIsPromoted(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    application.keepAStandby();
    Path root = application.keepSnapshotsIn(application.folder.resolve("shared"));
    Instance active = application.start("active");
    application.process(1_000);
    application.processUntilSaved(active, "uploads-total");

    Instance standby = application.start("standby");
    application.processUntilSaved(standby, "snapshots-total");
    application.processUntilSaved(active, "uploads-total");
    assertThat(application.logged("Weir starts")).singleElement().asString().contains("shared");
    assertThat(standby.metric("uploads-total")).isZero();
    assertThat(active.metric("upload-failures-total")).isZero();
    assertThat(root.resolve("owners")).as("claims").doesNotExist();

    active.close();
    application.processUntilSaved(standby, "uploads-total");
    assertThat(standby.replayed()).isLessThan(100);
    assertThat(standby.metric("upload-failures-total")).isZero();
    standby.close();
    assertThat(application.run("empty", 100).replayed()).isZero();
    application.assertExactOutput();
  }

  /** At least once fences nobody, and Streams commits the stores although its own commit fails. */
  @Test
  void anInstanceThatStallsAndShutsDownSavesNothingOfItsFormerTask() throws Exception {
    application.keepSnapshotsIn(application.folder.resolve("shared"));
    CompletableFuture<Void> stall = new CompletableFuture<>();
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    application.run("stalling", 100);
    application.topology = builder -> {
      builder.stream(application.input.topic()).foreach((key, record) -> {
        if (stalled.complete(null)) {
          stall.join();
        }
      });
      application.count(builder);
    };
    application.settings.putAll(
        Map.of("max.poll.interval.ms", 5_000, "commit.interval.ms", 600_000));
    Instance zombie = application.start("stalling");
    application.settings.remove("max.poll.interval.ms");
    application.settings.put("commit.interval.ms", 100);
    try {
      application.send(1);
      Await.until("it has stalled", stalled::isDone);
      application.run("successor", 99);
      zombie.streams.close(Duration.ZERO);
    } finally {
      stall.complete(null);
    }
    Await.until("it has shut down", () -> zombie.streams.state().hasCompletedShutdown());

    for (String machine : List.of("empty", "stalling")) {
      try (Instance next = application.start(machine)) {
        assertThat(next.store().get("key-99")).as(machine).startsWith("2 2 ");
      }
    }
  }
}
