#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/input/row_reader.h"
#include "tools/replay/options.h"
#include "weir/serializer.h"

namespace weir::tool {

// Where a run is in its input, and the flags that give the state its meaning. Snapshots store it.
struct Bookmark {
  // That of a run which has read nothing.
  static Bookmark AtStart(const ReplayOptions& options, const input::RowReader& reader);

  // Takes over the progress of `saved`, or fails if this run's flags contradict it.
  Status Continue(const Bookmark& saved, const ReplayOptions& options);

  // Has a resumed run read its input as the run of this bookmark did, unless its flags differ.
  void Steer(input::RowReaderOptions& reading) const;

  // Notes the place after the reader's last row.
  void MoveTo(const input::RowReader& reader);

  // Fails unless this, at the place of `saved`, has read the rows as that did.
  Status CheckReadAlike(const Bookmark& saved) const;

  bool is_of_format_1() const { return !time_fingerprint; }

  std::uint64_t rows = 0;
  std::uint64_t fingerprint = 0;
  std::int64_t watermark = INT64_MIN;
  std::vector<std::string> key;
  std::optional<std::string> time;
  std::optional<std::string> window;

  // Format 1 lacks the rest, and restores it as null and false.
  std::optional<std::uint64_t> time_fingerprint;  // Of the rows' times, as they were understood.
  bool only_nanoseconds = false;                  // No run's time filter kept milliseconds.
  std::optional<std::string> output;              // The file that the job wrote last.
  std::optional<std::string> format;
  std::vector<std::string> opened;  // The objects whose fields the stored rows have as columns.

  WEIR_FIELDS(Bookmark, rows, fingerprint, watermark, key, time, window, time_fingerprint,
              only_nanoseconds, output, format, opened);
};

}  // namespace weir::tool
