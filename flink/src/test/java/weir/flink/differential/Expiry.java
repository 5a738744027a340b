package weir.flink.differential;

import java.time.Duration;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.StateTtlConfig.StateVisibility;
import org.apache.flink.api.common.state.StateTtlConfig.UpdateType;

/**
 * A state's TTL in one run.
 *
 * <p>With cleanup on, a backend may drop an expired entry whenever it likes, so the history must
 * not ask whether one is still there. With cleanup off, every answer is determined.
 */
final class Expiry {
  static final Expiry NEVER = new Expiry(StateTtlConfig.DISABLED, false);

  final StateTtlConfig config;
  final boolean cleansUp;

  private Expiry(StateTtlConfig config, boolean cleansUp) {
    this.config = config;
    this.cleansUp = cleansUp;
  }

  static Expiry draw(Dice dice, StateDescriptor.Type kind) {
    StateTtlConfig.Builder ttl = StateTtlConfig
        .newBuilder(Duration.ofMillis(dice.oneOf(10L, 40L, 40L, 200L, 5000L, Long.MAX_VALUE)))
        .setUpdateType(dice.oneIn(3) ? UpdateType.OnReadAndWrite : UpdateType.OnCreateAndWrite);
    boolean cleansUp = !dice.oneIn(3);
    if (!cleansUp) {
      ttl.disableCleanupInBackground().setStateVisibility(dice.oneOf(StateVisibility.values()));
    } else if (kind != StateDescriptor.Type.MAP && dice.oneIn(3)) {
      // In a map, RocksDB leaves a null for each entry that it filters, and no read removes it.
      ttl.cleanupFullSnapshot();
    }
    return new Expiry(ttl.build(), cleansUp);
  }

  boolean isOn() {
    return config.isEnabled();
  }

  boolean returnsExpired() {
    return config.getStateVisibility() == StateVisibility.ReturnExpiredIfNotCleanedUp;
  }

  /** Whether an entry that this may have dropped could be seen under the next. */
  boolean leavesDoubtFor(Expiry next) {
    return cleansUp
        && !(next.cleansUp && next.config.getTimeToLive().compareTo(config.getTimeToLive()) <= 0);
  }

  @Override
  public String toString() {
    if (!isOn()) {
      return "no TTL";
    }
    return "TTL " + config.getTimeToLive().toMillis() + " " + config.getUpdateType() + " "
        + (cleansUp ? "with cleanup" : config.getStateVisibility())
        + (config.getCleanupStrategies().inFullSnapshot() ? " in savepoints too" : "");
  }
}
