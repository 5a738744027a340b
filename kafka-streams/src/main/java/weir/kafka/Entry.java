package weir.kafka;

/** An entry as native code has it. Only those of windows and sessions have a time and a rank. */
final class Entry {
  final byte[] key;
  final long time;
  final long rank;
  final byte[] value;

  Entry(byte[] key, long time, long rank, byte[] value) {
    this.key = key;
    this.time = time;
    this.rank = rank;
    this.value = value;
  }
}
