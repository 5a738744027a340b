package weir.flink;

import java.util.Locale;
import java.util.Map;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.StateBackend;

/** How the log spells things. */
final class LogText {
  private static final int LONGEST_KEY = 200;

  private LogText() {}

  /** As Flink's web page has the names, where the host gives them. */
  static String subtask(StateBackend.KeyedStateBackendParameters<?> of) {
    Map<String, String> names = of.getMetricGroup().getAllVariables();
    if (!names.containsKey("<operator_name>")) {
      return of.getOperatorIdentifier();
    }
    TaskInfo task = of.getEnv().getTaskInfo();
    return String.format(Locale.ROOT, "%s (%d/%d) of job %s (%s)",
        quote(names.get("<operator_name>")), task.getIndexOfThisSubtask() + 1,
        task.getNumberOfParallelSubtasks(), quote(names.getOrDefault("<job_name>", "")),
        of.getJobID());
  }

  static String size(long bytes) {
    if (bytes < 1 << 10) {
      return bytes + " bytes";
    }
    int unit = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(
        Locale.ROOT, "%.1f %siB", (double) bytes / (1L << 10 * unit), " KMGTPE".charAt(unit));
  }

  /** A key is the job's data, so it must not be able to forge a line or drive a terminal. */
  static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    text.codePoints().limit(LONGEST_KEY).forEach(letter -> {
      int type = Character.getType(letter);
      if (letter == '"' || letter == '\\') {
        quoted.append('\\').appendCodePoint(letter);
      } else if (type == Character.CONTROL || type == Character.FORMAT
          || type == Character.LINE_SEPARATOR || type == Character.PARAGRAPH_SEPARATOR) {
        quoted.append(String.format("\\u%04x", letter));
      } else {
        quoted.appendCodePoint(letter);
      }
    });
    return quoted + (text.codePointCount(0, text.length()) > LONGEST_KEY ? "\"..." : "\"");
  }
}
