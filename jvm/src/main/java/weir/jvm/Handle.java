package weir.jvm;

import java.io.Closeable;
import java.util.function.LongConsumer;

/**
 * Owns an object in C++. Subclasses use it only while they hold the monitor, so any thread may
 * close it at any time, and later use is an exception rather than a crash.
 */
public abstract class Handle implements Closeable {
  private final Object signalling = new Object();
  private long address;

  protected Handle(long address) {
    this.address = address;
  }

  protected abstract void free(long object);

  protected final long address() {
    if (address == 0) {
      throw new IllegalStateException("Weir's " + getClass().getSimpleName() + " is closed.");
    }
    return address;
  }

  protected final synchronized boolean isClosed() {
    return address == 0;
  }

  /** For a brief, thread-safe call that must not wait for the monitor. Not once it is closed. */
  protected final void signal(LongConsumer call) {
    synchronized (signalling) {
      if (address != 0) {
        call.accept(address);
      }
    }
  }

  @Override
  public final synchronized void close() {
    long object = address;
    synchronized (signalling) {
      address = 0;
    }
    if (object != 0) {
      free(object);
    }
  }
}
