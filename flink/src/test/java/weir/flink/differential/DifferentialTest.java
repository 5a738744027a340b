package weir.flink.differential;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Weir and Flink's RocksDB backend give the same answers throughout a random {@link History}.
 *
 * <p>WEIR_FIRST_SEED and WEIR_SEEDS in the environment choose which histories, and how many.
 */
class DifferentialTest {
  private static final long DEFAULT_SEEDS = 60;

  private static List<UserCode> releases;

  @BeforeAll
  static void compileUserCode(@TempDir Path folder) throws IOException {
    releases = UserCode.compileAll(folder);
  }

  static LongStream seeds() {
    long first = setting("WEIR_FIRST_SEED", 1);
    return LongStream.range(first, first + setting("WEIR_SEEDS", DEFAULT_SEEDS));
  }

  private static long setting(String name, long otherwise) {
    String value = System.getenv(name);
    return value == null ? otherwise : Long.parseLong(value);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void agreesWithRocksDb(long seed, @TempDir Path folder) throws IOException {
    new History(seed, releases, folder).play();
  }
}
