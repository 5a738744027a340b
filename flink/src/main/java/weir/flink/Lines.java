package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.apache.flink.FlinkVersion;
import org.apache.flink.configuration.IllegalConfigurationException;

/** Fits the jar to the line of Flink that runs it. */
final class Lines {
  /** Such as "1.20". */
  static final String RUNNING = FlinkVersion.current().toString();

  /** The jar has these twice, since what they extend and call changed after Flink 2.0. */
  private static final List<String> OF_FLINK_2_0 =
      List.of("KeyedBackendBase", "Controller$Batch", "Controller");

  private static boolean isFitted;

  private Lines() {}

  static void checkJar(String running) {
    boolean isFlink2 = running.startsWith("2.");
    if (!isFlink2 && !running.equals("1.20")) {
      throw new IllegalConfigurationException(
          "Weir runs on Flink 1.20 and 2.0 to 2.3, and this is Flink " + running + ".");
    } else if (isFlink2 != Line.IS_FLINK_2) {
      throw new IllegalConfigurationException(
          "This is Flink %s, which needs %s in place of %s. Remove that one from lib/ and the job.",
          running, jar(isFlink2), jar(Line.IS_FLINK_2));
    }
  }

  private static String jar(boolean isFlink2) {
    return isFlink2 ? "weir-flink.jar" : "weir-flink-1.20.jar";
  }

  /** Call it before anything loads a keyed backend's class. */
  static synchronized void fit() throws IOException {
    if (isFitted || !RUNNING.equals("2.0")) {
      return;
    }
    for (String name : OF_FLINK_2_0) {
      // Classes that were compiled for this line alone come without a second set.
      try (InputStream code = Lines.class.getResourceAsStream("for20/" + name + ".bytecode")) {
        if (code != null) {
          MethodHandles.lookup().defineClass(code.readAllBytes());
        }
      } catch (IllegalAccessException e) {
        throw new IOException(e);
      }
    }
    isFitted = true;
  }
}
