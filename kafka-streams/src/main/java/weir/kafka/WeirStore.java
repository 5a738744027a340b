package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.errors.TaskCorruptedException;
import org.apache.kafka.streams.errors.TaskMigratedException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.ChangelogRecordDeserializationHelper;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorContextUtils;
import org.apache.kafka.streams.processor.internals.RecordBatchingStateRestoreCallback;
import org.apache.kafka.streams.processor.internals.RecordCollector;
import org.apache.kafka.streams.query.FailureReason;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.Query;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.query.QueryResult;
import org.apache.kafka.streams.state.internals.OffsetCheckpoint;
import org.apache.kafka.streams.state.internals.StoreQueryUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of a store of any kind: opening, restoring, committing, failing and closing. Its monitor
 * guards all of it, so any thread may read while another writes.
 */
abstract class WeirStore implements StateStore {
  private static final Logger LOG = LoggerFactory.getLogger(WeirStore.class);
  private static final String NO_READ_COMMITTED = "Weir's stores have no READ_COMMITTED view: "
      + "query them with READ_UNCOMMITTED, or read the changelog or an output topic";

  final Layout layout;
  /** Null while it is closed. Streams may open the same store again, with other entries. */
  private volatile Object opening;
  private InternalProcessorContext<?, ?> context;
  private Setting setting;
  private Snapshots snapshots;
  private SharedByKey.Share<Budget> budget;
  private NativeStore entries;
  private Progress progress;
  private volatile Position position = Position.emptyPosition();
  private boolean cutsBetweenCommits;
  private boolean isDiscarded;
  private Natives.Failure failure;
  /** The thread that has just failed to restore a batch, until it has been told. */
  private volatile Thread failedRestorer;

  WeirStore(Layout layout) {
    this.layout = layout;
  }

  /** Takes up what {@link #describe} has recorded. */
  abstract void resume(Description description, InternalProcessorContext<?, ?> opener);

  abstract void describe(Description description);

  /** Applies a record of the changelog. */
  abstract void restore(byte[] key, byte[] value);

  @Override
  public final synchronized void init(StateStoreContext storeContext, StateStore root) {
    close();
    context = ProcessorContextUtils.asInternalProcessorContext(storeContext);
    setting = new Setting(layout, context);
    isDiscarded = false;
    failure = null;
    failedRestorer = null;
    Natives natives = Natives.load();
    snapshots = new Snapshots(setting, natives);
    try {
      budget = setting.isSurvey ? null : Budget.share(natives, setting.config.memory);
      snapshots.start(snapshot -> open(natives, snapshot));
    } catch (RuntimeException e) {
      release();
      throw e instanceof Natives.Failure ? withSetting(e) : e;
    }
    opening = new Object();
    // Without transactional stores, Streams commits a store only when it hands the task over.
    cutsBetweenCommits =
        snapshots.checksCommits() && !setting.isTransactional && !setting.logsToInput();
    if (!setting.isSurvey) {
      StoreMetrics metrics = new StoreMetrics(context.metrics(), setting);
      metrics.addCounts(this::count);
      metrics.addBudget(budget.value);
      metrics.addSnapshots(snapshots);
    }
    context.register(root, (RecordBatchingStateRestoreCallback) this::restoreBatch);
  }

  private void open(Natives natives, Snapshot snapshot) {
    Description description = snapshot == null ? new Description(layout) : snapshot.description;
    if (!setting.isSurvey) {
      entries = NativeStore.open(natives, layout, setting.workFolder(), budget.value, snapshot);
    }
    progress = new Progress(description, snapshot != null);
    position = description.position();
    if (entries != null) {
      resume(description, context);
    }
  }

  /** Streams stops a thread whose restore callback throws, so {@link #persistent} reports it. */
  private synchronized void restoreBatch(Collection<ConsumerRecord<byte[], byte[]>> records) {
    boolean hasPositions =
        setting.isSet(StreamsConfig.InternalConfig.IQ_CONSISTENCY_OFFSET_VECTOR_ENABLED);
    checkOpen();
    try {
      for (ConsumerRecord<byte[], byte[]> record : records) {
        ChangelogRecordDeserializationHelper.applyChecksAndUpdatePosition(
            record, hasPositions, position);
        progress.countReplayed(record);
        restore(record.key(), record.value());
      }
    } catch (Natives.Failure e) {
      noteFailure(e);
      if (e.isRefusal() || !setting.canBeRebuilt()) {
        throw withSetting(e);
      }
      failedRestorer = Thread.currentThread();
    }
  }

