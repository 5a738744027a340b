package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The other backends restore what {@code weir export --format flink-canonical} writes. */
class ExportTest {
  private static final ValueStateDescriptor<String> MARK =
      new ValueStateDescriptor<>("mark", Types.STRING);

  @TempDir private Path folder;

  private KeyedStateHandle[] export(KeyedStateHandle... handles) throws Exception {
    return Exports.canonical(List.of(handles), Subtask.GROUPS, folder);
  }

  @ParameterizedTest
  @CsvSource({"checkpoint,rocksdb", "checkpoint,heap", "native,rocksdb", "native,weir"})
  void everyKindOfStateGoesOutAndRescales(String kind, String to) throws Exception {
    KeyedStateHandle[] stored = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = Subtask.weir(folder).instance(index, 2).open()) {
        SampleState.write(subtask);
        stored[index] = subtask.save(kind);
      }
    }
    KeyedStateHandle[] savepoint = export(stored);
    for (int index = 0; index < 3; index++) {
      try (Subtask subtask = Subtask.of(to, folder).instance(index, 3).open(savepoint)) {
        SampleState.check(subtask);
      }
    }
  }

  @Test
  void filesThatARescaleSharesGoOutOnceForEachGroup() throws Exception {
    List<KeyedStateHandle> thirds = new ArrayList<>();
    try (Subtask whole = Subtask.weir(folder).open()) {
      SampleState.write(whole);
      KeyedStateHandle stored = whole.save("checkpoint");
      for (int index = 0; index < 3; index++) {
        try (Subtask third = Subtask.weir(folder).instance(index, 3).open(stored)) {
          thirds.add(third.save("checkpoint"));
        }
      }
    }
    try (Subtask subtask = Subtask.of("heap", folder)
        .open(Exports.canonical(thirds, Subtask.GROUPS, folder))) {
      SampleState.check(subtask);
    }
  }

  /** Only the serializer knows whether the key and the namespace are followed by their lengths. */
  @ParameterizedTest
  @CsvSource({"true,128", "false,128", "false,1000"})
  void namespaceThatOnlyJavaCanReadGoesOut(boolean fixed, int keyGroups) throws Exception {
    TypeSerializer<Long> shift = fixed ? new Shift.Fixed() : new Shift.Varying();
    KeyGroupRange all = KeyGroupRange.of(0, keyGroups - 1);
    Subtask.Builder weir = Subtask.weir(folder).groups(keyGroups, all);
    KeyedStateHandle stored;
    try (Subtask subtask = weir.open()) {
      subtask.select("k");
      subtask.backend.getPartitionedState(7L, shift, MARK).update("found");
      try (Subtask unopened = weir.open(subtask.save("checkpoint"))) {
        stored = unopened.save("checkpoint");
      }
    }
    try (Subtask subtask = Subtask.of("rocksdb", folder).groups(keyGroups, all)
        .open(Exports.canonical(List.of(stored), keyGroups, folder))) {
      subtask.select("k");
      assertThat(subtask.backend.getPartitionedState(7L, shift, MARK).value()).isEqualTo("found");
    }
  }

  @Test
  void queueOfOtherElementsThanTimersGoesOut() throws Exception {
    KeyedStateHandle stored;
    try (Subtask subtask = Subtask.weir(folder).open()) {
      FlinkQueueSuiteTest.fill(subtask);
      stored = subtask.save("checkpoint");
    }
    try (Subtask subtask = Subtask.of("rocksdb", folder).open(export(stored))) {
      FlinkQueueSuiteTest.check(subtask);
    }
  }

  @Test
  void stateInSeveralSerializersIsRefusedByName() throws Exception {
    assumeTrue(Subtask.FLINK_SWITCHES_TTLS);
    try (Subtask joined = Subtask.weir(folder).open(ReleasedCheckpointTest.read(1, "uneven"))) {
      KeyedStateHandle stored = joined.save("checkpoint");
      assertThatThrownBy(() -> export(stored))
          .hasMessageContainingAll("'value'", "several serializers", "Let the job use the state");
    }
  }

  @Test
  void underTheChangelogASavepointGoesOutAndACheckpointSaysSo() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).changelog(true).open()) {
      SampleState.write(subtask);
      KeyedStateHandle checkpoint = subtask.checkpoint(1);
      assertThatThrownBy(() -> export(checkpoint)).hasMessageContaining("take a native savepoint");
      KeyedStateHandle savepoint =
          subtask.snapshot(2, SavepointType.savepoint(SavepointFormatType.NATIVE));
      try (Subtask other = Subtask.of("rocksdb", folder).open(export(savepoint))) {
        SampleState.check(other);
      }
    }
  }

  /** A serializer of the job's own. */
  abstract static class Shift extends TypeSerializerSingleton<Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public boolean isImmutableType() {
      return true;
    }

    @Override
    public Long createInstance() {
      return 0L;
    }

    @Override
    public Long copy(Long from) {
      return from;
    }

    @Override
    public Long copy(Long from, Long reuse) {
      return from;
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
      out.write(in, Long.BYTES);
    }

    @Override
    public void serialize(Long shift, DataOutputView out) throws IOException {
      out.writeLong(shift);
    }

    @Override
    public Long deserialize(DataInputView in) throws IOException {
      return in.readLong();
    }

    @Override
    public Long deserialize(Long reuse, DataInputView in) throws IOException {
      return in.readLong();
    }

    static final class Fixed extends Shift {
      private static final long serialVersionUID = 1L;

      @Override
      public int getLength() {
        return Long.BYTES;
      }

      @Override
      public TypeSerializerSnapshot<Long> snapshotConfiguration() {
        return new FixedSnapshot();
      }
    }

    static final class Varying extends Shift {
      private static final long serialVersionUID = 1L;

      @Override
      public int getLength() {
        return -1;
      }

      @Override
      public TypeSerializerSnapshot<Long> snapshotConfiguration() {
        return new VaryingSnapshot();
      }
    }
  }

  public static final class FixedSnapshot extends SimpleTypeSerializerSnapshot<Long> {
    public FixedSnapshot() {
      super(Shift.Fixed::new);
    }
  }

  public static final class VaryingSnapshot extends SimpleTypeSerializerSnapshot<Long> {
    public VaryingSnapshot() {
      super(Shift.Varying::new);
    }
  }
}
