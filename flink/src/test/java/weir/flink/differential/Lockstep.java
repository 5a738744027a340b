package weir.flink.differential;

import java.io.IOException;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import weir.flink.differential.Transcript.Topic;

/**
 * Takes each step on Weir and on RocksDB, and fails if their answers differ.
 *
 * <p>When RocksDB joins subtasks, it reads all their entries with the serializers of one. That is
 * wrong if they opened a state in different runs. So its job never joins, and it splits only where
 * its answers depend on that, since an instance of it takes long to open.
 */
final class Lockstep implements AutoCloseable {
  final Job weir;
  final Job rocksDb;
  private final Transcript transcript;
  private final NavigableSet<Integer> rocksDbFirstGroups = new TreeSet<>(Set.of(0));
  /** RocksDB's compactions read it too. */
  private final AtomicLong clock = new AtomicLong(100_000);
  private Run run;

  Lockstep(long seed, Program program, Path folder) throws IOException {
    transcript = new Transcript(seed, program);
    weir = new Job(Backend.WEIR, program, folder);
    rocksDb = new Job(Backend.ROCKSDB, program, folder);
  }

  Run run() {
    return run;
  }

  long now() {
    return clock.get();
  }

  void moveClock(long millis) {
    clock.addAndGet(millis);
  }

  void start(Run next, boolean preferLocal) {
    run = next;
    // A POJO's serializer finds subclasses through this.
    Thread.currentThread().setContextClassLoader(run.code.loader);
    if (run.program.switchesTtls) {
      // An entry gets its first timestamp when its own subtask opens the state.
      splitRocksDbLikeWeir();
    }
    perform("start " + run, job -> job.start(
        run, job == weir ? run.firstGroups() : rocksDbFirstGroups, clock::get, preferLocal));
    transcript.markStart();
  }

  /** From its next start on, no instance of RocksDB spans two that Weir has in this run. */
  void splitRocksDbLikeWeir() {
    rocksDbFirstGroups.addAll(run.firstGroups());
  }

  /** A step that has no answer. */
  void perform(String step, ThrowingConsumer<Job, Exception> action) {
    perform(Topic.EVERYTHING, step, action);
  }

  void perform(Topic topic, String step, ThrowingConsumer<Job, Exception> action) {
    compare(topic, step, job -> {
      action.accept(job);
      return null;
    });
  }

  void compare(Topic topic, String step, Job.Action action) {
    transcript.add(topic, now(), step);
    String expected = answer(rocksDb, action);
    String actual = answer(weir, action);
    if (!actual.equals(expected)) {
      throw transcript.failure(
          "the answers differ.\n  Weir:    " + actual + "\n  RocksDB: " + expected, null);
    }
    if (run.program.switchesTtls) {
      answer(rocksDb, this::openWhatWeirHas);
    }
  }

  private String answer(Job job, Job.Action action) {
    try {
      return Text.of(action.on(job));
    } catch (Exception | AssertionError e) {
      throw transcript.failure(job.backend + " failed: " + e, e);
    }
  }

  private Void openWhatWeirHas(Job job) throws Exception {
    for (Instance instance : job.instances) {
      for (StateSpec state : weir.ownerOf(instance.groups().getStartKeyGroup()).openedStates()) {
        instance.open(state);
      }
    }
    return null;
  }

  /** Quietly, so as not to hide the failure that has left the jobs running. */
  @Override
  public void close() {
    Thread.currentThread().setContextClassLoader(getClass().getClassLoader());
    IOUtils.closeAllQuietly(weir::stop, rocksDb::stop, weir.storage, rocksDb.storage);
  }
}
