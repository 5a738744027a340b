package weir.kafka;

import weir.jvm.Handle;

/** A store's entries and description at one moment. */
final class Cut extends Handle {
  private final Natives natives;

  Cut(Natives natives, long address) {
    super(address);
    this.natives = natives;
  }

  synchronized Cut copy() {
    return new Cut(natives, natives.copyCut(address()));
  }

  /** Valid until it is closed. */
  synchronized long lend() {
    return address();
  }

  @Override
  protected void free(long cut) {
    natives.freeCut(cut);
  }
}
