#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/flags.h"
#include "tools/input/reader_options.h"
#include "tools/replay/output.h"
#include "tools/replay/snapshot_interval.h"
#include "weir/windows.h"

namespace weir::tool {

enum class Filter { kNone, kContent, kTime, kBoth };

std::string NameOf(Filter filter);
inline bool ChecksContent(Filter filter) {
  return filter == Filter::kContent || filter == Filter::kBoth;
}
inline bool ChecksTime(Filter filter) { return filter == Filter::kTime || filter == Filter::kBoth; }

// One spelling for all that mean the same, such as "sliding:1d/6h".
std::string Spell(const WindowShape& window);

// docs/replay.md describes each flag. Durations are in milliseconds.
struct ReplayOptions {
  void Declare(Flags& flags);
  Status Check() const;

  Filter filter() const { return named_filter.value_or(window ? Filter::kNone : Filter::kContent); }
  OutputFormat output_format() const;

  std::vector<std::string> files;
  std::optional<input::Format> format;
  std::optional<std::string> separator;
  std::vector<std::string> columns;
  input::TextEncoding encoding;
  std::vector<std::string> key;
  std::optional<std::string> time;
  std::optional<input::DateOrder> date_order;
  std::vector<std::string> content;
  std::vector<std::string> ignore;
  std::optional<Filter> named_filter;
  std::optional<std::int64_t> ttl;
  std::vector<std::string> index;

  std::optional<WindowShape> window;
  std::optional<std::int64_t> out_of_order;
  std::optional<std::uint32_t> salt;

  std::uint32_t parallelism = 1;
  std::uint32_t key_groups = 128;
  std::uint64_t memory = std::uint64_t{256} << 20;
  std::optional<std::uint64_t> local_disk;
  std::optional<std::string> work_directory;
  bool write_through = false;

  std::optional<SnapshotInterval> snapshot_every;
  std::optional<std::string> snapshots;
  std::optional<std::uint32_t> retain;
  std::optional<std::string> restore;
  std::optional<std::uint64_t> stop_after;

  std::optional<std::string> output;
  std::optional<OutputFormat> named_output_format;
  bool discard_output = false;  // No flag: --compare sets it for its other runs.
  bool compare = false;
  bool json = false;
};

}  // namespace weir::tool
