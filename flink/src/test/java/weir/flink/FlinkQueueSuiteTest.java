package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.InternalPriorityQueueTestBase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Flink's suite for queues. */
class FlinkQueueSuiteTest extends InternalPriorityQueueTestBase {
  @TempDir private Path folder;
  Subtask subtask;

  @BeforeEach
  void open() throws Exception {
    subtask = Subtask.weir(folder).groups(3, KEY_GROUP_RANGE).open();
  }

  @AfterEach
  void close() throws Exception {
    subtask.close();
  }

  @Override
  protected InternalPriorityQueue<TestElement> newPriorityQueue(int initialCapacity) {
    return subtask.backend.create("queue", TestElementSerializer.INSTANCE);
  }

  /** For other tests, which cannot see the suite's elements. */
  static void fill(Subtask subtask) {
    InternalPriorityQueue<TestElement> queue =
        subtask.backend.create("queue", TestElementSerializer.INSTANCE);
    for (long priority = 0; priority < 50; priority++) {
      queue.add(new TestElement(priority % 7, priority));
    }
  }

  static void check(Subtask subtask) {
    InternalPriorityQueue<TestElement> queue =
        subtask.backend.create("queue", TestElementSerializer.INSTANCE);
    for (long priority = 0; priority < 50; priority++) {
      assertThat(queue.poll()).isEqualTo(new TestElement(priority % 7, priority));
    }
    assertThat(queue.isEmpty()).isTrue();
  }

  @Override
  protected boolean testSetSemanticsAgainstDuplicateElements() {
    return true;
  }
}
