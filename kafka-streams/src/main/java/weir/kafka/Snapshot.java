package weir.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import weir.jvm.Handle;

/** A complete snapshot of a store. */
final class Snapshot extends Handle {
  final String uri;
  final Description description;
  private final Natives natives;

  /** If it fails, it frees the address. */
  Snapshot(Natives natives, long address, String storeName) {
    super(address);
    this.natives = natives;
    try {
      uri = new String(natives.snapshotUri(address), UTF_8);
      description =
          new Description(new String(natives.description(address, Natives.utf8(storeName)), UTF_8));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** A root that is emptied gives its ids again. */
  String identity() {
    return uri + "@" + description.number(Description.CURRENT_AT, 0);
  }

  /** Valid until it is closed. */
  synchronized long lend() {
    return address();
  }

  @Override
  protected void free(long snapshot) {
    natives.freeSnapshot(snapshot);
  }
}
