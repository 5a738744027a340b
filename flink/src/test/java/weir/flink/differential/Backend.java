package weir.flink.differential;

import java.util.Collection;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.contrib.streaming.state.EmbeddedRocksDBStateBackend;
import org.apache.flink.contrib.streaming.state.RocksDBOptionsFactory;
import org.apache.flink.runtime.state.StateBackend;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import weir.flink.WeirStateBackend;

/** The two backends, and how their jobs differ where RocksDB's would fail. */
@SuppressWarnings("deprecation") // Flink 1.20 has RocksDB's backend only in that package.
enum Backend {
  WEIR,
  ROCKSDB;

  StateBackend create(Configuration options) {
    if (this == WEIR) {
      return new WeirStateBackend().configure(options, Backend.class.getClassLoader());
    }
    EmbeddedRocksDBStateBackend backend = new EmbeddedRocksDBStateBackend(true);
    backend.setRocksDBOptions(new NoCompactions());
    return backend;
  }

  /**
   * After a replay, RocksDB's reducing state keeps the serializer from the log. The changelog must
   * change no answer, so RocksDB without it is the stricter judge anyway.
   */
  boolean takesChangelog() {
    return this == WEIR;
  }

  /** When checkpoints overlap, RocksDB refers to files that the job manager has deleted. */
  boolean survivesDeletions() {
    return this == WEIR;
  }

  /** The TTL filter would read the elements of a list with the serializer of a later run. */
  private static final class NoCompactions implements RocksDBOptionsFactory {
    private static final long serialVersionUID = 1L;

    @Override
    public DBOptions createDBOptions(DBOptions options, Collection<AutoCloseable> toClose) {
      return options.setMaxFileOpeningThreads(1);
    }

    @Override
    public ColumnFamilyOptions createColumnOptions(
        ColumnFamilyOptions options, Collection<AutoCloseable> toClose) {
      return options.setDisableAutoCompactions(true);
    }
  }
}
