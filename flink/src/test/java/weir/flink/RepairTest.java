package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Flink's backends and Weir restore what {@code weir patch} and {@code weir rescale} write. */
class RepairTest {
  private static final ValueStateDescriptor<Integer> COUNT =
      new ValueStateDescriptor<>("count", Types.INT);
  private static final ListStateDescriptor<String> LOG =
      new ListStateDescriptor<>("log", Types.STRING);
  private static final MapStateDescriptor<Integer, String> CART =
      new MapStateDescriptor<>("cart", Types.INT, Types.STRING);

  @TempDir private Path folder;

  private KeyedStateHandle[] patch(Path stored, String... lines) throws Exception {
    Path file = Files.createTempFile(folder, "patch-", ".jsonl");
    Files.writeString(file, String.join("\n", lines).replace('\'', '"'));
    return Exports.rewritten("patch", stored, file);
  }

  private Path store(KeyedStateHandle... handles) throws Exception {
    return Exports.stored(Arrays.asList(handles), Subtask.GROUPS, folder);
  }

  private Subtask.Builder whole(String backend, int groups) throws Exception {
    return Subtask.of(backend, folder).groups(groups, KeyGroupRange.of(0, groups - 1));
  }

  private static TypeSerializer<?> serializerOf(TypeInformation<?> type) {
    return type.createSerializer(new SerializerConfigImpl());
  }

  @ParameterizedTest
  @CsvSource({"weir,checkpoint,weir", "heap,canonical,rocksdb", "rocksdb,canonical,heap"})
  void everyKindOfEntryIsSetAndDeletedAlsoInASubtaskThatHadNoState(
      String from, String kind, String to) throws Exception {
    String old;
    String fresh;
    KeyedStateHandle first;
    try (Subtask subtask = Subtask.of(from, folder).instance(0, 2).open();
        Subtask empty = Subtask.of(from, folder).instance(1, 2).open()) {
      old = subtask.ownKey();
      fresh = empty.ownKey();
      subtask.state(old, COUNT).update(1);
      subtask.state(old, LOG).addAll(List.of("a", "b", "c"));
      subtask.state(old, CART).putAll(Map.of(1, "x", 2, "y", 3, "z"));
      for (long time : List.of(10L, 20L, 30L)) {
        subtask.timers(StringSerializer.INSTANCE, LongSerializer.INSTANCE)
            .add(new TimerHeapInternalTimer<>(time, old, 7L));
      }
      subtask.timers(StringSerializer.INSTANCE, LongSerializer.INSTANCE).poll();
      first = subtask.save(kind);
    }
    String ofOld = "{'key':'" + old + "','namespace':'n',";
    String ofFresh = ofOld.replace(old, fresh);
    String timer = "'state':'_timer_state/event_test','namespace':7,";
    KeyedStateHandle[] patched = patch(store(first, null),
        ofOld + "'state':'count','delete':true}",
        ofOld + "'state':'log','value':['only,one']}",
        ofOld + "'state':'cart','user_key':1,'delete':true}",
        ofOld + "'state':'cart','user_key':2,'value':null}",
        "{'key':'" + old + "'," + timer + "'timestamp':20,'delete':true}",
        "{'key':'" + old + "'," + timer + "'timestamp':5}",
        "{'key':'" + fresh + "'," + timer + "'timestamp':25}",
        ofFresh + "'state':'count','value':-9}",
        ofFresh + "'state':'log','value':['','\u00e9']}");

    try (Subtask subtask = Subtask.of(to, folder).open(patched)) {
      assertThat(subtask.state(old, COUNT).value()).isNull();
      assertThat(subtask.state(fresh, COUNT).value()).isEqualTo(-9);
      subtask.state(old, LOG).add("next");
      assertThat(subtask.state(old, LOG).get()).containsExactly("only,one", "next");
      assertThat(subtask.state(fresh, LOG).get()).containsExactly("", "\u00e9");
      Map<Integer, String> cart = new HashMap<>();
      subtask.state(old, CART).entries().forEach(pair -> cart.put(pair.getKey(), pair.getValue()));
      assertThat(cart).containsOnlyKeys(2, 3).containsEntry(2, null).containsEntry(3, "z");
      assertThat(Stream.generate(
              subtask.timers(StringSerializer.INSTANCE, LongSerializer.INSTANCE)::poll)
          .limit(4).map(due -> due == null ? "none" : due.getKey() + "@" + due.getTimestamp()))
          .containsExactly(old + "@5", fresh + "@25", old + "@30", "none");
    }
  }

