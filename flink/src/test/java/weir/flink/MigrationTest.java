package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.flink.UserCode.show;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.testutils.statemigration.TestType;
import org.apache.flink.runtime.testutils.statemigration.V1TestTypeSerializerSnapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a migration may ask of serializers, and what it must keep. */
class MigrationTest {
  @TempDir private Path folder;

  private static final class ReadOnlyOnceStored extends TestType.V1TestTypeSerializer {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeSerializerSnapshot<TestType> snapshotConfiguration() {
      return new ReadOnlySnapshot();
    }
  }

  /** Restores a serializer that a job keeps only to read what it once wrote. */
  public static final class ReadOnlySnapshot extends V1TestTypeSerializerSnapshot {
    @Override
    public TypeSerializer<TestType> restoreSerializer() {
      return new TestType.V1TestTypeSerializer() {
        private static final long serialVersionUID = 1L;

        @Override
        public void serialize(TestType value, DataOutputView out) {
          throw new UnsupportedOperationException("This serializer only reads.");
        }

        @Override
        public TypeSerializerSnapshot<TestType> snapshotConfiguration() {
          throw new UnsupportedOperationException("This serializer only reads.");
        }
      };
    }
  }

  @SuppressWarnings("unchecked")
  private static TypeSerializer<Object> untyped(TypeSerializer<?> serializer) {
    return (TypeSerializer<Object>) serializer;
  }

  @ParameterizedTest
  @CsvSource({"rocksdb,native", "rocksdb,canonical", "weir,native", "weir,canonical"})
  void serializerOfTheOldValuesNeedOnlyRead(String type, String kind) throws Exception {
    TestType value = new TestType("v", 7);
    KeyedStateHandle saved;
    try (Subtask subtask = Subtask.of(type, folder).open()) {
      Place.VALUE.put(subtask, "k", untyped(new ReadOnlyOnceStored()), value);
      saved = subtask.save(kind);
    }
    try (Subtask subtask = Subtask.of(type, folder).open(saved)) {
      assertThat(subtask.backend.getKeys("s", "n")).containsExactly("k");
      assertThat(Place.VALUE.get(subtask, "k", untyped(new TestType.V2TestTypeSerializer())))
          .isEqualTo(value);
    }
  }

  @Test
  void joinedSubtasksAreSavedWithTheSerializerThatWrites() throws Exception {
    TestType value = new TestType("v", 7);
    TypeSerializer<Object> current = untyped(new TestType.V2TestTypeSerializer());
    try (Subtask old = Subtask.weir(folder).instance(0, 2).open();
        Subtask recent = Subtask.weir(folder).instance(1, 2).open()) {
      Place.VALUE.put(old, old.ownKey(), untyped(new ReadOnlyOnceStored()), value);
      Place.VALUE.put(recent, recent.ownKey(), current, value);
      try (Subtask joined = Subtask.weir(folder).open(old.checkpoint(1), recent.checkpoint(1));
          Subtask moved = Subtask.weir(folder).open(joined.canonicalSavepoint())) {
        assertThat(Place.VALUE.get(moved, old.ownKey(), current)).isEqualTo(value);
        assertThat(Place.VALUE.get(moved, recent.ownKey(), current)).isEqualTo(value);
      }
    }
  }

  /** As many do, it tells the formats apart by the version with which it was written. */
  public static final class NumberedSnapshot implements TypeSerializerSnapshot<TestType> {
    private static int release;

    private int format = release;

    @Override
    public int getCurrentVersion() {
      return release;
    }

    @Override
    public void writeSnapshot(DataOutputView out) {}

    @Override
    public void readSnapshot(int version, DataInputView in, ClassLoader userCode) {
      format = version;
    }

    @Override
    public TypeSerializer<TestType> restoreSerializer() {
      return format == 1 ? new FirstFormat() : new SecondFormat();
    }

    @Override
    public TypeSerializerSchemaCompatibility<TestType> resolveSchemaCompatibility(
        TypeSerializerSnapshot<TestType> stored) {
      return ((NumberedSnapshot) stored).format == format
          ? TypeSerializerSchemaCompatibility.compatibleAsIs()
          : TypeSerializerSchemaCompatibility.compatibleAfterMigration();
    }
  }

  private static final class FirstFormat extends TestType.V1TestTypeSerializer {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeSerializerSnapshot<TestType> snapshotConfiguration() {
      return new NumberedSnapshot();
    }
  }

  private static final class SecondFormat extends TestType.V2TestTypeSerializer {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeSerializerSnapshot<TestType> snapshotConfiguration() {
      return new NumberedSnapshot();
    }
  }

  /** Each further kind of snapshot is taken by a run that does not open the state. */
  @ParameterizedTest
  @CsvSource({"rocksdb,canonical", "weir,canonical", "weir,canonical checkpoint",
      "weir,canonical canonical", "weir,native canonical"})
  void formatThatOnlyTheSnapshotsVersionTellsIsMigrated(String type, String kinds)
      throws Exception {
    TestType value = new TestType("v", 7);
    KeyedStateHandle[] saved = {};
    NumberedSnapshot.release = 1;
    for (String kind : kinds.split(" ")) {
      try (Subtask subtask = Subtask.of(type, folder).open(saved)) {
        if (saved.length == 0) {
          Place.LIST_ELEMENT.put(subtask, "k", untyped(new FirstFormat()), value);
        }
        saved = new KeyedStateHandle[] {subtask.save(kind)};
      }
      NumberedSnapshot.release = 2;
    }
    try (Subtask subtask = Subtask.of(type, folder).open(saved)) {
      assertThat(Place.LIST_ELEMENT.get(subtask, "k", untyped(new SecondFormat())))
          .isEqualTo(value);
    }
  }

