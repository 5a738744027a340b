package weir.flink;

import static org.apache.flink.util.Preconditions.checkState;

import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;

/** Goes through a map from one of its pages on, and yields a T for each entry. */
final class MapIterator<M, V, T> implements Iterator<T> {
  private final Function<Map.Entry<M, V>, T> part;
  private MapPages<M, V>.Page page;
  private int position;
  private MapPages<M, V>.Entry removable;

  MapIterator(MapPages<M, V>.Page first, Function<Map.Entry<M, V>, T> part) {
    page = first;
    this.part = part;
  }

  @Override
  public boolean hasNext() {
    if (position == page.entries.size() && page.nextKey != null) {
      page = page.next();
      position = 0;
    }
    return position < page.entries.size();
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    removable = page.entries.get(position++);
    return part.apply(removable);
  }

  @Override
  public void remove() {
    checkState(removable != null, "remove() must follow next().");
    removable.remove();
    removable = null;
  }
}
