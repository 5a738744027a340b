package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.function.BiConsumerWithException;

/**
 * Decides from which of the stored parts each key group is restored.
 *
 * <p>Parts overlap only under Flink's changelog. After a rescale, a subtask passes on the parts
 * that it started from, for all their groups, until it has stored one of its own.
 */
final class Parts {
  /** What one subtask stored. */
  static final class Part {
    final KeyGroupRange groups;
    final MetaStream meta;

    private Part(KeyGroupRange groups, MetaStream meta) {
      this.groups = groups;
      this.meta = meta;
    }
  }

  /** A part that lies within another is the newer, as nobody would pass it on otherwise. */
  private static final Comparator<Part> NEWEST_FIRST =
      Comparator.<Part>comparingInt(part -> -part.meta.generation)
          .thenComparingInt(part -> part.groups.getNumberOfKeyGroups());

  private final List<Part> parts = new ArrayList<>();

  void add(KeyGroupRange groups, MetaStream meta) throws IOException {
    for (Part other : parts) {
      KeyGroupRange both = groups.getIntersection(other.groups);
      // Release 0.1.0 counted a generation only when it migrated a state.
      if (meta.generation == other.meta.generation && both.getNumberOfKeyGroups() > 0
          && !both.equals(groups) && !both.equals(other.groups)) {
        throw new IOException("The checkpoint has the key groups " + both.prettyPrintInterval()
            + " twice, and does not tell which copy is newer. Restore it at the parallelism that "
            + "it was taken with, and rescale from a savepoint.");
      }
    }
    parts.add(new Part(groups, meta));
  }

  /** Higher than that of every part. */
  int nextGeneration() {
    return 1 + parts.stream().mapToInt(part -> part.meta.generation).max().orElse(0);
  }

  /**
   * Visits each part with the ranges for which it is the newest. A part that is the newest for all
   * that it has of the {@code own} groups comes with its whole range.
   */
  void forEachNewest(KeyGroupRange own,
      BiConsumerWithException<Part, KeyGroupRange, Exception> visit) throws Exception {
    parts.sort(NEWEST_FIRST);
    BitSet taken = new BitSet();
    for (Part part : parts) {
      BitSet left = new BitSet();
      part.groups.getIntersection(own).forEach(left::set);
      if (left.intersects(taken)) {
        left.andNot(taken);
        for (int first = left.nextSetBit(0); first >= 0;) {
          int end = left.nextClearBit(first);
          visit.accept(part, KeyGroupRange.of(first, end - 1));
          first = left.nextSetBit(end);
        }
      } else {
        visit.accept(part, part.groups);
      }
      taken.or(left);
    }
  }
}
