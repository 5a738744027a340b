#pragma once

#include <memory>

#include "hot/disk_gauge.h"
#include "hot/storage.h"
#include "lsm/read_plan.h"

namespace weir {

// Reads that a storage is about to be asked for. For those that memory cannot answer, it starts
// the reads of files all together. It lives within one call of the storage, and changes no row.
class Forecast {
 public:
  // False if all that the files would be asked for is near anyway. It takes a few nanoseconds.
  static bool IsWorthMaking(Storage& storage, const DiskGauge& gauge) {
    return storage.HasRemoteFiles() || LooksAtLocalFiles(storage, gauge);
  }

  Forecast(Storage& storage, DiskGauge& gauge);

  // As for Storage::Get(). A value and its side row have one hash in the filters, so where there
  // may be both, the newest file that has the hash is not enough.
  void AddRow(const RowKey& key, bool every_version);
  // A scan from the start of a scope. The key is that of a map's empty key.
  void AddScan(const RowKey& first_member);
  // As for Storage::FindTail().
  bool HasWholeList(const RowKey& list) const;

  // A failure stops the storage.
  Status Start();

 private:
  // The gauge goes by the clock, which a backend without threads must not, to be deterministic.
  static bool LooksAtLocalFiles(const Storage& storage, const DiskGauge& gauge) {
    return gauge.IsDue(storage.disk_reads()) && storage.lsm()->has_threads();
  }

  Storage& storage_;
  DiskGauge& gauge_;
  const bool looks_at_local_files_;
  const std::shared_ptr<const TableSet> tables_;
  ReadPlan plan_;
};

}  // namespace weir
