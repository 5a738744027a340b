package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobTest {
  @TempDir private Path folder;

  /** Weir has so little memory that it reads from its files. */
  @Test
  void dataStreamAndSqlJobsYieldTheResultsOfTheHeapBackend() throws Exception {
    try (JobRunner heap = new JobRunner(Backend.HEAP, 1, folder.resolve("heap"));
        JobRunner weir = new JobRunner(Backend.WEIR, 1, folder.resolve("weir"))) {
      for (Job job : Job.values()) {
        Workload workload = job.large.scaled(0.04);
        String expected = heap.run(job, workload).digest;
        assertThat(expected).doesNotStartWith("0/");
        assertThat(weir.run(job, workload).digest).as(job.name()).isEqualTo(expected);
      }
    }
  }

  @Test
  void auctionQueriesYieldTheResultsOfTheHeapBackendWithAndWithoutMiniBatches() throws Exception {
    try (JobRunner heap = new JobRunner(Backend.HEAP, 16, folder.resolve("heap"));
        JobRunner weir = new JobRunner(Backend.WEIR, 16, folder.resolve("weir"))) {
      for (AuctionQuery query : AuctionQuery.values()) {
        boolean miniBatch = query.ordinal() % 2 == 0;
        String expected = heap.run(env -> query.changelog(env, 15_000, !miniBatch)).digest;
        assertThat(expected).doesNotStartWith("0/");
        assertThat(weir.run(env -> query.changelog(env, 15_000, miniBatch)).digest)
            .as(query.name()).isEqualTo(expected);
      }
    }
  }

  @Test
  void sqlJoinWithNoUniqueKeyTakesARowOfOverAMegabyte() throws Exception {
    Function<StreamExecutionEnvironment, DataStream<Long>> job = env -> {
      StreamTableEnvironment tables = StreamTableEnvironment.create(env);
      tables.createTemporaryView("notes", env.fromSequence(1, 1).map(
          id -> Tuple2.of(id, "x".repeat(1_100_000)), Types.TUPLE(Types.LONG, Types.STRING)));
      return tables.toDataStream(tables.sqlQuery("SELECT a.f1, b.f1 FROM notes a JOIN notes b "
          + "ON a.f0 = b.f0")).map(row -> (long) row.<String>getFieldAs(0).length());
    };
    try (JobRunner weir = new JobRunner(Backend.WEIR, 16, folder)) {
      assertThat(weir.run(job).digest)
          .isEqualTo(weir.run(env -> env.fromData(1_100_000L)).digest);
    }
  }

  @Test
  void jobWithAsynchronousStateRunsAndLeavesNoFiles() throws Exception {
    Function<StreamExecutionEnvironment, DataStream<Long>> job = env ->
        Workload.skewed(5000, 100, 0).stream(env).keyBy(Event::key).enableAsyncState()
            .reduce((sum, event) ->
                new Event(sum.key(), event.time(), sum.amount() + event.amount(), event.payload()))
            .map(Event::amount);
    try (JobRunner heap = new JobRunner(Backend.HEAP, 1, folder.resolve("heap"));
        JobRunner weir = new JobRunner(Backend.WEIR, 1, folder.resolve("weir"))) {
      assertThat(weir.run(job).digest).startsWith("5000/").isEqualTo(heap.run(job).digest);
      try (Stream<Path> files = Files.walk(folder.resolve("weir/work"))) {
        assertThat(files).noneMatch(file -> file.getFileName().toString().startsWith("weir"));
      }
    }
  }
}
