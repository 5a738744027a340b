package weir.flink;

import java.io.IOException;
import java.util.Collection;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import weir.jvm.Scan;

/** The methods that read a whole queue. Running jobs call none of them. */
abstract class ScannedQueue<T> implements KeyGroupedInternalPriorityQueue<T> {
  private final Supplier<Scan> scans;

  ScannedQueue(Supplier<Scan> scans) {
    this.scans = scans;
  }

  abstract T decode(Scan.Entry entry) throws IOException;

  @Override
  public final void addAll(Collection<? extends T> elements) {
    if (elements != null) {
      elements.forEach(this::add);
    }
  }

  @Override
  public final int size() {
    return Math.toIntExact(iterator().stream().count());
  }

  @Override
  public final ScanIterator<T> iterator() {
    return new ScanIterator<>(scans.get(), this::decode);
  }

  @Override
  public final Set<T> getSubsetForKeyGroup(int group) {
    return new ScanIterator<T>(scans.get(), entry -> entry.group == group ? decode(entry) : null)
        .stream()
        .collect(Collectors.toSet());
  }
}
