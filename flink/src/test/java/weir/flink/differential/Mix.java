package weir.flink.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Choices whose weights vary by seed. Some faults show only while another operation is rare. */
final class Mix<T> {
  private final Dice dice;
  private final List<T> lots = new ArrayList<>();

  Mix(Dice dice) {
    this.dice = dice;
  }

  /** Only the first choice is in every seed's mix. */
  Mix<T> with(int usualWeight, T choice) {
    int factor = lots.isEmpty() ? 2 : dice.oneOf(0, 1, 2, 2, 6);
    lots.addAll(Collections.nCopies(usualWeight * factor, choice));
    return this;
  }

  T draw() {
    return dice.oneOf(lots);
  }
}
