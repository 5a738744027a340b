package weir.flink;

import java.time.Duration;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/** Weir's own options. They may be set for a cluster or for a job. */
public final class WeirOptions {
  public static final ConfigOption<String> LOCAL_DIRECTORIES = ConfigOptions
      .key("state.backend.weir.localdir").stringType().noDefaultValue()
      .withFallbackKeys("state.backend.rocksdb.localdir")
      .withDescription("The directories for working files, separated by ',' or ':'. Backends take "
          + "them in turn. By default it is the TaskManager's working directory.");

  public static final ConfigOption<MemorySize> FIXED_MEMORY = ConfigOptions
      .key("state.backend.weir.memory.fixed-per-slot").memoryType().noDefaultValue()
      .withDescription("The memory of each slot's backends, outside Flink's managed memory. By "
          + "default they have the slot's share of that.");

  public static final ConfigOption<Integer> THREADS = ConfigOptions
      .key("state.backend.weir.threads").intType().noDefaultValue()
      .withDescription("The most threads that write and compact the files of a slot, from 2. By "
          + "default it is one for each core, from 4 to 16.");

  public static final ConfigOption<MemorySize> LOCAL_DISK = ConfigOptions
      .key("state.backend.weir.local-disk").memoryType().noDefaultValue()
      .withDescription("The limit on the working files of each slot. Files of a completed "
          + "checkpoint may then leave the disk. What is written between checkpoints must fit.");

  public static final ConfigOption<Duration> DEADLINE = ConfigOptions
      .key("state.backend.weir.deadline").durationType().defaultValue(Duration.ofMinutes(1))
      .withDescription("How long a read of a checkpoint's file may take over all its tries, and "
          + "how long a write waits for room on the local disk. Then the task fails.");

  public static final ConfigOption<Boolean> DOWNLOAD_FIRST = ConfigOptions
      .key("state.backend.weir.download-first").booleanType().noDefaultValue()
      .withDescription("Whether a restore gets all its files before it serves. By default it does "
          + "so only if that is quick, because they are small or can be hard-linked.");

  private WeirOptions() {}
}
