// Session windows. A session's contents and timer stay under the window of the event that began
// it, so growing moves nothing. Its timer may then be early, and is set again when it fires. A
// timer whose session has been absorbed or closed does nothing.

#include <algorithm>
#include <utility>
#include <vector>

#include "windows/session_index.h"
#include "windows/window_kinds.h"

namespace weir {
namespace {

class SessionWindows final : public RawWindows {
 public:
  SessionWindows(WindowStore store, SessionIndex index)
      : store_(std::move(store)), index_(std::move(index)), gap_(store_.options().shape.size) {}

  Result<Arrival> Add(std::int64_t time, Event event) override {
    return store_.AsOneChange([&]() -> Result<Arrival> {
      const Session own{.first = time, .last = time, .origin = time, .events = 1};
      WEIR_RETURN_IF_ERROR(index_.Load());
      WEIR_ASSIGN_OR_RETURN(const bool late, IsLate(own));
      if (late) {
        ++late_events_;
        return Arrival::kLate;
      }
      WEIR_RETURN_IF_ERROR(FindTouched(time));
      if (std::ranges::any_of(found_,
                              [&](const Session& s) { return store_.Reached(NextTime(s)); })) {
        WEIR_RETURN_IF_ERROR(CatchUp());
        WEIR_RETURN_IF_ERROR(FindTouched(time));
      }
      WEIR_RETURN_IF_ERROR(Join(own, event));
      return Arrival::kAccepted;
    });
  }

  Result<std::size_t> Fire(std::size_t limit) override {
    return store_.Fire([&](std::int64_t time, Window home) { return OnTimer(time, home.start); },
                       limit);
  }

  std::uint64_t late_events() const override { return late_events_; }

 private:
  Window Home(const Session& session) const { return WindowAt(session.origin, gap_); }
  Window Bounds(const Session& session) const {
    return {session.first, Clamp(WideTime{session.last} + gap_)};
  }
  std::int64_t Due(const Session& session) const { return DueTime(session.last, gap_); }
  std::int64_t Closing(const Session& session) const { return store_.ClosingTime(Due(session)); }
  std::int64_t NextTime(const Session& session) const {
    return session.fired ? Closing(session) : Due(session);
  }
  std::int64_t watermark() const { return store_.backend().clock(TimeDomain::kEventTime); }

  Status FindTouched(std::int64_t time) {
    return index_.Find(Clamp(WideTime{time} - gap_), Clamp(WideTime{time} + gap_), found_);
  }

  // An event whose own window has closed may still join an open session. The search begins at
  // those, so that it does not wade through what is left of the closed ones.
  Result<bool> IsLate(const Session& own) {
    if (!store_.Reached(Closing(own))) return false;
    const WideTime last_closed =
        WideTime{watermark()} - store_.options().allowed_lateness - gap_ + 1;
    WEIR_RETURN_IF_ERROR(index_.Find(Clamp(last_closed), Clamp(WideTime{own.last} + gap_), found_));
    return std::ranges::all_of(found_,
                               [&](const Session& s) { return store_.Reached(Closing(s)); });
  }

  // Does for the sessions found what Fire() has not come to yet. Their timers are still pending.
  Status CatchUp() {
    for (Session& session : found_) {
      if (store_.Reached(NextTime(session))) {
        WEIR_RETURN_IF_ERROR(Advance(session, watermark()).status());
      }
    }
    return {};
  }

  // Makes one session of the event and the sessions found. The largest absorbs the other, so that
  // no element of a buffer moves more than a logarithmic number of times.
  Status Join(const Session& own, Event event) {
    const bool is_new = found_.empty();
    const Session largest = is_new ? own : std::ranges::max(found_, {}, &Session::events);
    Session joined = own;
    joined.origin = largest.origin;
    WEIR_RETURN_IF_ERROR(store_.Enter(Home(joined)));
    WEIR_RETURN_IF_ERROR(store_.Add(event).status());
    for (const Session& session : found_) {
      joined.first = std::min(joined.first, session.first);
      joined.last = std::max(joined.last, session.last);
      joined.events += session.events;
      if (session.origin != joined.origin) WEIR_RETURN_IF_ERROR(store_.Absorb(Home(session)));
    }
    joined.fired = store_.Reached(Due(joined));
    // The timer of a session that has fired waits for its closing, which may now be too late.
    if (is_new || (largest.fired && !joined.fired)) {
      WEIR_RETURN_IF_ERROR(store_.timers().Register(NextTime(joined)));
    }

    for (const Session& session : found_) WEIR_RETURN_IF_ERROR(index_.Remove(session));
    WEIR_RETURN_IF_ERROR(index_.Insert(joined));
    WEIR_RETURN_IF_ERROR(index_.Save());
    if (!joined.fired) return {};
    WEIR_RETURN_IF_ERROR(store_.Enter(Home(joined)));
    return store_.Emit(Bounds(joined));
  }

  // Fires or closes the session, or both. Returns whether it is still open.
  // REQUIRES: NextTime(session) <= time
  Result<bool> Advance(Session& session, std::int64_t time) {
    const bool had_fired = std::exchange(session.fired, true);
    const bool open = Closing(session) > time;
    WEIR_RETURN_IF_ERROR(index_.Remove(session));
    if (open) WEIR_RETURN_IF_ERROR(index_.Insert(session));
    WEIR_RETURN_IF_ERROR(index_.Save());

    WEIR_RETURN_IF_ERROR(store_.Enter(Home(session)));
    WEIR_RETURN_IF_ERROR(open        ? store_.Emit(Bounds(session))
                         : had_fired ? store_.Clear()
                                     : store_.EmitAndClear(Bounds(session)));
    return open;
  }

  Status OnTimer(std::int64_t time, std::int64_t origin) {
    WEIR_RETURN_IF_ERROR(index_.Load());
    WEIR_RETURN_IF_ERROR(index_.Find(origin, origin, found_));
    if (found_.empty() || found_.front().origin != origin) return {};
    Session& session = found_.front();
    if (NextTime(session) <= time) {
      WEIR_ASSIGN_OR_RETURN(const bool open, Advance(session, time));
      if (!open) return {};
    }
    WEIR_RETURN_IF_ERROR(store_.Enter(Home(session)));
    return store_.timers().Register(NextTime(session));
  }

  WindowStore store_;
  SessionIndex index_;
  const std::int64_t gap_;
  std::vector<Session> found_;
  std::uint64_t late_events_ = 0;
};

}  // namespace

Result<std::unique_ptr<RawWindows>> DeclareSessionWindows(WindowStore store) {
  WEIR_ASSIGN_OR_RETURN(SessionIndex index, SessionIndex::Declare(store));
  return std::make_unique<SessionWindows>(std::move(store), std::move(index));
}

}  // namespace weir
