#pragma once

#include <cstdint>
#include <vector>

#include "weir/state.h"
#include "windows/window_store.h"

namespace weir {

struct Session {
  std::int64_t first = 0;  // The times of its earliest and latest event.
  std::int64_t last = 0;
  std::int64_t origin = 0;  // The event whose own window is the namespace of contents and timer.
  std::uint64_t events = 0;
  bool fired = false;  // It has given its result, and waits for its closing.
  WEIR_FIELDS(Session, first, last, origin, events, fired);
};

// The open sessions of the current key, which never overlap. The newest few share one value, so
// that most events cost one read and one write. Any others are in a map, so that none costs more
// than a seek. Every call may change the namespace.
class SessionIndex {
 public:
  static Result<SessionIndex> Declare(const WindowStore& store);

  // The calls below come between these two.
  Status Load();
  Status Save();

  // The sessions whose events, from first to last, overlap the times `from` to `to`, both included.
  Status Find(std::int64_t from, std::int64_t to, std::vector<Session>& found) const;

  Status Remove(const Session& session);
  Status Insert(const Session& session);

 private:
  struct Head {
    std::vector<Session> newest;  // In order of time.
    std::uint64_t older = 0;      // How many are in the map.
    std::int64_t boundary = 0;    // If any are: exactly those whose last event is not after this.
    WEIR_FIELDS(Head, newest, older, boundary);
  };

  SessionIndex(Backend& backend, RawValueState heads, MapState<std::int64_t, Session> older)
      : backend_(&backend), heads_(heads), older_(std::move(older)) {}

  bool IsOlder(std::int64_t last) const { return head_.older > 0 && last <= head_.boundary; }
  Status InsertOlder(const Session& session);

  Backend* backend_;
  RawValueState heads_;
  MapState<std::int64_t, Session> older_;  // By their last event.
  Head head_;
  detail::Encoder encode_;
};

}  // namespace weir
