package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/**
 * The database in an incremental checkpoint or a native savepoint of RocksDB or ForSt. The RocksDB
 * that comes with Flink reads either, from a copy that it opens for reading only.
 */
final class ForeignDatabase implements ForeignState {
  /** Joins the elements that were appended to a list. */
  private static final String MERGE_OPERATOR = "stringappendtest";
  private static final int OPEN_FILES = 64;
  private static final int COMMON_VALUE_BYTES = 16 << 10;

  private final StreamHeader header;
  private final int keyGroups;
  private final Deque<AutoCloseable> toClose = new ArrayDeque<>();
  /** The default one, and then one for each state. */
  private final List<ColumnFamilyHandle> families = new ArrayList<>();
  private final RocksDB database;

  /** It fills the empty {@code folder}, and removes it in the end. */
  ForeignDatabase(IncrementalRemoteKeyedStateHandle handle, StreamHeader header, int keyGroups,
      Path folder, Path libraries, CloseableRegistry cancellation) throws Exception {
    this.header = header;
    this.keyGroups = keyGroups;
    toClose.push(() -> FileUtils.deleteDirectory(folder.toFile()));
    try {
      loadLibrary(libraries);
      List<HandleAndLocalPath> files = new ArrayList<>(handle.getSharedState());
      files.addAll(handle.getPrivateState());
      Transfers.forEach(files, file -> fetch(file, folder, cancellation));
      database = open(folder);
    } catch (Throwable e) {
      close();
      throw e;
    }
  }

  /** The JVM's own folder for temporary files is often mounted noexec. */
  private static synchronized void loadLibrary(Path directory) throws IOException {
    Path folder = Files.createTempDirectory(directory, "rocksdb-lib-");
    try {
      NativeLibraryLoader.getInstance().loadLibrary(folder.toString());
      RocksDB.loadLibrary();
    } finally {
      FileUtils.deleteDirectoryQuietly(folder.toFile());
    }
  }

  /** Only tables are linked, as those alone are sure to stay as they are. */
  private static void fetch(HandleAndLocalPath file, Path folder, CloseableRegistry cancellation)
      throws IOException {
    Path target = folder.resolve(Paths.get(file.getLocalPath()).getFileName());
    if (target.toString().endsWith(".sst")) {
      Transfers.fetch(file.getHandle(), target, cancellation);
    } else {
      try (OutputStream out = Files.newOutputStream(target, StandardOpenOption.CREATE_NEW)) {
        Transfers.download(file.getHandle(), out, cancellation);
      }
    }
  }

  private RocksDB open(Path folder) throws RocksDBException {
    ColumnFamilyOptions ofFamily = new ColumnFamilyOptions();
    toClose.push(ofFamily);
    ofFamily.setMergeOperatorName(MERGE_OPERATOR);
    DBOptions options = new DBOptions();
    toClose.push(options);
    options.setMaxOpenFiles(OPEN_FILES).setSkipStatsUpdateOnDbOpen(true);

    List<ColumnFamilyDescriptor> names = new ArrayList<>();
    names.add(new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, ofFamily));
    header.states.forEach(
        state -> names.add(new ColumnFamilyDescriptor(state.name.getBytes(UTF_8), ofFamily)));
    RocksDB opened = RocksDB.openReadOnly(options, folder.toString(), names, families);
    toClose.push(opened);
    families.forEach(toClose::push);
    return opened;
  }

  @Override
  public String origin() {
    return "the database of RocksDB or ForSt";
  }

  @Override
  public StreamHeader header() {
    return header;
  }

  @Override
  public void load(KeyGroupRange groups, EntryLoader loader) throws IOException, RocksDBException {
    byte[] start = CanonicalState.prefixOf(groups.getStartKeyGroup(), keyGroups);
    // A new array for each value would be memory that no cache has.
    ByteBuffer window = ByteBuffer.allocateDirect(COMMON_VALUE_BYTES);
    byte[] value = new byte[COMMON_VALUE_BYTES];
    for (int state = 0; state < header.states.size(); state++) {
      try (ReadOptions options = new ReadOptions().setFillCache(false).setReadaheadSize(256 << 10);
          RocksIterator rows = database.newIterator(families.get(state + 1), options)) {
        for (rows.seek(start); rows.isValid(); rows.next()) {
          byte[] key = rows.key();
          int group = start.length == 1 ? key[0] : ByteBuffer.wrap(key).getShort();
          if (group > groups.getEndKeyGroup()) {
            break;
          }
          int size = rows.value(window.clear());
          if (size <= value.length) {
            window.get(value, 0, size);
          }
          loader.add(state, group, key, size <= value.length ? value : rows.value(), size);
        }
        rows.status(); // A failure ends the rows just as their end does.
      }
    }
  }

  @Override
  public void close() {
    IOUtils.closeAllQuietly(toClose);
    toClose.clear();
  }
}
