package weir.flink;

import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.runtime.state.KeyGroupRange;

/** What one subtask stored in a format that is not Weir's. It is only read. */
interface ForeignState extends Closeable {
  /** For the log, as in "from a canonical savepoint". */
  String origin();

  StreamHeader header();

  /** Several threads may load at once, each with a loader of its own. */
  void load(KeyGroupRange groups, EntryLoader loader) throws Exception;

  @Override
  default void close() throws IOException {}
}
