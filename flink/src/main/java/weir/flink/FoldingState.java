package weir.flink;

import java.io.IOException;
import java.util.Collection;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.util.function.FunctionWithException;
import weir.jvm.Verb;

/** A state that folds inputs I into an accumulator A, and yields an O. */
abstract class FoldingState<K, N, I, A, O> extends SingleValueState<K, N, A>
    implements InternalMergingState<K, N, I, A, O> {
  /** For {@link #fold}, which may nest. */
  private Request idle;

  FoldingState(Keys<K> keys, OpenState state) {
    super(keys, state);
  }

  abstract A merge(A first, A second) throws Exception;

  @Override
  public final A getInternal() throws IOException {
    return read(request());
  }

  @Override
  public final void updateInternal(A accumulator) throws IOException {
    write(request(), accumulator);
  }

  /**
   * Replaces the accumulator at the request's key and namespace. The job's function may use any
   * state, and so leave the request elsewhere.
   */
  final <X extends Exception> void fold(Request request, FunctionWithException<A, A, X> function)
      throws IOException, X {
    Request own = idle == null ? keys.newRequest() : idle;
    idle = null;
    own.scopeOf(request);
    write(own, function.apply(read(own)));
    idle = own;
  }

  /** Merges in the order of the RocksDB backend, which shows if the function is not commutative. */
  @Override
  public final void mergeNamespaces(N target, Collection<N> sources) throws Exception {
    if (sources == null) {
      return;
    }
    A merged = null;
    for (N source : sources) {
      Request request = requestIn(source);
      A part = read(request);
      if (part != null) {
        request.send(Verb.CLEAR, id);
        merged = merged == null ? part : merge(merged, part);
      }
    }
    if (merged != null) {
      A all = merged;
      fold(requestIn(target), present -> present == null ? all : merge(all, present));
    }
  }
}
