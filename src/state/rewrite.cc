#include "state/rewrite.h"

#include "base/error.h"
#include "state/live_rows.h"
#include "table/list_elements.h"

namespace weir {
namespace {

// Appends the row's new bytes, or nothing to erase it.
using Transform =
    FunctionRef<Status(const TableSet&, const KeyParts&, std::string_view row, std::string& out)>;

RowKey KeyInStorage(Locator& locator, const KeyParts& key, StateKind kind) {
  locator.Set(key.group, key.key, key.name_space);
  if (kind == StateKind::kMap || kind == StateKind::kList) {
    return locator.Member(key.state, key.tag, key.suffix);
  }
  const Cell cell = locator.Value(key.state);
  return key.tag == Tag::kSide ? cell.side() : cell.row();
}

enum class Purpose {
  kNewTtl,
  kNewSchema,  // Even equal bytes move, as the filters of the old files may mean other fields.
  kErasure,    // Large values are not read.
};

Status TransformRows(StateContext& context, const StoredState& state, Purpose purpose,
                     Transform transform) {
  Storage& storage = context.storage;
  const StateId id = StateIdOf(state.descriptor);
  const Space& space = storage.SpaceOf(id);
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, storage.DrainAndEvict(id));
  RowCursor rows(tables->runs(id), {.state = id, .as_stored = purpose == Purpose::kErasure});
  Locator locator;
  std::string row;
  WEIR_RETURN_IF_ERROR(rows.Seek(StatePrefix(state.groups.begin)));
  while (rows.valid() && GroupOf(rows.key()) < state.groups.end) {
    if (!rows.row().empty()) {
      WEIR_ASSIGN_OR_RETURN(const KeyParts parts, ParseStoredKey(Family::kRows, rows.key()));
      row.clear();
      WEIR_RETURN_IF_ERROR(transform(*tables, parts, rows.row(), row));
      WEIR_RETURN_IF_ERROR(storage.status());  // A migration may have closed the backend.
      const RowKey key = KeyInStorage(locator, parts, state.descriptor.kind);
      if (row.empty()) {
        storage.Erase(space, key);
      } else if (purpose == Purpose::kNewSchema || row != rows.row()) {
        storage.Put(space, key, {.tail = row});
      }
      WEIR_RETURN_IF_ERROR(storage.MakeRoom());
    }
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return {};
}

class Rewriter {
 public:
  Rewriter(const Clocks& clocks, const StateDescriptor& stored, const StateDescriptor& declared,
           const Migration& migrate)
      : stored_(stored),
        migrate_(migrate),
        clocks_(clocks.expiry),
        stamped_(declared.ttl.has_value()) {
    if (TtlNeedsNewStamps(stored.ttl, declared.ttl)) {
      new_stamp_ = clocks.Stamp(*declared.ttl);
    }
  }

  Status operator()(const TableSet& tables, const KeyParts& key, std::string_view bytes,
                    std::string& out) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                          ReadLiveRow(tables, stored_, clocks_, key, bytes));
    // Leases end here, so a side row without clocks has no job left.
    if (!row || (key.tag == Tag::kSide && row->payload.empty())) return {};
    out = RowHeader({.flags = static_cast<std::uint8_t>((row->flags & Row::kList) |
                                                        (stamped_ ? Row::kStamped : 0)),
                     .stamp = new_stamp_.value_or(row->stamp)})
              .bytes();
    if (row->is_list()) return AppendElements(key, *row, out);
    if (key.tag == Tag::kSide) {
      out += row->payload;
    } else {
      WEIR_RETURN_IF_ERROR(Convert(key, row->payload));
      out += value_;
    }
    return {};
  }

 private:
  Status AppendElements(const KeyParts& key, const Row& row, std::string& out) {
    ListElements elements(row, clocks_.CutoffOf(stored_.ttl));
    for (ListElement element; elements.Next(element);) {
      WEIR_RETURN_IF_ERROR(Convert(key, element.bytes));
      AppendElement({value_, new_stamp_.value_or(element.stamp)}, stamped_, out);
    }
    return elements.ok() ? Status() : MalformedRow(stored_, key.key);
  }

  Status Convert(const KeyParts& key, std::string_view stored_value) {
    value_ = migrate_ ? std::string_view() : stored_value;
    Status status = migrate_ ? migrate_(stored_, stored_value, value_) : Status();
    if (value_.size() > kMaxValueBytes) status = TooLarge("value", value_.size(), kMaxValueBytes);
    return status.ok() ? status : status.WithContext("migrating key " + Quote(key.key));
  }

  const StateDescriptor& stored_;
  const Migration& migrate_;
  ClockTimes clocks_;
  bool stamped_;
  std::optional<std::int64_t> new_stamp_;
  std::string value_;
};

}  // namespace

bool TtlNeedsRewrite(const std::optional<Ttl>& stored, const std::optional<Ttl>& declared,
                     const Clocks& clocks) {
  if (!stored || !declared) return stored.has_value() != declared.has_value();
  if (stored->domain != declared->domain) return true;
  // A longer TTL would revive the hidden rows that compaction has not reached yet.
  return declared->duration > stored->duration && !clocks.host_checks_expiry;
}

bool TtlNeedsNewStamps(const std::optional<Ttl>& stored, const std::optional<Ttl>& declared) {
  return declared && (!stored || stored->domain != declared->domain);
}

Status RewriteState(StateContext& context, const StoredState& stored,
                    const StateDescriptor& declared, const Migration& migrate) {
  return TransformRows(context, stored, migrate ? Purpose::kNewSchema : Purpose::kNewTtl,
                       Rewriter(context.clocks, stored.descriptor, declared, migrate));
}

Status EraseState(StateContext& context, const StoredState& state) {
  WEIR_RETURN_IF_ERROR(
      TransformRows(context, state, Purpose::kErasure, [](const auto&...) { return Status(); }));
  // A state of another kind may take the name, and would not find these deletions in memory.
  return context.storage.DrainAndEvict(StateIdOf(state.descriptor)).status();
}

}  // namespace weir
