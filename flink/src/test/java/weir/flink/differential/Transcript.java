package weir.flink.differential;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The steps of a history so far, to explain a failure with. */
final class Transcript {
  private static final int SHORT_HISTORY = 40;
  private static final int LONGEST_LINE = 600;

  /** What a step is about. A part that is null means all. */
  static final class Topic {
    static final Topic EVERYTHING = new Topic(null, null);

    private final Object state;
    private final Object key;

    Topic(Object state, Object key) {
      this.state = state;
      this.key = key;
    }

    private boolean overlaps(Topic other) {
      return overlap(state, other.state) && overlap(key, other.key);
    }

    private static boolean overlap(Object one, Object other) {
      return one == null || other == null || one.equals(other);
    }
  }

  private final long seed;
  private final Program program;
  private final List<Topic> topics = new ArrayList<>();
  private final List<String> steps = new ArrayList<>();
  private final Set<Integer> starts = new HashSet<>();

  Transcript(long seed, Program program) {
    this.seed = seed;
    this.program = program;
  }

  void add(Topic topic, long time, String step) {
    topics.add(topic);
    steps.add("  " + steps.size() + ". at " + time + ": " + step);
  }

  /** The last step starts a run, so that even a short history has it. */
  void markStart() {
    starts.add(steps.size() - 1);
  }

  /** Prints the whole history. The error has the last steps that touch what the last one does. */
  AssertionError failure(String what, Throwable cause) {
    int last = steps.size() - 1;
    Deque<String> lines = new ArrayDeque<>();
    for (int step = last; step >= 0; step--) {
      if (starts.contains(step)
          || lines.size() < SHORT_HISTORY && topics.get(step).overlaps(topics.get(last))) {
        lines.addFirst(steps.get(step));
      }
    }
    String heading = "Seed " + seed + ", step " + last + ": " + what + "\n" + program + "\n";
    System.out.println(Text.brief(heading + String.join("\n", steps)));
    return new AssertionError(Text.brief(heading + String.join("\n", lines)).lines()
        .map(line -> line.substring(0, Math.min(line.length(), LONGEST_LINE)))
        .collect(Collectors.joining("\n")), cause);
  }
}
