package weir.flink.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import weir.flink.Subtask;

/** What stays the same throughout a history. */
final class Program {
  private static final List<String> TIMER_QUEUES =
      List.of("_timer_state/event_user", "_timer_state/processing_user");

  final Scopes scopes;
  final List<StateSpec> states = new ArrayList<>();
  final List<String> timerQueues;
  final List<Integer> parallelisms;
  /** Values are drawn from this many. With few, updates often change nothing. */
  final int distinctValues;
  /** Whether any run may have the changelog backend. */
  final boolean mayLogChanges;
  /** Never with the changelog, which does not log the timestamps that a switch hands out. */
  final boolean switchesTtls;
  final boolean recoversLocally;
  /** Smaller files are kept inside their handles. */
  final int inlineBytes;
  final Storage.Kind storage;

  Program(Dice dice, Storage.Kind storage) {
    this.storage = storage;
    scopes = new Scopes(dice);
    for (int count = dice.between(2, 5); states.size() < count; ) {
      states.add(new StateSpec(dice, states.size()));
    }
    timerQueues = dice.someOf(TIMER_QUEUES);
    parallelisms = dice.oneIn(2) ? List.of(1, 2, 3) : List.of(1, 2);
    distinctValues = dice.oneOf(3, 10, 1000);
    mayLogChanges = dice.oneIn(4);
    switchesTtls = !mayLogChanges && states.stream().anyMatch(state -> state.mayExpire)
        && dice.oneIn(2) && Subtask.FLINK_SWITCHES_TTLS;
    recoversLocally = !mayLogChanges && dice.oneIn(4);
    inlineBytes = dice.oneOf(0, 20 << 10);
  }

  @Override
  public String toString() {
    String files = ", files " + storage + (recoversLocally ? " with local recovery" : "");
    return scopes + files + states.stream()
        .map(state -> ", " + state + " of " + (state.mapKeys == null ? "" : state.mapKeys + " to ")
            + state.values)
        .collect(Collectors.joining());
  }
}
