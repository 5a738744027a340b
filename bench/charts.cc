// Draws the JSON results of weir-bench as SVG bar charts: weir-charts RESULTS.json DIRECTORY

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace {

struct Bar {
  std::string label;
  double value = 0;
  std::size_t colour = 0;
};

struct Panel {
  std::string title;
  std::string unit;
  std::vector<Bar> bars;
};

// For each benchmark, in the order of the run, the values that each counter took.
using Counters = std::map<std::string, std::vector<double>, std::less<>>;
using Results = std::vector<std::pair<std::string, Counters>>;

Results Read(const simdjson::dom::element& json) {
  Results results;
  for (const simdjson::dom::object run : json["benchmarks"]) {
    if (std::string_view(run["run_type"]) != "iteration") continue;
    const std::string_view full = run["name"];
    const std::string name(full.substr(0, full.find("/iterations")));
    if (results.empty() || results.back().first != name) results.emplace_back(name, Counters());
    for (const auto [key, value] : run) {
      if (value.is_number()) results.back().second[std::string(key)].push_back(double(value));
    }
  }
  return results;
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

std::string Draw(const std::vector<Panel>& panels) {
  constexpr int kRow = 22;
  constexpr int kLabels = 250;
  constexpr int kBars = 400;
  constexpr std::array<std::string_view, 4> kColours = {"#0072b2", "#56b4e9", "#666666", "#aaaaaa"};
  std::string body;
  int y = 0;
  for (const auto& [title, unit, bars] : panels) {
    y += kRow + 8;
    body += fmt::format("<text x='12' y='{}' font-weight='bold'>{}</text>\n", y, Escaped(title));
    const double longest = std::max(1e-9, std::ranges::max(bars, {}, &Bar::value).value);
    for (const auto& [label, value, colour] : bars) {
      const double width = kBars * value / longest;
      y += kRow;
      body += fmt::format(
          "<text x='{}' y='{}' text-anchor='end'>{}</text>"
          "<rect x='{}' y='{}' width='{:.1f}' height='16' fill='{}'/>"
          "<text x='{:.1f}' y='{}'>{:.1f}{}</text>\n",
          kLabels - 8, y, Escaped(label), kLabels, y - 13, width, kColours.at(colour),
          kLabels + width + 6, y, value, unit);
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      kLabels + kBars + 90, y + kRow, body);
}

std::vector<Panel> Ratios(const Results& results) {
  Panel panel{"Plain RocksDB's CPU time over Weir's, at equal memory", "x"};
  for (const auto& [name, counters] : results) {
    if (counters.contains("rocksdb_ns") && counters.contains("rocksdb_ratio")) {
      panel.bars.push_back({name, Median(counters.at("rocksdb_ratio"))});
    }
  }
  return {panel};
}

std::vector<Panel> Sweep(const Results& results, const std::string& sweep) {
  const std::string prefix = "amplification/" + sweep + "/";
  const std::array<std::string, 4> modes = {"weir_filtered", "weir", "rocksdb_filtered", "rocksdb"};
  const std::array<std::string, 3> figures = {"_disk_mb", "_compaction_ms", "_snapshot_mb"};
  std::vector<Panel> panels = {{"Written to disk, by " + sweep, " MB"},
                               {"Compaction CPU, by " + sweep, " ms"},
                               {"Uploaded in snapshots, by " + sweep, " MB"}};
  for (const auto& [name, counters] : results) {
    if (!name.starts_with(prefix)) continue;
    for (std::size_t panel = 0; panel < panels.size(); ++panel) {
      for (std::size_t mode = 0; mode < modes.size(); ++mode) {
        panels[panel].bars.push_back({name.substr(prefix.size()) + ", " + modes[mode],
                                      Median(counters.at(modes[mode] + figures[panel])), mode});
      }
    }
  }
  return panels;
}

// A chart of which the run has no figures is left out.
void Write(const std::string& path, const std::vector<Panel>& panels) {
  if (panels.front().bars.empty()) return;
  std::ofstream out(path);
  if (!(out << Draw(panels)).flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: weir-charts RESULTS.json DIRECTORY");
  simdjson::dom::parser parser;
  const Results results = Read(parser.load(argv[1]));
  const std::string directory = argv[2];
  Write(directory + "/ratios.svg", Ratios(results));
  for (const char* sweep : {"redundant_percent", "skew", "snapshot_every"}) {
    Write(fmt::format("{}/amplification-{}.svg", directory, sweep), Sweep(results, sweep));
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "weir-charts: {}\n", error.what());
  return 1;
}
