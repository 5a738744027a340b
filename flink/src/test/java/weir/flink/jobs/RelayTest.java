package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.FlinkVersion;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.flink.Exports;

/** A job moves to Weir, is rescaled, and goes back, with exactly the heap backend's output. */
class RelayTest {
  private static String expected;

  @TempDir private Path folder;

  @BeforeAll
  static void runOnTheHeap(@TempDir Path scratch) throws Exception {
    try (Relay relay = new Relay(scratch, true, Map.of())) {
      expected = relay.run(Backend.HEAP, false, 2, RelayJob.EVENTS, null);
    }
    assertThat(expected).doesNotStartWith("0/");
  }

  private void moveInAndOut(Backend other, boolean withStateV2, Backend back,
      Map<String, String> options) throws Exception {
    try (Relay relay = new Relay(folder, true, options)) {
      String checkpoint = relay.run(other, withStateV2, 2, 15_000, null);
      checkpoint = relay.run(Backend.WEIR, withStateV2, 3, 27_000, checkpoint);
      checkpoint = relay.run(Backend.WEIR, withStateV2, 2, 44_000, checkpoint);
      Exports.tool("verify", checkpoint);
      Path savepoint = folder.resolve("savepoint");
      Exports.tool("export", checkpoint, "--to", savepoint, "--format", "flink-canonical");
      assertThat(Exports.tool("diff", checkpoint, savepoint)).doesNotContain("\"state\"");

      // A savepoint needs nothing else, and can be moved.
      FileUtils.deleteDirectory(folder.resolve("checkpoints").toFile());
      Path moved = Files.move(savepoint, folder.resolve("moved"));
      assertThat(relay.run(back, false, 3, RelayJob.EVENTS, moved.toString())).isEqualTo(expected);
    }
  }

  @Test
  void fromRocksDbAndBackWithItsTimersOnTheHeap() throws Exception {
    moveInAndOut(Backend.ROCKSDB, false, Backend.ROCKSDB,
        Map.of("state.backend.rocksdb.timer-service.factory", "HEAP"));
  }

  @Test
  void fromTheHeapAndBackWithMergedFilesAndRecordsInFlight() throws Exception {
    moveInAndOut(Backend.HEAP, false, Backend.HEAP, Map.of(
        "execution.checkpointing.file-merging.enabled", "true",
        "execution.checkpointing.unaligned.enabled", "true"));
  }

  @Test
  void fromForStWithStateV2() throws Exception {
    assumeTrue(FlinkVersion.current().toString().startsWith("2."), "ForSt came with Flink 2.");
    moveInAndOut(Backend.FORST, true, Backend.ROCKSDB, Map.of());
  }
}
