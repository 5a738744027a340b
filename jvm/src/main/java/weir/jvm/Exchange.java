package weir.jvm;

import java.nio.ByteBuffer;

/**
 * One thread's requests to a backend, and their replies. A request is a key, a namespace, a map key
 * and a payload, back to back. The engine moves the bytes itself, as it may have faster ways than
 * those of a ByteBuffer.
 *
 * @param <R> the form in which the engine reads a reply
 */
public abstract class Exchange<R> {
  protected int group;
  protected int keyEnd;
  protected int namespaceEnd;
  protected int mapKeyEnd;

  private final NativeBackend backend;

  protected Exchange(NativeBackend backend) {
    this.backend = backend;
  }

  /** It is freed with the backend, so only the abstract methods may read or write it. */
  protected final ByteBuffer memory() {
    return backend.memory.duplicate();
  }

  /** The number is a timer's time, or the most entries to scan. Null if there is no reply. */
  protected final R execute(Verb verb, int state, long number, int requestSize) {
    return backend.execute(verb, state, number, this, requestSize);
  }

  /** Copies the request to the start of the memory. */
  protected abstract void writeRequest(int size);

  /** An array that starts with the request, which does not fit the memory. */
  protected abstract byte[] largeRequest();

  /** Copies the reply out of the memory. */
  protected abstract R readReply(int offset, int size);

  protected abstract R readLargeReply(byte[] reply);
}
