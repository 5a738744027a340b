package weir.flink.differential;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The only source of chance in a history. */
final class Dice {
  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  /** Both ends are included. */
  int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  boolean oneIn(int times) {
    return below(times) == 0;
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[below(choices.length)];
  }

  /** At least one. */
  <T> List<T> someOf(List<T> choices) {
    int certain = below(choices.size());
    return IntStream.range(0, choices.size())
        .filter(i -> i == certain || oneIn(2))
        .mapToObj(choices::get)
        .collect(Collectors.toList());
  }
}
