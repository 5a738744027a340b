package weir.kafka.bench;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;
import weir.kafka.Host;
import weir.kafka.WeirConfig;
import weir.kafka.WeirStoreSuppliers;

/** Whose stores are measured. */
enum Contender {
  WEIR, ROCKSDB, MEMORY;

  /** One cache for the blocks, indexes, filters and memtables of all stores in the process. */
  public static final class EqualMemory implements RocksDBConfigSetter {
    private static final String BYTES = "benchmark.memory";
    private static final String STORES = "benchmark.stores";
    private static LRUCache cache;
    private static WriteBufferManager memtables;

    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
      long bytes = (Long) settings.get(BYTES);
      // Older segments never flush, and must leave room for the memtable of the newest.
      boolean isSegment = store.contains(".");
      long share = bytes / (Integer) settings.get(STORES) / (isSegment ? 10 : 3);
      options.setWriteBufferSize(Math.min(options.writeBufferSize(), share));
      synchronized (EqualMemory.class) {
        if (cache == null) {
          cache = new LRUCache(bytes, -1, false, 0.3);
          memtables = new WriteBufferManager(bytes / 2, cache);
        }
      }
      BlockBasedTableConfig tables = (BlockBasedTableConfig) options.tableFormatConfig();
      tables.setBlockCache(cache).setCacheIndexAndFilterBlocks(true)
          .setCacheIndexAndFilterBlocksWithHighPriority(true)
          .setIndexType(IndexType.kTwoLevelIndexSearch).setPartitionFilters(true)
          .setPinTopLevelIndexAndFilter(true);
      options.setTableFormatConfig(tables).setWriteBufferManager(memtables);
    }

    @Override
    public void close(String store, Options options) {}
  }

  DslStoreSuppliers suppliers() {
    return List.of(new WeirStoreSuppliers(), BuiltInDslStoreSuppliers.ROCKS_DB,
        BuiltInDslStoreSuppliers.IN_MEMORY).get(ordinal());
  }

  Map<String, Object> settings(long memory) {
    return new HashMap<>(Map.of(
        StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG, suppliers().getClass(),
        StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, EqualMemory.class,
        EqualMemory.BYTES, memory,
        EqualMemory.STORES, 1,
        WeirConfig.MEMORY, memory));
  }

  /** For one of so many stores. */
  Host host(Path folder, long memory, int stores) {
    Map<String, Object> settings = settings(memory);
    settings.put(EqualMemory.STORES, stores);
    return new Host(folder, settings.entrySet().stream()
        .flatMap(setting -> Stream.of(setting.getKey(), setting.getValue())).toArray());
  }
}
