package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.asyncprocessing.EpochManager;
import org.apache.flink.runtime.asyncprocessing.RecordContext;
import org.apache.flink.runtime.asyncprocessing.StateExecutionController;
import org.apache.flink.runtime.asyncprocessing.StateExecutor;
import org.apache.flink.runtime.asyncprocessing.declare.DeclarationManager;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.streaming.runtime.tasks.StreamTaskActionExecutor;
import org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Feeds records to a subtask's State V2 through Flink's controller, as an operator does. */
final class AsyncTask implements Closeable {
  final Subtask subtask;
  final AsyncKeyedStateBackend<String> backend;
  final StateExecutionController<String> controller;
  /** What would have failed the task. */
  final List<Throwable> failures = new ArrayList<>();
  private final MailboxExecutorImpl mailbox =
      new MailboxExecutorImpl(new TaskMailboxImpl(), 0, StreamTaskActionExecutor.IMMEDIATE);

  /** A subtask of State V1 gets Flink's adaptor. */
  AsyncTask(Subtask subtask, int batchSize) {
    this(subtask, batchSize, null);
  }

  /** The executor takes the place of the backend's own, unless it is null. */
  @SuppressWarnings("unchecked")
  AsyncTask(Subtask subtask, int batchSize, StateExecutor executor) {
    this.subtask = subtask;
    backend = subtask.async == null
        ? new AsyncKeyedStateBackendAdaptor<>(subtask.backend)
        : subtask.async;
    controller = new StateExecutionController<>(mailbox, (message, cause) -> failures.add(cause),
        executor == null ? backend.createStateExecutor() : executor, new DeclarationManager(),
        EpochManager.ParallelMode.SERIAL_BETWEEN_EPOCH, Subtask.GROUPS, batchSize, 0, 6 * batchSize,
        backend, null);
    backend.setup(controller);
  }

  /** Its default namespace is "n". */
  <S extends State> S state(StateDescriptor<?> descriptor, StateTtlConfig ttl) throws Exception {
    if (ttl.isEnabled()) {
      descriptor.enableTimeToLive(ttl);
    }
    return backend.getOrCreateKeyedState("n", StringSerializer.INSTANCE, descriptor);
  }

  /** The body runs when the earlier records of the key are done. */
  void process(String key, ThrowingRunnable<Exception> body) {
    RecordContext<String> context = controller.buildContext(new Object(), key);
    context.retain();
    controller.setCurrentContext(context);
    controller.syncPointRequestWithCallback(body, false);
    context.release();
    boolean hadMail = true;
    while (hadMail) {
      hadMail = mailbox.tryYield();
    }
  }

  void drain() {
    controller.drainInflightRecords(0);
    assertThat(failures).isEmpty();
  }

  void run(String key, ThrowingRunnable<Exception> body) {
    process(key, body);
    drain();
  }

  <T> T call(String key, SupplierWithException<T, Exception> body) {
    AtomicReference<T> result = new AtomicReference<>();
    run(key, () -> result.set(body.get()));
    return result.get();
  }

  <T> T await(String key, SupplierWithException<StateFuture<T>, Exception> body) {
    AtomicReference<T> result = new AtomicReference<>();
    run(key, () -> body.get().thenAccept(result::set));
    return result.get();
  }

  static <T> StateFuture<List<T>> collect(StateFuture<StateIterator<T>> elements) {
    List<T> all = new ArrayList<>();
    return elements
        .thenCompose(iterator -> iterator.onNext(element -> {
          all.add(element);
        }))
        .thenApply(done -> all);
  }

  /** The kind is "checkpoint" or "native". */
  KeyedStateHandle save(String kind) throws Exception {
    drain();
    return subtask.save(kind);
  }

  @Override
  public void close() throws IOException {
    controller.close();
    subtask.close();
  }
}
