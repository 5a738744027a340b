// The storage's ordered reads. Rows on disk are first cached in their MemberSet, so that all
// merging with newer versions is left to the hot table.

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "hot/storage.h"
#include "lsm/row_cursor.h"

namespace weir {
namespace {

// A scan starts small, as it may stop early, and then doubles.
constexpr std::size_t kFirstBatchRows = 32;
constexpr std::size_t kMaxBatchRows = 4096;
constexpr std::size_t kMaxSpareBytes = 16 << 10;

std::size_t MaxBatchBytes(std::size_t limit) { return std::min<std::size_t>(limit / 16, 1 << 20); }

RowKey WithBytes(RowKey member, std::string_view bytes) {
  member.bytes = bytes;
  return member;
}

}  // namespace

struct Storage::Batch {
  std::string rows;                 // Each a sized suffix and a sized row.
  std::optional<std::string> next;  // Where the scan goes on.
};

// Caches the rows from `from` on. Returns the key at which it stopped, or nullopt at the end.
Result<std::optional<std::string>> Storage::Load(const Space& space, MemberSet& members,
                                                 const RowKey& from, std::size_t max_rows) {
  ++metrics_.disk_reads;
  const std::string horizon = members.horizon();
  const std::string_view scope = std::string_view(horizon).substr(0, from.scope_size);
  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  RowCursor cursor(tables->runs(Family::kRows), {.state = StateOf(scope), .scope = scope});

  const bool from_start = from.bytes.size() <= scope.size() + 1;
  const bool contiguous = from_start || from.bytes <= horizon;
  Status status = cursor.Seek(std::max<std::string_view>(from.bytes, horizon));
  std::size_t bytes = 0;
  const auto at_member = [&] {
    return cursor.valid() && cursor.key().size() > scope.size() &&
           cursor.key()[scope.size()] == static_cast<char>(Tag::kMember);
  };
  for (; status.ok() && at_member(); status = cursor.Next()) {
    if (cursor.row().empty()) {
      ++metrics_.rows_skipped;
      continue;
    }
    if (max_rows-- == 0 || bytes > MaxBatchBytes(limit_)) break;
    const RowKey key = MemberKey(cursor.key(), from.scope_size, from.scope_hash);
    HotRow* entry = hot_->Find(key);
    if (entry == nullptr) {
      entry = hot_->Cache(space, key, cursor.row());
      bytes += entry->footprint();
    }
    if (entry->deleted()) ++metrics_.rows_skipped;
  }
  if (!status.ok()) return Fail(status);
  Charge(bytes);
  metrics_.rows_skipped += cursor.rows_skipped();

  std::optional<std::string> stop;
  if (at_member()) stop = cursor.key();
  if (contiguous && stop) hot_->SetHorizon(members, *stop);
  if (contiguous && !stop) members.MarkComplete();
  return stop;
}

Status Storage::ReadBatch(const Space& space, const RowKey& from, std::size_t max_rows,
                          Batch& batch) {
  batch.rows.clear();
  const std::optional<MemberSet> known = hot_->FindMembers(from);
  if (!known && !space.spilled) {
    ++metrics_.memory_reads;
    batch.next.reset();
    return {};
  }
  MemberSet members = known ? *known : hot_->OpenMembers(space, from);

  // Memory holds all live rows from `from` up to here.
  std::optional<std::string> end;
  if (members.Covers(from.bytes)) {
    ++metrics_.memory_reads;
    if (!members.complete()) end = members.horizon();
  } else {
    WEIR_ASSIGN_OR_RETURN(end, Load(space, members, from, max_rows));
  }

  members.ForEachFrom(from.bytes, [&](HotRow& member) {
    if (end && member.key() >= *end) return false;
    if (max_rows-- == 0 || batch.rows.size() > MaxBatchBytes(limit_)) {
      end = member.key();
      return false;
    }
    member.referenced |= members.complete();
    AppendSized(member.key().substr(from.scope_size + 1), batch.rows);
    AppendSized(member.row(), batch.rows);
    return true;
  });
  batch.next = std::move(end);
  return {};
}

Status Storage::ForEachMember(const Space& space, const RowKey& from, MemberVisitor visit) {
  // The buffer is lent, not shared, because `visit` may start a scan of its own.
  Batch batch{std::move(spare_rows_)};
  const absl::Cleanup give_back = [&] {
    if (batch.rows.capacity() <= kMaxSpareBytes) spare_rows_ = std::move(batch.rows);
  };
  std::string position;
  for (std::size_t rows = kFirstBatchRows;; rows = std::min(2 * rows, kMaxBatchRows)) {
    WEIR_RETURN_IF_ERROR(MakeRoom());
    WEIR_RETURN_IF_ERROR(
        ReadBatch(space, position.empty() ? from : WithBytes(from, position), rows, batch));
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

void Storage::MarkEmpty(const Space& space, const RowKey& member) {
  if (!space.spilled && !hot_->FindMembers(member)) return;
  hot_->OpenMembers(space, member).MarkComplete();
}

}  // namespace weir
