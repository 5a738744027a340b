package weir.flink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.CloseableIterator;

/** Flink's suite for queues again, with each element passed on as a timer, as a job's would be. */
class FlinkTimerSuiteTest extends FlinkQueueSuiteTest {
  @Override
  protected InternalPriorityQueue<TestElement> newPriorityQueue(int initialCapacity) {
    return new AsTimers(subtask.backend.create(
        "timers", new TimerSerializer<>(LongSerializer.INSTANCE, StringSerializer.INSTANCE)));
  }

  private static final class AsTimers implements InternalPriorityQueue<TestElement> {
    private final InternalPriorityQueue<TimerHeapInternalTimer<Long, String>> timers;

    AsTimers(InternalPriorityQueue<TimerHeapInternalTimer<Long, String>> timers) {
      this.timers = timers;
    }

    private static TimerHeapInternalTimer<Long, String> timer(TestElement element) {
      return new TimerHeapInternalTimer<>(element.getPriority(), element.getKey(), "n");
    }

    private static TestElement element(TimerHeapInternalTimer<Long, String> timer) {
      return timer == null ? null : new TestElement(timer.getKey(), timer.getTimestamp());
    }

    @Override
    public TestElement poll() {
      return element(timers.poll());
    }

    @Override
    public TestElement peek() {
      return element(timers.peek());
    }

    @Override
    public boolean add(TestElement element) {
      return timers.add(timer(element));
    }

    @Override
    public boolean remove(TestElement element) {
      return timers.remove(timer(element));
    }

    @Override
    public boolean isEmpty() {
      return timers.isEmpty();
    }

    @Override
    public int size() {
      return timers.size();
    }

    @Override
    public void addAll(Collection<? extends TestElement> elements) {
      elements.forEach(this::add);
    }

    @Override
    public CloseableIterator<TestElement> iterator() {
      List<TestElement> elements = new ArrayList<>();
      timers.iterator().forEachRemaining(timer -> elements.add(element(timer)));
      return CloseableIterator.adapterForIterator(elements.iterator());
    }
  }
}
