package weir.kafka;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import weir.jvm.Handle;

/**
 * A store's entries. Its owner holds one lock around all calls and around closing, so that a call
 * pays for no second monitor.
 */
final class NativeStore extends Handle {
  /** In the order of the function counts in kafka-streams/native/store_jni.cc. */
  enum Count {
    UNCHANGED, MEMORY_READS, DISK_READS, MEMORY_BYTES, DISK_BYTES, REMOTE_BYTES, BYTES_WRITTEN,
    STALLS
  }

  private static final int USUAL_BYTES = 16 << 10;
  /** After so many calls that the usual memory would have served, a larger one is given back. */
  private static final int SMALL_CALLS_TO_SHRINK = 256;
  private static final ByteBuffer NO_MEMORY = ByteBuffer.allocate(0);

  private final Natives natives;
  private ByteBuffer memory;
  private int smallCalls;

  private NativeStore(Natives natives, long address) {
    super(address);
    this.natives = natives;
    memory = natives.memory(address, USUAL_BYTES);
  }

  /** With a null snapshot it starts empty. */
  static NativeStore open(
      Natives natives, Layout layout, Path directory, Budget budget, Snapshot snapshot) {
    byte[] path = Natives.utf8(directory);
    byte[] name = Natives.utf8(layout.name);
    long source = snapshot == null ? 0 : snapshot.lend();
    if (layout.kind != Layout.Kind.KEY_VALUE) {
      return new NativeStore(natives, natives.openTimed(path, name, budget.lend(), source,
          layout.segment, layout.hasRanks(), layout.hasTimeIndex));
    }
    long sampled = snapshot == null ? 0 : snapshot.description.number(Description.SAMPLED_KEYS, 0);
    return new NativeStore(
        natives, natives.openKeyValues(path, name, budget.lend(), source, sampled));
  }

  byte[] get(byte[] key) {
    send(key, null, null);
    return value(natives.get(address(), key.length));
  }

  /** A null value removes the key. */
  void put(byte[] key, byte[] value) {
    send(key, value, null);
    natives.put(address(), key.length, sizeOf(value));
  }

  /** From {@code from} up to, but not including, {@code to}, which may be null. */
  Page scan(byte[] from, byte[] to, boolean backwards, int limit) {
    send(from, to, null);
    return page(natives.scan(address(), from.length, sizeOf(to), backwards, limit), false);
  }

  long estimateCount() {
    return natives.estimateCount(address());
  }

  byte[] get(byte[] key, long time, long rank) {
    send(key, null, null);
    return value(natives.getTimed(address(), key.length, time, rank));
  }

  void put(byte[] key, long time, long rank, byte[] value) {
    send(key, value, null);
    natives.putTimed(address(), key.length, sizeOf(value), time, rank);
  }

  void expireBefore(long time) {
    natives.expireBefore(address(), time);
  }

  Page scan(TimedQuery query, int limit) {
    Entry after = query.after;
    byte[] afterKey = after == null ? null : after.key;
    send(query.firstKey, query.lastKey, afterKey);
    return page(natives.scanTimed(address(), sizeOf(query.firstKey), sizeOf(query.lastKey),
        sizeOf(afterKey), query.earliest, query.latest, query.highestRank,
        after == null ? 0 : after.time, after == null ? 0 : after.rank, query.byTime,
        query.backwards, limit), true);
  }

  long count(Count count) {
    return ByteBuffer.wrap(natives.counts(address())).getLong(count.ordinal() * Long.BYTES);
  }

  /** Takes constant time. */
  Cut cut(Description description) {
    description.setNumber(Description.SAMPLED_KEYS, natives.sampledKeys(address()));
    return new Cut(natives, natives.cut(address(), Natives.utf8(description)));
  }

  private static int sizeOf(byte[] part) {
    return part == null ? -1 : part.length;
  }

  private void send(byte[] first, byte[] second, byte[] third) {
    long store = address();
    int size = Math.toIntExact(lengthOf(first) + lengthOf(second) + lengthOf(third));
    if (size > USUAL_BYTES) {
      smallCalls = 0;
    }
    if (size > memory.capacity() || memory == NO_MEMORY) {
      replaceMemory(store, Math.max(size, USUAL_BYTES));
    } else if (memory.capacity() > USUAL_BYTES && ++smallCalls > SMALL_CALLS_TO_SHRINK) {
      replaceMemory(store, USUAL_BYTES);
    }
    memory.clear();
    append(first);
    append(second);
    append(third);
  }

  private static long lengthOf(byte[] part) {
    return part == null ? 0 : part.length;
  }

  private void append(byte[] part) {
    if (part != null) {
      memory.put(part);
    }
  }

  private void replaceMemory(long store, int size) {
    memory = NO_MEMORY; // If the call fails, the former one may be gone.
    memory = natives.memory(store, size);
  }

  private ByteBuffer reply(int size) {
    if (size > USUAL_BYTES) {
      smallCalls = 0;
    }
    if (size > memory.capacity()) {
      replaceMemory(address(), size);
    }
    return memory.clear();
  }

  private byte[] value(int size) {
    return size < 0 ? null : take(reply(size), size);
  }

  private Page page(int size, boolean isTimed) {
    ByteBuffer in = reply(size);
    List<Entry> entries = new ArrayList<>();
    while (in.position() < size - Short.BYTES) {
      byte[] key = take(in, in.getInt());
      long time = isTimed ? in.getLong() : 0;
      long rank = isTimed ? in.getLong() : 0;
      entries.add(new Entry(key, time, rank, take(in, in.getInt())));
    }
    return new Page(entries, in.getShort() == 0);
  }

  private static byte[] take(ByteBuffer in, int size) {
    byte[] bytes = new byte[size];
    in.get(bytes);
    return bytes;
  }

  @Override
  protected void free(long store) {
    natives.freeStore(store);
  }
}
