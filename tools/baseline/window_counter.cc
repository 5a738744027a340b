#include "tools/baseline/window_counter.h"

#include <algorithm>

#include "base/check.h"
#include "base/coding.h"

namespace weir::baseline {
namespace {

constexpr std::size_t kWindowBytes = 2 * kTimeBytes;

std::string ScopeOf(std::string key, Window window) {
  AppendTime(window.start, key);
  AppendTime(window.end, key);
  return key;
}

std::string_view KeyIn(std::string_view scope) {
  return scope.substr(0, scope.size() - kWindowBytes);
}

template <typename T>
T DecodeOrEmpty(std::optional<std::string_view> stored) {
  T value = T();
  WEIR_CHECK(!stored || Decode(*stored, value));
  return value;
}

}  // namespace

Arrival WindowCounter::Add(const std::string& key, std::int64_t time) {
  const std::int64_t size = shape_.size;
  if (shape_.kind == WindowShape::Kind::kSession) return AddToSession(key, {time, time + size}, 1);
  const std::int64_t slide = shape_.kind == WindowShape::Kind::kSliding ? shape_.slide : size;
  const std::int64_t newest = time - (time % slide + slide) % slide;
  std::int64_t start = newest;
  while (start + size > time && AddToWindow(key, {start, start + size}, 1) != Arrival::kLate) {
    start -= slide;
  }
  // An event in a gap between windows is late only if the watermark has reached it.
  return start == newest && time <= watermark_ ? Arrival::kLate : Arrival::kAccepted;
}

Arrival WindowCounter::AddToWindow(const std::string& key, Window window, std::uint64_t count) {
  if (shape_.kind == WindowShape::Kind::kSession) return AddToSession(key, window, count);
  if (window.end - 1 <= watermark_) return Arrival::kLate;
  const std::string scope = ScopeOf(key, window);
  Increase(scope, count);
  timers_.Register(scope, window.end - 1);
  return Arrival::kAccepted;
}

Arrival WindowCounter::AddToSession(const std::string& key, Window window, std::uint64_t count) {
  Sessions sessions = SessionsOf(key);
  const auto touched = std::ranges::partition(sessions, [&](const auto& each) {
    return each.first.end < window.start || window.end < each.first.start;
  });
  if (touched.empty() && window.end - 1 <= watermark_) return Arrival::kLate;

  const Window home = touched.empty() ? window : touched.front().second;
  for (const auto& [session, its_home] : touched) {
    window = {std::min(window.start, session.start), std::max(window.end, session.end)};
    if (its_home != home) count += TakeCount(ScopeOf(key, its_home));
  }
  Increase(ScopeOf(key, home), count);
  if (!touched.empty() && touched.front().first == window) return Arrival::kAccepted;

  for (const auto& each : touched) timers_.Delete(ScopeOf(key, each.first), each.first.end - 1);
  timers_.Register(ScopeOf(key, window), window.end - 1);
  sessions.erase(touched.begin(), touched.end());
  sessions.emplace_back(window, home);
  db_.Put(kSessions, key, Encoded(sessions));
  return Arrival::kAccepted;
}

void WindowCounter::Advance(std::int64_t watermark, Sink sink) {
  watermark_ = std::max(watermark_, watermark);
  timers_.FireUpTo(watermark_, [&](const std::string& scope, std::int64_t) {
    const std::string key(KeyIn(scope));
    const Window window = {LoadTime(&scope[key.size()]), LoadTime(&scope[key.size() + kTimeBytes])};
    const std::uint64_t count = shape_.kind == WindowShape::Kind::kSession
                                    ? TakeCount(ScopeOf(key, RemoveSession(key, window)))
                                    : TakeCount(scope);
    if (db_.status().ok()) sink(std::string_view(key).substr(db_.group_bytes()), window, count);
  });
}

std::uint64_t WindowCounter::CountKeys() {
  std::uint64_t keys = 0;
  std::string last;
  db_.Scan(kCounts, "", "", [&](std::string_view scope, std::string_view) {
    if (KeyIn(scope) != last) ++keys;
    last = KeyIn(scope);
    return true;
  });
  return keys;
}

// Returns the window under which its count lies.
Window WindowCounter::RemoveSession(const std::string& key, Window session) {
  Sessions sessions = SessionsOf(key);
  const auto found = std::ranges::find(sessions, session, &Sessions::value_type::first);
  if (found == sessions.end()) return session;  // The database has failed.
  const Window home = found->second;
  sessions.erase(found);
  if (sessions.empty()) {
    db_.Delete(kSessions, key);
  } else {
    db_.Put(kSessions, key, Encoded(sessions));
  }
  return home;
}

WindowCounter::Sessions WindowCounter::SessionsOf(const std::string& key) {
  return DecodeOrEmpty<Sessions>(db_.Get(kSessions, key));
}

void WindowCounter::Increase(const std::string& scope, std::uint64_t count) {
  db_.Put(kCounts, scope, Encoded(count + DecodeOrEmpty<std::uint64_t>(db_.Get(kCounts, scope))));
}

std::uint64_t WindowCounter::TakeCount(const std::string& scope) {
  const auto count = DecodeOrEmpty<std::uint64_t>(db_.Get(kCounts, scope));
  db_.Delete(kCounts, scope);
  return count;
}

}  // namespace weir::baseline
