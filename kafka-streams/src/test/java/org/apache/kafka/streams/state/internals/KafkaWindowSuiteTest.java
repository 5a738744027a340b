package org.apache.kafka.streams.state.internals;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;
import weir.kafka.WeirStores;

/** Kafka's suite for window stores. */
public class KafkaWindowSuiteTest extends AbstractWindowBytesStoreTest {
  /** Some tests open a second store beside the first. */
  private int stores;

  @Override
  <K, V> WindowStore<K, V> buildWindowStore(
      long retention, long size, boolean retainDuplicates, Serde<K> keys, Serde<V> values) {
    return Stores.windowStoreBuilder(WeirStores.persistentWindowStore("windows" + ++stores,
        Duration.ofMillis(retention), Duration.ofMillis(size), retainDuplicates), keys, values)
        .build();
  }
}
