#include "lsm/drain.h"

#include "hot/row_sort.h"

namespace weir {
namespace {

// Within a group, the firing order is the key order, so dealing them into groups is enough.
Status VisitTimersInKeyOrder(const std::vector<FrozenTimers>& queues, auto visit) {
  std::vector<std::string> groups;
  std::string key;
  for (const FrozenTimers& timers : queues) {
    timers.ForEach([&](TimerChange change) {
      key.clear();
      AppendStoredTimer(timers.queue, change.key(), key);
      if (GroupOf(key) >= groups.size()) groups.resize(GroupOf(key) + 1);
      TimerChange::Append(change.kind(), key, groups[GroupOf(key)]);
    });
  }
  for (const std::string& group : groups) {
    for (const char* next = group.data(); next != group.data() + group.size();) {
      const TimerChange change(next);
      const bool live = change.kind() == TimerChange::Kind::kRegister;
      WEIR_RETURN_IF_ERROR(visit(change.key(), live ? kPlainHeader : ""));
      next = change.end();
    }
  }
  return {};
}

}  // namespace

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
    WEIR_RETURN_IF_ERROR(VisitInKeyOrder(generation.entries, [&](const HotRow& entry) {
      return write(Family::kRows, entry.key(), entry.row());
    }));
    WEIR_RETURN_IF_ERROR(
        VisitTimersInKeyOrder(generation.timers, [&](std::string_view key, std::string_view row) {
          return write(Family::kTimers, key, row);
        }));
  }

  for (RunWriter* writer : {&rows, &timers}) {
    WEIR_ASSIGN_OR_RETURN(const auto tables, writer->Finish());
    drained.tables.insert(drained.tables.end(), tables.begin(), tables.end());
  }
  return drained;
}

}  // namespace weir
