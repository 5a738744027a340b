package weir.flink;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.v2.internal.InternalListState;
import weir.jvm.Verb;

final class AsyncListState<K, N, E> extends AsyncState<K, N, E>
    implements InternalListState<K, N, E> {
  private final TypeSerializer<Object> ofElement;

  @SuppressWarnings("unchecked")
  AsyncListState(Setup<K, N> setup) {
    super(setup);
    ofElement = ((ListSerializer<Object>) setup.opened.serializer).getElementSerializer();
  }

  @Override
  public StateFuture<StateIterator<E>> asyncGet() {
    return later(() -> read(request(), (reply, list) -> iterate(elementsIn(reply, list), null)));
  }

  /** Null if the list is empty, as Flink's interface demands. */
  @Override
  public Iterable<E> get() {
    List<E> elements = now(() -> read(request(), this::elementsIn));
    return elements.isEmpty() ? null : elements;
  }

  @SuppressWarnings("unchecked")
  private List<E> elementsIn(DataInputDeserializer reply, Request.Copy list) throws IOException {
    List<Object> all = reply == null ? List.of() : Pieces.readAll(reply, ofElement);
    if (!lifetime.isLimited()) {
      return (List<E>) all;
    }
    List<E> shown = new ArrayList<>(all.size());
    List<Object> allLeft = new ArrayList<>(all.size());
    boolean changed = false;
    for (Object stored : all) {
      Object left = lifetime.afterRead(stored);
      changed |= left != stored;
      addUnlessNull(left, allLeft);
      addUnlessNull(lifetime.shown(stored, left), shown);
    }
    if (changed) {
      Request request = requestAt(list);
      DataOutputSerializer payload = request.payload();
      for (Object left : allLeft) {
        Pieces.write(left, ofElement, payload);
      }
      request.send(Verb.PUT, id);
    }
    return shown;
  }

  private static <T> void addUnlessNull(T element, List<T> list) {
    if (element != null) {
      list.add(element);
    }
  }

  @Override
  public StateFuture<Void> asyncAdd(E element) {
    return asyncAddAll(Collections.singletonList(element));
  }

  @Override
  public void add(E element) {
    addAll(Collections.singletonList(element));
  }

  @Override
  public StateFuture<Void> asyncAddAll(List<E> elements) {
    return later(() -> store(Verb.ADD, elements));
  }

  @Override
  public void addAll(List<E> elements) {
    now(() -> store(Verb.ADD, elements));
  }

  @Override
  public StateFuture<Void> asyncUpdate(List<E> elements) {
    return later(() -> store(Verb.PUT, elements));
  }

  @Override
  public void update(List<E> elements) {
    now(() -> store(Verb.PUT, elements));
  }

  private Operation<Void> store(Verb verb, List<E> elements) throws IOException {
    Request request = request();
    DataOutputSerializer payload = request.payload();
    for (E element : checkNotNull(elements, "The list of elements is null.")) {
      checkNotNull(element, WeirListState.NULL_ELEMENT);
      Pieces.write(lifetime.stored(element), ofElement, payload);
    }
    return write(request, verb);
  }

  @Override
  public StateFuture<Void> asyncMergeNamespaces(N target, Collection<N> sources) {
    return allLater(() -> merges(target, sources));
  }

  @Override
  public void mergeNamespaces(N target, Collection<N> sources) {
    allNow(() -> merges(target, sources));
  }

  private List<Operation<Void>> merges(N target, Collection<N> sources) throws IOException {
    if (sources == null || sources.isEmpty()) {
      return List.of();
    }
    Request request = requestIn(target);
    DataOutputSerializer payload = request.payload();
    for (N source : sources) {
      if (source != null) {
        Pieces.write(source, namespaceSerializer, payload);
      }
    }
    return List.of(write(request, Verb.MERGE));
  }
}
