#include "lsm/drain.h"

namespace weir {

Result<Drained> Drain(const Generation& generation, const TableHome& home,
                      const std::stop_token& stop) {
  Drained drained;
  for (const Family family : {Family::kRows, Family::kTimers}) {
    RunWriter writer(home, *generation.rules, family, RunWriter::Deletions::kKeep);
    const SortedRows& rows = family == Family::kRows ? generation.rows : generation.timers;
    WEIR_RETURN_IF_ERROR(rows([&](std::string_view key, std::string_view row) -> Status {
      if (stop.stop_requested()) return {StatusCode::kCancelled, "the backend is closed"};
      if (family == Family::kTimers && row.empty() && generation.floors.Covers(key)) return {};
      drained.raw_bytes += key.size() + row.size();
      return writer.Add(key, row);
    }));
    WEIR_ASSIGN_OR_RETURN(const auto tables, writer.Finish());
    drained.tables.insert(drained.tables.end(), tables.begin(), tables.end());
  }
  return drained;
}

}  // namespace weir
