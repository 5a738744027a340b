package weir.flink;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ListDelimitedSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import weir.jvm.Verb;

final class WeirListState<K, N, E> extends WeirState<K, N, List<E>>
    implements InternalListState<K, N, E> {
  static final String NULL_ELEMENT = "A ListState cannot hold null.";

  private final TypeSerializer<E> elementSerializer;

  WeirListState(Keys<K> keys, OpenState state) {
    super(keys, state);
    elementSerializer = ((ListSerializer<E>) serializer).getElementSerializer();
  }

  @Override
  public Iterable<E> get() throws IOException {
    return getInternal();
  }

  @Override
  public List<E> getInternal() throws IOException {
    return read(request(), elementSerializer);
  }

  private List<E> read(Request request, TypeSerializer<E> ofElement) throws IOException {
    DataInputDeserializer reply = request.send(Verb.GET, id);
    return reply == null ? null : Pieces.readAll(reply, ofElement);
  }

  @Override
  public void add(E element) throws IOException {
    Request request = request();
    Pieces.write(admit(checkNotNull(element, NULL_ELEMENT)), elementSerializer, request.payload());
    request.send(Verb.ADD, id);
  }

  @Override
  public void addAll(List<E> elements) throws IOException {
    write(Verb.ADD, elements);
  }

  @Override
  public void update(List<E> elements) throws IOException {
    write(Verb.PUT, elements);
  }

  @Override
  public void updateInternal(List<E> elements) throws IOException {
    write(Verb.PUT, elements);
  }

  private void write(Verb verb, List<E> elements) throws IOException {
    Request request = request();
    DataOutputSerializer payload = request.payload();
    for (E element : checkNotNull(elements, "The list of elements is null.")) {
      Pieces.write(admit(checkNotNull(element, NULL_ELEMENT)), elementSerializer, payload);
    }
    request.send(verb, id);
  }

  @Override
  public void mergeNamespaces(N target, Collection<N> sources) throws IOException {
    if (sources == null || sources.isEmpty()) {
      return;
    }
    Request request = requestIn(target);
    DataOutputSerializer payload = request.payload();
    for (N source : sources) {
      Pieces.write(source, namespaceSerializer, payload);
    }
    request.send(Verb.MERGE, id);
  }

  @Override
  byte[] query(Request request, TypeSerializer<List<E>> ownSerializer) throws IOException {
    TypeSerializer<E> ofElement = ((ListSerializer<E>) ownSerializer).getElementSerializer();
    List<E> elements = read(request, ofElement);
    return elements == null
        ? null
        : new ListDelimitedSerializer().serializeList(elements, ofElement);
  }
}
