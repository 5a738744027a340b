#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/baseline/cached_timers.h"
#include "tools/baseline/database.h"
#include "weir/windows.h"

namespace weir::baseline {

// Counts events per key and window, with the state calls of Flink's window operator. Keys are
// those of Database::KeyOf(), and none is a prefix of another.
class WindowCounter {
 public:
  using Sink = FunctionRef<void(std::string_view key, Window window, std::uint64_t count)>;

  // How many the database must have.
  static int StatesFor(const WindowShape& shape) {
    return shape.kind == WindowShape::Kind::kSession ? 3 : 2;
  }

  WindowCounter(Database& db, KeyGroupRange groups, WindowShape shape)
      : db_(db), shape_(shape), timers_(db, kTimers, groups) {}

  Arrival Add(const std::string& key, std::int64_t time);

  // Adds `count` events to one window, unless that has closed.
  Arrival AddToWindow(const std::string& key, Window window, std::uint64_t count);

  // Closes the windows that the watermark has reached. The sink gets keys without their groups.
  void Advance(std::int64_t watermark, Sink sink);

  // Those with an open window.
  std::uint64_t CountKeys();

 private:
  static constexpr int kTimers = 0;
  static constexpr int kCounts = 1;
  static constexpr int kSessions = 2;

  // Each session, and the window under which its count lies.
  using Sessions = std::vector<std::pair<Window, Window>>;

  Arrival AddToSession(const std::string& key, Window window, std::uint64_t count);
  Window RemoveSession(const std::string& key, Window session);
  Sessions SessionsOf(const std::string& key);
  void Increase(const std::string& scope, std::uint64_t count);
  std::uint64_t TakeCount(const std::string& scope);

  Database& db_;
  const WindowShape shape_;
  CachedTimers timers_;
  std::int64_t watermark_ = INT64_MIN;
};

}  // namespace weir::baseline
