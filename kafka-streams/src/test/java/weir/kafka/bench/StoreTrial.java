package weir.kafka.bench;

import java.nio.file.Path;
import java.nio.file.Paths;
import org.apache.kafka.streams.processor.StateStore;
import weir.kafka.Host;

/** The writes and reads of one store of bytes, without Streams' layers above it. */
final class StoreTrial {
  private static final int BATCH = 200;

  private StoreTrial() {}

  /** The arguments are a folder, a contender, the memory, a kind, and the live entries. */
  public static void main(String[] arguments) {
    Path folder = Paths.get(arguments[0]);
    Contender contender = Contender.valueOf(arguments[1]);
    long memory = Long.parseLong(arguments[2]);
    int entries = Integer.parseInt(arguments[4]);
    Workload work = Workload.of(arguments[3], entries);
    StateStore store = work.open(contender.suppliers(), contender.host(folder, memory));
    work.fill();

    long writes = 2L * Math.max(entries, Math.min(4 * entries, 2_000_000));
    Meter meter = new Meter();
    work.writeSome(writes);
    // Closing makes both save all that they were given.
    Host.commit(store, writes);
    if (store.persistent()) {
      store.close();
    }
    Meter.report("write", meter.cpuSeconds() * 1e9 / writes);

    if (store.persistent()) {
      store = work.open(contender.suppliers(), contender.host(folder, memory));
    }
    work.writeSome(entries / 100);
    work.readSome(BATCH);
    Meter.report("checksum", work.checksum);
    read(work, Math.min(3L * entries, 1_500_000), contender);
    meter = new Meter();
    long reads = read(work, writes / 5, contender);
    Meter.report("read", meter.cpuSeconds() * 1e9 / reads);
    if (store.persistent()) {
      Meter.report("checksum-of-all", work.checksum);
    }
    store.close();
  }

  /** In memory, a fetch goes through all times of all keys, so there it may stop early. */
  private static long read(Workload work, long wanted, Contender contender) {
    Meter meter = new Meter();
    long reads = 0;
    for (; reads < wanted && (contender != Contender.MEMORY || meter.wallSeconds() < 3);
        reads += BATCH) {
      work.readSome(BATCH);
    }
    return reads;
  }
}
