// Indexed fields in a running backend, on rows like those of a table of flights.
//
//   pruning/cost/*   The CPU time of drains and of compaction for each row, with no index and with
//                    two fields. `*_added` is the share that the fields add.
//   pruning/by_run   For each run of the LSM tree, newest first, its rows and the share of its
//                    files that an equality query skips, averaged over the field's values.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "backend/cut_contents.h"
#include "bench/harness.h"
#include "bench/workload.h"
#include "tools/inspect/query/filter_probe.h"
#include "weir/raw_state.h"
#include "weir/serializer.h"

namespace weir::bench {
namespace {

constexpr std::array kColumns = {"year",           "month",     "day",      "dep_time",
                                 "sched_dep_time", "dep_delay", "arr_time", "sched_arr_time",
                                 "arr_delay",      "tailnum",   "origin",   "dest",
                                 "air_time",       "distance",  "hour",     "minute"};

// The key is the hour, the carrier and the flight's number. All columns are text.
class Flights {
 public:
  explicit Flights(std::size_t count) {
    for (int i = 0; i < 16; ++i) carriers_.push_back(Letters(2));
    for (int i = 0; i < 105; ++i) values["value.dest"].push_back(Letters(3));
    for (int i = 0; i < 4000; ++i) {
      values["value.tailnum"].push_back(fmt::format("N{}{}", 100 + random_() % 900, Letters(2)));
    }
    KeyStream destinations(105, kSkewed);
    KeyStream aircraft(4000, 0.5);
    for (std::size_t i = 0; i < count; ++i) {
      Add(i, values["value.tailnum"][aircraft.Next()], values["value.dest"][destinations.Next()]);
    }
  }

  std::map<std::string, std::vector<std::string>> values;  // Of two fields.
  std::vector<std::pair<std::string, std::string>> rows;

 private:
  std::string Letters(std::size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('A' + random_() % 26);
    return text;
  }

  std::string Number(int low, int high) {
    return std::to_string(std::uniform_int_distribution(low, high)(random_));
  }

  void Add(std::size_t number, const std::string& tail, const std::string& destination) {
    const std::size_t hours = number / 40;
    const std::size_t day = 1 + hours / 24 % 28;
    const std::size_t month = 1 + hours / (std::size_t{24} * 28) % 12;
    const std::size_t year = 2013 + hours / (std::size_t{24} * 28 * 12);
    auto& [key, value] = rows.emplace_back();
    Encode(std::tuple(fmt::format("{}-{:02}-{:02}T{:02}:00:00Z", year, month, day, hours % 24),
                      carriers_[random_() % carriers_.size()], Number(1, 4000)),
           key);
    for (const std::string& text :
         {std::to_string(year), std::to_string(month), std::to_string(day), Number(500, 2359),
          Number(500, 2359), Number(-10, 30), Number(1, 2359), Number(1, 2359), Number(-30, 40),
          tail, std::string(std::array{"EWR", "JFK", "LGA"}[random_() % 3]), destination,
          Number(30, 400), Number(100, 2600), std::to_string(hours % 24), Number(0, 59)}) {
      AppendNestedString(text, value);
    }
  }

  std::mt19937_64 random_{1};
  std::vector<std::string> carriers_;
};

class FlightsBackend {
 public:
  explicit FlightsBackend(const std::vector<std::string>& indexed_fields)
      : backend_(Check(Backend::Open(
            {.directory = directory_.path(), .key_schema = {"tuple<string,string,string>"}}))),
        state_(Check(RawValueState::Declare(
            *backend_,
            {.name = "latest", .value_schema = {ValueType()}, .indexed_fields = indexed_fields}))) {
  }

  Backend* operator->() const { return backend_.get(); }

  // Returns the last snapshot.
  Cut Write(const Flights& flights, std::size_t rows_per_snapshot) const {
    std::size_t written = 0;
    for (const auto& [key, value] : flights.rows) {
      WEIR_BENCH_CHECK(backend_->SetKey(key));
      WEIR_BENCH_CHECK(state_.Put(value));
      if (++written % rows_per_snapshot == 0) Check(backend_->Flush());
    }
    return Check(Check(backend_->Snapshot()).Wait());
  }

