package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.testutils.logging.LoggerAuditingExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.event.Level;

/** What operators set, and what they read in the log. */
class OperationsTest {
  private static final ValueStateDescriptor<String> VALUE =
      new ValueStateDescriptor<>("value", Types.STRING);

  @RegisterExtension
  private final LoggerAuditingExtension log = new LoggerAuditingExtension("weir", Level.INFO);
  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();

  private List<String> logged(String part) {
    return log.getMessages().stream().filter(line -> line.contains(part))
        .collect(Collectors.toList());
  }

  private static int filesIn(Path directory) {
    String[] names = directory.toFile().list();
    return names == null ? 0 : names.length;
  }

  @Test
  void workingFilesFollowRocksDbsDirectoryUnlessWeirHasItsOwn() throws Exception {
    Path fast = folder.resolve("fast");
    Path own = folder.resolve("own");
    try (Subtask subtask =
        Subtask.weir(folder, Map.of("state.backend.rocksdb.localdir", "file://" + fast)).open()) {
      subtask.state("k", VALUE).update("v");
      assertThat(filesIn(fast)).isOne();
    }
    try (Subtask subtask = Subtask.weir(folder, Map.of("state.backend.rocksdb.localdir",
        fast.toString(), "state.backend.weir.localdir", own.toString())).open()) {
      subtask.state("k", VALUE).update("v");
      assertThat(List.of(filesIn(fast), filesIn(own))).containsExactly(0, 1);
    }
  }

  @Test
  void backendsTakeTheDirectoriesInTurnAndPassOverABrokenOne() throws Exception {
    Path broken = Files.createFile(folder.resolve("file")).resolve("below");
    Subtask.Builder weir = Subtask.weir(folder, Map.of("state.backend.weir.localdir",
        folder.resolve("a") + ", " + broken + File.pathSeparator + folder.resolve("b")));
    try (Subtask first = weir.open(); Subtask second = weir.open(); Subtask third = weir.open()) {
      for (Subtask subtask : List.of(first, second, third)) {
        subtask.state("k", VALUE).update("v");
      }
      assertThat(List.of(filesIn(folder.resolve("a")), filesIn(folder.resolve("b"))))
          .containsOnly(1);
    }
    assertThat(logged("cannot write to " + broken)).hasSize(1);
    assertThatThrownBy(
        () -> Subtask.weir(folder, Map.of("state.backend.weir.localdir", broken.toString())).open())
        .hasStackTraceContaining("can write to none of its directories");
  }

  @ParameterizedTest
  @CsvSource({"state.backend.weir.threads,1,from 2", "state.backend.weir.localdisk,1g,no option",
      "state.backend.weir.memory.fixed-per-slot,512,at least 1 mb",
      "state.backend.weir.download-first,yes,Could not parse",
      "state.backend.weir.localdir,data,absolute paths",
      "state.backend.rocksdb.localdir,s3://bucket/a,absolute paths"})
  void badOptionIsRefusedByName(String key, String value, String cause) {
    assertThatThrownBy(() -> Subtask.weir(folder, Map.of(key, value)))
        .hasMessageContainingAll(key, cause);
  }

  @Test
  void fixedMemoryTakesThePlaceOfManagedMemory() throws Exception {
    Map<String, String> options = Map.of(
        "state.backend.weir.memory.fixed-per-slot", "2m", "state.backend.weir.threads", "3");
    assertThat(new WeirStateBackend().configure(Configuration.fromMap(options), null)
        .useManagedMemory()).isFalse();
    try (Subtask subtask = Subtask.weir(folder, options).memory(64 << 20).open()) {
      for (int key = 0; key < 20_000; key++) {
        subtask.state("key" + key, VALUE).update("v".repeat(500));
      }
      assertThat(subtask.gauge("slotMemoryBytes")).isLessThan(3 << 20);
    }
    assertThat(logged(" on Flink ")).singleElement().asString()
        .matches("Weir \\d+\\.\\d+\\.\\d+ on Flink " + Lines.RUNNING + " has 2.0 MiB of unm.*")
        .contains("up to 3 threads", folder.resolve("work").toString());
  }

