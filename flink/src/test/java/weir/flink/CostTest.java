package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job's calls read, write and upload. */
class CostTest {
  private static final TypeInformation<byte[]> BYTES =
      PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  private static final int ENTRY_BYTES = 200;

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();
  private final ValueStateDescriptor<byte[]> value = new ValueStateDescriptor<>("value", BYTES);
  private final ListStateDescriptor<byte[]> list = new ListStateDescriptor<>("list", BYTES);
  private final MapStateDescriptor<Integer, byte[]> map =
      new MapStateDescriptor<>("map", Types.INT, BYTES);

  private Subtask.Builder weir() {
    return Subtask.weir(folder).clock(now::get);
  }

  private void enableTtl() {
    StateTtlConfig ttl = StateTtlConfig.newBuilder(Duration.ofDays(1)).build();
    List.of(value, list, map).forEach(state -> state.enableTimeToLive(ttl));
  }

  private static byte[] noise(long seed) {
    byte[] bytes = new byte[ENTRY_BYTES];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  private void writeBlindly(Subtask subtask, int keys, long seed) throws Exception {
    for (int key = 0; key < keys; key++) {
      subtask.state("key" + key, value).update(noise(seed + 4L * key));
      subtask.state("key" + key, map).put(1, noise(seed + 4L * key + 1));
      subtask.state("key" + key, list).update(List.of(noise(seed + 4L * key + 2)));
      subtask.state("key" + key, list).add(noise(seed + 4L * key + 3));
    }
  }

  private void fillOneKey(Subtask subtask, int entries) throws Exception {
    for (int entry = 0; entry < entries; entry++) {
      subtask.state("k", map).put(entry, noise(entry));
      subtask.state("k", list).add(noise(~entry));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void blindWritesReadNoFile(boolean hasTtl) throws Exception {
    if (hasTtl) {
      enableTtl();
    }
    KeyedStateHandle checkpoint;
    try (Subtask subtask = weir().open()) {
      writeBlindly(subtask, 1000, 0);
      checkpoint = subtask.checkpoint(1);
    }
    try (Subtask subtask = weir().open(checkpoint)) {
      subtask.state("key900", value).clear();
      subtask.state("key900", map).remove(1);
      subtask.state("key900", list).update(List.of());
      subtask.state("key901", list).add(noise(-1));
      writeBlindly(subtask, 500, 1);
      assertThat(subtask.gauge("diskReads")).isZero();

      assertThat(subtask.state("key0", value).value()).isEqualTo(noise(1));
      assertThat(subtask.state("key0", list).get()).containsExactly(noise(3), noise(4));
      assertThat(subtask.state("key900", list).get()).isNullOrEmpty();
      assertThat(subtask.state("key901", list).get()).hasSize(3);
      assertThat(subtask.gauge("diskReads")).isPositive();
    }
  }

  @Test
  void whatHasBeenReadIsNotWrittenAgain() throws Exception {
    KeyedStateHandle checkpoint;
    try (Subtask subtask = weir().open()) {
      subtask.state("k", value).update(noise(0));
      fillOneKey(subtask, 200);
      checkpoint = subtask.checkpoint(1);
    }
    try (Subtask subtask = weir().open(checkpoint)) {
      subtask.state("k", value).update(subtask.state("k", value).value());
      subtask.state("k", map).put(7, subtask.state("k", map).get(7));
      List<byte[]> elements = (List<byte[]>) subtask.state("k", list).get();
      subtask.state("k", list).update(elements);
      assertThat(subtask.gauge("writesUnchanged")).isEqualTo(3);

      elements.add(noise(1000));
      subtask.state("k", list).update(elements);
      assertThat(subtask.gauge("writesAccepted")).isEqualTo(1);
      assertThat(subtask.state("k", list).get()).containsExactlyElementsOf(elements);
    }
  }

  @Test
  void listingKeysDrainsNothing() throws Exception {
    try (Subtask subtask = weir().open()) {
      writeBlindly(subtask, 1000, 0);
      assertThat(subtask.backend.getKeys("value", "n")).hasSize(1000);
      assertThat(subtask.backend.getKeysAndNamespaces("list")).hasSize(1000);
      assertThat(subtask.backend.getKeys(List.of("value", "map", "list"), "n")).hasSize(1000);
      for (int key = 0; key < 1000; key++) {
        for (var state : List.of(value, list, map)) {
          subtask.state("key" + key, state).clear();
        }
      }
      assertThat(subtask.backend.getKeys(List.of("value", "map", "list"), "n")).isEmpty();
      subtask.checkpoint(1);
      assertThat(subtask.gauge("diskBytesWritten")).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void clearingALargeListOrMapReadsNothingAndUploadsLittle(boolean hasTtl) throws Exception {
    if (hasTtl) {
      enableTtl();
    }
    KeyedStateHandle checkpoint;
    try (Subtask subtask = weir().open()) {
      fillOneKey(subtask, 50_000);
      checkpoint = subtask.checkpoint(1);
    }
    try (Subtask subtask = weir().open(checkpoint)) {
      subtask.state("k", map).clear();
      subtask.state("k", list).clear();
      assertThat(subtask.state("k", map).isEmpty()).isTrue();
      assertThat(subtask.state("k", list).get()).isNullOrEmpty();
      assertThat(subtask.gauge("diskReads")).isZero();
      assertThat(subtask.checkpoint(2).getCheckpointedSize()).isLessThan(20_000);
    }
  }

  /** The import has a backend of its own, which no gauge shows. */
  private static long bytesWrittenByTheProcess() throws IOException {
    String line = Files.readAllLines(Paths.get("/proc/self/io")).stream()
        .filter(any -> any.startsWith("wchar:")).findAny().orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  @Test
  void savepointWithATtlIsWrittenOnce() throws Exception {
    enableTtl();
    weir().open().close(); // Unpacks the library.
    KeyedStateHandle savepoint;
    try (Subtask subtask = Subtask.of("heap", folder).clock(now::get).open()) {
      writeBlindly(subtask, 25_000, 0);
      savepoint = subtask.canonicalSavepoint();
    }
    long before = bytesWrittenByTheProcess();
    try (Subtask subtask = weir().memory(2 << 20).open(savepoint)) {
      assertThat(subtask.state("key0", value).value()).isEqualTo(noise(0));
      assertThat(subtask.state("key0", map).get(1)).isEqualTo(noise(1));
      assertThat(subtask.state("key0", list).get()).containsExactly(noise(2), noise(3));
      assertThat(subtask.gauge("writesAccepted")).isZero();
      assertThat((double) bytesWrittenByTheProcess() - before)
          .isBetween(4.0 * 25_000 * ENTRY_BYTES, 1.1 * subtask.gauge("diskBytes"));
    }
  }

  /** The same savepoint, which tells how far it has been read. */
  private static KeyedStateHandle watched(KeyedStateHandle savepoint, LongConsumer position) {
    KeyGroupsStateHandle groups = (KeyGroupsStateHandle) savepoint;
    FileStateHandle file = (FileStateHandle) groups.getDelegateStateHandle();
    return new KeyGroupsSavepointStateHandle(groups.getGroupRangeOffsets(),
        new FileStateHandle(file.getFilePath(), file.getStateSize()) {
          private static final long serialVersionUID = 1L;

          @Override
          public FSDataInputStream openInputStream() throws IOException {
            return new FSDataInputStreamWrapper(super.openInputStream()) {
              @Override
              public int read(byte[] bytes, int offset, int length) throws IOException {
                position.accept(getPos());
                return super.read(bytes, offset, length);
              }
            };
          }
        });
  }

  @Test
  void importStopsInTheMiddleOfAKeyWhenItIsCancelled() throws Exception {
    enableTtl();
    KeyedStateHandle savepoint;
    try (Subtask subtask = Subtask.of("heap", folder).clock(now::get).open()) {
      for (int entry = 0; entry < 10_000; entry++) {
        subtask.state("k", map).put(entry, noise(entry));
      }
      savepoint = subtask.canonicalSavepoint();
    }
    long tenth = savepoint.getStateSize() / 10;
    CloseableRegistry cancellation = new CloseableRegistry();
    AtomicLong furthest = new AtomicLong();
    KeyedStateHandle cancelledEarly = watched(savepoint, position -> {
      if (furthest.accumulateAndGet(position, Math::max) > tenth) {
        IOUtils.closeQuietly(cancellation);
      }
    });
    assertThatThrownBy(() -> weir().cancellation(cancellation).open(cancelledEarly))
        .hasStackTraceContaining("cancelled");
    assertThat(furthest.get()).isBetween(tenth, 2 * tenth);
    assertThat(folder.resolve("work")).isEmptyDirectory();
  }

  @Test
  void switchingATtlOnStopsWhenTheTaskIsCancelled() throws Exception {
    KeyedStateHandle savepoint;
    try (Subtask subtask = Subtask.of("heap", folder).open()) {
      writeBlindly(subtask, 100, 0);
      savepoint = subtask.canonicalSavepoint();
    }
    enableTtl();
    try (Subtask subtask = weir().open(savepoint)) {
      Thread.currentThread().interrupt();
      try {
        assertThatThrownBy(() -> subtask.state("key0", value)).hasStackTraceContaining("cancelled");
      } finally {
        Thread.interrupted();
      }
      assertThat(subtask.gauge("writesAccepted")).isZero();
    }
  }
}
