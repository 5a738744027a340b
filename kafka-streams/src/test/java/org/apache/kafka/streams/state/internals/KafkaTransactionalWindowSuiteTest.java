package org.apache.kafka.streams.state.internals;

/** The same suite with enable.transactional.statestores. */
public class KafkaTransactionalWindowSuiteTest extends KafkaWindowSuiteTest {
  @Override
  boolean transactional() {
    return true;
  }
}
