#include "bench/lifetime/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace weir::bench::lifetime {
namespace {

constexpr int kLeft = 70;
constexpr int kWidth = 480;
constexpr int kNames = 190;
constexpr int kHeight = 160;
constexpr int kPanel = kHeight + 64;
constexpr std::array<std::string_view, 4> kColours = {"#0072b2", "#56b4e9", "#666666", "#aaaaaa"};

struct Figure {
  std::string_view title;
  std::uint64_t Bytes::* bytes;
  bool adds_up;
};
constexpr std::array<Figure, 3> kFigures = {{{"Written so far", &Bytes::written, true},
                                             {"Uploaded so far", &Bytes::uploaded, true},
                                             {"On disk", &Bytes::on_disk, false}}};

std::vector<double> MegabytesOf(const Life& life, const Figure& figure) {
  std::vector<double> line;
  line.reserve(life.intervals.size());
  for (const Interval& each : life.intervals) {
    line.push_back(static_cast<double>(each.bytes.*figure.bytes) / 1e6);
  }
  if (figure.adds_up) std::partial_sum(line.begin(), line.end(), line.begin());
  return line;
}

// Its origin is at the bottom left.
std::string Panel(std::span<const Life> lives, const Figure& figure) {
  double top = 1;
  for (const Life& life : lives) top = std::max(top, std::ranges::max(MegabytesOf(life, figure)));
  const std::size_t snapshots = lives.front().intervals.size();
  std::string svg = fmt::format(
      "<text x='{0}' y='{1}' font-weight='bold'>{2}, in MB</text>\n"
      "<path d='M0,{3}V0H{4}' fill='none' stroke='black'/>\n"
      "<g text-anchor='end'><text x='-6' y='{5}'>{6:.0f}</text><text x='-6'>0</text>"
      "<text x='{4}' y='16'>snapshot {7}</text></g>\n",
      12 - kLeft, -kHeight - 14, figure.title, -kHeight, kWidth, 8 - kHeight, top, snapshots);
  for (std::size_t i = 0; i < lives.size(); ++i) {
    const std::vector<double> line = MegabytesOf(lives[i], figure);
    svg +=
        fmt::format("<polyline fill='none' stroke-width='2' stroke='{}' points='", kColours.at(i));
    for (std::size_t at = 0; at < line.size(); ++at) {
      svg += fmt::format("{},{:.0f} ", kWidth * (at + 1) / snapshots, -kHeight * line[at] / top);
    }
    svg += fmt::format("'/>\n<text x='{}' y='{}' fill='{}'>{}: {:.0f}</text>\n", kWidth + 12,
                       20 * static_cast<int>(i + 1) - kHeight, kColours.at(i), lives[i].name,
                       line.back());
  }
  return svg;
}

}  // namespace

std::string HistoryAsCsv(std::span<const Life> lives) {
  std::string csv = "store,snapshot,written_bytes,uploaded_bytes,disk_bytes,cpu_seconds\n";
  for (const Life& life : lives) {
    for (int snapshot = 0; const auto& [bytes, cpu_seconds] : life.intervals) {
      csv += fmt::format("{},{},{},{},{},{:.4f}\n", life.name, ++snapshot, bytes.written,
                         bytes.uploaded, bytes.on_disk, cpu_seconds);
    }
  }
  return csv;
}

std::string HistoryAsSvg(std::span<const Life> lives) {
  std::string panels;
  int bottom = -24;
  for (const Figure& figure : kFigures) {
    panels += fmt::format("<g transform='translate({},{})'>\n{}</g>\n", kLeft, bottom += kPanel,
                          Panel(lives, figure));
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      kLeft + kWidth + kNames, bottom + 30, panels);
}

}  // namespace weir::bench::lifetime
