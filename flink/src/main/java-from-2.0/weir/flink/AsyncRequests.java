package weir.flink;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateRequest;
import org.apache.flink.runtime.asyncprocessing.StateRequestType;
import org.apache.flink.runtime.state.v2.internal.InternalPartitionedState;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.function.FunctionWithException;

/**
 * Hands operations to Flink's controller, and runs them when it hands them back.
 *
 * <p>Batches run on the task's thread. A backend has one writer, which the timers need as well, so
 * a second thread would only take turns with the first. The reads of a batch overlap in Weir.
 */
final class AsyncRequests<K> extends Controller<K> {
  private final Keys<K> keys;
  private final Batches batches;
  /** A job's function can fill a batch while another runs. */
  private final Deque<Batch> due = new ArrayDeque<>();
  private boolean running;
  private Throwable failure;

  AsyncRequests(Keys<K> keys, Batches batches) {
    this.keys = keys;
    this.batches = batches;
  }

  private RecordContext<K> context() {
    RecordContext<K> context = currentContext();
    checkState(
        context != null && context.getKey() != null, "Keyed state was used with no key set.");
    return context;
  }

  /** That of the current record. */
  Operation.Sequence sequence() throws IOException {
    RecordContext<K> context = context();
    Operation.Sequence sequence = (Operation.Sequence) context.getExtra();
    if (sequence == null) {
      sequence = new Operation.Sequence(
          request().key(context.getKeyGroup(), context.getKey(), keys.serializer()).scope());
      context.setExtra(sequence);
      keys.count(context.getKey());
    }
    return sequence;
  }

  /** Null if the current record has set none. */
  <N> N namespaceOf(InternalPartitionedState<N> state) {
    return context().getNamespace(state);
  }

  /** Any use of state may change it. */
  Request request() {
    return batches.single();
  }

  /** Makes a function of the job see the current record when a batch calls it. */
  <A> FunctionWithException<A, A, Exception> bind(FunctionWithException<A, A, Exception> function) {
    RecordContext<K> own = context();
    return argument -> {
      RecordContext<K> other = currentContext();
      switchTo(own);
      try {
        return function.apply(argument);
      } finally {
        switchTo(other);
      }
    };
  }

  /** It runs no later than the next operation of its sequence that the controller is given. */
  <T> Operation<T> enqueue(Operation<T> operation) {
    operation.isWaiting = true;
    operation.sequence.waiting.add(operation);
    return operation;
  }

  <T> StateFuture<T> later(State state, Operation<T> operation) {
    return submit(state, enqueue(operation));
  }

  /** Its failure is the caller's, and the backend's only if it is one of native code. */
  <T> T now(State state, Operation<T> operation) throws Exception {
    RecordContext<K> context = context();
    // The controller returns when the record has the key, and may run other records meanwhile.
    handler().handleRequestSync(state, StateRequestType.CUSTOMIZED, null);
    switchTo(context);
    catchUp(operation.sequence);
    batches.runAlone(operation);
    return operation.result;
  }

  @Override
  void executeAlone(StateRequest<?, ?, ?, ?> request) {
    Operation<?> page = (Operation<?>) request.getPayload(); // Flink's iterators send their own.
    if (page != null) {
      catchUp(page.sequence);
    }
    answer(request, page == null ? null : page.result);
  }

  /** Runs what the sequence has waiting, so that a synchronous call does not overtake it. */
  void catchUp(Operation.Sequence sequence) {
    checkHealth();
    if (!running && !sequence.waiting.isEmpty()) {
      List<Operation<?>> operations = new ArrayList<>();
      takeUpTo(sequence.waiting.getLast(), operations);
      run(operations);
      runDueBatches();
    }
  }

  private static void takeUpTo(Operation<?> last, List<Operation<?>> taken) {
    while (last.isWaiting) {
      Operation<?> operation = last.sequence.waiting.remove();
      operation.isWaiting = false;
      taken.add(operation);
    }
  }

  @Override
  CompletableFuture<Void> execute(List<StateRequest<?, ?, ?, ?>> requests) {
    Batch batch = new Batch(requests);
    due.add(batch);
    runDueBatches();
    return batch.done;
  }

  private void runDueBatches() {
    while (!running && !due.isEmpty()) {
      Batch batch = due.remove();
      List<Operation<?>> operations = new ArrayList<>(batch.requests.size());
      batch.requests.forEach(request -> takeUpTo((Operation<?>) request.getPayload(), operations));
      try {
        run(operations);
      } catch (RuntimeException | Error e) {
        // This fails the task even if the job catches what is thrown.
        fail(batch.requests.get(0), "A batch of State V2 failed.", e);
        throw e;
      }
      for (StateRequest<?, ?, ?, ?> request : batch.requests) {
        answer(request, ((Operation<?>) request.getPayload()).result);
      }
      batch.done.complete(null);
    }
  }

  private void run(List<Operation<?>> operations) {
    checkHealth();
    running = true;
    try {
      batches.run(operations);
    } catch (Throwable e) {
      failure = e;
      ExceptionUtils.rethrow(e);
    } finally {
      running = false;
    }
  }

  /** After a batch has failed, the state lacks some of what the job has written. */
  void checkHealth() {
    if (failure != null) {
      throw new FlinkRuntimeException("An earlier request of State V2 has failed.", failure);
    }
  }

  @SuppressWarnings("unchecked")
  private static <T> void answer(StateRequest<?, ?, ?, T> request, Object result) {
    complete(request, (T) result);
  }

  /** No batch is ever under way when the controller asks. */
  @Override
  public boolean fullyLoaded() {
    return false;
  }

  /** There is no thread to stop. */
  @Override
  public void shutdown() {}

  private static final class Batch {
    private final List<StateRequest<?, ?, ?, ?>> requests;
    private final CompletableFuture<Void> done = new CompletableFuture<>();

    Batch(List<StateRequest<?, ?, ?, ?>> requests) {
      this.requests = requests;
    }
  }
}
