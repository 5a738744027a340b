package weir.flink.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.util.CloseableIterator;
import weir.flink.differential.Transcript.Topic;

/** The steps of a timer service. Timers with equal times may fire in any order. */
final class Timers {
  private final Dice dice;
  private final Lockstep both;
  private final Accesses accesses;

  Timers(Dice dice, Lockstep both, Accesses accesses) {
    this.dice = dice;
    this.both = both;
    this.accesses = accesses;
  }

  /** Often does so to one timer several times, as a window does. */
  void setOrDelete(Object key) {
    String queue = drawQueue();
    Object namespace = dice.oneOf(both.run().program.scopes.namespaces);
    long time = drawTime();
    do {
      boolean sets = !dice.oneIn(3);
      both.perform(new Topic(queue, key),
          (sets ? "set " : "delete ") + queue + "[" + namespace + "] " + time,
          job -> setOrDelete(job.current(), queue, namespace, time, sets));
    } while (dice.oneIn(3));
  }

  /** A queue may always say that its head has changed, but must if there is a new earliest time. */
  private static void setOrDelete(
      Instance instance, String queue, Object namespace, long time, boolean sets) {
    var timers = instance.timers(queue);
    var timer = instance.timerOfCurrentKey(namespace, time);
    if (!sets) {
      timers.remove(timer);
    } else if (queue.contains("event")) {
      timers.add(timer);
    } else {
      boolean leads = timers.peek() == null || time < timers.peek().getTimestamp();
      assertThat(timers.add(timer) || !leads).as("a new head is announced").isTrue();
    }
  }

  /** A timer that fires uses a state in its namespace, and may set another. */
  void fire() {
    String queue = drawQueue();
    long until = drawTime();
    int repeatAfter = dice.below(8);
    Map<Object, Access> uses = new HashMap<>();
    Target target = Target.draw(dice, both.run());
    both.run().program.scopes.namespaces.forEach(namespace -> uses.put(namespace,
        accesses.drawWithinNamespace(target.in(namespace))));
    String step = "fire " + queue + " until " + until + ", set again after " + repeatAfter
        + ", and do " + Text.sorted(uses.values());
    both.compare(Topic.EVERYTHING, step, job -> job.gather(instance -> {
      var timers = instance.timers(queue);
      List<String> fired = new ArrayList<>();
      long previous = Long.MIN_VALUE;
      while (timers.peek() != null && timers.peek().getTimestamp() <= until) {
        var timer = timers.peek();
        long time = timer.getTimestamp();
        assertThat(time).as("timers fire in order").isGreaterThanOrEqualTo(previous);
        previous = time;
        instance.backend.setCurrentKey(timer.getKey());
        assertThat(timers.poll()).as("the head is what fires").isEqualTo(timer);
        fired.add(timer + " " + Text.of(uses.get(timer.getNamespace()).action.on(instance)));
        if (repeatAfter > 0 && time >= 0 && time < 5) {
          timers.add(instance.timerOfCurrentKey(timer.getNamespace(), time + repeatAfter));
        }
      }
      return fired;
    }));
  }

  void list() {
    list(drawQueue());
  }

  void list(String queue) {
    Scopes scopes = both.run().program.scopes;
    int group = scopes.groupOf(dice.oneOf(scopes.keys));
    both.compare(new Topic(queue, null), "list " + queue + ", and its group " + group, job -> {
      if (job == both.weir) {
        return List.of(job.gather(instance -> iterate(instance, queue)),
            Text.sorted(job.ownerOf(group).timers(queue).getSubsetForKeyGroup(group)));
      }
      // RocksDB's iterator misses timers that are earlier than one with which a group ran empty.
      return List.of(job.gather(instance -> drainAndRefill(instance, queue)),
          Text.sorted(drainAndRefill(job.ownerOf(group), queue).stream()
              .filter(timer -> scopes.groupOf(timer.getKey()) == group)
              .collect(Collectors.toList())));
    });
  }

  private static List<Object> iterate(Instance instance, String queue) throws Exception {
    var timers = instance.timers(queue);
    List<Object> all = new ArrayList<>();
    CloseableIterator<?> iterator = timers.iterator();
    iterator.forEachRemaining(all::add);
    iterator.close();
    assertThat(timers.size()).as("the size").isEqualTo(all.size());
    assertThat(timers.isEmpty()).as("isEmpty").isEqualTo(all.isEmpty());
    return all;
  }

  private static List<TimerHeapInternalTimer<Object, Object>> drainAndRefill(
      Instance instance, String queue) {
    var timers = instance.timers(queue);
    List<TimerHeapInternalTimer<Object, Object>> all = new ArrayList<>();
    while (!timers.isEmpty()) {
      all.add(timers.poll());
    }
    timers.addAll(all);
    return all;
  }

  private String drawQueue() {
    return dice.oneOf(both.run().program.timerQueues);
  }

  private long drawTime() {
    return dice.oneIn(15) ? dice.oneOf(Long.MIN_VALUE, Long.MAX_VALUE) : dice.between(-3, 12);
  }
}
