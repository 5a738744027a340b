package weir.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.asyncprocessing.AsyncRequestContainer;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateExecutionController;
import org.apache.flink.runtime.asyncprocessing.StateExecutor;
import org.apache.flink.runtime.asyncprocessing.StateRequest;
import org.apache.flink.runtime.asyncprocessing.StateRequestHandler;
import org.apache.flink.runtime.asyncprocessing.StateRequestType;

/** The calls to and from Flink's controller of State V2, as they are from 2.1 on. */
abstract class Controller<K> implements StateExecutor {
  private StateExecutionController<K> controller;

  abstract CompletableFuture<Void> execute(List<StateRequest<?, ?, ?, ?>> batch);

  abstract void executeAlone(StateRequest<?, ?, ?, ?> request);

  @SuppressWarnings("unchecked")
  final void setup(StateRequestHandler handler) {
    controller = (StateExecutionController<K>) handler;
  }

  final StateRequestHandler handler() {
    return controller;
  }

  final RecordContext<K> currentContext() {
    return controller.getCurrentContext();
  }

  final void switchTo(RecordContext<K> context) {
    controller.setCurrentContext(context);
  }

  final <T> StateFuture<T> submit(State state, Object payload) {
    return controller.handleRequest(state, StateRequestType.CUSTOMIZED, payload);
  }

  static <T> void complete(StateRequest<?, ?, ?, T> request, T result) {
    request.getFuture().complete(result);
  }

  static void fail(StateRequest<?, ?, ?, ?> request, String message, Throwable cause) {
    request.getFuture().completeExceptionally(message, cause);
  }

  @Override
  public final AsyncRequestContainer<StateRequest<?, ?, ?, ?>> createRequestContainer() {
    return new Batch();
  }

  @Override
  public final CompletableFuture<Void> executeBatchRequests(
      AsyncRequestContainer<StateRequest<?, ?, ?, ?>> batch) {
    return execute(((Batch) batch).requests);
  }

  @Override
  public final void executeRequestSync(StateRequest<?, ?, ?, ?> request) {
    executeAlone(request);
  }

  private static final class Batch implements AsyncRequestContainer<StateRequest<?, ?, ?, ?>> {
    private final List<StateRequest<?, ?, ?, ?>> requests = new ArrayList<>();

    @Override
    public void offer(StateRequest<?, ?, ?, ?> request) {
      requests.add(request);
    }

    @Override
    public boolean isEmpty() {
      return requests.isEmpty();
    }
  }
}
