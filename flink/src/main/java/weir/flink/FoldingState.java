package weir.flink;

import java.io.IOException;
import java.util.Collection;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.internal.InternalMergingState;

/** A state that folds inputs I into an accumulator A, and yields an O. */
abstract class FoldingState<K, N, I, A, O> extends SingleValueState<K, N, A>
    implements InternalMergingState<K, N, I, A, O> {
  FoldingState(Keys<K> keys, int id, RegisteredKeyValueStateBackendMetaInfo<N, A> meta) {
    super(keys, id, meta);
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

  /** Merges in the order of the heap backend, which shows if the function is not commutative. */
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
      Request request = requestIn(target);
      A present = read(request);
      write(request, present == null ? merged : merge(present, merged));
    }
  }
}