  /** For a caller that holds the monitor, and passes any Natives.Failure to {@link #fail}. */
  final NativeStore entries() {
    checkOpen();
    if (failure != null) {
      throw failure;
    }
    return entries;
  }

  /** The same for writes of the application. Streams logs each once all have been made. */
  final NativeStore entriesToWrite(int count) {
    NativeStore store = entries();
    long now = context.currentSystemTimeMs();
    if (cutsBetweenCommits && snapshots.isDue(now)) {
      cutBetweenCommits();
    }
    progress.countWritten(count, now);
    StoreQueryUtils.updatePosition(position, context);
    return store;
  }

  final void checkOpen() {
    opening();
  }

  /** Stands for the time until the store is next closed. */
  final Object opening() {
    Object current = opening;
    if (current == null) {
      throw new InvalidStateStoreException("Store " + layout.name + " is currently closed");
    }
    return current;
  }

  final boolean isStillIn(Object earlier) {
    return opening == earlier;
  }

  /** What to throw. Where a changelog allows it, Streams answers by rebuilding the store. */
  final StreamsException fail(Natives.Failure cause) {
    noteFailure(cause);
    ProcessorStateException failed = withSetting(cause);
    if (cause.isRefusal() || !setting.canBeRebuilt()) {
      return failed;
    }
    if (Thread.currentThread() != setting.opener) {
      return new InvalidStateStoreException(failed.getMessage(), cause);
    }
    // For a corrupt task, Streams commits the open transaction, with that task's output but without
    // its input offsets. For a migrated one it aborts, and joins the group again.
    return setting.isExactlyOnce
        ? new TaskMigratedException(failed.getMessage(), cause)
        : new TaskCorruptedException(Set.of(setting.task), failed);
  }

  /** Streams recovers from no exception of a commit or a close, so the next use reports it. */
  private void failWithoutUse(Natives.Failure cause) {
    noteFailure(cause);
    if (!setting.canBeRebuilt()) {
      throw withSetting(cause);
    }
  }

  private void noteFailure(Natives.Failure cause) {
    if (failure == null && !cause.isRefusal()) {
      failure = cause;
      LOG.warn("Weir failed in {}: {}", setting, cause.getMessage());
    }
  }

  private ProcessorStateException withSetting(RuntimeException cause) {
    return new ProcessorStateException(
        "Weir failed in " + setting + ": " + cause.getMessage(), cause);
  }

  /** Any offset makes a snapshot, as long as all the writes up to it are committed in the end. */
  private void cutBetweenCommits() {
    if (!progress.endsWithOwnWrite() || !snapshots.local.isIdle()) {
      return;
    }
    RecordCollector collector = ((RecordCollector.Supplier) context).recordCollector();
    collector.flush();
    TopicPartition partition = setting.partition();
    Long offset = collector.offsets().get(partition);
    if (offset != null) {
      cut(Map.of(partition, offset));
    }
  }

  @Override
  public final synchronized void commit(Map<TopicPartition, Long> changelogOffsets) {
    if (!isOpen() || setting.isSurvey || isDiscarded || isMigration()) {
      return;
    }
    // This is how Streams says that a store is corrupt.
    if (changelogOffsets.isEmpty() && setting.canBeRebuilt()) {
      isDiscarded = true;
      cutsBetweenCommits = false;
      progress.commit(Map.of());
      snapshots.discard(false);
      return;
    }
    if (!matchesChangelogAt(changelogOffsets)) {
      return;
    }
    try {
      entries();
      progress.commit(changelogOffsets);
      if (snapshots.isDue(System.currentTimeMillis())) {
        cutAtCommit();
      }
    } catch (Natives.Failure e) {
      failWithoutUse(e);
    }
  }

  /** Not every commit brings an offset that stands for what the store holds. */
  private boolean matchesChangelogAt(Map<TopicPartition, Long> changelogOffsets) {
    if (progress.pendingWrites() == 0 || !setting.canBeRebuilt()) {
      return true;
    }
    long advance = progress.advanceTo(changelogOffsets);
    // Writes may be yet to be logged, as those of a processor's init.
    if (snapshots.checksCommits()) {
      return advance > 0;
    }
    // A thread that has lost its task still commits the stores if it shuts down. Nothing has fenced
    // it, so its last offset may lie beyond records of its successor.
    return !setting.isShuttingDown() || setting.logsToInput()
        || advance <= progress.pendingWrites();
  }