  @Test
  void valueLivesFromTheTimestampThatItsLineGives() throws Exception {
    MapStateDescriptor<Integer, String> recent =
        new MapStateDescriptor<>("recent", Types.INT, Types.STRING);
    recent.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(100)).build());
    AtomicLong now = new AtomicLong(1000);
    Subtask.Builder weir = Subtask.weir(folder).clock(now::get);
    KeyedStateHandle[] patched;
    try (Subtask subtask = weir.open()) {
      subtask.state("k", recent).putAll(Map.of(1, "a", 2, "b"));
      patched = patch(store(subtask.save("native")), "{'state':'recent','key':'k','namespace':'n',"
          + "'user_key':1,'value':{'ttl_timestamp':5000,'value':'c'}}");
    }
    now.set(5099);
    try (Subtask subtask = weir.open(patched)) {
      subtask.state("k", recent);
      subtask.save("checkpoint");
      try (Subtask later = weir.open(subtask.save("checkpoint"))) {
        assertThat(later.state("k", recent).values()).containsExactly("c");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"weir,checkpoint", "rocksdb,canonical"})
  void droppedStateMayComeBackEmptyAsAnotherType(String backend, String kind) throws Exception {
    KeyedStateHandle[] smaller;
    try (Subtask subtask = Subtask.of(backend, folder).open()) {
      SampleState.write(subtask);
      subtask.state("k", COUNT).update(1);
      smaller = Exports.rewritten("patch", store(subtask.save(kind)), "--drop-state", "count");
    }
    try (Subtask subtask = Subtask.of(backend, folder).open(smaller)) {
      assertThat(subtask.state("k", new ListStateDescriptor<>("count", Types.LONG)).get())
          .isNullOrEmpty();
      SampleState.check(subtask);
    }
  }

  @ParameterizedTest
  @CsvSource({"weir,checkpoint,weir", "heap,canonical,rocksdb", "rocksdb,canonical,weir"})
  void everyKindOfStateIsRegrouped(String from, String kind, String to) throws Exception {
    KeyedStateHandle[] halves = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = Subtask.of(from, folder).instance(index, 2).open()) {
        SampleState.write(subtask);
        halves[index] = subtask.save(kind);
      }
    }
    KeyedStateHandle[] wide = Exports.rewritten("rescale", store(halves), "--max-parallelism", 720);
    try (Subtask subtask = whole(to, 720).open(wide)) {
      SampleState.check(subtask);
    }
  }

  private static Arguments keys(TypeInformation<?> type, Function<Random, Object> draw) {
    return Arguments.of(type, draw);
  }

  private static LocalDateTime anyTime(Random random) {
    return LocalDateTime.ofEpochSecond(
        random.nextInt() * 100L, random.nextInt(1_000_000_000), ZoneOffset.UTC);
  }

  private static BigInteger anyNumber(Random random) {
    return BigInteger.valueOf(random.nextInt(24) - 12).shiftLeft(random.nextInt(20) * 8)
        .add(BigInteger.valueOf(random.nextBoolean() ? 0 : random.nextLong()));
  }

  static Stream<Arguments> keyTypes() {
    return Stream.of(
        keys(Types.INT, Random::nextInt),
        keys(Types.LONG, Random::nextLong),
        keys(Types.STRING, r -> Character.toString(r.nextInt(0x20000)) + "\0" + r.nextInt()),
        keys(Types.TUPLE(Types.BYTE, Types.SHORT, Types.CHAR),
            r -> Tuple3.of((byte) r.nextInt(), (short) r.nextInt(), (char) r.nextInt())),
        keys(Types.TUPLE(Types.BOOLEAN, Types.STRING, Types.TUPLE(Types.FLOAT, Types.DOUBLE)),
            r -> Tuple3.of(r.nextBoolean(), r.nextBoolean() ? null : "s",
                Tuple2.of(r.nextFloat(), r.nextBoolean() ? Double.NaN : -r.nextDouble()))),
        keys(Types.TUPLE(Types.BIG_INT, Types.BIG_DEC),
            r -> Tuple2.of(anyNumber(r), new BigDecimal(anyNumber(r), r.nextInt(9) - 4))),
        keys(Types.TUPLE(BasicTypeInfo.DATE_TYPE_INFO, Types.SQL_TIMESTAMP, Types.INSTANT),
            r -> Tuple3.of(new Date(r.nextLong()), Timestamp.valueOf(anyTime(r)),
                Instant.ofEpochSecond(r.nextInt() * 9L, r.nextInt()))),
        keys(Types.TUPLE(Types.LOCAL_DATE, Types.LOCAL_TIME, Types.LOCAL_DATE_TIME),
            r -> Tuple3.of(anyTime(r).toLocalDate(), anyTime(r).toLocalTime(), anyTime(r))),
        keys(Types.ROW(Types.LONG, Types.STRING, Types.ROW(Types.INT)),
            r -> Row.ofKind(RowKind.values()[r.nextInt(4)], r.nextLong(),
                r.nextBoolean() ? null : "s", r.nextBoolean() ? null : Row.of(r.nextInt()))));
  }

  @ParameterizedTest
  @MethodSource("keyTypes")
  void keysGoWhereJavaHashesThem(TypeInformation<?> type, Function<Random, Object> draw)
      throws Exception {
    Random random = new Random(1);
    List<Object> keys = Stream.generate(() -> draw.apply(random)).limit(300).distinct()
        .collect(Collectors.toList());
    KeyedStateHandle[] wide = Exports.rewritten(
        "rescale", storeCounts(type, keys), "--max-parallelism", 32768);
    try (Subtask subtask = whole("weir", 32768).keys(serializerOf(type)).open(wide)) {
      for (int i = 0; i < keys.size(); i++) {
        assertThat(subtask.state(keys.get(i), COUNT).value()).isEqualTo(i);
      }
    }
  }

  private Path storeCounts(TypeInformation<?> type, List<?> keys) throws Exception {
    try (Subtask subtask = Subtask.weir(folder).keys(serializerOf(type)).open()) {
      for (int i = 0; i < keys.size(); i++) {
        subtask.state(keys.get(i), COUNT).update(i);
      }
      return store(subtask.save("canonical"));
    }
  }

  @Test
  void keysWithAHashOfTheirOwnAreNotRegroupedAndArePatchedOnlyWhereTheyAre() throws Exception {
    List<Shop> shops = new ArrayList<>();
    List<Pair> pairs = new ArrayList<>();
    for (int id = 0; id < 20; id++) {
      shops.add(new Shop(id));
      pairs.add(new Pair(id));
    }
    Path ofShops = storeCounts(Types.POJO(Shop.class), shops);
    assertThatThrownBy(() -> Exports.tool("rescale", ofShops, "--max-parallelism", 256))
        .hasMessageContainingAll("only Java can compute the hashCode()", "Shop");
    Path ofPairs = storeCounts(TypeInformation.of(Pair.class), pairs);
    assertThatThrownBy(() -> Exports.rewritten("rescale", ofPairs, "--max-parallelism", 256))
        .hasMessageContainingAll("subtask 0", "where the hashCode() of a plain");

    String rest = ",'state':'count','namespace':'n','value':77}";
    String placed = ",'key_group':"
        + KeyGroupRangeAssignment.assignToKeyGroup(new Shop(3), Subtask.GROUPS) + rest;
    assertThatThrownBy(() -> patch(ofPairs, "{'key':[3,3]" + rest))
        .hasMessageContaining("needs the key_group");
    assertThatThrownBy(() -> patch(ofShops, "{'key':{'id':99}" + placed))
        .hasMessageContaining("line 1: no state has its key in group");
    try (Subtask subtask = Subtask.of("heap", folder).keys(serializerOf(Types.POJO(Shop.class)))
        .open(patch(ofShops, "{'key':{'id':3}" + placed))) {
      assertThat(subtask.state(new Shop(3), COUNT).value()).isEqualTo(77);
    }
  }

  public static final class Shop {
    public int id;

    public Shop() {}

    Shop(int id) {
      this.id = id;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Shop && ((Shop) other).id == id;
    }

    @Override
    public int hashCode() {
      return 7 * id;
    }
  }

  @SuppressWarnings("unchecked") // Tuple2 overrides copy() in that way.
  public static final class Pair extends Tuple2<Integer, Integer> {
    private static final long serialVersionUID = 1L;

    public Pair() {}

    Pair(int both) {
      super(both, both);
    }

    @Override
    public boolean equals(Object other) {
      return super.equals(other);
    }

    @Override
    public int hashCode() {
      return f0;
    }
  }
}
