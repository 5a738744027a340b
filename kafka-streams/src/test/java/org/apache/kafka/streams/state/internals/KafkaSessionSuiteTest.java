package org.apache.kafka.streams.state.internals;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import weir.kafka.WeirStores;

/** Kafka's suite for session stores. */
public class KafkaSessionSuiteTest extends AbstractSessionBytesStoreTest {
  /** Some tests open a second store beside the first. */
  private int stores;

  @Override
  <K, V> SessionStore<K, V> buildSessionStore(long retention, Serde<K> keys, Serde<V> values) {
    return Stores.sessionStoreBuilder(WeirStores.persistentSessionStore(
        "sessions" + ++stores, Duration.ofMillis(retention)), keys, values).build();
  }

  @Test
  @Disabled("It reads and restores a closed store, as Streams never does. See DifferentialTest.")
  @Override
  public void shouldRestore() {}

  /** The suite expects of it what it does of this one, which also finds sessions by their end. */
  @Override
  StoreType storeType() {
    return StoreType.RocksDBTimeOrderedSessionStoreWithIndex;
  }
}
