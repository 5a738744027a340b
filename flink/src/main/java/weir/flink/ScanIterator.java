package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.util.CloseableIterator;
import weir.jvm.Scan;

/** Turns a scan into objects. It closes the scan at its end. */
final class ScanIterator<T> implements CloseableIterator<T> {
  /** Returns null to leave an entry out. */
  interface Decoder<T> {
    T decode(Scan.Entry entry) throws IOException;
  }

  private final Scan scan;
  private final Decoder<T> decoder;
  private T next;
  private boolean ended;

  ScanIterator(Scan scan, Decoder<T> decoder) {
    this.scan = scan;
    this.decoder = decoder;
  }

  @Override
  public boolean hasNext() {
    try {
      while (next == null && !ended) {
        Scan.Entry entry = scan.next();
        if (entry == null) {
          close();
        } else {
          next = decoder.decode(entry);
        }
      }
      return next != null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    T result = next;
    next = null;
    return result;
  }

  @Override
  public void close() {
    ended = true;
    scan.close();
  }

  Stream<T> stream() {
    Spliterator<T> items = Spliterators.spliteratorUnknownSize(this, Spliterator.ORDERED);
    return StreamSupport.stream(items, false).onClose(this::close);
  }
}
