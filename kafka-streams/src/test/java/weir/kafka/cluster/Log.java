package weir.kafka.cluster;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;

/** What Weir logs in this process. */
final class Log extends AbstractAppender {
  private static final Queue<String> LINES = new ConcurrentLinkedQueue<>();

  private Log() {
    super("cluster-tests", null, null, true, null);
  }

  static synchronized void listen() {
    Logger weir = (Logger) LogManager.getLogger("weir");
    Log log = new Log();
    if (!weir.getAppenders().containsKey(log.getName())) {
      log.start();
      weir.addAppender(log);
    }
  }

  /** The lines that have all the parts. */
  static List<String> with(String... parts) {
    return LINES.stream().filter(line -> List.of(parts).stream().allMatch(line::contains))
        .collect(Collectors.toList());
  }

  @Override
  public void append(LogEvent event) {
    LINES.add(event.getMessage().getFormattedMessage());
  }
}
