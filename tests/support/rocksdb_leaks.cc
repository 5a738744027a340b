// For programs that make allocations fail. RocksDB's writer is then left alive; see
// table_writer.cc.

// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer looks for this name.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:librocksdb\nleak:TableWriter::Output\n";
}
