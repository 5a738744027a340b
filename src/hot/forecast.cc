#include "hot/forecast.h"

namespace weir {

using Local = ReadHints::Local;

Forecast::Forecast(Storage& storage, DiskGauge& gauge)
    : storage_(storage),
      gauge_(gauge),
      looks_at_local_files_(LooksAtLocalFiles(storage, gauge)),
      tables_(storage.lsm()->tables()),
      plan_(!looks_at_local_files_ ? Local::kSkip
            : gauge.is_slow()      ? Local::kHint
                                   : Local::kIfSlow) {}

void Forecast::AddRow(const RowKey& key, bool every_version) {
  HotTable& hot = *storage_.hot_;
  if (hot.Find(key) != nullptr || hot.KnowsAbsent(hot.SpaceOf(StateOf(key.bytes)), key)) return;
  tables_->PlanLookUp(Family::kRows, key.bytes, 0, every_version, plan_);
}

void Forecast::AddScan(const RowKey& first_member) {
  HotTable& hot = *storage_.hot_;
  if (hot.KnowsAbsent(hot.SpaceOf(StateOf(first_member.bytes)), first_member)) return;
  tables_->PlanScan(first_member.scope(), plan_);
}

bool Forecast::HasWholeList(const RowKey& list) const {
  const HotRow* tail = storage_.hot_->FindTail(list);
  return tail != nullptr && tail->older() == Older::kNone;
}

Status Forecast::Start() {
  Status status = plan_.Start();
  if (status.ok()) status = plan_.Follow();
  if (looks_at_local_files_) gauge_.Record(plan_.met_slow_read(), storage_.disk_reads());
  if (status.ok() || storage_.lsm()->HasOvertaken(*tables_, status)) return {};
  return storage_.Fail(status);
}

}  // namespace weir