 private:
  static std::string ValueType() {
    std::vector<FieldType> fields;
    fields.reserve(kColumns.size());
    for (const char* name : kColumns) fields.push_back({name, "string"});
    return StructType(fields);
  }

  Scratch directory_;
  std::unique_ptr<Backend> backend_;
  RawValueState state_;
};

// Three drains of about 12 MB each before compression, and one compaction of them all. Of several
// rounds the cheapest counts, since other work on the machine only ever adds.
void Cost(benchmark::State& state, const std::vector<std::string>& fields) {
  constexpr int kRounds = 5;
  const std::size_t rows_per_drain = Scaled(112'000);
  const Flights flights(3 * rows_per_drain);
  std::map<std::string, double> least;
  const auto record = [&](const std::string& name, std::chrono::nanoseconds time) {
    const double per_row =
        static_cast<double>(time.count()) / static_cast<double>(flights.rows.size());
    least[name] = std::min(per_row, least.emplace(name, per_row).first->second);
  };
  for (int round = 0; round < 2 * kRounds; ++round) {
    const bool indexed = round % 2 == 1;
    const FlightsBackend backend(indexed ? fields : std::vector<std::string>());
    backend->PauseCompaction(true);
    backend.Write(flights, rows_per_drain);
    backend->PauseCompaction(false);
    Check(backend->Compact());
    const std::string suffix = indexed ? "_indexed_ns" : "_ns";
    record("drain" + suffix, backend->metrics().drain_cpu_time);
    record("compaction" + suffix, backend->metrics().compaction_cpu_time);
  }
  for (const std::string suffix : {"_ns", "_indexed_ns"}) {
    least["both" + suffix] = least["drain" + suffix] + least["compaction" + suffix];
  }
  for (const auto& [name, time] : least) state.counters[name] = time;
  for (const std::string step : {"drain", "compaction", "both"}) {
    state.counters[step + "_added"] = least[step + "_indexed_ns"] / least[step + "_ns"] - 1;
  }
}

double ShareRuledOut(pruning::FieldFilter filter, const std::vector<std::string>& values) {
  pruning::FilterProbe probe(std::move(filter));
  const auto ruled_out = std::ranges::count_if(values, [&](const std::string& value) {
    return !probe.MayMatch(pruning::Comparison::kEqual, value);
  });
  return static_cast<double>(ruled_out) / static_cast<double>(values.size());
}

void ByRun(benchmark::State& state) {
  const Flights flights(Scaled(100'100));
  const FlightsBackend backend({"value.dest", "value.tailnum"});
  const Cut cut = backend.Write(flights, Scaled(400));
  int number = 0;
  for (const Run run : CutContents::Of(cut).tables->runs(Family::kRows)) {
    const std::string name = fmt::format("run{}_", number++);
    const auto files = static_cast<double>(run.size());
    for (const TableRef& file : run) {
      state.counters[name + "rows"].value += static_cast<double>(file.info().states[0].rows);
      for (const FieldSummary& field : file.info().fields) {
        const std::string column = name + field.field.substr(field.field.find('.') + 1);
        const std::vector<std::string>& values = flights.values.at(field.field);
        pruning::FieldFilter filter = Check(pruning::FieldFilter::Decode(field.filter));
        state.counters[column].value += ShareRuledOut(filter, values) / files;
        filter.expression.reset();
        state.counters[column + "_min_max"].value += ShareRuledOut(filter, values) / files;
      }
    }
  }
}

[[maybe_unused]] const bool kRegistered =
    Register("pruning/cost/carrier_dest",
             [](auto& state) { Cost(state, {"key.1", "value.dest"}); }) &&
    Register("pruning/cost/dest_tailnum",
             [](auto& state) { Cost(state, {"value.dest", "value.tailnum"}); }) &&
    Register("pruning/by_run", ByRun);

}  // namespace
}  // namespace weir::bench
