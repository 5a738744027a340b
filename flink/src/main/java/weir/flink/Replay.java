package weir.flink;

import static org.apache.flink.util.InstantiationUtil.deserializeFromByteArray;
import static org.apache.flink.util.InstantiationUtil.serializeToByteArray;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.util.StateMigrationException;

/** Takes the values of a changelog into a state, which may be stored in another form. */
final class Replay {
  /** What Flink is told, since the changelog reads its own entries with these serializers. */
  final Layout log;
  private final ValueForm logged;
  private final ValueForm stored;
  private final boolean sameForm;
  private final TtlTimeProvider clock;
  private final Runnable onRefusal;

  Replay(Layout log, Layout state, TtlTimeProvider clock, Runnable onRefusal) throws IOException {
    this.log = log;
    this.clock = clock;
    this.onRefusal = onRefusal;
    logged = log.value();
    stored = state.value();
    sameForm = log.form().equals(state.form());
  }

  /** Returns the value as the state's serializer takes it, or fails if that would lose a part. */
  Object admit(Object value) throws IOException {
    if (sameForm) {
      return value;
    }
    long time = value instanceof TtlValue
        ? ((TtlValue<?>) value).getLastAccessTimestamp()
        : clock.currentTimestamp();
    Object admitted = stored.suit(value, time);
    Object kept = deserializeFromByteArray(
        stored.serializer, serializeToByteArray(stored.serializer, admitted));
    if (!Arrays.equals(asLogged(kept, time), asLogged(value, time))) {
      onRefusal.run();
      throw new IOException(refusal(log.meta.getName()));
    }
    return admitted;
  }

  private byte[] asLogged(Object value, long time) throws IOException {
    return serializeToByteArray(logged.serializer, logged.suit(value, time));
  }

  static StateMigrationException refusal(String name) {
    return new StateMigrationException("The checkpoint has the state '" + name + "' in several "
        + "serializers, and none of them can write all of it. If the parallelism has changed, "
        + "restore it at the one that it was taken with, and rescale from a savepoint.");
  }
}
