package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;

/** Moves files to and from Flink's storage. Closing the registry breaks off what is under way. */
final class Transfers {
  private static final int THREADS = 4;
  private static final int BUFFER_BYTES = 256 << 10;

  private Transfers() {}

  /** Runs the action on several threads, and leaves none running when it returns or throws. */
  static <T> void forEach(Collection<T> items, ThrowingConsumer<T, Exception> action)
      throws Exception {
    Queue<T> waiting = new ConcurrentLinkedQueue<>(items);
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Runnable work = () -> {
      try {
        for (T item = waiting.poll(); item != null; item = waiting.poll()) {
          action.accept(item);
        }
      } catch (Throwable e) {
        failure.compareAndSet(null, e);
        waiting.clear();
      }
    };
    List<CompletableFuture<Void>> helpers = new ArrayList<>();
    try {
      while (helpers.size() + 1 < Math.min(THREADS, items.size())) {
        helpers.add(CompletableFuture.runAsync(work, Transfers::startThread));
      }
      work.run();
    } finally {
      helpers.forEach(CompletableFuture::join);
    }
    if (failure.get() != null) {
      ExceptionUtils.rethrowException(failure.get());
    }
  }

  private static void startThread(Runnable work) {
    Thread thread = new Thread(work, "weir-transfer");
    thread.setDaemon(true);
    thread.start();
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

  /** Links the file if it is on the target's file system, and else downloads it. */
  static void fetch(StreamStateHandle source, Path target, CloseableRegistry registry)
      throws IOException {
    if (source instanceof FileStateHandle) {
      URI uri = ((FileStateHandle) source).getFilePath().toUri();
      if ("file".equals(uri.getScheme()) && link(Paths.get(uri.getPath()), target)) {
        return;
      }
    }
    try (OutputStream out = Files.newOutputStream(target)) {
      download(source, out, registry);
    }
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

  static void linkOrCopy(Path from, Path to) throws IOException {
    if (!link(from, to)) {
      Files.copy(from, to);
    }
  }

  /** Weir's files never change, so a hard link is as good as a copy. */
  private static boolean link(Path from, Path to) {
    try {
      Files.createLink(to, from.toRealPath());
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      return false;
    }
  }
}
