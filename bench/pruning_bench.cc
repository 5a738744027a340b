// The automaton beside a Bloom filter and min/max, on the same rows and with the same byte budget.
//
//   pruning/build   `per_row` is the CPU time of a whole filter over its rows. `bytes` is its size,
//                   and `false_positives` the share of absent values that it admits.
//   pruning/probe   The time of one probe for an absent value, once the filter is open.
//   pruning/open    The time from stored bytes to the first answer, which a query pays per file.
//   pruning/add, pruning/finish   The two parts of the automaton's build time.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/check.h"
#include "base/hash.h"
#include "table/pruning/filter_builder.h"
#include "tools/inspect/query/filter_probe.h"

namespace weir::pruning {
namespace {

using Random = std::mt19937_64;

constexpr std::size_t kRows = 100'000;
constexpr std::size_t kProbes = 4096;

struct Column {
  std::vector<char> text;  // The rows back to back, as in a file.
  std::vector<std::string_view> rows;
  std::vector<std::string> absent;
  std::size_t distinct = 0;
};

std::string RandomText(Random& random, std::string_view alphabet, std::size_t size) {
  std::string text(size, '\0');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

// Rows drawn evenly from `distinct` results of `present`, and results of `other` that none equals.
Column MakeColumn(std::size_t distinct, auto present, auto other) {
  Random random(1);
  std::set<std::string> values;
  while (values.size() < distinct) values.insert(present(random));
  Column column{.rows = {values.begin(), values.end()}, .distinct = distinct};
  while (column.rows.size() < kRows) column.rows.push_back(column.rows[random() % distinct]);
  std::ranges::shuffle(column.rows, random);
  for (const auto row : column.rows) column.text.insert(column.text.end(), row.begin(), row.end());
  const char* next = column.text.data();
  for (auto& row : column.rows) row = {std::exchange(next, next + row.size()), row.size()};

  while (column.absent.size() < kProbes) {
    std::string value = other(random);
    if (!values.contains(value)) column.absent.push_back(std::move(value));
  }
  return column;
}

std::string Code(Random& random) { return RandomText(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 3); }

std::string Identifier(Random& random) { return RandomText(random, "0123456789abcdef", 15); }

// Each service runs in half of the regions.
std::string Host(Random& random, bool deployed) {
  constexpr std::array kServices = {"api", "cache", "db", "mail", "queue", "search", "web", "work"};
  constexpr std::array kRegions = {"ap-east", "ap-south", "eu-north", "eu-west",
                                   "sa-east", "us-east",  "us-north", "us-west"};
  const std::size_t service = random() % kServices.size();
  const std::size_t region = (service + random() % 4 + (deployed ? 0 : 4)) % kRegions.size();
  return fmt::format("{}-{:04}.{}.prod", kServices[service], random() % 10'000, kRegions[region]);
}
std::string DeployedHost(Random& random) { return Host(random, true); }
std::string UndeployedHost(Random& random) { return Host(random, false); }

struct Workload {
  const char* name;
  Column (*make)();
};

constexpr std::array<Workload, 5> kWorkloads = {{
    {"low_cardinality", [] { return MakeColumn(50, Code, Code); }},
    // Absent names differ in their words, or else only in their number.
    {"structured", [] { return MakeColumn(10'000, DeployedHost, UndeployedHost); }},
    {"structured_near_miss", [] { return MakeColumn(10'000, DeployedHost, DeployedHost); }},
    {"random", [] { return MakeColumn(2'000, Identifier, Identifier); }},
    {"random_unique", [] { return MakeColumn(kRows, Identifier, Identifier); }},
}};

// Made on first use, so that a run of other benchmarks pays nothing.
const Column& ColumnOf(const Workload& workload) {
  static std::map<const Workload*, Column> columns;
  if (!columns.contains(&workload)) columns[&workload] = workload.make();
  return columns[&workload];
}

FilterBudget BudgetOf(const benchmark::State& state) {
  return {.bytes = static_cast<std::size_t>(state.range(0))};
}

// Each filter is built into its stored bytes, and opened from them.

class AutomatonFilter {
 public:
  static std::string Build(const Column& column, FilterBudget budget) {
    FieldFilterBuilder builder(budget);
    for (const std::string_view row : column.rows) builder.Add(row);
    // Without its bounds, so that the figures are the automaton's own.
    return builder.Finish().expression.value_or("");
  }

  explicit AutomatonFilter(const std::string& stored)
      : probe_({.has_values = true,
                .expression = stored.empty() ? std::nullopt : std::optional(stored)}) {}

  bool Admits(std::string_view value) { return probe_.MayMatch(Comparison::kEqual, value); }

 private:
  FilterProbe probe_;
};

// Its bits, then the number of them that a value sets. It is told the number of distinct values
// beforehand, so that it can choose the best.
class BloomFilter {
 public:
  static std::string Build(const Column& column, FilterBudget budget) {
    const double best = std::numbers::ln2 * 8 * static_cast<double>(budget.bytes) /
                        static_cast<double>(column.distinct);
    std::string stored(budget.bytes, '\0');
    stored.back() = static_cast<char>(std::clamp(std::lround(best), 1L, 12L));
    for (const std::string_view row : column.rows) {
      AllBits(stored, row, [&](std::size_t byte, int mask) {
        stored[byte] = static_cast<char>(stored[byte] | mask);
        return true;
      });
    }
    return stored;
  }

  explicit BloomFilter(const std::string& stored) : stored_(stored) {}

  bool Admits(std::string_view value) const {
    return AllBits(stored_, value,
                   [&](std::size_t byte, int mask) { return (stored_[byte] & mask) != 0; });
  }

 private:
  static bool AllBits(std::string_view stored, std::string_view value, auto visit) {
    const std::uint64_t bits = 8 * (stored.size() - 1);
    std::uint64_t hash = Hash64(value);
    for (char left = stored.back(); left > 0; --left, hash *= 0x9E3779B97F4A7C15) {
      const std::uint64_t bit = (hash >> 32) * bits >> 32;
      if (!visit(bit / 8, 1 << bit % 8)) return false;
    }
    return true;
  }

  std::string_view stored_;
};

class MinMaxFilter {
 public:
  static std::string Build(const Column& column, FilterBudget /*budget*/) {
    const auto [min, max] = std::ranges::minmax_element(column.rows);
    return FieldFilter{.has_values = true, .min = std::string(*min), .max = std::string(*max)}
        .Encode();
  }

  explicit MinMaxFilter(const std::string& stored) : probe_(*FieldFilter::Decode(stored)) {}

  bool Admits(std::string_view value) { return probe_.MayMatch(Comparison::kEqual, value); }

 private:
  FilterProbe probe_;
};

benchmark::Counter TimePerRow() {
  return {kRows, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

template <typename Filter>
void Build(benchmark::State& state, const Column& column) {
  std::string stored;
  for ([[maybe_unused]] auto step : state) stored = Filter::Build(column, BudgetOf(state));

  Filter filter(stored);
  const auto admits = [&](std::string_view value) { return filter.Admits(value); };
  WEIR_CHECK(std::ranges::all_of(column.rows, admits));
  state.counters["per_row"] = TimePerRow();
  state.counters["bytes"] = static_cast<double>(stored.size());
  state.counters["false_positives"] =
      static_cast<double>(std::ranges::count_if(column.absent, admits)) / kProbes;
}

template <typename Filter>
void Probe(benchmark::State& state, const Column& column) {
  const std::string stored = Filter::Build(column, BudgetOf(state));
  Filter filter(stored);
  for (const std::string& value : column.absent) benchmark::DoNotOptimize(filter.Admits(value));
  std::size_t next = 0;
  for ([[maybe_unused]] auto step : state) {
    benchmark::DoNotOptimize(filter.Admits(column.absent[next++ % kProbes]));
  }
}

template <typename Filter>
void Open(benchmark::State& state, const Column& column) {
  const std::string stored = Filter::Build(column, BudgetOf(state));
  for ([[maybe_unused]] auto step : state) {
    benchmark::DoNotOptimize(Filter(stored).Admits(column.absent[0]));
  }
}

void Add(benchmark::State& state, const Column& column) {
  for ([[maybe_unused]] auto step : state) {
    FieldFilterBuilder builder(BudgetOf(state));
    for (const std::string_view row : column.rows) builder.Add(row);
    benchmark::DoNotOptimize(builder);
  }
  state.counters["per_row"] = TimePerRow();
}

void Finish(benchmark::State& state, const Column& column) {
  FieldFilterBuilder builder(BudgetOf(state));
  for (const std::string_view row : column.rows) builder.Add(row);
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(builder.Finish());
}

void Register(std::string_view measure, std::string_view filter,
              void (*run)(benchmark::State&, const Column&)) {
  for (const Workload& workload : kWorkloads) {
    const std::string name = fmt::format("pruning/{}/{}/{}", measure, workload.name, filter);
    const char* c_name = name.c_str();  // Google Benchmark 1.7 takes no std::string.
    benchmark::RegisterBenchmark(
        c_name, [run, &workload](benchmark::State& state) { run(state, ColumnOf(workload)); })
        ->ArgName("budget")
        ->Arg(256)
        ->Arg(4096)
        ->MinTime(0.05);
  }
}

template <typename Filter>
void RegisterFilter(std::string_view name) {
  Register("build", name, Build<Filter>);
  Register("probe", name, Probe<Filter>);
  Register("open", name, Open<Filter>);
}

[[maybe_unused]] const bool kRegistered = [] {
  RegisterFilter<AutomatonFilter>("automaton");
  RegisterFilter<BloomFilter>("bloom");
  RegisterFilter<MinMaxFilter>("min_max");
  Register("add", "automaton", Add);
  Register("finish", "automaton", Finish);
  return true;
}();

}  // namespace
}  // namespace weir::pruning
