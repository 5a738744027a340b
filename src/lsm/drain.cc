#include "lsm/drain.h"

#include <algorithm>
#include <set>

namespace weir {
namespace {

// Each file costs a request to upload, so states share one unless they are large.
constexpr std::uint64_t kMinBytesAlone = 256 << 10;
constexpr std::uint64_t kMaxStatesAlone = 32;

}  // namespace

Result<Drained> Drain(const Generation& generation, const TableSet& older, const TableHome& home,
                      const std::stop_token& stop) {
  const auto goes_alone = [&](std::uint64_t state_bytes, std::uint64_t all_bytes) {
    return state_bytes >=
           std::max(std::min(kMinBytesAlone, home.max_file_bytes / 4), all_bytes / kMaxStatesAlone);
  };
  Drained drained;
  std::set<StateId> with_deletions;
  for (const Family family : {Family::kRows, Family::kTimers}) {
    const auto hides_something = [&](std::string_view key) -> Result<bool> {
      if (family == Family::kTimers && generation.floors.Covers(key)) return false;
      if (family == Family::kRows && with_deletions.insert(StateOf(key)).second) {
        WEIR_RETURN_IF_ERROR(older.HintFiltersOf(StateOf(key)));
      }
      WEIR_ASSIGN_OR_RETURN(const bool needed, older.MayHold(family, key));
      if (needed) drained.raw_bytes += key.size();
      return needed;
    };
    const auto write = [&](SortedRows rows) -> Status {
      RunWriter writer(home, *generation.rules, family, hides_something);
      WEIR_RETURN_IF_ERROR(rows([&](std::string_view key, std::string_view row) -> Status {
        if (stop.stop_requested()) return {StatusCode::kCancelled, "the backend is closed"};
        if (!row.empty()) drained.raw_bytes += key.size() + row.size();
        return writer.Add(key, row);
      }));
      WEIR_ASSIGN_OR_RETURN(const WrittenRun run, writer.Finish());
      drained.tables.insert(drained.tables.end(), run.tables.begin(), run.tables.end());
      drained.bytes += run.bytes;
      return {};
    };
    const FrozenRows& frozen = family == Family::kRows ? generation.rows : generation.timers;
    WEIR_RETURN_IF_ERROR(frozen({goes_alone, write}));
  }
  return drained;
}

}  // namespace weir
