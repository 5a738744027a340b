// The storage's ordered reads. Rows on disk are first cached in their MemberSet, so that all
// merging with newer versions is left to the hot table.

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <deque>

#include "hot/storage.h"
#include "lsm/row_cursor.h"

namespace weir {
namespace {

using Cover = MemberSet::Cover;

// A scan starts small, as it may stop early, and then doubles.
constexpr std::size_t kFirstBatchRows = 32;
constexpr std::size_t kMaxBatchRows = 4096;
constexpr std::size_t kRowsPerBlock = 64;
constexpr std::size_t kMaxSpareBytes = 16 << 10;
constexpr std::size_t kMaxTrailBytes = 2 << 20;

std::size_t MaxBatchBytes(std::size_t limit) { return std::min<std::size_t>(limit / 16, 1 << 20); }

RowKey WithBytes(RowKey member, std::string_view bytes) {
  member.bytes = bytes;
  return member;
}

// No row has a lower suffix than a map's empty key.
std::string_view LowSuffixOf(const RowKey& key) {
  const std::string_view suffix = key.bytes.substr(key.scope_size);
  return suffix == std::string_view("\0", 1) ? std::string_view() : suffix;
}

// Both if they touch, and else the newer.
Cover Joined(const Cover& older, const Cover& newer) {
  const auto ends_before = [](const Cover& a, const Cover& b) { return a.high && *a.high < b.low; };
  if (older.empty() || ends_before(older, newer) || ends_before(newer, older)) return newer;
  return {std::min(older.low, newer.low),
          older.high && newer.high ? std::max(older.high, newer.high) : std::nullopt};
}

// Where a scan may start that is to end at `before`, and read about so much. A block of pointers
// stands for many large values, so those are counted one by one.
Result<std::string> StartOfLastRows(const TableSet& tables, const RowKey& before,
                                    std::size_t blocks, std::size_t max_value_bytes) {
  const std::string_view scope = before.scope();
  WEIR_ASSIGN_OR_RETURN(const auto indexed, tables.KeyBefore(before.bytes, blocks));
  std::string start(indexed && indexed->starts_with(scope) ? *indexed : scope);
  const std::span<const Run> runs = tables.runs(StateOf(scope));
  const auto has_values = [](const TableRef& ref) { return !ref.info().values.empty(); };
  if (std::ranges::none_of(runs, [&](Run run) { return std::ranges::any_of(run, has_values); })) {
    return start;
  }

  std::deque<std::pair<std::string, std::size_t>> values;
  std::size_t bytes = 0;
  RowCursor rows(runs, {.state = StateOf(scope), .scope = scope, .as_stored = true});
  WEIR_RETURN_IF_ERROR(rows.Seek(start));
  while (rows.valid() && rows.key() < before.bytes) {
    const std::optional<ValuePointer> pointer = ValuePointer::Parse(rows.row());
    bytes += values.emplace_back(rows.key(), pointer ? pointer->size : rows.row().size()).second;
    for (; values.size() > 1 && bytes > max_value_bytes; values.pop_front()) {
      bytes -= values.front().second;
      start = values[1].first;
    }
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return start;
}

}  // namespace

struct Storage::Batch {
  // False if it is full.
  bool Add(HotRow& member, const MemberSet& members) {
    if (count == max_rows || rows.size() > max_bytes) return false;
    ++count;
    if (members.complete()) member.set_referenced(true);
    AppendSized(member.key().substr(members.anchor().key().size()), rows);
    AppendSized(member.row(), rows);
    return true;
  }

