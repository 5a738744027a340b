package weir.kafka.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.streams.processor.StateStore;
import weir.kafka.Host;

/** The native memory of 200 stores of all kinds, which together hold five times the budget. */
final class CrowdTrial {
  private static final int STORES = 200;
  private static final int ROUNDS = 20;

  private CrowdTrial() {}

  /** The arguments are a folder, a contender, and the memory. */
  public static void main(String[] arguments) throws IOException {
    Path folder = Paths.get(arguments[0]);
    Contender contender = Contender.valueOf(arguments[1]);
    long memory = Long.parseLong(arguments[2]);
    int entries = (int) (5 * memory / Workload.ENTRY_BYTES / STORES);
    // Beforehand, so that the libraries and the compiled code are not counted.
    run(folder.resolve("warm-up"), contender, memory, Workload.KINDS.size(), entries, () -> {});

    long before = Meter.statusNumber("VmRSS");
    long threadsBefore = Meter.statusNumber("Threads");
    long[] peaks = new long[2];
    Meter meter = new Meter();
    long checksum = run(folder, contender, memory, STORES, entries, () -> {
      peaks[0] = Math.max(peaks[0], Meter.statusNumber("VmRSS") - before);
      peaks[1] = Math.max(peaks[1], Meter.statusNumber("Threads") - threadsBefore);
    });
    Meter.report("cpu", meter.cpuSeconds());
    Meter.report("resident", peaks[0] / 1024.0);
    Meter.report("threads", peaks[1]);
    Meter.report("checksum", checksum);
  }

  private interface Probe {
    void run() throws IOException;
  }

  private static long run(Path folder, Contender contender, long memory, int count, int entries,
      Probe probe) throws IOException {
    Map<Workload, StateStore> stores = new LinkedHashMap<>();
    for (int i = 0; i < count; ++i) {
      Workload work = Workload.of(Workload.KINDS.get(i % Workload.KINDS.size()), entries);
      Host host = contender.host(folder.resolve("task" + i), memory, count);
      stores.put(work, work.open(contender.suppliers(), host));
    }
    for (int round = 0; round < ROUNDS; ++round) {
      for (Map.Entry<Workload, StateStore> store : stores.entrySet()) {
        store.getKey().writeSome(2L * entries / ROUNDS);
        store.getKey().readSome(entries / ROUNDS / 4);
        Host.commit(store.getValue(), round);
        probe.run();
      }
    }
    for (StateStore store : stores.values()) {
      store.close();
      probe.run();
    }
    return stores.keySet().stream().mapToLong(work -> work.checksum).sum();
  }
}
