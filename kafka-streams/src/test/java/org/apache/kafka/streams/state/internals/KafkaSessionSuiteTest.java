package org.apache.kafka.streams.state.internals;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.Stores;
import weir.kafka.WeirStores;

/** Kafka's suite for session stores. */
public class KafkaSessionSuiteTest extends AbstractSessionBytesStoreTest {
  @Override
  <K, V> SessionStore<K, V> buildSessionStore(long retention, Serde<K> keys, Serde<V> values) {
    return Stores.sessionStoreBuilder(
        WeirStores.persistentSessionStore("sessions", Duration.ofMillis(retention)), keys, values)
        .build();
  }

  /** The suite expects of it what it does of this one, which also finds sessions by their end. */
  @Override
  StoreType storeType() {
    return StoreType.RocksDBTimeOrderedSessionStoreWithIndex;
  }
}
