package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingConsumer;

/** Moves files to and from Flink's storage. Closing the registry breaks off what is under way. */
final class Transfers {
  static final int THREADS = Math.max(8, Runtime.getRuntime().availableProcessors());
  private static final int BUFFER_BYTES = 256 << 10;

  /**
   * For the whole process. With no thread free, the caller moves the file itself, so that no
   * checkpoint or cancellation waits for the transfers of another.
   */
  private static final Executor POOL = new ThreadPoolExecutor(0, THREADS, 5, TimeUnit.SECONDS,
      new SynchronousQueue<>(), new ExecutorThreadFactory("weir-transfer"),
      new ThreadPoolExecutor.CallerRunsPolicy());

  private Transfers() {}

  /**
   * Runs the action in parallel until it fails, and leaves none running in the end. An interrupt
   * is passed on, as only that ends a call that is still opening its stream.
   */
  static <T> void forEach(Collection<T> items, ThrowingConsumer<T, Exception> action)
      throws Exception {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Set<Thread> workers = ConcurrentHashMap.newKeySet();
    List<CompletableFuture<Void>> started = new ArrayList<>(items.size());
    try {
      for (T item : items) {
        if (failure.get() != null) {
          break;
        }
        started.add(CompletableFuture.runAsync(() -> {
          try {
            workers.add(Thread.currentThread());
            action.accept(item);
          } catch (Throwable e) {
            failure.compareAndSet(null, e);
          } finally {
            synchronized (workers) {
              workers.remove(Thread.currentThread());
            }
          }
        }, POOL));
      }
    } finally {
      await(CompletableFuture.allOf(started.toArray(new CompletableFuture<?>[0])), workers);
    }
    if (failure.get() != null) {
      ExceptionUtils.rethrowException(failure.get());
    }
  }

  /** The pool clears the interrupt of a thread before it gives that other work. */
  private static void await(CompletableFuture<Void> all, Set<Thread> workers)
      throws ExecutionException {
    boolean interrupted = false;
    while (!all.isDone()) {
      try {
        all.get();
      } catch (InterruptedException e) {
        interrupted = true;
        synchronized (workers) {
          workers.forEach(Thread::interrupt);
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  static StreamStateHandle upload(InputStream source, CheckpointStreamFactory storage,
      CheckpointedStateScope scope, CloseableRegistry registry) throws IOException {
    try (CheckpointStateOutputStream out = storage.createCheckpointStateOutputStream(scope)) {
      registry.registerCloseable(out);
      try {
        copy(source, out);
        return out.closeAndGetHandle();
      } finally {
        registry.unregisterCloseable(out);
      }
    }
  }

  /** Links the file if it is on the target's file system. Else it downloads it, and is false. */
  static boolean fetch(StreamStateHandle source, Path target, CloseableRegistry registry)
      throws IOException {
    if (link(source, target)) {
      return true;
    }
    try (OutputStream out = Files.newOutputStream(target, StandardOpenOption.CREATE_NEW)) {
      download(source, out, registry);
    }
    return false;
  }

  static void download(StreamStateHandle source, OutputStream target, CloseableRegistry registry)
      throws IOException {
    try (InputStream in = source.openInputStream()) {
      registry.registerCloseable(in);
      try {
        copy(in, target);
      } finally {
        registry.unregisterCloseable(in);
      }
    }
  }

  private static void copy(InputStream in, OutputStream out) throws IOException {
    IOUtils.copyBytes(in, out, BUFFER_BYTES, false);
  }

  /** False if it had to copy. */
  static boolean linkOrCopy(Path from, Path to) throws IOException {
    boolean isLinked = link(from, to);
    if (!isLinked) {
      Files.copy(from, to);
    }
    return isLinked;
  }

  static Optional<Path> localPathOf(StreamStateHandle handle) {
    if (!(handle instanceof FileStateHandle)) {
      return Optional.empty();
    }
    URI uri = ((FileStateHandle) handle).getFilePath().toUri();
    return "file".equals(uri.getScheme())
        ? Optional.of(Paths.get(uri.getPath()))
        : Optional.empty();
  }

  static boolean link(StreamStateHandle source, Path target) {
    Optional<Path> path = localPathOf(source);
    return path.isPresent() && link(path.get(), target);
  }

  /** Tables and value files never change, so a hard link is as good as a copy. */
  private static boolean link(Path from, Path to) {
    try {
      Files.createLink(to, from.toRealPath());
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      return false;
    }
  }
}
