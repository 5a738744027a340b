#include "store/drain.h"

#include "store/entry_sort.h"

namespace weir {

Result<Drained> Drain(const Generation& generation, const TableHome& home,
                      const std::stop_token& stop) {
  RunWriter rows(home, *generation.rules, Family::kRows, RunWriter::Deletions::kKeep);
  RunWriter timers(home, *generation.rules, Family::kTimers, RunWriter::Deletions::kKeep);
  Drained drained;
  const auto write = [&](Family family, std::string_view key, std::string_view row) -> Status {
    if (stop.stop_requested()) return {StatusCode::kCancelled, "the backend is closed"};
    if (family == Family::kTimers && row.empty() && generation.floors.Covers(key)) return {};
    drained.raw_bytes += key.size() + row.size();
    return (family == Family::kRows ? rows : timers).Add(key, row);
  };

  if (generation.write_through) {
    for (const Family family : {Family::kRows, Family::kTimers}) {
      WEIR_RETURN_IF_ERROR(generation.write_through->ForEach(
          family,
          [&](std::string_view key, std::string_view row) { return write(family, key, row); }));
    }
  } else {
    WEIR_RETURN_IF_ERROR(VisitInKeyOrder(generation.entries, [&](const Entry& entry) {
      return write(FamilyOf(entry.role), entry.key(), entry.row());
    }));
  }

  for (RunWriter* writer : {&rows, &timers}) {
    WEIR_ASSIGN_OR_RETURN(const auto tables, writer->Finish());
    drained.tables.insert(drained.tables.end(), tables.begin(), tables.end());
  }
  return drained;
}

}  // namespace weir
