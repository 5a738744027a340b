#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "weir/key_groups.h"
#include "weir/status.h"

namespace weir::tool {

struct Event {
  std::string_view key;
  std::string_view value;
  std::int64_t time = 0;               // In milliseconds, like the watermark.
  std::int32_t nanoseconds = 0;        // Beyond `time`.
  std::int64_t watermark = INT64_MIN;  // As the events before this one left it.
  KeyGroup group = 0;
  std::uint32_t input = 0;  // Which of an operator's streams it belongs to.
  std::string_view line;    // For the output, if the event changes state.
};

// Copies of events in one buffer, which is what crosses threads.
class Batch {
 public:
  std::size_t bytes() const { return bytes_.size(); }
  void Reserve(std::size_t bytes) { bytes_.reserve(bytes); }

  void Add(const Event& event) {
    const Header header = {event.time,
                           event.watermark,
                           event.nanoseconds,
                           event.group,
                           event.input,
                           static_cast<std::uint32_t>(event.key.size()),
                           static_cast<std::uint32_t>(event.value.size()),
                           static_cast<std::uint32_t>(event.line.size())};
    bytes_.append(reinterpret_cast<const char*>(&header), sizeof header);
    bytes_.append(event.key).append(event.value);
    if (!event.line.empty()) bytes_.append(event.line);
  }

  // `visit` takes an Event and returns a Status.
  Status ForEach(const auto& visit) const {
    for (const char* at = bytes_.data(); at != bytes_.data() + bytes_.size();) {
      Header header;
      std::memcpy(&header, at, sizeof header);
      const std::string_view key(at + sizeof header, header.key_bytes);
      const std::string_view value(key.data() + key.size(), header.value_bytes);
      const std::string_view line(value.data() + value.size(), header.line_bytes);
      WEIR_RETURN_IF_ERROR(visit(Event{key, value, header.time, header.nanoseconds,
                                       header.watermark, header.group, header.input, line}));
      at = line.data() + line.size();
    }
    return {};
  }

 private:
  struct Header {
    std::int64_t time;
    std::int64_t watermark;
    std::int32_t nanoseconds;
    KeyGroup group;
    std::uint32_t input;
    std::uint32_t key_bytes;
    std::uint32_t value_bytes;
    std::uint32_t line_bytes;
  };

  std::string bytes_;
};

}  // namespace weir::tool