  @Test
  void restoreIsLoggedWithHowItsFilesCame() throws Exception {
    KeyedStateHandle foreign;
    try (Subtask subtask = Subtask.of("rocksdb", folder).open()) {
      subtask.state("k", VALUE).update("v");
      foreign = subtask.checkpoint(1);
    }
    KeyedStateHandle linked;
    KeyedStateHandle inline;
    try (Subtask onDisk = Subtask.weir(folder).open(foreign);
        Subtask inMemory = Subtask.weir(folder).inline().open(foreign)) {
      linked = onDisk.checkpoint(1);
      inline = inMemory.checkpoint(1);
    }
    Subtask.weir(folder).open(linked).close();
    Subtask.weir(folder).open(inline).close();
    Subtask.weir(folder, Map.of("state.backend.weir.download-first", "false")).open(inline).close();
    assertThat(logged("Weir restored operator from")).satisfiesExactly(
        line -> assertThat(line).contains("RocksDB", "0 linked, 0 copied, 1 written and 0 remote"),
        line -> assertThat(line).containsPattern("in \\d+ ms.* 1 files of \\d"),
        line -> assertThat(line).contains("1 linked, 0 copied, 0 written and 0 remote"),
        line -> assertThat(line).contains("0 linked, 1 copied, 0 written and 0 remote"),
        line -> assertThat(line).contains("0 linked, 0 copied, 0 written and 1 remote"));
  }

  @Test
  void stallsAreLogged() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).memory(1 << 20).open()) {
      for (int key = 0; key < 2_000 && subtask.gauge("writeStalls") == 0; key++) {
        subtask.state("key" + key, VALUE).update("v".repeat(400_000));
      }
    }
    assertThat(logged("stalled")).singleElement().asString()
        .containsPattern("operator stalled [1-9]\\d* times in the last \\d+ s, for \\d+ ms");
  }

  /** A minute in which every second record has the hot key, if there is one. */
  private void runAMinute(Subtask subtask, Object hot, LongFunction<Object> other) {
    for (long record = 0; record < 30_000; record++) {
      now.addAndGet(2);
      subtask.select(hot != null && record % 2 == 0 ? hot : other.apply(record));
    }
  }

  @Test
  void keyThatTurnsHotInAnOldJobIsNamedOnceAndAsText() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).clock(now::get).open()) {
      for (int minute = 0; minute < 20; minute++) {
        runAMinute(subtask, null, record -> "key" + record);
      }
      assertThat(logged("One key limits")).isEmpty();
      for (int minute = 0; minute < 5; minute++) {
        runAMinute(subtask, "big\nERROR \u001b[2J", record -> "key" + record);
      }
    }
    assertThat(logged("One key limits operator")).singleElement().asString()
        .contains("\"big\\" + "u000aERROR \\" + "u001b[2J\" in key group ", "50%");
  }

  @Test
  void hotKeyOfASlowTaskIsNamedAtTheFirstLook() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).clock(now::get).open()) {
      for (int record = 0; record < 240; record++) {
        now.addAndGet(50);
        subtask.select(record % 2 == 0 ? "hot" : "key" + record);
      }
    }
    assertThat(logged("One key limits")).singleElement().asString().contains("\"hot\"");
  }

  @Test
  void hotKeyOfSqlIsNamedByItsFields() throws Exception {
    RowDataSerializer keys = new RowDataSerializer(VarCharType.STRING_TYPE, new BigIntType());
    LongFunction<Object> key =
        id -> keys.toBinaryRow(GenericRowData.of(StringData.fromString("eu"), id)).copy();
    try (Subtask subtask = Subtask.weir(folder).keys(keys).clock(now::get).open()) {
      runAMinute(subtask, key.apply(-42), key);
    }
    assertThat(logged("One key limits")).singleElement().asString().contains("\"(eu, -42)\"");
  }

  @Test
  void wrongJarSaysWhichOneToUse() {
    assertThatThrownBy(() -> Lines.checkJar(Line.IS_FLINK_2 ? "1.20" : "2.1")).hasMessageContaining(
        Line.IS_FLINK_2 ? "needs weir-flink-1.20.jar" : "needs weir-flink.jar");
    assertThatThrownBy(() -> Lines.checkJar("1.19")).hasMessageContaining("this is Flink 1.19");
  }
}
