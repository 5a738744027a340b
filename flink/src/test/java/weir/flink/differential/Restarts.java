package weir.flink.differential;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.core.execution.SavepointFormatType;
import weir.flink.differential.Transcript.Topic;

/** The steps from one run to the next. */
final class Restarts {
  private final Dice dice;
  private final Lockstep both;
  private final Checkpoints checkpoints;
  private final List<UserCode> releases;
  private final Mix<Runnable> ways;

  Restarts(Dice dice, Lockstep both, Checkpoints checkpoints, List<UserCode> releases) {
    this.dice = dice;
    this.both = both;
    this.checkpoints = checkpoints;
    this.releases = releases;
    ways = new Mix<Runnable>(dice)
        .with(2, () -> upgrade(true, this::keepCheckpoint))
        .with(3, this::failOver)
        .with(1, () -> upgrade(false, claim -> keepSavepoint(SavepointFormatType.NATIVE, claim)))
        .with(1, () -> upgrade(false, claim -> keepSavepoint(SavepointFormatType.CANONICAL, claim)))
        .with(1, () -> upgrade(false, this::swapSavepoints))
        .with(1, () -> upgrade(false, this::swapNativeSavepoints));
  }

  void restart() {
    ways.draw().run();
  }

  private void failOver() {
    if (dice.oneIn(2)) {
      checkpoints.takeOne();
    }
    both.perform("fail", Job::stop);
    both.moveClock(drawDowntime());
    both.start(both.run().again(dice), both.run().program.recoversLocally);
  }

  /** The new job's machine may have a clock that is behind. */
  private void upgrade(boolean fromCheckpoint, Consumer<Boolean> keepSnapshot) {
    Run old = both.run();
    Run next = old.upgraded(dice, releases, fromCheckpoint);
    long downtime = dice.oneIn(8) ? -300 : drawDowntime();
    for (StateSpec state : old.program.states) {
      Expiry expiry = old.expiry(state);
      if (expiry.leavesDoubtFor(next.expiry(state)) || expiry.cleansUp && downtime < 0) {
        removeExpired(state);
      }
    }
    // The changelog backend cannot take the full checkpoint that a job without a claim needs.
    keepSnapshot.accept(next.logsChanges || dice.oneIn(2));
    both.perform("stop", Job::stop);
    both.moveClock(downtime);
    both.start(next, false);
  }

  /** Else an entry would come back to life on a backend that has not yet cleaned it up. */
  private void removeExpired(StateSpec state) {
    both.perform(new Topic(state, null), "rewrite what has not expired of " + state, job -> {
      for (Object key : both.run().program.scopes.keys) {
        Instance instance = job.select(key);
        for (Object namespace : both.run().program.scopes.namespaces) {
          new Target(both.run(), state, namespace).rewrite(instance);
        }
      }
    });
  }

  private void keepCheckpoint(boolean claim) {
    checkpoints.takeOne();
    both.perform("keep that checkpoint" + describe(claim),
        job -> job.coordinator.startFrom(job.coordinator.latest(), claim));
  }

  private void keepSavepoint(SavepointFormatType format, boolean claim) {
    checkpoints.prepareSavepoint(format);
    both.perform("take a savepoint: " + format.name() + describe(claim),
        job -> job.coordinator.startFrom(job.coordinator.savepoint(format, job.instances), claim));
  }

  private void swapSavepoints(boolean claim) {
    both.splitRocksDbLikeWeir();
    checkpoints.prepareSavepoint(SavepointFormatType.CANONICAL);
    Map<Job, Snapshot> savepoints = new HashMap<>();
    both.perform("take a savepoint: CANONICAL", job -> savepoints.put(
        job, job.coordinator.savepoint(SavepointFormatType.CANONICAL, job.instances)));
    both.perform("swap the backends' savepoints" + describe(claim), job -> job.coordinator
        .startFrom(savepoints.get(job == both.weir ? both.rocksDb : both.weir), claim));
  }

  /** Weir reads RocksDB's own files, and RocksDB what the tool makes of Weir's. */
  private void swapNativeSavepoints(boolean claim) {
    both.splitRocksDbLikeWeir();
    checkpoints.prepareSavepoint(SavepointFormatType.CANONICAL);
    // This leaves each state with one serializer, without which the tool refuses.
    both.perform("take and delete a savepoint: CANONICAL",
        job -> job.coordinator.savepoint(SavepointFormatType.CANONICAL, job.instances).discard());
    Map<Job, Snapshot> savepoints = new HashMap<>();
    both.perform("take a savepoint: NATIVE", job -> savepoints.put(
        job, job.coordinator.savepoint(SavepointFormatType.NATIVE, job.instances)));
    both.perform("swap the backends' native savepoints" + describe(claim),
        job -> job.coordinator.startFrom(job == both.weir
            ? savepoints.get(both.rocksDb)
            : both.weir.export(savepoints.get(both.weir)), claim));
  }

  private static String describe(boolean claim) {
    return claim ? ", to be claimed" : ", not to be claimed";
  }

  private long drawDowntime() {
    return dice.oneOf(0, 5, 50, 300);
  }
}
