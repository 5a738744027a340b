package weir.flink.differential;

import java.util.concurrent.RunnableFuture;
import java.util.function.IntConsumer;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.state.common.PeriodicMaterializationManager.MaterializationRunnable;
import org.apache.flink.state.common.PeriodicMaterializationManager.MaterializationTarget;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.flink.util.function.BiFunctionWithException;
import org.junit.platform.commons.support.ReflectionSupport;
import weir.flink.differential.Transcript.Topic;

/** The steps of checkpoints while the job runs. They overlap, fail, and their news gets lost. */
final class Checkpoints {
  private static final int MOST_PENDING = 3;

  private final Dice dice;
  private final Lockstep both;
  private final Mix<IntConsumer> progress;

  Checkpoints(Dice dice, Lockstep both) {
    this.dice = dice;
    this.both = both;
    progress = new Mix<IntConsumer>(dice)
        .with(3, this::complete).with(1, this::upload).with(1, this::abort);
  }

  /** Starts a checkpoint, or takes one further. */
  void advance() {
    int pending = both.weir.coordinator.pendingCount();
    if (pending == 0 || pending < MOST_PENDING && dice.oneIn(4)) {
      trigger();
    } else {
      progress.draw().accept(dice.below(pending));
    }
  }

  void takeOne() {
    trigger();
    complete(both.weir.coordinator.pendingCount() - 1);
  }

  private void trigger() {
    both.perform("trigger a checkpoint", job -> job.coordinator.trigger(job.instances));
  }

  private void upload(int index) {
    both.perform("upload pending checkpoint " + index, job -> job.coordinator.upload(index));
  }

  private void complete(int index) {
    end("complete", index, Coordinator::complete, CheckpointListener::notifyCheckpointComplete);
  }

  private void abort(int index) {
    end("abort", index, Coordinator::abort, CheckpointListener::notifyCheckpointAborted);
  }

  private void end(String how, int index,
      BiFunctionWithException<Coordinator, Integer, Long, Exception> ending,
      BiConsumerWithException<CheckpointListener, Long, Exception> news) {
    boolean told = !dice.oneIn(4);
    both.perform(how + " pending checkpoint " + index + (told ? "" : ", and tell nobody"), job -> {
      long id = ending.apply(job.coordinator, index);
      if (told) {
        job.forEachInstance(instance -> news.accept((CheckpointListener) instance.backend, id));
      }
    });
  }

  /** Must leave the chain of checkpoints as it is. */
  void takeAndDeleteSavepoint() {
    SavepointFormatType format = dice.oneOf(SavepointFormatType.values());
    prepareSavepoint(format);
    both.perform("take and delete a savepoint: " + format.name(),
        job -> job.coordinator.savepoint(format, job.instances).discard());
  }

  /**
   * A canonical savepoint has room for one serializer of each state. Where only some entries have
   * timestamps, it must give the others theirs before the job would, so the job goes first.
   */
  void prepareSavepoint(SavepointFormatType format) {
    if (format == SavepointFormatType.CANONICAL) {
      for (StateSpec state : both.run().switchedInEarlierRuns) {
        both.perform(new Topic(state, null), "open " + state,
            job -> job.forEachInstance(instance -> instance.open(state)));
      }
    }
  }

  /** Lets the changelog backend take a snapshot of the backend that it wraps. */
  void materialize() {
    if (!both.run().logsChanges) {
      return;
    }
    both.perform("materialize", job -> job.forEachInstance(instance -> {
      if (instance.backend instanceof MaterializationTarget) {
        materialize((MaterializationTarget) instance.backend);
      }
    }));
  }

  private static void materialize(MaterializationTarget changelog) throws Exception {
    MaterializationRunnable work = changelog.initMaterialization().orElse(null);
    if (work != null) {
      changelog.handleMaterializationResult(FutureUtils.runIfNotDoneAndGet(uploadOf(work)),
          work.getMaterializationID(), work.getMaterializedTo());
    }
  }

  /** Flink shows this only to its own scheduler, which works on threads and by the wall clock. */
  @SuppressWarnings("unchecked")
  private static RunnableFuture<SnapshotResult<KeyedStateHandle>> uploadOf(
      MaterializationRunnable work) throws NoSuchMethodException {
    return (RunnableFuture<SnapshotResult<KeyedStateHandle>>) ReflectionSupport.invokeMethod(
        MaterializationRunnable.class.getDeclaredMethod("getMaterializationRunnable"), work);
  }
}