  /** Streams hands a store the offsets in a former store's checkpoint, as if it had that data. */
  private boolean isMigration() {
    return !progress.hasUncommittedWrites()
        && Files.exists(setting.taskFolder().resolve(".checkpoint"));
  }

  private void cutAtCommit() {
    boolean canResume = setting.topic == null || !progress.offsets().isEmpty();
    if (canResume && snapshots.lag(progress.writes())) {
      cut(progress.offsets());
    }
  }

  private void cut(Map<TopicPartition, Long> offsets) {
    snapshots.catchUp().ifPresent(progress::follow);
    Description description = new Description(layout);
    description.setOffsets(offsets);
    description.setNumber(Description.CURRENT_AT, progress.currentAt());
    description.setPosition(position);
    describe(description);
    snapshots.take(entries, description, progress.writes(), progress.endsWithOwnWrite());
  }

  @Override
  public final synchronized Long committedOffset(TopicPartition partition) {
    checkOpen();
    Long offset = progress.offsets().get(partition);
    // Here null would make Streams wipe the task's other stores, although this one is only empty.
    if (offset == null && setting.isExactlyOnce && !setting.isTransactional && !setting.isGlobal) {
      return OffsetCheckpoint.OFFSET_UNKNOWN;
    }
    return offset;
  }

  @Override
  public final synchronized void close() {
    if (!isOpen()) {
      return;
    }
    opening = null;
    try {
      if (failure != null && setting.topic != null) {
        snapshots.discard(count(NativeStore.Count.REMOTE_BYTES) > 0);
      } else if (entries != null && failure == null && !isDiscarded) {
        save();
      }
    } finally {
      release();
    }
  }

  private void save() {
    // At least once allows a write to be made again, and without a changelog it could be lost.
    boolean keepsAll = setting.topic == null && !setting.isExactlyOnce;
    try {
      if (keepsAll || !progress.hasUncommittedWrites()) {
        cutAtCommit();
      }
    } catch (Natives.Failure e) {
      failWithoutUse(e);
    }
    snapshots.finish(progress.hasUncommittedWrites());
  }

  private void release() {
    snapshots.stop();
    if (entries != null) {
      entries.close();
      entries = null;
    }
    if (budget != null) {
      budget.close();
    }
  }

  private synchronized long count(NativeStore.Count count) {
    return entries == null ? 0 : entries.count(count);
  }

  /** Without transactional stores, Kafka's own show all writes at either level. */
  final void checkIsolation(IsolationLevel level) {
    if (hidesUncommittedWrites(requireNonNull(level, "isolationLevel cannot be null"))) {
      throw new UnsupportedOperationException(NO_READ_COMMITTED);
    }
  }

  private synchronized boolean hidesUncommittedWrites(IsolationLevel level) {
    checkOpen();
    return level == IsolationLevel.READ_COMMITTED && setting.isTransactional;
  }

  @Override
  public final synchronized <R> QueryResult<R> query(
      Query<R> query, PositionBound bound, QueryConfig config) {
    if (isOpen() && hidesUncommittedWrites(config.getIsolationLevel())) {
      return QueryResult.forFailure(FailureReason.UNKNOWN_QUERY_TYPE, NO_READ_COMMITTED);
    }
    return StoreQueryUtils.handleBasicQueries(query, bound, config, this, position, context);
  }

  @Override
  public final Position getPosition() {
    return position;
  }

  @Override
  public final String name() {
    return layout.name;
  }

  @Override
  public final boolean isOpen() {
    return opening != null;
  }

  /**
   * Streams asks this after each batch that it has restored. It is the only call on that thread
   * whose exception makes Streams rebuild the task, and not stop.
   */
  @Override
  public final boolean persistent() {
    if (failedRestorer == Thread.currentThread()) {
      failedRestorer = null;
      throw new TaskCorruptedException(Set.of(setting.task), withSetting(failure));
    }
    return true;
  }

  @Override
  @SuppressWarnings("deprecation") // Streams still asks, and the default is false.
  public final boolean managesOffsets() {
    return true;
  }
}
