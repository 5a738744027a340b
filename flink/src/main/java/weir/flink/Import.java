package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.TemporaryClassLoaderContext;
import weir.jvm.NativeBackend;

/**
 * Makes cuts of another backend's state, so that its states are restored and not yet opened. Large
 * state is read in pieces, side by side.
 */
final class Import {
  private static final int MOST_PIECES = Math.min(4, Runtime.getRuntime().availableProcessors());
  private static final long BYTES_PER_PIECE = 32 << 20;

  /** Some key groups, and the cut that has them. */
  static final class Piece {
    final KeyGroupRange groups;
    MetaStream meta;
    private final TypeSerializer<?> keySerializer;

    private Piece(KeyGroupRange groups, TypeSerializer<?> keySerializer) {
      this.groups = groups;
      this.keySerializer = keySerializer;
    }
  }

  private final ForeignState source;
  private final TypeSerializer<?> keySerializer;
  private final int keyGroups;
  private final ClassLoader userCode;
  private final CloseableRegistry cancellation;

  Import(ForeignState source, TypeSerializer<?> keySerializer, int keyGroups, ClassLoader userCode,
      CloseableRegistry cancellation) {
    this.source = source;
    this.keySerializer = keySerializer;
    this.keyGroups = keyGroups;
    this.userCode = userCode;
    this.cancellation = cancellation;
  }

  List<Piece> run(KeyGroupRange groups, long storedBytes, Cuts cuts) throws Exception {
    int size = groups.getNumberOfKeyGroups();
    int count = (int) Math.min(Math.min(MOST_PIECES, size), 1 + storedBytes / BYTES_PER_PIECE);
    List<Piece> pieces = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      pieces.add(new Piece(KeyGroupRange.of(groups.getKeyGroupId(size * i / count),
          groups.getKeyGroupId(size * (i + 1) / count - 1)), keySerializer.duplicate()));
    }
    Transfers.forEach(pieces, piece -> {
      // Kryo finds the job's classes through the thread.
      TemporaryClassLoaderContext context = TemporaryClassLoaderContext.of(userCode);
      try (context) {
        load(piece, cuts);
      } catch (IOException e) {
        // Cancelling closes the streams.
        throw cancellation.isClosed() ? new IOException("The restore was cancelled.", e) : e;
      }
    });
    return pieces;
  }

  private void load(Piece piece, Cuts cuts) throws Exception {
    try (NativeBackend scratch = cuts.open(piece.groups, List.of(), true)) {
      scratch.stopCompaction(); // Nothing is overwritten, so it would only write all of it again.
      EntryLoader loader = new EntryLoader(
          scratch, source.header().states, piece.keySerializer, keyGroups, userCode, cancellation);
      source.load(piece.groups, loader);
      piece.meta = new MetaStream(cuts.describe(scratch), 0,
          MetaStream.snapshotOf(piece.keySerializer), keySerializer.getLength(), loader.forms());
    }
  }
}
