package weir.flink.differential;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** How the program is deployed, from one start to the next. */
final class Run {
  enum Opening { EARLY, LATE, NEVER }

  final Program program;
  final UserCode code;
  final boolean logsChanges;
  final int parallelism;
  final boolean compressesSavepoints;
  /** The keys that get records. Where a subtask has none of them, it opens no state late. */
  final List<Object> keys;
  /** The states of which a subtask may have inherited entries with and without timestamps. */
  final Set<StateSpec> switchedInEarlierRuns = new LinkedHashSet<>();
  private final Set<StateSpec> switched = new LinkedHashSet<>();
  /**
   * Whether its subtasks may have inherited the same log. A subtask that a further rescale gave
   * several of them would replay that log once for each, on any backend.
   */
  private final boolean mayShareLog;
  private final Map<StateSpec, Expiry> expiries;
  private final Map<StateSpec, Opening> openings = new HashMap<>();

  /** {@code checkpointed} is the run whose checkpoint this one restores, or null. */
  private Run(Dice dice, Program program, UserCode code, boolean logsChanges,
      Map<StateSpec, Expiry> expiries, Run checkpointed) {
    this.program = program;
    this.code = code;
    this.logsChanges = logsChanges;
    this.expiries = expiries;
    boolean inherits = checkpointed != null && checkpointed.mayShareLog;
    parallelism = inherits ? checkpointed.parallelism : dice.oneOf(program.parallelisms);
    mayShareLog = inherits || checkpointed != null && checkpointed.logsChanges
        && parallelism > 1 && parallelism != checkpointed.parallelism;
    compressesSavepoints = dice.oneIn(4);
    List<Object> all = program.scopes.keys;
    keys = dice.oneOf(all, all, dice.someOf(all), List.of(dice.oneOf(all)));
    program.states.forEach(state -> openings.put(state,
        dice.oneOf(Opening.EARLY, Opening.LATE, Opening.LATE, Opening.LATE, Opening.NEVER)));
    openings.replace(dice.oneOf(program.states), Opening.NEVER, Opening.LATE);
  }

  static Run first(Dice dice, Program program, UserCode code) {
    Map<StateSpec, Expiry> expiries = new HashMap<>();
    program.states.forEach(state -> expiries.put(state, drawExpiry(dice, state)));
    return new Run(dice, program, code, drawLogging(dice, program), expiries, null);
  }

  /** After a failure. The scheduler may still rescale. */
  Run again(Dice dice) {
    return precede(new Run(dice, program, code, logsChanges, expiries, this));
  }

  /** A new job, which may have other classes and TTLs. */
  Run upgraded(Dice dice, List<UserCode> releases, boolean fromCheckpoint) {
    // Flink cannot replay a log of POJOs whose fields have changed since, on any backend.
    boolean keepsClasses = fromCheckpoint && logsChanges
        && program.states.stream().anyMatch(state -> state.values.isPojo());
    int release = code.release + (keepsClasses ? 0 : dice.oneOf(0, 1, 1, 2));

    Map<StateSpec, Expiry> changed = new HashMap<>();
    for (StateSpec state : program.states) {
      Expiry old = expiry(state);
      Expiry drawn = drawExpiry(dice, state);
      boolean allowed = program.switchesTtls || drawn.isOn() == old.isOn();
      changed.put(state, allowed && !dice.oneIn(3) ? drawn : old);
    }
    return precede(new Run(dice, program, releases.get(Math.min(release, releases.size() - 1)),
        drawLogging(dice, program), changed, fromCheckpoint ? this : null));
  }

  private Run precede(Run next) {
    next.switchedInEarlierRuns.addAll(switched);
    next.switched.addAll(switched);
    next.switched.addAll(states(state -> expiry(state).isOn() != next.expiry(state).isOn()));
    return next;
  }

  private static Expiry drawExpiry(Dice dice, StateSpec state) {
    return state.mayExpire && !dice.oneIn(4) ? Expiry.draw(dice, state.kind) : Expiry.NEVER;
  }

  private static boolean drawLogging(Dice dice, Program program) {
    return program.mayLogChanges && !dice.oneIn(4);
  }

  /** The first key group of each subtask. */
  NavigableSet<Integer> firstGroups() {
    return IntStream.range(0, parallelism)
        .mapToObj(index -> KeyGroupRangeAssignment
            .computeKeyGroupRangeForOperatorIndex(program.scopes.keyGroups, parallelism, index)
            .getStartKeyGroup())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  Expiry expiry(StateSpec state) {
    return expiries.get(state);
  }

  /** The object that a state gets for one of the program's namespaces. */
  Object stateNamespace(Object namespace) {
    return program.scopes.hasEnumNamespaces ? code.status(namespace.toString()) : namespace;
  }

  List<StateSpec> statesOpenedEarly() {
    return states(state -> openings.get(state) == Opening.EARLY);
  }

  /** There is at least one. */
  List<StateSpec> statesInUse() {
    return states(state -> openings.get(state) != Opening.NEVER);
  }

  private List<StateSpec> states(Predicate<StateSpec> wanted) {
    return program.states.stream().filter(wanted).collect(Collectors.toList());
  }

  @Override
  public String toString() {
    return "release " + code.release + " at parallelism " + parallelism
        + (logsChanges ? " with the changelog" : "") + program.states.stream()
            .map(state -> ", " + state + " " + openings.get(state) + " " + expiry(state))
            .collect(Collectors.joining());
  }
}
