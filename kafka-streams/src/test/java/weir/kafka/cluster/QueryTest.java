package weir.kafka.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.query.FailureReason;
import org.apache.kafka.streams.query.KeyQuery;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.Query;
import org.apache.kafka.streams.query.QueryResult;
import org.apache.kafka.streams.query.RangeQuery;
import org.apache.kafka.streams.query.StateQueryRequest;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What other threads see of a store while its owner writes. */
class QueryTest extends WithBroker {
  @ParameterizedTest
  @CsvSource({"AT_LEAST_ONCE, 4000", "EXACTLY_ONCE, 0", "TRANSACTIONAL_STORES, 0"})
  void bothApisAnswerWhileTheOwnerWrites(Guarantee guarantee, int cacheBytes) throws Exception {
    application.use(guarantee);
    application.settings.put("statestore.cache.max.bytes", cacheBytes);
    Instance instance = application.start("machine");
    application.process(100);
    AtomicBoolean isWriting = new AtomicBoolean(true);
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<?>> readers = new ArrayList<>();
    for (Runnable read : List.<Runnable>of(() -> scan(instance), () -> lookUp(instance))) {
      readers.add(threads.submit(() -> {
        do {
          read.run();
          Utils.sleep(1);
        } while (isWriting.get());
      }));
    }
    try {
      application.process(10_000);
      application.processUntilSaved(instance, "snapshots-total");
    } finally {
      isWriting.set(false);
      threads.shutdown();
    }
    for (Future<?> reader : readers) {
      reader.get();
    }
    assertBounds(instance);
    instance.close();
    try (Instance again = application.start("machine")) {
      assertBounds(again);
    }
  }

  private void scan(Instance instance) {
    int before = Application.number(instance.store().get("key-0"));
    Map<String, Integer> counts = new LinkedHashMap<>();
    try (KeyValueIterator<String, String> all = instance.store().all()) {
      all.forEachRemaining(entry -> counts.put(entry.key, Application.number(entry.value)));
    }
    assertThat(List.copyOf(counts.keySet())).hasSize(100).isSorted();
    assertThat(counts.get("key-0")).isGreaterThanOrEqualTo(before);
  }

  /** The first key gets the records at offsets 0, 100 and so on. */
  private void lookUp(Instance instance) {
    QueryResult<String> result =
        query(instance, KeyQuery.<String, String>withKey("key-0").skipCache(), 0);
    long offset = result.getPosition().getPartitionPositions(application.input.topic()).get(0);
    int count = Application.number(result.getResult());
    assertThat((count - 1) * 100L).isLessThanOrEqualTo(offset);
    if (application.settings.get("statestore.cache.max.bytes").equals(0)) {
      assertThat(count).isEqualTo(offset / 100 + 1);
    }
  }

  private void assertBounds(Instance instance) {
    RangeQuery<String, String> range = RangeQuery.withRange("key-10", "key-12");
    assertThat(query(instance, range, application.sent()).getFailureReason())
        .isEqualTo(FailureReason.NOT_UP_TO_BOUND);
    try (KeyValueIterator<String, String> entries =
        query(instance, range, application.sent() - 1).getResult()) {
      assertThat(entries).toIterable().map(entry -> entry.key)
          .containsExactly("key-10", "key-11", "key-12");
    }
  }

  private <R> QueryResult<R> query(Instance instance, Query<R> query, long offset) {
    Position bound = Position.emptyPosition().withComponent(application.input.topic(), 0, offset);
    return instance.streams.query(StateQueryRequest.inStore(application.store).withQuery(query)
        .withPositionBound(PositionBound.at(bound))).getPartitionResults().get(0);
  }

  @Test
  void metricsAppearWithThoseOfStreamsAndGoWithTheStore() throws Exception {
    application.keepSnapshotsIn(application.folder.resolve("shared"));
    Instance instance = application.start("machine");
    application.process(1_000);
    application.processUntilSaved(instance, "uploads-total");
    assertThat(List.of("memory-reads-total", "memory-bytes", "disk-bytes", "bytes-written-total",
        "budget-used-bytes", "snapshots-total", "uploaded-bytes-total"))
        .allSatisfy(name -> assertThat(instance.metric(name)).as(name).isPositive());
    assertThat(instance.metric("budget-bytes")).isEqualTo(256 << 20);
    Map<String, MetricName> names = instance.streams.metrics().keySet().stream()
        .filter(name -> name.tags().containsValue(application.store))
        .collect(Collectors.toMap(MetricName::name, name -> name, (first, second) -> first));
    assertThat(names.get("weir-disk-bytes").group()).isEqualTo(names.get("put-rate").group());
    assertThat(names.get("weir-disk-bytes").tags()).isEqualTo(names.get("put-rate").tags());

    instance.streams.removeStreamThread();
    assertThat(instance.streams.metrics().keySet())
        .noneMatch(name -> name.name().startsWith("weir-"));
  }
}
