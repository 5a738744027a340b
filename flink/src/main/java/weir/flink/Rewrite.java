package weir.flink;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.FunctionWithException;
import weir.jvm.NativeBackend;
import weir.jvm.Scan;
import weir.jvm.Verb;

/** Brings the entries of a state, which may be stored in several forms, into one layout. */
final class Rewrite {
  final Layout target;
  private final NativeBackend backend;
  private final String name;
  private final Map<StateMeta, Source> sources = new HashMap<>();
  private StateMeta lastForm;
  private KeyForms<?> keys; // Null unless they are converted too.

  /** One form that the target cannot read as it is. */
  private final class Source {
    private final Conversion there;
    private final Conversion back;
    private final Conversion inPlace;
    private final int headerBytes;

    Source(Layout from, TtlTimeProvider clock) throws IOException {
      there = new Conversion(from, target, clock);
      back = new Conversion(target, from, clock);
      inPlace = new Conversion(from, from, clock);
      headerBytes = from.hasTimestamps() ? Long.BYTES + from.kind.timestampOffset() : 0;
    }

    /** The comparison is with the entry written anew, which lacks the fields its class has lost. */
    boolean survives(Scan.Entry entry) {
      try {
        Scan.Entry converted = there.apply(entry);
        Scan.Entry expected = writtenAnew(entry);
        return expected == null
            || withoutTimestamp(back.apply(converted)).hasBytesOf(withoutTimestamp(expected));
      } catch (IOException | RuntimeException e) {
        return false; // As with a constant that the target's enum lacks.
      }
    }

    /** Null if the form's serializers only read, so that the job expects it to be converted. */
    private Scan.Entry writtenAnew(Scan.Entry entry) {
      try {
        return inPlace.apply(entry);
      } catch (IOException | RuntimeException e) {
        return null;
      }
    }

    private Scan.Entry withoutTimestamp(Scan.Entry entry) {
      int end = entry.value.length;
      return entry.with(entry.key, entry.namespace, entry.mapKey,
          Arrays.copyOfRange(entry.value, Math.min(headerBytes, end), end));
    }
  }

  /** Entries in any form but the {@code foreign} ones keep their bytes. */
  Rewrite(NativeBackend backend, Layout target, Collection<StateMeta> foreign, ClassLoader userCode,
      TtlTimeProvider clock) throws IOException, StateMigrationException {
    this.backend = backend;
    this.target = target;
    name = target.meta.getName();
    for (StateMeta form : foreign) {
      sources.put(form, new Source(Layout.restore(form, userCode), clock));
    }
  }

  Rewrite alsoOf(KeyForms<?> mixedKeys) {
    keys = mixedKeys;
    return this;
  }

  /** Whether the target has room for all that is stored, timestamps aside. */
  boolean losesNothing() throws StateMigrationException {
    return sources.isEmpty() || !anyEntry(entry -> {
      Source source = sourceOf(entry);
      return source != null && !source.survives(entry);
    });
  }

  /** The target's serializers get to know each entry that this passes. */
  boolean changesBytes() throws StateMigrationException {
    return (!sources.isEmpty() || keys != null)
        && anyEntry(entry -> !convert(entry).hasBytesOf(entry));
  }

  private boolean anyEntry(FunctionWithException<Scan.Entry, Boolean, IOException> test)
      throws StateMigrationException {
    try (Scan scan = backend.scan(List.of(name), true)) {
      for (Scan.Entry entry = next(scan); entry != null; entry = next(scan)) {
        if (test.apply(entry)) {
          return true;
        }
      }
      return false;
    } catch (IOException | RuntimeException e) {
      throw failure(e);
    }
  }

  /** Drops the state, and fills the one that {@code declare} puts in its place. */
  void run(IntSupplier declare) throws StateMigrationException {
    boolean whole = false;
    try (Scan scan = backend.scan(List.of(name), true)) {
      backend.drop(name);
      int id = declare.getAsInt();
      Request request = new Request(backend);
      for (Scan.Entry entry = next(scan); entry != null; entry = next(scan)) {
        add(convert(entry), id, request);
      }
      whole = true;
    } catch (IOException | RuntimeException e) {
      throw failure(e);
    } finally {
      // A job that catches the failure must not go on to take a checkpoint of half the state.
      if (!whole) {
        backend.close();
      }
    }
  }

  /** Flink interrupts the thread of a task that it cancels. */
  private static Scan.Entry next(Scan scan) throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("The task was cancelled.");
    }
    return scan.next();
  }

  /** Null if the entry keeps its bytes. */
  private Source sourceOf(Scan.Entry entry) throws IOException {
    if (lastForm == null || lastForm.bytes != entry.hostData) {
      lastForm = new StateMeta(entry.hostData);
    }
    return sources.get(lastForm);
  }

  private Scan.Entry convert(Scan.Entry stored) throws IOException {
    Source source = sourceOf(stored);
    Scan.Entry entry = source == null ? stored : source.there.apply(stored);
    return keys == null
        ? entry
        : entry.with(
            keys.convert(entry.group, entry.key), entry.namespace, entry.mapKey, entry.value);
  }

  private void add(Scan.Entry entry, int id, Request request) throws IOException {
    request.key(entry.group, entry.key, 0, entry.key.length)
        .namespace(entry.namespace, 0, entry.namespace.length)
        .mapKey(entry.mapKey, 0, entry.mapKey.length);
    if (target.kind == Kind.LIST) {
      Pieces.write(entry.value, request.payload());
    } else {
      request.payload().write(entry.value);
    }
    request.send(Verb.ADD, id, entry.time);
  }

  private StateMigrationException failure(Exception cause) {
    return new StateMigrationException("Cannot migrate the state '" + name + "'.", cause);
  }
}
