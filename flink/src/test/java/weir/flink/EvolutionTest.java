package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.flink.UserCode.show;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The job's classes change between runs. */
class EvolutionTest {
  private static final String OLD_STATUS = "public enum Status { OPEN, PAID, CANCELLED }";
  private static final String NEW_STATUS = "public enum Status { DRAFT, OPEN, PAID, CANCELLED }";
  private static final ValueStateDescriptor<String> TEXT =
      new ValueStateDescriptor<>("text", Types.STRING);

  @TempDir private Path folder;

  /** Where an object is, and the kind of snapshot that passes it on. */
  static Stream<Arguments> placesAndKinds() {
    return Stream.of(Place.values()).flatMap(place ->
        Stream.of("checkpoint", "native", "canonical").map(kind -> Arguments.of(place, kind)));
  }

  private UserCode subclassWith(String fields) throws Exception {
    return new UserCode(folder, "public static class Base { public int id;"
        + "  public int hashCode() { return id; } }"
        + "public static class Sub extends Base { public int " + fields + "; }");
  }

  private UserCode orderWith(String fields) throws Exception {
    return new UserCode(folder, "public static class Order { public int " + fields + "; }");
  }

  private Subtask.Builder weir() {
    return Subtask.weir(folder);
  }

  /** The run in between never opens the state. */
  @ParameterizedTest
  @MethodSource("placesAndKinds")
  void subclassThatLosesAFieldKeepsItsOthers(Place place, String kind) throws Exception {
    KeyedStateHandle saved;
    try (UserCode job = subclassWith("cents, qty"); Subtask subtask = weir().open()) {
      place.put(subtask, "k", job.serializer("Base"),
          job.create("Sub", Map.of("id", 7, "cents", 1999, "qty", 3)));
      try (Subtask idle = weir().open(subtask.save(kind))) {
        saved = idle.save(kind);
      }
    }
    try (UserCode job = subclassWith("qty"); Subtask subtask = weir().open(saved)) {
      // As with RocksDB, an address that holds the lost field can be listed but not looked up.
      Object found = place == Place.MAP_KEY
          ? subtask.state("k", new MapStateDescriptor<>(
              "s", job.serializer("Base"), StringSerializer.INSTANCE)).keys().iterator().next()
          : place == Place.NAMESPACE
              ? subtask.backend.getKeysAndNamespaces("s").findAny().orElseThrow().f1
              : place.get(subtask, "k", job.serializer("Base"));
      assertThat(show(found)).isEqualTo("Sub{id=7, qty=3}");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"weir", "rocksdb"})
  void subclassThatGainsAFieldIsStillFoundAsValueAndAsKey(String type) throws Exception {
    Map<String, Integer> fields = Map.of("id", 7, "qty", 3);
    KeyedStateHandle saved;
    try (UserCode job = subclassWith("qty");
        Subtask subtask = Subtask.of(type, folder).keys(job.serializer("Base")).open()) {
      Object sub = job.create("Sub", fields);
      subtask.state(sub, new ValueStateDescriptor<>("s", job.serializer("Base"))).update(sub);
      saved = subtask.save("native");
    }
    try (UserCode job = subclassWith("cents, qty");
        Subtask subtask = Subtask.of(type, folder).keys(job.serializer("Base")).open(saved)) {
      assertThat(show(subtask.state(job.create("Sub", fields),
          new ValueStateDescriptor<>("s", job.serializer("Base"))).value()))
          .isEqualTo("Sub{cents=0, id=7, qty=3}");
    }
  }

  /** Two subtasks, of which each has written once: one before the enum grew, and one after. */
  private final class Split {
    final List<String> keys = new ArrayList<>();
    final KeyedStateHandle[] handles = new KeyedStateHandle[2];