  private UserCode orderWith(String fields) throws Exception {
    return new UserCode(folder, "public static class Order { public int " + fields + "; }");
  }

  private Subtask.Builder logging() {
    return Subtask.weir(folder).changelog(true);
  }

  /** The files have only cents, and the log after them only qty. RocksDB cannot recover this. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void changelogThatIsNewerThanAllFilesKeepsItsFields(int parallelism) throws Exception {
    KeyedStateHandle[] handles = new KeyedStateHandle[parallelism];
    List<String> keys = new ArrayList<>();
    for (int index = 0; index < parallelism; index++) {
      Subtask.Builder builder = logging().instance(index, parallelism);
      try (UserCode job = orderWith("cents"); Subtask subtask = builder.open()) {
        keys.add(subtask.ownKey());
        Place.VALUE.put(subtask, keys.get(index), job.serializer("Order"),
            job.create("Order", Map.of("cents", 5)));
        handles[index] = subtask.save("native");
      }
      try (UserCode job = orderWith("qty"); Subtask subtask = builder.open(handles[index])) {
        Place.VALUE.put(subtask, keys.get(index), job.serializer("Order"),
            job.create("Order", Map.of("qty", 3)));
        handles[index] = subtask.checkpoint(2);
      }
    }
    try (UserCode job = orderWith("cents, qty"); Subtask subtask = logging().open(handles)) {
      for (String key : keys) {
        assertThat(show(Place.VALUE.get(subtask, key, job.serializer("Order"))))
            .isEqualTo("Order{cents=0, qty=3}");
      }
    }
  }

  /** One subtask has only a log, and the other only files. Each has set its fields to 3. */
  private KeyedStateHandle[] logAndFiles(List<String> keys, Place inLog, String logged,
      Place inFiles, String stored) throws Exception {
    KeyedStateHandle[] handles = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      String fields = index == 0 ? logged : stored;
      try (UserCode job = orderWith(fields.replace(",", " = 3,") + " = 3");
          Subtask subtask = logging().instance(index, 2).open()) {
        keys.add(subtask.ownKey());
        (index == 0 ? inLog : inFiles)
            .put(subtask, subtask.ownKey(), job.serializer("Order"), job.create("Order", Map.of()));
        if (index == 1) {
          subtask.materialize();
        }
        handles[index] = subtask.checkpoint(1);
      }
    }
    return handles;
  }

  @ParameterizedTest
  @CsvSource({"VALUE,VALUE_WITH_TTL", "VALUE_WITH_TTL,VALUE"})
  void olderChangelogWithAnotherTtlCostsNoSubtaskAField(Place before, Place after)
      throws Exception {
    List<String> keys = new ArrayList<>();
    KeyedStateHandle[] handles = logAndFiles(keys, before, "id", after, "id, qty");
    try (UserCode job = orderWith("id, qty"); Subtask joined = logging().open(handles)) {
      assertThat(show(after.get(joined, keys.get(0), job.serializer("Order"))))
          .isEqualTo("Order{id=3, qty=0}");
      assertThat(show(after.get(joined, keys.get(1), job.serializer("Order"))))
          .isEqualTo("Order{id=3, qty=3}");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"VALUE", "VALUE_WITH_TTL", "REDUCED", "LIST_ELEMENT", "MAP_VALUE"})
  void changelogAndFilesThatEachLackAFieldAreRefusedWithAdviceThatWorks(Place place)
      throws Exception {
    List<String> keys = new ArrayList<>();
    KeyedStateHandle[] handles = logAndFiles(keys, place, "cents", place, "qty");
    try (UserCode job = orderWith("cents, qty")) {
      assertThatThrownBy(() -> logging().open(handles).close())
          .hasStackTraceContaining("rescale from a savepoint");
      KeyedStateHandle[] savepoint = new KeyedStateHandle[2];
      for (int index = 0; index < 2; index++) {
        try (Subtask subtask = logging().instance(index, 2).open(handles)) {
          savepoint[index] = subtask.canonicalSavepoint();
        }
      }
      try (Subtask joined = logging().open(savepoint)) {
        assertThat(show(place.get(joined, keys.get(0), job.serializer("Order"))))
            .isEqualTo("Order{cents=3, qty=0}");
        assertThat(show(place.get(joined, keys.get(1), job.serializer("Order"))))
            .isEqualTo("Order{cents=0, qty=3}");
      }
    }
  }

  private static MapStateDescriptor<Object, String> byStatus(UserCode job) throws Exception {
    MapStateDescriptor<Object, String> map =
        new MapStateDescriptor<>("s", job.serializer("Status"), StringSerializer.INSTANCE);
    map.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    return map;
  }

  /** Flink wraps the serializer of a map's values when it reconfigures that of the keys. */
  @Test
  void mapWithReconfiguredKeysKeepsItsTimestampsThroughACanonicalSavepoint() throws Exception {
    KeyedStateHandle saved;
    try (UserCode job = new UserCode(folder, "public enum Status { PAID }");
        Subtask subtask = Subtask.weir(folder).open()) {
      subtask.state("k", byStatus(job)).put(job.constant("Status", "PAID"), "v");
      saved = subtask.save("native");
    }
    try (UserCode job = new UserCode(folder, "public enum Status { DRAFT, PAID }");
        Subtask subtask = Subtask.weir(folder).open(saved)) {
      subtask.state("k", byStatus(job));
      try (Subtask restored = Subtask.weir(folder).open(subtask.canonicalSavepoint())) {
        assertThat(restored.state("k", byStatus(job)).get(job.constant("Status", "PAID")))
            .isEqualTo("v");
        restored.checkpoint(1);
        assertThat(restored.gauge("diskBytesWritten")).isZero();
      }
    }
  }
}
