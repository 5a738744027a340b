package weir.flink;

import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.ttl.TtlValue;

/**
 * The TTL of State V2, with the bytes and the rules of State V1. Flink's own wrappers for State V2
 * give wrong answers: asyncAdd() replaces what it should reduce, and a map's isEmpty() is inverted.
 */
final class Lifetime {
  /** Values are stored as they are. */
  static final Lifetime ENDLESS = new Lifetime(null, Long.MAX_VALUE, false, false);

  private final TtlTimeProvider clock;
  private final long millis;
  private final boolean renewsOnRead;
  private final boolean showsExpired;

  private Lifetime(TtlTimeProvider clock, long millis, boolean renewsOnRead, boolean showsExpired) {
    this.clock = clock;
    this.millis = millis;
    this.renewsOnRead = renewsOnRead;
    this.showsExpired = showsExpired;
  }

  static Lifetime of(StateTtlConfig ttl, TtlTimeProvider clock) {
    if (!ttl.isEnabled()) {
      return ENDLESS;
    }
    return new Lifetime(clock, ttl.getTimeToLive().toMillis(),
        ttl.getUpdateType() == StateTtlConfig.UpdateType.OnReadAndWrite,
        ttl.getStateVisibility() == StateTtlConfig.StateVisibility.ReturnExpiredIfNotCleanedUp);
  }

  /** For a look at whether there are entries, which must not change what a later read shows. */
  Lifetime forGlances() {
    return new Lifetime(clock, showsExpired ? Long.MAX_VALUE : millis, false, showsExpired);
  }

  boolean isLimited() {
    return clock != null;
  }

  /** The serializer of what {@link #stored} returns. */
  @SuppressWarnings("unchecked")
  TypeSerializer<Object> serializer(TypeSerializer<?> ofValue) {
    TypeSerializer<?> ofStored = isLimited()
        ? new TtlStateFactory.TtlSerializer<>(LongSerializer.INSTANCE, ofValue)
        : ofValue;
    return (TypeSerializer<Object>) ofStored;
  }

  /** What to store for a value that is written now. Null stays null. */
  Object stored(Object value) {
    return isLimited() && value != null ? new TtlValue<>(value, clock.currentTimestamp()) : value;
  }

  /** What a read leaves in its place: the same object, a renewed one, or null if it has expired. */
  Object afterRead(Object stored) {
    if (!isLimited() || stored == null) {
      return stored;
    }
    TtlValue<?> entry = (TtlValue<?>) stored;
    long now = clock.currentTimestamp();
    if (now - entry.getLastAccessTimestamp() >= millis) {
      return null;
    }
    return renewsOnRead ? new TtlValue<>(entry.getUserValue(), now) : stored;
  }

  /** What the job sees of an entry, given what the read has left of it. */
  @SuppressWarnings("unchecked")
  <V> V shown(Object stored, Object left) {
    if (!isLimited() || stored == null) {
      return (V) stored;
    }
    return left != null || showsExpired ? ((TtlValue<V>) stored).getUserValue() : null;
  }
}
