package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.state.StateFutureUtils;
import org.apache.flink.runtime.asyncprocessing.AbstractStateIterator;
import org.apache.flink.runtime.asyncprocessing.StateRequestType;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;
import weir.jvm.Verb;

/** What all kinds of State V2 have in common. Each call is an operation, for now or for later. */
abstract class AsyncState<K, N, V> implements InternalKeyedState<K, N, V> {
  /** What a state is made from. */
  static final class Setup<K, N> {
    private final AsyncRequests<K> requests;
    private final N defaultNamespace;
    final WeirState<K, N, ?> opened;
    final Lifetime lifetime;

    Setup(AsyncRequests<K> requests, N defaultNamespace, WeirState<K, N, ?> opened,
        Lifetime lifetime) {
      this.requests = requests;
      this.defaultNamespace = defaultNamespace;
      this.opened = opened;
      this.lifetime = lifetime;
    }
  }

  /** Serializes a call. */
  interface Draft<T> extends SupplierWithException<T, IOException> {}

  final AsyncRequests<K> requests;
  final int id;
  final TypeSerializer<N> namespaceSerializer;
  final Lifetime lifetime;
  private final N defaultNamespace;

  AsyncState(Setup<K, N> setup) {
    requests = setup.requests;
    id = setup.opened.id;
    namespaceSerializer = setup.opened.namespaceSerializer;
    lifetime = setup.lifetime;
    defaultNamespace = setup.defaultNamespace;
  }

  /** A request for the current record's key and namespace. */
  final Request request() throws IOException {
    N namespace = requests.namespaceOf(this);
    return requestIn(namespace == null ? defaultNamespace : namespace);
  }

  final Request requestIn(N namespace) throws IOException {
    return requests.sequence().key.enterKey(requests.request())
        .namespace(namespace, namespaceSerializer);
  }

  /** For an answer to write to the entry that it has read. */
  final Request requestAt(Request.Copy address) throws IOException {
    return address.enterAddress(requests.request());
  }

  final Operation<Void> write(Request request, Verb verb) throws IOException {
    return new Operation<>(
        requests.sequence(), request.copy(), verb, id, 0, false, (reply, address) -> null);
  }

  /** Under a TTL, the answer may remove or renew what it finds. */
  final <T> Operation<T> read(Request request, Operation.Answer<T> answer) throws IOException {
    return new Operation<>(
        requests.sequence(), request.copy(), Verb.GET, id, 0, lifetime.isLimited(), answer);
  }

  final <T> StateFuture<T> later(Draft<Operation<T>> draft) {
    return requests.later(this, make(draft));
  }

  final <T> T now(Draft<Operation<T>> draft) {
    try {
      return requests.now(this, draft.get());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
      return null;
    }
  }

  final StateFuture<Void> allLater(Draft<List<Operation<Void>>> draft) {
    List<Operation<Void>> operations = make(draft);
    if (operations.isEmpty()) {
      return StateFutureUtils.completedVoidFuture();
    }
    int last = operations.size() - 1;
    operations.subList(0, last).forEach(requests::enqueue);
    return requests.later(this, operations.get(last));
  }

  final void allNow(Draft<List<Operation<Void>>> draft) {
    make(draft).forEach(operation -> now(() -> operation));
  }

  static <T> T make(Draft<T> draft) {
    try {
      return draft.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Goes through the elements, and then those that {@code more} loads, unless that is null. */
  final <T> StateIterator<T> iterate(
      Collection<T> elements, Supplier<Operation<StateIterator<T>>> more) {
    return new AbstractStateIterator<>(
        this, StateRequestType.CUSTOMIZED, requests.handler(), elements) {
      @Override
      public boolean hasNextLoading() {
        return more != null;
      }

      @Override
      protected Object nextPayloadForContinuousLoading() {
        return requests.enqueue(more.get());
      }
    };
  }

  @Override
  public final void setCurrentNamespace(N namespace) {
    requests.handler().setCurrentNamespaceForState(this, namespace);
  }

  @Override
  public final StateFuture<Void> asyncClear() {
    return later(() -> write(request(), Verb.CLEAR));
  }

  @Override
  public final void clear() {
    now(() -> write(request(), Verb.CLEAR));
  }
}
