package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class NativeBackendTest {
  private static final byte[] NONE = {};

  private static final class EngineException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    EngineException(String message) {
      super(message);
    }
  }

  /** Sends payloads for the empty key of group 0. */
  static final class Sender extends Exchange<byte[]> {
    private byte[] request;

    Sender(NativeBackend backend) {
      super(backend);
    }

    byte[] send(Verb verb, int state, byte[] payload) {
      request = payload;
      return execute(verb, state, 0, payload.length);
    }

    @Override
    protected void writeRequest(int size) {
      memory().put(request);
    }

    @Override
    protected byte[] largeRequest() {
      return request;
    }

    @Override
    protected byte[] readReply(int offset, int size) {
      byte[] reply = new byte[size];
      memory().position(offset).get(reply);
      return reply;
    }

    @Override
    protected byte[] readLargeReply(byte[] reply) {
      return reply;
    }
  }

  private Budget budget;
  private NativeBackend.Home home;
  private NativeBackend backend;
  private Sender sender;
  private int value;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    budget = new Budget(NativeLibrary.load(folder, EngineException::new), 8 << 20, 0);
    home = new NativeBackend.Home(folder, 4, budget, null, Duration.ofMinutes(1));
    backend = home.open(0, 3, List.of(), files -> { });
    sender = new Sender(backend);
    value = declare(backend, "value", NONE);
  }

  @AfterEach
  void close() {
    backend.close();
    budget.close();
  }

  private static int declare(NativeBackend in, String name, byte[] hostData) {
    return in.declare(name, StateKind.VALUE, hostData, NativeBackend.NO_TTL, 0, 0);
  }

  @Test
  void valuesOfAnySizeComeBack() {
    assertThat(sender.send(Verb.GET, value, NONE)).isNull();
    for (int size : new int[] {0, 1, 300, 32 << 10, (32 << 10) + 1, 1 << 20, 7}) {
      byte[] bytes = new byte[size];
      new Random(size).nextBytes(bytes);
      sender.send(Verb.PUT, value, bytes);
      assertThat(sender.send(Verb.GET, value, NONE)).isEqualTo(bytes);
    }
  }

  @Test
  void aCutRestoresThroughTheFetcherWhoseExceptionComesOut() {
    sender.send(Verb.PUT, value, new byte[] {1});
    try (Cut cut = backend.snapshot()) {
      sender.send(Verb.PUT, value, new byte[] {2});
      Cut.Contents contents = cut.await();
      List<byte[]> descriptions = List.of(contents.description);
      assertThatThrownBy(() -> home.open(0, 0, descriptions, files -> {
        throw new IOException("The store is down.");
      })).isInstanceOf(IOException.class);

      try (NativeBackend restored = home.open(0, 0, descriptions, files -> {
        for (String id : files.keySet()) {
          Files.copy(contents.paths.get(id), files.get(id));
        }
      })) {
        int state = declare(restored, "value", NONE);
        assertThat(new Sender(restored).send(Verb.GET, state, NONE)).containsExactly(1);
      }
    }
  }

  @Test
  void entriesHaveTheirOwnHostDataAndTimestamp() {
    int aging = backend.declare("aging", StateKind.VALUE, "old".getBytes(UTF_8), 10, 3, 0);
    backend.describe("aging", "new".getBytes(UTF_8));
    sender.send(Verb.PUT, aging, ByteBuffer.allocate(11).putLong(3, 1234).array());
    sender.send(Verb.PUT, value, NONE);
    try (Scan scan = backend.scan(List.of("value", "aging"), true)) {
      for (Scan.Entry entry : List.of(scan.next(), scan.next())) {
        assertThat(new String(entry.hostData, UTF_8)).isEqualTo(entry.state == 0 ? "" : "new");
        assertThat(entry.state == 0 || entry.time == 1234).isTrue();
      }
      assertThat(scan.next()).isNull();
    }
  }

  @Test
  void aWrongCallIsTheEnginesExceptionAndLosesNothing() {
    sender.send(Verb.PUT, value, new byte[] {1});
    int dropped = declare(backend, "other", NONE);
    backend.drop("other");
    assertThat(declare(backend, "other", NONE)).isNotEqualTo(dropped);
    for (int state : new int[] {dropped, 99, -1}) {
      assertThatThrownBy(() -> sender.send(Verb.GET, state, NONE))
          .isInstanceOf(EngineException.class);
    }
    assertThat(sender.send(Verb.GET, value, NONE)).containsExactly(1);
  }

  @Test
  void afterALackOfMemoryTheBackendRefuses() throws Exception {
    byte[] huge = new byte[200 << 20];
    ProcessLimit.addressSpace(100 << 20).during(() ->
        assertThatThrownBy(() -> sender.send(Verb.PUT, value, huge))
            .isInstanceOf(EngineException.class).hasMessage("out of memory"));
    assertRefuses("out of memory");
  }

  @Test
  void afterALackOfDescriptorsTheBackendRefuses() throws Exception {
    sender.send(Verb.PUT, value, new byte[] {1});
    backend.snapshot().close();
    backend.scan(List.of("value"), true).close(); // Loads the classes, which takes descriptors.
    assertThatThrownBy(() -> backend.drop("absent")).hasMessageContaining("absent");
    sender.send(Verb.PUT, value, new byte[] {2});
    RuntimeException[] failure = {null};
    ProcessLimit.noDescriptors().during(() -> {
      try (Cut cut = backend.snapshot()) {
        cut.await();
      } catch (EngineException e) {
        failure[0] = e;
      }
    });
    assertThat(failure[0]).hasMessageContaining("Too many open files");
    assertRefuses("Too many open files");
  }

  private void assertRefuses(String cause) {
    assertThatThrownBy(backend::snapshot).hasMessageContaining(cause);
    assertThatThrownBy(() -> sender.send(Verb.GET, value, NONE)).hasMessageContaining(cause);
    assertThatThrownBy(() -> declare(backend, "new", NONE)).hasMessageContaining(cause);
    assertThat(backend.counts()).isPresent();
  }
}