  std::string rows;  // Each a sized suffix and a sized row.
  std::size_t count = 0;
  std::size_t max_rows = 0;
  std::size_t max_bytes = 0;
  std::optional<std::string_view> end;  // The suffix at which the scan ends.
  std::optional<std::string> next;      // The key with which it goes on.
};

// Caches rows from `from` up to the suffix `until`, and makes the set cover as far as it got.
Status Storage::Load(const Space& space, MemberSet& members, const RowKey& from,
                     std::optional<std::string_view> until, std::size_t max_rows,
                     const RowKey* list) {
  const std::string_view scope = from.scope();
  const std::string_view low = LowSuffixOf(from);
  // The files may have the tail too, and all of the list lies before it.
  const HotRow* tail = list != nullptr ? hot_->FindTail(*list) : nullptr;
  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  trail_.Begin(tables, std::min(limit_ / 16, kMaxTrailBytes));
  RowCursor cursor(tables->runs(StateOf(scope)), {.state = StateOf(scope), .scope = scope},
                   &trail_);

  std::optional<std::string_view> high = until;
  std::size_t bytes = 0;
  std::uint64_t deletions = 0;
  std::size_t rows = 0;
  Status status = cursor.Seek(low.empty() ? scope : from.bytes);
  for (; status.ok() && cursor.valid(); status = cursor.Next()) {
    const std::string_view suffix = cursor.key().substr(scope.size());
    if ((until && suffix >= *until) || (tail != nullptr && cursor.key() >= tail->key())) break;
    if (cursor.row().empty()) {
      ++deletions;
      continue;
    }
    if (max_rows != SIZE_MAX && (rows == max_rows || bytes > MaxBatchBytes(limit_))) {
      high = suffix;
      break;
    }
    ++rows;
    const RowKey key = MemberKey(cursor.key(), from.scope_size, from.scope_hash);
    HotRow* entry = hot_->Find(key);
    if (entry == nullptr) {
      entry = hot_->Cache(space, key, cursor.row());
      bytes += entry->footprint();
    }
    if (entry->deleted()) ++deletions;
  }
  CountScan(deletions + cursor.rows_skipped());
  Charge(bytes);
  if (lsm_->HasOvertaken(*tables, status)) return Load(space, members, from, until, max_rows, list);
  if (!status.ok()) return Fail(status);
  hot_->SetCover(members, Joined(members.cover(), {low, high}));
  trail_.End();  // Until here, `high` may point into it.
  return {};
}

Status Storage::ReadForwards(const Space& space, MemberSet& members, const RowKey& from,
                             const RowKey* list, Batch& batch) {
  if (const Cover cover = members.cover(); cover.Holds(from.bytes.substr(from.scope_size))) {
    ++metrics_.memory_reads;
  } else {
    TellWatcher(from, list != nullptr ? Watcher::Read::kList : Watcher::Read::kMap);
    const bool runs_into_cover = !cover.empty() && LowSuffixOf(from) < cover.low;
    WEIR_RETURN_IF_ERROR(Load(space, members, from,
                              runs_into_cover ? std::optional(cover.low) : std::nullopt,
                              batch.max_rows, list));
  }
  const auto is_past = [&](std::string_view suffix) { return batch.end && suffix >= *batch.end; };
  if (const auto high = members.cover().high; high && !is_past(*high)) {
    batch.next = std::string(from.scope()).append(*high);
  }
  members.ForEachFrom(from.bytes, [&](HotRow& member) {
    if (is_past(member.key().substr(from.scope_size))) return false;
    if (batch.next && member.key() >= *batch.next) return false;
    if (batch.Add(member, members)) return true;
    batch.next = member.key();
    return false;
  });
  return {};
}

// The files are read forwards here too, from a place that their indexes give.
Status Storage::ReadBackwards(const Space& space, MemberSet& members, const RowKey& before,
                              Batch& batch) {
  const std::string_view scope = before.scope();
  const std::string_view suffix = before.bytes.substr(scope.size());
  if (const Cover cover = members.cover();
      cover.low < suffix && (!cover.high || suffix <= *cover.high)) {
    ++metrics_.memory_reads;
  } else {
    TellWatcher(before, Watcher::Read::kMap);
    const std::size_t blocks =
        std::clamp<std::size_t>(batch.max_rows / kRowsPerBlock, 1, limit_ / (256 << 10) + 1);
    const std::shared_ptr<const TableSet> tables = lsm_->tables();
    const Result<std::string> start = StartOfLastRows(*tables, before, blocks, batch.max_bytes);
    if (lsm_->HasOvertaken(*tables, start.status())) {
      return ReadBackwards(space, members, before, batch);
    }
    if (!start.ok()) return Fail(start.status());
    WEIR_RETURN_IF_ERROR(
        Load(space, members, WithBytes(before, *start), suffix, SIZE_MAX, nullptr));
  }
  const std::string_view end = batch.end.value_or("");
  if (const auto low = members.cover().low; low > end) batch.next = std::string(scope).append(low);
  std::string_view last = before.bytes;
  members.ForEachBefore(before.bytes, [&](HotRow& member) {
    if (member.key().substr(scope.size()) < end) return false;
    if (batch.next && member.key() < *batch.next) return false;
    if (batch.Add(member, members)) {
      last = member.key();
      return true;
    }
    batch.next = last;
    return false;
  });
  return {};
}

bool Storage::HasAllMembers(const Space& space, const RowKey& key) {
  const std::optional<MemberSet> members = hot_->FindMembers(key);
  return members ? members->complete() : hot_->KnowsScope(space, key);
}

Status Storage::ForEachMember(const Space& space, const RowKey& from, Direction direction,
                              std::optional<std::string_view> end, MemberVisitor visit,
                              const RowKey* list) {
  // The buffer is lent, not shared, because `visit` may start a scan of its own.
  Batch batch{.rows = std::move(spare_rows_), .end = end};
  const absl::Cleanup give_back = [&] {
    if (batch.rows.capacity() <= kMaxSpareBytes) spare_rows_ = std::move(batch.rows);
  };
  std::string position;
  for (batch.max_rows = kFirstBatchRows;;
       batch.max_rows = std::min(2 * batch.max_rows, kMaxBatchRows)) {
    WEIR_RETURN_IF_ERROR(MakeRoom());
    const RowKey key = position.empty() ? from : WithBytes(from, position);
    std::optional<MemberSet> members = hot_->FindMembers(key);
    if (!members && hot_->KnowsScope(space, key)) {
      ++metrics_.memory_reads;
      return {};
    }
    if (!members) members = hot_->OpenMembers(space, key);
    members->set_read_backwards(direction == Direction::kBackwards);

    batch.rows.clear();
    batch.count = 0;
    batch.max_bytes = MaxBatchBytes(limit_);
    batch.next.reset();
    WEIR_RETURN_IF_ERROR(direction == Direction::kForwards
                             ? ReadForwards(space, *members, key, list, batch)
                             : ReadBackwards(space, *members, key, batch));
    for (ByteReader in(batch.rows); !in.empty();) {
      const std::string_view suffix = in.Sized();
      WEIR_ASSIGN_OR_RETURN(const bool more, visit(suffix, in.Sized()));
      WEIR_RETURN_IF_ERROR(status_);
      if (!more) return {};
    }
    if (!batch.next) return {};
    position = std::move(*batch.next);
  }
}

}  // namespace weir
