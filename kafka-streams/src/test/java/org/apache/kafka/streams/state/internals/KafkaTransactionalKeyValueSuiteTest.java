package org.apache.kafka.streams.state.internals;

/** The same suite with enable.transactional.statestores. */
public class KafkaTransactionalKeyValueSuiteTest extends KafkaKeyValueSuiteTest {
  @Override
  boolean transactional() {
    return true;
  }
}
