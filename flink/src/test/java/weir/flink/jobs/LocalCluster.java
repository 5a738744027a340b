package weir.flink.jobs;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.rest.messages.ClusterOverviewHeaders;
import org.apache.flink.runtime.rest.messages.EmptyMessageParameters;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.JobMessageParameters;
import org.apache.flink.runtime.rest.messages.JobVertexDetailsHeaders;
import org.apache.flink.runtime.rest.messages.JobVertexMessageParameters;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointingStatistics;
import org.apache.flink.runtime.rest.messages.checkpoints.CheckpointingStatisticsHeaders;
import org.apache.flink.runtime.taskexecutor.TaskExecutorResourceUtils;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;

/** One JobManager and two TaskManagers, each a process on loopback. */
final class LocalCluster implements AutoCloseable {
  private static final List<String> JVM_OPTIONS = List.of("-Xmx400m", "-XX:+UseSerialGC",
      "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=info");

  final RestClusterClient<String> client;
  private final Path folder;
  private final List<Process> processes = new ArrayList<>();

  /** Keeps its configuration, working files and logs in the folder. */
  LocalCluster(Path folder) throws Exception {
    this.folder = folder;
    Configuration config = Backend.onLoopback();
    try (ServerSocket rpc = freePort(); ServerSocket rest = freePort()) {
      config.set(JobManagerOptions.PORT, rpc.getLocalPort());
      config.set(RestOptions.PORT, rest.getLocalPort());
    }
    config.addAll(Configuration.fromMap(Map.of(
        "io.tmp.dirs", Files.createDirectories(folder.resolve("work")).toString(),
        "web.tmpdir", folder.resolve("work").toString(),
        "web.refresh-interval", "200",
        "heartbeat.interval", "1s",
        "jobmanager.scheduler", "adaptive",
        "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling", "0s",
        "taskmanager.numberOfTaskSlots", "3",
        "taskmanager.memory.managed.size", "12m",
        "execution.state-recovery.from-local", "true",
        "restart-strategy.type", "fixed-delay")));
    config.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 5);
    config.set(TaskManagerOptions.TASK_MANAGER_LOAD_BALANCE_MODE,
        TaskManagerOptions.TaskManagerLoadBalanceMode.SLOTS);
    TaskExecutorResourceUtils.adjustForLocalExecution(config);
    config.setString("taskmanager.memory.segment-size", "4kb");
    config.set(TaskManagerOptions.CPU_CORES, 1.0);
    Files.write(folder.resolve("config.yaml"),
        ConfigurationUtils.convertConfigToWritableLines(config, true));

    start("jobmanager", StandaloneSessionClusterEntrypoint.class);
    for (String name : List.of("taskmanager-1", "taskmanager-2")) {
      start(name, TaskManagerRunner.class, "-D", "taskmanager.resource-id=" + name);
    }
    client = new RestClusterClient<>(config, "local");
  }

  private static ServerSocket freePort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  private void start(String name, Class<?> main, String... options) throws IOException {
    String[] arguments =
        Stream.concat(Stream.of("--configDir", folder.toString()), Stream.of(options))
            .toArray(String[]::new);
    processes.add(Processes.start(Processes.java(JVM_OPTIONS, main, arguments)
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve(name + ".log").toFile())));
  }

  int taskManagers() throws Exception {
    return client.sendRequest(ClusterOverviewHeaders.getInstance(),
        EmptyMessageParameters.getInstance(), EmptyRequestBody.getInstance()).get()
        .getNumTaskManagersConnected();
  }

  /** Kills a TaskManager that runs a subtask of the vertex, and returns its name. */
  String killHostOf(JobID job, JobVertexID vertex) throws Exception {
    JobVertexMessageParameters parameters = new JobVertexMessageParameters();
    parameters.jobPathParameter.resolve(job);
    parameters.jobVertexIdPathParameter.resolve(vertex);
    String name = client.sendRequest(JobVertexDetailsHeaders.getInstance(), parameters,
        EmptyRequestBody.getInstance()).get().getSubtasks().get(0)
        .getTaskmanagerId();
    Processes.kill(processes.get(Integer.parseInt(name.substring("taskmanager-".length()))));
    return name;
  }

  CheckpointingStatistics checkpoints(JobID job) throws Exception {
    JobMessageParameters parameters = new JobMessageParameters();
    parameters.jobPathParameter.resolve(job);
    return client.sendRequest(CheckpointingStatisticsHeaders.getInstance(), parameters,
        EmptyRequestBody.getInstance()).get();
  }

  @Override
  public void close() {
    client.close();
    processes.forEach(Processes::kill);
  }
}
