package weir.kafka.cluster;

import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.apache.kafka.common.IsolationLevel.READ_UNCOMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.kafka.WeirConfig;
import weir.kafka.WeirStores;

/** No write of an aborted transaction is in a snapshot, here or in weir.snapshots. */
class AbortTest extends WithBroker {
  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "TRANSACTIONAL_STORES"})
  void whenTheLastCommitFails(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    application.keepSnapshotsIn(application.folder.resolve("shared"));
    application.run("machine", 100);

    // The transaction stays open, and the store cuts whenever it may.
    Properties usual = (Properties) application.settings.clone();
    application.settings.putAll(Map.of("commit.interval.ms", 600_000,
        "producer.transaction.timeout.ms", 600_000, WeirConfig.SNAPSHOT_INTERVAL_MS, 0));
    try (Instance doomed = application.start("machine")) {
      application.send(100);
      Await.until("all writes are logged",
          () -> topics.read(application.changelog, READ_UNCOMMITTED).size() == 200);
      assertThat(topics.hasOpenTransaction(application.changelog)).isTrue();
      abortTransaction();
      assertThat(doomed.store().get("key-99")).startsWith("2 ");
    }
    application.settings.putAll(usual);
    assertThat(topics.read(application.changelog, READ_COMMITTED)).hasSize(100);

    // So that the snapshots stay as they are until both have been tried.
    for (String machine : List.of("machine", "empty")) {
      try (Instance paused = application.create(machine)) {
        paused.streams.pause();
        paused.streams.start();
        Await.until("the store is open", () -> paused.metric("budget-bytes") > 0);
        assertThat(application.logged("Weir starts")).last().asString()
            .contains(application.changelog + "=" + lastCommittedOffset());
      }
    }
    assertThat(application.run("machine", 100).replayed()).isZero();
    application.assertExactOutput();
  }

  private long lastCommittedOffset() throws Exception {
    return topics.read(application.changelog, READ_COMMITTED).get(99).offset();
  }

  private void abortTransaction() throws Exception {
    List<String> ids = topics.admin.listTransactions().all().get().stream()
        .map(TransactionListing::transactionalId).filter(id -> id.startsWith(application.id))
        .collect(Collectors.toList());
    topics.admin.fenceProducers(ids).all().get();
    Await.until("it is aborted", () -> !topics.hasOpenTransaction(application.changelog));
  }

  /** Streams flushes its cache within the store's commit, and then commits no transaction. */
  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "TRANSACTIONAL_STORES"})
  void whenAProcessorWritesAsItStartsAndThenGetsNoRecord(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    application.keepSnapshotsIn(application.folder.resolve("shared"));
    application.settings.put("statestore.cache.max.bytes", 1 << 20);
    application.topology = builder -> builder
        .addStateStore(Stores.keyValueStoreBuilder(
            WeirStores.persistentKeyValueStore(application.store), Serdes.String(), Serdes.String())
            .withCachingEnabled())
        .stream(application.input.topic()).process(StartCounter::new, application.store);
    application.run("machine", 1);
    application.run("machine", 0);
    application.run("empty", 1);
    assertThat(topics.read(application.changelog, READ_COMMITTED)).map(ConsumerRecord::value)
        .containsExactly("+", "++");
  }

  private final class StartCounter implements Processor<Object, Object, Void, Void> {
    @Override
    public void init(ProcessorContext<Void, Void> context) {
      KeyValueStore<String, String> store = context.getStateStore(application.store);
      store.put("starts", Objects.toString(store.get("starts"), "") + "+");
    }

    @Override
    public void process(Record<Object, Object> record) {}
  }
}
