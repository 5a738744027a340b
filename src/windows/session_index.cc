#include "windows/session_index.h"

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t kMaxNewest = 8;

}  // namespace

Result<SessionIndex> SessionIndex::Declare(const WindowStore& store) {
  Backend& backend = store.backend();
  WEIR_ASSIGN_OR_RETURN(
      const RawValueState heads,
      RawValueState::Declare(backend, store.Describe("sessions", SchemaOf<Head>())));
  WEIR_ASSIGN_OR_RETURN(auto older, MapState<std::int64_t, Session>::Declare(
                                        backend, store.Describe("older-sessions", {})));
  return SessionIndex(backend, heads, std::move(older));
}

Status SessionIndex::Load() {
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace({}));
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, heads_.Get());
  if (stored) return detail::DecodeStored(*stored, head_);
  head_.newest.clear();
  head_.older = 0;
  head_.boundary = 0;
  return {};
}

Status SessionIndex::Save() {
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace({}));
  return head_.newest.empty() && head_.older == 0 ? heads_.Clear() : heads_.Put(encode_(head_));
}

Status SessionIndex::Find(std::int64_t from, std::int64_t to, std::vector<Session>& found) const {
  found.clear();
  if (IsOlder(from)) {
    WEIR_RETURN_IF_ERROR(backend_->SetNamespace({}));
    WEIR_RETURN_IF_ERROR(
        older_.ForEach(from, std::nullopt, [&](std::int64_t, const Session& session) {
          if (session.first <= to) found.push_back(session);
          return session.last < to;
        }));
  }
  for (const Session& session : head_.newest) {
    if (session.last >= from && session.first <= to) found.push_back(session);
  }
  return {};
}

Status SessionIndex::Remove(const Session& session) {
  if (!IsOlder(session.last)) {
    std::erase_if(head_.newest, [&](const Session& other) { return other.last == session.last; });
    return {};
  }
  --head_.older;
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace({}));
  return older_.Remove(session.last);
}

Status SessionIndex::Insert(const Session& session) {
  if (IsOlder(session.last)) return InsertOlder(session);
  std::vector<Session>& newest = head_.newest;
  newest.insert(std::ranges::upper_bound(newest, session.last, {}, &Session::last), session);
  if (newest.size() <= kMaxNewest) return {};
  const Session oldest = newest.front();
  newest.erase(newest.begin());
  head_.boundary = oldest.last;
  return InsertOlder(oldest);
}

Status SessionIndex::InsertOlder(const Session& session) {
  ++head_.older;
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace({}));
  return older_.Put(session.last, session);
}

}  // namespace weir
