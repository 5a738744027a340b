package org.apache.kafka.streams.state.internals;

import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import weir.kafka.WeirStores;

/** Kafka's suite for key-value stores, of which some members are visible only in its package. */
public class KafkaKeyValueSuiteTest extends AbstractKeyValueStoreTest {
  @Override
  @SuppressWarnings("unchecked")
  protected <K, V> KeyValueStore<K, V> createKeyValueStore(StateStoreContext storeContext) {
    KeyValueStore<K, V> built = Stores.keyValueStoreBuilder(
        WeirStores.persistentKeyValueStore("my-store"), (Serde<K>) storeContext.keySerde(),
        (Serde<V>) storeContext.valueSerde()).build();
    built.init(storeContext, built);
    return built;
  }
}
