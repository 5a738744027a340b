package weir.flink;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import weir.jvm.Cut;
import weir.jvm.NativeBackend;

/** Opens backends from the descriptions of cuts, and makes such descriptions, for one restore. */
final class Cuts {
  private final NativeBackend.Home home;
  private final SourceFiles files;
  private final RangeReader reader;
  private final CloseableRegistry cancellation;
  private final Thread restoring = Thread.currentThread();

  Cuts(NativeBackend.Home home, SourceFiles files, RangeReader reader,
      CloseableRegistry cancellation) {
    this.home = home;
    this.files = files;
    this.reader = reader;
    this.cancellation = cancellation;
  }

  NativeBackend open(KeyGroupRange range, List<byte[]> descriptions, boolean downloadsFirst)
      throws IOException {
    int first = range.getStartKeyGroup();
    int last = range.getEndKeyGroup();
    NativeBackend opened = downloadsFirst || !files.areAllStored()
        ? home.open(first, last, descriptions, files::fetch)
        : home.serve(first, last, descriptions, reader.filesOf(Map.copyOf(files.stored())));
    // Until the restore is over, which a changelog's replay is part of, Flink cancels only through
    // this registry. But the restoring thread closes it in the end, too.
    try {
      cancellation.registerCloseable(() -> {
        if (Thread.currentThread() != restoring) {
          opened.interrupt();
        }
      });
    } catch (IOException e) {
      opened.close();
      throw e;
    }
    return opened;
  }

  /** Makes a cut of some groups of another. It has the same files, and needs none of them. */
  byte[] narrow(byte[] description, KeyGroupRange range) throws IOException {
    try (NativeBackend scratch = open(range, List.of(description), false)) {
      return describe(scratch);
    }
  }

  /** The cut's files outlive the backend. Several threads may call it. */
  byte[] describe(NativeBackend scratch) throws IOException {
    try (Cut cut = scratch.snapshot()) {
      Cut.Contents contents = cut.await();
      files.add(cut, contents);
      return contents.description;
    }
  }
}
