package org.apache.kafka.streams.state.internals;

/** The same suite with enable.transactional.statestores. */
public class KafkaTransactionalSessionSuiteTest extends KafkaSessionSuiteTest {
  @Override
  boolean transactional() {
    return true;
  }
}
