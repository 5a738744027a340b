package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * Decides from which of the stored parts each key group is restored.
 *
 * <p>Parts overlap only under Flink's changelog. After a rescale, a subtask passes on the parts
 * that it started from, for all their groups, until it has stored one of its own.
 */
final class Parts {
  /** Restores from what one subtask stored: all of it, or only these of its groups. */
  interface Restorer {
    void restore(KeyGroupRange groups) throws Exception;
  }

  private static final class Part {
    private final KeyGroupRange groups;
    private final int generation;
    private final Restorer restorer;

    Part(KeyGroupRange groups, int generation, Restorer restorer) {
      this.groups = groups;
      this.generation = generation;
      this.restorer = restorer;
    }
  }

  /** A part that lies within another is the newer, as nobody would pass it on otherwise. */
  private static final Comparator<Part> NEWEST_FIRST =
      Comparator.<Part>comparingInt(part -> -part.generation)
          .thenComparingInt(part -> part.groups.getNumberOfKeyGroups());

  private final List<Part> parts = new ArrayList<>();

  void add(KeyGroupRange groups, int generation, Restorer restorer) throws IOException {
    for (Part other : parts) {
      KeyGroupRange both = groups.getIntersection(other.groups);
      // Release 0.1.0 counted a generation only when it migrated a state.
      if (generation == other.generation && both.getNumberOfKeyGroups() > 0
          && !both.equals(groups) && !both.equals(other.groups)) {
        throw new IOException("The checkpoint has the key groups " + both.prettyPrintInterval()
            + " twice, and does not tell which copy is newer. Restore it at the parallelism that "
            + "it was taken with, and rescale from a savepoint.");
      }
    }
    parts.add(new Part(groups, generation, restorer));
  }

  /** Higher than that of every part. */
  int nextGeneration() {
    return 1 + parts.stream().mapToInt(part -> part.generation).max().orElse(0);
  }

  /**
   * Restores each part with the ranges for which it is the newest. A part that is the newest for
   * all that it has of the {@code own} groups comes with its whole range.
   */
  void restoreNewest(KeyGroupRange own) throws Exception {
    parts.sort(NEWEST_FIRST);
    BitSet taken = new BitSet();
    for (Part part : parts) {
      BitSet left = new BitSet();
      part.groups.getIntersection(own).forEach(left::set);
      if (left.intersects(taken)) {
        left.andNot(taken);
        for (int first = left.nextSetBit(0); first >= 0;) {
          int end = left.nextClearBit(first);
          part.restorer.restore(KeyGroupRange.of(first, end - 1));
          first = left.nextSetBit(end);
        }
      } else {
        part.restorer.restore(part.groups);
      }
      taken.or(left);
    }
  }
}
