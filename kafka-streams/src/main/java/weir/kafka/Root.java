package weir.kafka;

import java.time.Duration;
import org.apache.kafka.common.config.ConfigException;
import weir.jvm.Handle;

/** Where one store's snapshots are. Its calls wait for the disk or the network. */
final class Root extends Handle {
  /** Short, because a stream thread waits for a root when it opens a store. */
  static final Duration DEADLINE = Duration.ofSeconds(20);

  final String uri;
  private final Natives natives;
  private final String storeName;

  /** A local one shares its files with the store. */
  Root(Natives natives, String uri, String storeName, boolean isLocal, WeirConfig config) {
    super(natives.openRoot(Natives.utf8(uri), Natives.utf8(storeName), isLocal,
        DEADLINE.toMillis(), Natives.utf8(config.s3Endpoint), Natives.utf8(config.s3Region)));
    this.uri = uri;
    this.natives = natives;
    this.storeName = storeName;
  }

  /** Below weir.snapshots. It checks the settings, and asks nothing of the place. */
  static Root remote(Natives natives, String uri, String storeName, WeirConfig config) {
    try {
      return new Root(natives, uri, storeName, false, config);
    } catch (Natives.Failure e) {
      throw new ConfigException("Cannot use " + WeirConfig.SNAPSHOTS + ": " + e.getMessage());
    }
  }

  /** Null if there is none. */
  synchronized Snapshot loadNewest() {
    long snapshot = natives.loadNewest(address());
    return snapshot == 0 ? null : new Snapshot(natives, snapshot, storeName);
  }

  /** Returns how many bytes were new. Then it removes what older snapshots alone need. */
  synchronized long publish(Cut cut) {
    return natives.publish(address(), cut.lend());
  }

  synchronized long collectorFailures() {
    return natives.collectorFailures(address());
  }

  /** Makes publishing fail, now and from now on. It does not wait. */
  void cancel() {
    signal(natives::cancelRoot);
  }

  @Override
  protected void free(long root) {
    natives.freeRoot(root);
  }
}