    Split(Place place, int early, String laterConstant, boolean changelog) throws Exception {
      KeyedStateHandle old;
      try (UserCode job = new UserCode(folder, OLD_STATUS);
          Subtask subtask = weir().changelog(changelog).instance(early, 2).open()) {
        keys.add(subtask.ownKey());
        place.put(subtask, keys.get(0), job.serializer("Status"), job.constant("Status", "PAID"));
        old = subtask.checkpoint(1);
      }
      try (UserCode job = new UserCode(folder, NEW_STATUS);
          Subtask idle = weir().changelog(changelog).instance(early, 2).open(old);
          Subtask busy = weir().changelog(changelog).instance(1 - early, 2).open()) {
        keys.add(busy.ownKey());
        place.put(
            busy, keys.get(1), job.serializer("Status"), job.constant("Status", laterConstant));
        if (changelog) {
          busy.materialize();
        }
        handles[early] = idle.save("checkpoint");
        handles[1 - early] = busy.save("checkpoint");
      }
    }

    List<String> read(Place place, UserCode job, Subtask subtask) throws Exception {
      List<String> found = new ArrayList<>();
      for (String key : keys) {
        found.add(show(place.get(subtask, key, job.serializer("Status"))));
      }
      return found;
    }
  }

  @ParameterizedTest
  @MethodSource("placesAndKinds")
  void joinedSubtasksAgreeOnAnEnumThatGrew(Place place, String kind) throws Exception {
    for (int early = 0; early < 2; early++) {
      String later = kind.equals("native") ? "PAID" : "DRAFT";
      Split split = new Split(place, early, later, false);
      try (UserCode job = new UserCode(folder, NEW_STATUS);
          Subtask joined = weir().open(split.handles)) {
        KeyedStateHandle beforeUse = joined.save(kind);
        assertThat(split.read(place, job, joined)).containsExactly("PAID", later);
        for (KeyedStateHandle saved : List.of(beforeUse, joined.save(kind))) {
          try (Subtask again =
              Subtask.of(kind.equals("canonical") ? "rocksdb" : "weir", folder).open(saved)) {
            assertThat(split.read(place, job, again)).containsExactly("PAID", later);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Place.class)
  void changelogThatIsOlderThanAnotherSubtasksFilesKeepsItsMeaning(Place place) throws Exception {
    Split split = new Split(place, 0, "DRAFT", true);
    try (UserCode job = new UserCode(folder, NEW_STATUS);
        Subtask joined = weir().changelog(true).open(split.handles)) {
      assertThat(split.read(place, job, joined)).containsExactly("PAID", "DRAFT");
    }
  }

  @Test
  void keysOfAnUnopenedStateAreListedInTheirOwnNamespaces() throws Exception {
    Split split = new Split(Place.NAMESPACE, 0, "PAID", false);
    try (UserCode job = new UserCode(folder, NEW_STATUS);
        Subtask joined = weir().open(split.handles)) {
      assertThat(joined.backend.getKeys("s", job.constant("Status", "PAID")))
          .containsExactlyInAnyOrderElementsOf(split.keys);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "canonical"})
  void joinedSubtasksAgreeOnAnEnumInsideTheirKeys(String kind) throws Exception {
    String keyClass = "public static class Key { public int id; public Status status = Status.PAID;"
        + "  public int hashCode() { return id; } }";
    KeyedStateHandle[] handles = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (UserCode job = new UserCode(folder, keyClass + (index == 0 ? OLD_STATUS : NEW_STATUS));
          Subtask subtask = weir().keys(job.serializer("Key")).instance(index, 2).open()) {
        for (int id = 0; id < 10; id++) {
          Object key = job.create("Key", Map.of("id", id));
          if (subtask.owns(key)) {
            subtask.state(key, TEXT).update("v" + id);
          }
        }
        handles[index] = subtask.save(kind);
      }
    }
    try (UserCode job = new UserCode(folder, keyClass + NEW_STATUS);
        Subtask joined = weir().keys(job.serializer("Key")).open(handles);
        Subtask again = weir().keys(job.serializer("Key")).open(joined.save(kind))) {
      for (int id = 0; id < 10; id++) {
        Object key = job.create("Key", Map.of("id", id));
        assertThat(joined.state(key, TEXT).value()).isEqualTo("v" + id);
        assertThat(again.state(key, TEXT).value()).isEqualTo("v" + id);
      }
    }
  }

  /** Subtask i stores an Order with the fields {@code fields[i]}, which are all 5. */
  private KeyedStateHandle[] orders(List<String> keys, String... fields) throws Exception {
    KeyedStateHandle[] handles = new KeyedStateHandle[fields.length];
    for (int index = 0; index < fields.length; index++) {
      try (UserCode job = orderWith(fields[index].replace(",", " = 5,") + " = 5");
          Subtask subtask = weir().instance(index, fields.length).open()) {
        keys.add(subtask.ownKey());
        Place.VALUE.put(
            subtask, subtask.ownKey(), job.serializer("Order"), job.create("Order", Map.of()));
        handles[index] = subtask.checkpoint(1);
      }
    }
    return handles;
  }

  @Test
  void canonicalSavepointOfAnUnopenedStateKeepsTheFieldsOfAllSubtasks() throws Exception {
    List<String> keys = new ArrayList<>();
    KeyedStateHandle[] handles = orders(keys, "cents, id", "id, qty", "cents, id");
    try (UserCode job = orderWith("id, qty, tax"); Subtask joined = weir().open(handles);
        Subtask moved = Subtask.of("rocksdb", folder).open(joined.canonicalSavepoint())) {
      assertThat(show(Place.VALUE.get(moved, keys.get(0), job.serializer("Order"))))
          .isEqualTo("Order{id=5, qty=0, tax=0}");
      assertThat(show(Place.VALUE.get(moved, keys.get(1), job.serializer("Order"))))
          .isEqualTo("Order{id=5, qty=5, tax=0}");
    }
  }

  @Test
  void canonicalSavepointThatWouldLoseAFieldIsRefusedUntilTheStateIsUsed() throws Exception {
    List<String> keys = new ArrayList<>();
    KeyedStateHandle[] handles = orders(keys, "cents", "qty");
    try (UserCode job = orderWith("cents, qty"); Subtask joined = weir().open(handles)) {
      assertThat(joined.backend.getKeys("s", "n")).containsExactlyInAnyOrderElementsOf(keys);
      assertThatThrownBy(joined::canonicalSavepoint).hasMessageContaining("use the state first");
      assertThat(show(Place.VALUE.get(joined, keys.get(0), job.serializer("Order"))))
          .isEqualTo("Order{cents=5, qty=0}");
      try (Subtask moved = weir().open(joined.canonicalSavepoint())) {
        assertThat(show(Place.VALUE.get(moved, keys.get(1), job.serializer("Order"))))
            .isEqualTo("Order{cents=0, qty=5}");
      }
    }
  }

  @Test
  void subtasksThatMetDifferentSubclassesAreJoinedWithoutARewrite() throws Exception {
    try (UserCode job = subclassWith("qty");
        Subtask first = weir().instance(0, 2).open();
        Subtask second = weir().instance(1, 2).open()) {
      Place.VALUE.put(first, first.ownKey(), job.serializer("Base"), job.create("Base", Map.of()));
      Place.VALUE.put(
          second, second.ownKey(), job.serializer("Base"), job.create("Sub", Map.of("qty", 3)));
      try (Subtask joined = weir().open(first.checkpoint(1), second.checkpoint(1))) {
        Place.VALUE.get(joined, first.ownKey(), job.serializer("Base"));
        assertThat(joined.gauge("writesAccepted")).isZero();
        KeyedStateHandle saved = joined.save("native");
        try (UserCode next = subclassWith("cents, qty"); Subtask last = weir().open(saved)) {
          assertThat(show(Place.VALUE.get(last, second.ownKey(), next.serializer("Base"))))
              .isEqualTo("Sub{cents=0, id=0, qty=3}");
        }
      }
    }
  }

  @Test
  void migrationThatFailsHalfwayLeavesNothingToCheckpoint() throws Exception {
    ValueStateDescriptor<String> withTtl = new ValueStateDescriptor<>("text", Types.STRING);
    withTtl.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    KeyedStateHandle saved;
    try (Subtask subtask = weir().open()) {
      for (int key = 0; key < 100; key++) {
        subtask.state("key" + key, TEXT).update("v");
      }
      saved = subtask.checkpoint(1);
    }
    int[] readings = {0};
    try (Subtask subtask = weir().clock(() -> 100 / (50 - ++readings[0])).open(saved)) {
      assertThatThrownBy(() -> subtask.state("key0", withTtl))
          .hasMessageContaining("Cannot migrate the state 'text'");
      assertThatThrownBy(() -> subtask.checkpoint(2)).hasMessageContaining("closed");
    }
  }
}
