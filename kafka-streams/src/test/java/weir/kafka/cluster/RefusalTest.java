package weir.kafka.cluster;

import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.streams.KeyValue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.kafka.WeirConfig;

/** Snapshots that must not be used. Each is in the machine's folder and in weir.snapshots. */
class RefusalTest extends WithBroker {
  private static final int RECORDS = 300;

  private Path remote;
  private Path local;

  @BeforeEach
  void keepSnapshots() {
    application.use(Guarantee.EXACTLY_ONCE);
    remote = application.keepSnapshotsIn(application.folder.resolve("shared"));
    local = application.storeFolder("machine").resolve("snapshots");
  }

  private void assertRefused(String reason, Path... roots) {
    for (Path root : roots) {
      assertThat(Log.with("Weir refuses the snapshot " + root, reason)).as(reason).isNotEmpty();
    }
  }

  private void assertRefusedAndReplayed(String reason, long records) throws Exception {
    assertThat(application.run("machine", 100).replayed()).isEqualTo(records);
    assertRefused(reason, local, remote);
    assertThat(application.run("empty", 100).replayed()).as("from a later one").isZero();
    application.assertExactOutput();
  }

  /** The changelog goes on, and the snapshots stay behind. */
  private void runElsewhere(int records) throws Exception {
    Object place = application.settings.remove(WeirConfig.SNAPSHOTS);
    application.run("elsewhere", records);
    application.settings.put(WeirConfig.SNAPSHOTS, place);
  }

  @Test
  void ofATopicThatWasMadeAnew() throws Exception {
    application.run("machine", RECORDS);
    String topic = application.changelog.topic();
    topics.admin.deleteTopics(List.of(topic)).all().get();
    topics.create(topic, 1, Map.of("cleanup.policy", "compact"));
    application.forgetCounts();
    runElsewhere(2 * RECORDS);
    assertRefusedAndReplayed("has been made anew", 2 * RECORDS);
  }

  @Test
  void whoseOffsetTheTopicHasDropped() throws Exception {
    application.settings.put("topic.cleanup.policy", "compact,delete");
    application.run("machine", RECORDS);
    runElsewhere(2 * RECORDS);
    long kept = topics.read(application.changelog, READ_COMMITTED).get(2 * RECORDS).offset();
    topics.admin.deleteRecords(Map.of(application.changelog, RecordsToDelete.beforeOffset(kept)))
        .all().get();
    assertRefusedAndReplayed("has only " + kept + " to", RECORDS);
  }

  @Test
  void thatIsOlderThanTheTopicKeepsDeletions() throws Exception {
    application.settings.put("topic.delete.retention.ms", "1");
    application.run("machine", RECORDS);
    assertThat(application.run("machine", 0).replayed()).as("with no tail").isZero();
    runElsewhere(RECORDS);
    assertRefusedAndReplayed("deleted keys could come back", 2 * RECORDS);
  }

  @Test
  void thatIsAheadOfAnApplicationThatWasReset() throws Exception {
    application.keepInputAsTable();
    application.run("machine", RECORDS);
    assertThat(application.run("empty", 0).replayed()).isZero();
    Await.until("the group is empty", () -> topics.admin
        .describeConsumerGroups(List.of(application.id)).all().get().get(application.id).members()
        .isEmpty());
    topics.admin.alterConsumerGroupOffsets(
        application.id, Map.of(application.input, new OffsetAndMetadata(100))).all().get();

    assertThat(application.run("machine", 0).replayed()).isEqualTo(100);
    assertRefused("is ahead of what the application has committed", local, remote);
    List<KeyValue<String, String>> output = application.output();
    assertThat(output).hasSize(2 * RECORDS - 100);
    assertThat(output.subList(RECORDS, output.size())).isEqualTo(output.subList(100, RECORDS));
  }

  @Test
  void whoseManifestIsDamaged() throws Exception {
    application.run("machine", RECORDS);
    for (Path root : List.of(local, remote)) {
      List<Path> manifests = Folders.files(root.resolve("snapshots"));
      Folders.flipByte(manifests.get(manifests.size() - 1));
    }
    assertRefusedAndReplayed("corrupt", RECORDS);
  }

  @Test
  void whoseDataIsDamaged() throws Exception {
    application.settings.put(WeirConfig.SNAPSHOT_INTERVAL_MS, 3_600_000);
    application.run("machine", RECORDS);
    for (Path root : List.of(local, remote)) {
      Folders.flipByte(Folders.largestFile(root.resolve("data")));
    }
    assertRefusedAndReplayed("corrupt", RECORDS);
  }

  @Test
  void whoseLocalDataIsDamagedGivesWayToTheRemoteOne() throws Exception {
    application.settings.put(WeirConfig.SNAPSHOT_INTERVAL_MS, 3_600_000);
    application.run("machine", RECORDS);
    Folders.flipByte(Folders.largestFile(local.resolve("data")));
    assertThat(application.run("machine", 100).replayed()).isZero();
    assertRefused("corrupt", local);
    application.assertExactOutput();
  }

  /** From another file system, a large store serves before it has checked its files. */
  @ParameterizedTest
  @EnumSource
  void whoseDamageIsFoundWhileItServes(
      Guarantee guarantee, @TempDir(factory = InMemory.class) Path far) throws Exception {
    assumeFalse(Files.getFileStore(far).equals(Files.getFileStore(application.folder)),
        "Skipped: it needs two file systems");
    application.use(guarantee);
    remote = application.keepSnapshotsIn(far);
    application.settings.put(WeirConfig.SNAPSHOT_INTERVAL_MS, 3_600_000);
    application.keys = 2_000;
    application.padding = 3_000;
    application.run("machine", 2_000);
    Folders.flipByte(Folders.largestFile(remote.resolve("data")));

    application.settings.put(WeirConfig.SNAPSHOT_INTERVAL_MS, 200);
    application.padding = 0;
    try (Instance moved = application.start("empty")) {
      Await.until("the damage is found", () -> {
        application.process(2_000);
        return moved.replayed() >= 2_000;
      });
      application.processUntilSaved(moved, "uploads-total");
    }
    assertThat(application.logged("Weir failed")).hasSize(1);
    assertRefused("failed before it had all the files", remote);
    assertThat(application.run("third", 2_000).replayed()).isZero();
    application.assertGuaranteedOutput();
  }

  static final class InMemory implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext extension)
        throws IOException {
      return Files.createTempDirectory(Path.of("/dev/shm"), "weir-snapshots-");
    }
  }
}
