#include "tools/job/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"

namespace weir::tool {
namespace {

// A line with no value is a heading, and one with no label either is blank.
struct Line {
  std::string label;
  std::string value;
  std::string remark;
};
using Lines = std::vector<Line>;

void AddOutcomes(const Measurement& run, Lines& lines) {
  const auto add_share = [&](std::string label, std::uint64_t count) {
    lines.push_back({std::move(label), FormatCount(count),
                     fmt::format("{:>6}", FormatShare(count, run.events))});
  };
  lines.push_back({"Events", FormatCount(run.events)});
  add_share(run.windows ? "  counted" : "  written", run.written);
  if (run.removals) {
    add_share("  deleted", run.removals->deleted);
    if (run.removals->truncates > 0) add_share("  truncates", run.removals->truncates);
  }
  if (run.windows) {
    add_share("  late", run.windows->late);
    lines.push_back({"Windows closed", FormatCount(run.windows->closed)});
    lines.push_back({"Keys with open windows", FormatCount(run.keys)});
  } else {
    add_share("  skipped as unchanged", run.skipped_unchanged);
    add_share("  skipped as stale", run.skipped_stale);
    if (run.removals && run.removals->moved > 0) {
      lines.push_back({"Updates that changed their key", FormatCount(run.removals->moved)});
    }
    lines.push_back({"Keys", FormatCount(run.keys)});
  }
}

void AddBytes(const Measurement& run, Lines& lines) {
  const double amplification = run.write_amplification();
  lines.insert(lines.end(),
               {{},
                {"Bytes"},
                {"  offered", FormatBytes(run.bytes_offered), "keys and values of all writes"},
                {"  accepted", FormatBytes(run.bytes_accepted), "of those that passed the filter"},
                {"  handed to RocksDB", FormatBytes(run.bytes_to_rocksdb), "before compression"},
                {"  written as tables", FormatBytes(run.bytes_drained)},
                {"  rewritten by compaction", FormatBytes(run.bytes_compacted)},
                {"  written to disk", FormatBytes(run.disk_bytes_written()), "tables + compaction"},
                {"Write amplification",
                 std::isfinite(amplification) ? fmt::format("{:.3f}", amplification) : "-",
                 "written to disk / offered"}});
}

void AddSnapshots(const Measurement& run, bool stored, Lines& lines) {
  lines.push_back({});
  lines.push_back(
      {"Snapshots", FormatCount(run.pauses.size()), stored ? "" : "written, but not stored"});
  if (run.snapshot_bytes > 0) {
    lines.push_back({stored ? "  uploaded" : "  would upload", FormatBytes(run.snapshot_bytes)});
  }
  if (stored) {
    lines.push_back({"  collector failures", FormatCount(run.collector_failures),
                     run.collector_failures > 0 ? "so the root may hold more than it needs" : ""});
  }
  lines.push_back({"  median pause", FormatDuration(run.median_pause()), "of a writer"});
  lines.push_back({"  longest pause", FormatDuration(run.pauses.back())});
  lines.push_back({"  input held back", FormatDuration(run.snapshot_wait),
                   "until earlier snapshots were done"});
}

void AddRemoteReads(const Measurement& run, Lines& lines) {
  if (run.remote_reads == 0 && run.evictions == 0) return;
  lines.insert(lines.end(),
               {{},
                {"Remote reads", FormatCount(run.remote_reads), "of files in the snapshots' root"},
                {"  repeated", FormatCount(run.remote_retries), "after a failure or a delay"},
                {"  fetched", FormatBytes(run.bytes_fetched)},
                {"  files that left the disk", FormatCount(run.evictions)},
                {"  waited for room", FormatDuration(run.disk_wait_time), "on the local disk"}});
}

void AddTimes(const Measurement& run, Lines& lines) {
  const double rate = run.events_per_second();
  lines.insert(
      lines.end(),
      {{},
       {"Time", FormatDuration(run.elapsed), "until the last compaction ended"},
       {"  events per second", std::isfinite(rate) ? FormatCount(std::llround(rate)) : "-"},
       {"  writers held back", FormatDuration(run.stall_time), "until memory was free"},
       {"  compaction CPU", FormatDuration(run.compaction_cpu_time)}});
}

Lines Describe(const Measurement& run, bool stored) {
  Lines lines;
  AddOutcomes(run, lines);
  AddBytes(run, lines);
  AddSnapshots(run, stored, lines);
  AddTimes(run, lines);
  return lines;
}

const Measurement* FindRun(std::span<const ComparedRun> runs, bool filtered, bool write_through) {
  for (const ComparedRun& run : runs) {
    if ((run.filter != "none") == filtered && run.write_through == write_through) {
      return &run.measurement;
    }
  }
  return nullptr;
}

std::string FormatChange(std::uint64_t from, std::uint64_t to) {
  if (from == to) return "the same";
  return to < from ? FormatShare(from - to, from) + " less"
                   : FormatShare(to - from, from) + " more";
}

struct Effect {
  std::string label;
  const Measurement* from;
  const Measurement* to;
};

// Those that the runs show.
std::vector<Effect> EffectsIn(std::span<const ComparedRun> runs) {
  const Measurement* const rocksdb = FindRun(runs, false, true);
  const Measurement* const weir = FindRun(runs, false, false);
  const Measurement* const both = FindRun(runs, true, false);
  std::vector<Effect> effects = {{"  Weir in place of RocksDB", rocksdb, weir},
                                 {"  the filter on RocksDB", rocksdb, FindRun(runs, true, true)},
                                 {"  the filter on Weir", weir, both},
                                 {"  Weir and the filter", rocksdb, both}};
  std::erase_if(effects,
                [](const Effect& each) { return each.from == nullptr || each.to == nullptr; });
  return effects;
}

std::string FormatSavings(std::span<const ComparedRun> runs) {
  TextTable table("lrr");
  table.Add({"Effect on the bytes", "handed to RocksDB", "written to disk"});
  for (const auto& [label, from, to] : EffectsIn(runs)) {
    table.Add({label, FormatChange(from->bytes_to_rocksdb, to->bytes_to_rocksdb),
               FormatChange(from->disk_bytes_written(), to->disk_bytes_written())});
  }
  return table.ToString();
}

std::string FormatSavings(std::span<const ComparedRun> runs,
                          std::span<const ComparedInterval> intervals) {
  std::vector<std::vector<std::string>> rows = {{"  snapshot interval"}, {"  snapshots"}};
  const std::size_t header_rows = rows.size();
  for (const Effect& effect : EffectsIn(intervals.front().runs)) rows.push_back({effect.label});
  const auto add_column = [&](std::string title, std::span<const ComparedRun> column) {
    rows[0].push_back(std::move(title));
    rows[1].push_back(FormatCount(column.front().measurement.pauses.size()));
    for (const auto& [label, from, to] : EffectsIn(column)) {
      for (auto& row : std::span(rows).subspan(header_rows)) {
        if (row.front() != label) continue;
        row.push_back(FormatChange(from->disk_bytes_written(), to->disk_bytes_written()));
      }
    }
  };
  for (const ComparedInterval& interval : intervals) add_column(interval.label, interval.runs);
  add_column("none", runs);
  TextTable table("l" + std::string(intervals.size() + 1, 'r'));
  for (auto& row : rows) table.Add(std::move(row));
  return "Effect on the bytes written to disk, which depends on how often snapshots are taken\n" +
         table.ToString();
}

void WriteRuns(std::span<const ComparedRun> runs, JsonWriter& json) {
  json.BeginArray();
  for (const ComparedRun& run : runs) {
    WriteRun(run, json.BeginObject());
    json.EndObject();
  }
  json.EndArray();
}

double Seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

std::string FormatRun(const Measurement& run) {
  TextTable table("lrl");
  Lines lines = Describe(run, !run.last_snapshot.empty());
  AddRemoteReads(run, lines);
  for (const Line& line : lines) table.Add({line.label, line.value, line.remark});
  return table.ToString();
}

Status CheckSameResults(std::span<const ComparedRun> runs) {
  for (const ComparedRun& run : runs) {
    if (!run.write_through) continue;
    if (run.measurement.HasResultsOf(*FindRun(runs, run.filter != "none", false))) continue;
    return Error(StatusCode::kCorruption,
                 "Weir and RocksDB came to different results with the filter {}; unless the input "
                 "changed between the runs, that is a fault in Weir",
                 Quote(run.filter));
  }
  return {};
}

std::string FormatComparison(std::span<const ComparedRun> runs,
                             std::span<const ComparedInterval> intervals) {
  std::vector<std::vector<std::string>> rows = {{"Store"}, {"Mode"}, {"Filter"}, {""}};
  const bool stored = std::ranges::any_of(
      runs, [](const ComparedRun& run) { return !run.measurement.last_snapshot.empty(); });
  const std::size_t header_rows = rows.size();
  for (const ComparedRun& run : runs) {
    rows[0].emplace_back(run.write_through ? "RocksDB" : "Weir");
    rows[1].emplace_back(run.write_through ? "write-through" : "write-back");
    rows[2].push_back(run.filter);
    std::size_t row = header_rows;
    for (const Line& line : Describe(run.measurement, stored)) {
      if (row == rows.size()) rows.push_back({line.label});
      rows[row++].push_back(line.value);
    }
  }
  TextTable table("l" + std::string(runs.size(), 'r'));
  for (auto& row : rows) table.Add(std::move(row));
  return table.ToString() +
         "\nWritten to disk is tables + compaction. Write amplification is that / offered.\n\n" +
         (intervals.empty() ? FormatSavings(runs) : FormatSavings(runs, intervals)) +
         "Checked: Weir and RocksDB came to the same results.\n";
}

void WriteRun(const ComparedRun& run, JsonWriter& json) {
  const Measurement& measured = run.measurement;
  json.Key("filter").String(run.filter);
  json.Key("write_through").Bool(run.write_through);
  json.Key("events").Number(measured.events);
  json.Key("keys").Number(measured.keys);
  json.Key("written").Number(measured.written);
  const Measurement::Removals removals = measured.removals.value_or(Measurement::Removals());
  json.Key("deleted").Number(removals.deleted);
  json.Key("truncates").Number(removals.truncates);
  json.Key("moved").Number(removals.moved);
  json.Key("skipped_unchanged").Number(measured.skipped_unchanged);
  json.Key("skipped_stale").Number(measured.skipped_stale);
  if (measured.windows) {
    json.Key("windows").Number(measured.windows->closed);
    json.Key("late").Number(measured.windows->late);
  }
  json.Key("bytes_offered").Number(measured.bytes_offered);
  json.Key("bytes_accepted").Number(measured.bytes_accepted);
  json.Key("bytes_to_rocksdb").Number(measured.bytes_to_rocksdb);
  json.Key("bytes_drained").Number(measured.bytes_drained);
  json.Key("bytes_compacted").Number(measured.bytes_compacted);
  json.Key("disk_bytes_written").Number(measured.disk_bytes_written());
  json.Key("write_amplification").Number(measured.write_amplification());
  json.Key("snapshots").Number(measured.pauses.size());
  json.Key("snapshot_bytes").Number(measured.snapshot_bytes);
  json.Key("collector_failures").Number(measured.collector_failures);
  json.Key("median_pause_seconds").Number(Seconds(measured.median_pause()));
  json.Key("longest_pause_seconds").Number(Seconds(measured.pauses.back()));
  json.Key("snapshot_wait_seconds").Number(Seconds(measured.snapshot_wait));
  json.Key("remote_reads").Number(measured.remote_reads);
  json.Key("remote_retries").Number(measured.remote_retries);
  json.Key("bytes_fetched").Number(measured.bytes_fetched);
  json.Key("evictions").Number(measured.evictions);
  json.Key("disk_wait_seconds").Number(Seconds(measured.disk_wait_time));
  json.Key("seconds").Number(Seconds(measured.elapsed));
  json.Key("events_per_second").Number(measured.events_per_second());
  json.Key("stall_seconds").Number(Seconds(measured.stall_time));
  json.Key("compaction_cpu_seconds").Number(Seconds(measured.compaction_cpu_time));
}

void WriteComparison(std::span<const ComparedRun> runs, std::span<const ComparedInterval> intervals,
                     JsonWriter& json) {
  json.Key("intervals").BeginArray();
  for (const ComparedInterval& interval : intervals) {
    json.BeginObject().Key("snapshot_every").String(interval.flag);
    WriteRuns(interval.runs, json.Key("runs"));
    json.EndObject();
  }
  WriteRuns(runs, json.EndArray().Key("compare"));
}

}  // namespace weir::tool
