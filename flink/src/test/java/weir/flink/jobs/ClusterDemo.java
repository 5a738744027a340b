package weir.flink.jobs;

import static org.apache.flink.util.Preconditions.checkState;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointStatistics;

/** Takes a job through a crash and a rescale, and checks its output. See scripts/demo-flink. */
final class ClusterDemo {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final int NEW_PARALLELISM = 3;

  private final Path folder;
  private final LocalCluster cluster;

  private ClusterDemo(Path folder, LocalCluster cluster) {
    this.folder = folder;
    this.cluster = cluster;
  }

  /** The argument is a scratch folder. */
  public static void main(String[] args) throws Exception {
    Path folder = Paths.get(args[0]);
    System.out.println("Starting a JobManager and two TaskManagers on loopback.");
    try (LocalCluster cluster = new LocalCluster(folder)) {
      await("the TaskManagers", () -> cluster.taskManagers() == 2);
      ClusterDemo demo = new ClusterDemo(folder, cluster);
      List<String> expected = demo.runOnHeap();
      List<String> actual = demo.runOnWeir();
      checkState(!expected.isEmpty() && actual.equals(expected),
          "Weir's %s lines differ from the heap backend's %s.", actual.size(), expected.size());
      System.out.println("Weir wrote exactly the heap backend's " + actual.size() + " lines.");
    }
  }

  private JobGraph submit(Backend backend) throws Exception {
    JobGraph graph = DemoJob.build(backend, folder.resolve("checkpoints"),
        folder.resolve(backend.name()), folder.resolve("brake"));
    cluster.client.submitJob(graph).get();
    return graph;
  }

  private List<String> runOnHeap() throws Exception {
    System.out.println("Running a job with windows and timers on Flink's heap backend.");
    return output(submit(Backend.HEAP).getJobID(), Backend.HEAP);
  }

  private List<String> runOnWeir() throws Exception {
    System.out.println("Running it on Weir, at parallelism 2.");
    Path brake = Files.createFile(folder.resolve("brake"));
    JobGraph graph = submit(Backend.WEIR);
    JobID job = graph.getJobID();
    JobVertexID keyed = graph.getVerticesSortedTopologicallyFromSources().get(1).getID();
    awaitCheckpoints(job, 5);

    long restores = cluster.checkpoints(job).getCounts().getNumberRestoredCheckpoints();
    System.out.println("Killed " + cluster.killHostOf(job, keyed) + ".");
    restores = awaitRestore(job, restores);

    JobResourceRequirements.Builder wanted = JobResourceRequirements.newBuilder();
    for (JobVertex vertex : graph.getVertices()) {
      int parallelism = vertex.isInputVertex() ? 1 : NEW_PARALLELISM;
      wanted.setParallelismForJobVertex(vertex.getID(), 1, parallelism);
    }
    System.out.println("Rescaling to parallelism " + NEW_PARALLELISM + ".");
    cluster.client.updateJobResourceRequirements(job, wanted.build()).get();
    await("the rescale", () -> cluster.client.getJobDetails(job).get().getJobVertexInfos().stream()
        .anyMatch(vertex -> vertex.getParallelism() == NEW_PARALLELISM));
    awaitRestore(job, restores);

    Files.delete(brake);
    return output(job, Backend.WEIR);
  }

  /** Waits until the job has restored again and goes on. Returns the number of its restores. */
  private long awaitRestore(JobID job, long restoresBefore) throws Exception {
    await("a restore",
        () -> cluster.checkpoints(job).getCounts().getNumberRestoredCheckpoints() > restoresBefore);
    System.out.println("  restored from checkpoint "
        + cluster.checkpoints(job).getLatestCheckpoints()
            .getRestoredCheckpointStatistics().getId());
    awaitCheckpoints(job, 3);
    return cluster.checkpoints(job).getCounts().getNumberRestoredCheckpoints();
  }

  private void awaitCheckpoints(JobID job, int count) throws Exception {
    await("the job", () -> cluster.client.getJobStatus(job).get() == JobStatus.RUNNING);
    long goal = cluster.checkpoints(job).getCounts().getNumberCompletedCheckpoints() + count;
    await("checkpoints",
        () -> cluster.checkpoints(job).getCounts().getNumberCompletedCheckpoints() >= goal);
    CheckpointStatistics last =
        cluster.checkpoints(job).getLatestCheckpoints().getCompletedCheckpointStatistics();
    System.out.println("  checkpoint " + last.getId() + " uploaded "
        + (last.getCheckpointedSize() >> 10) + " of its " + (last.getStateSize() >> 10) + " KB");
  }

  /** Waits for the job's end, and returns its committed lines in order. */
  private List<String> output(JobID job, Backend backend) throws Exception {
    cluster.client.requestJobResult(job).get(PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .toJobExecutionResult(getClass().getClassLoader());
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder.resolve(backend.name()))) {
      for (Path file : files.collect(Collectors.toList())) {
        if (file.getFileName().toString().startsWith("part-")) {
          lines.addAll(Files.readAllLines(file));
        }
      }
    }
    Collections.sort(lines);
    return lines;
  }

  private static void await(String what, Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!condition.call()) {
      checkState(Instant.now().isBefore(deadline), "Gave up waiting for %s.", what);
      Thread.sleep(200);
    }
  }
}
