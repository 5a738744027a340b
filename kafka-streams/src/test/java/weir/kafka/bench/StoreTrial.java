package weir.kafka.bench;

import java.nio.file.Paths;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.StateStore;
import weir.kafka.Host;

/** The writes, reads and updates of one store of bytes, without Streams' layers above it. */
final class StoreTrial {
  private static final int BATCH = 200;

  private final Contender contender;
  private final Workload work;
  private final Supplier<Host> hosts;
  private StateStore store;

  private StoreTrial(Contender contender, Workload work, Supplier<Host> hosts) {
    this.contender = contender;
    this.work = work;
    this.hosts = hosts;
  }

  /** The arguments are a folder, a contender, the memory, a kind, and the live entries. */
  public static void main(String[] arguments) {
    Contender contender = Contender.valueOf(arguments[1]);
    int entries = Integer.parseInt(arguments[4]);
    new StoreTrial(contender, Workload.of(arguments[3], entries),
        () -> contender.host(Paths.get(arguments[0]), Long.parseLong(arguments[2]), 1))
        .run(entries);
  }

  private void run(int entries) {
    long writes = Math.min(8L * entries, 3_000_000);
    long warmUp = Math.min(3L * entries, 800_000);
    open();
    work.fill();
    Meter meter = new Meter();
    work.writeSome(writes);
    save();
    Meter.report("write", meter.cpuSeconds() * 1e9 / writes);

    open();
    work.readSome(BATCH);
    Meter.report("checksum", work.checksum);
    repeat(work::readSome, warmUp);
    meter = new Meter();
    long reads = repeat(work::readSome, writes / 4);
    Meter.report("read", meter.cpuSeconds() * 1e9 / reads);

    repeat(work::updateSome, warmUp / 4);
    meter = new Meter();
    long updates = repeat(work::updateSome, writes / 2);
    save();
    Meter.report("update", meter.cpuSeconds() * 1e9 / updates);
    if (store.persistent()) {
      Meter.report("checksum-of-all", work.checksum);
    }
  }

  private void open() {
    if (store == null || store.persistent()) {
      store = work.open(contender.suppliers(), hosts.get());
    }
  }

  /** Closing makes both stores on disk write out all that they were given. */
  private void save() {
    Host.commit(store, 0);
    if (store.persistent()) {
      store.close();
    }
  }

  /** In memory, a fetch goes through all times of all keys, so there it may stop early. */
  private long repeat(LongConsumer batch, long wanted) {
    Meter meter = new Meter();
    long done = 0;
    for (; done < wanted && (store.persistent() || meter.wallSeconds() < 3); done += BATCH) {
      batch.accept(BATCH);
    }
    return done;
  }
}
