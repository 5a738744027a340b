#include "backend/part.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <type_traits>

#include "backend/envelope.h"
#include "base/error.h"

namespace weir {
namespace {

// Its version also covers the keys and rows in the table files that the description lists.
constexpr EnvelopeKind kPartEnvelope = {"description of a snapshot's part", "WEIP", 2};

// Writer and Reader have the same calls, so that each layout below is stated once for both.
class Writer {
 public:
  void Number(const auto& value) { AppendVarint(static_cast<std::uint64_t>(value), bytes); }
  void Fixed(std::uint64_t value) { AppendBigEndian(value, bytes); }
  void Time(std::int64_t time) { AppendTime(time, bytes); }
  void Text(const std::string& text) { AppendSized(text, bytes); }
  void SharedText(const std::string& text) {
    const auto [known, is_new] = shared_.emplace(text, shared_.size() + 1);
    Number(is_new ? 0 : known->second);
    if (is_new) Text(text);
  }
  void List(const auto& items, auto each) {
    Number(items.size());
    for (const auto& item : items) each(item);
  }
  void Optional(const auto& item, auto each) {
    Number(item.has_value());
    if (item) each(*item);
  }

  static constexpr std::uint32_t version = kPartEnvelope.version;
  std::string bytes;

 private:
  std::map<std::string_view, std::size_t> shared_;
};

class Reader {
 public:
  Reader(std::string_view content, std::uint32_t format) : version(format), in(content) {}

  template <typename T>
  void Number(T& value) {
    using Integer = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                                std::type_identity<T>>::type;
    const std::uint64_t number = in.Varint();
    if (number > std::uint64_t{std::numeric_limits<Integer>::max()}) in.Fail();
    value = static_cast<T>(static_cast<Integer>(number));
  }
  void Fixed(std::uint64_t& value) { value = in.BigEndian<std::uint64_t>(); }
  void Time(std::int64_t& time) { time = in.Time(); }
  void Text(std::string& text) { text = in.Sized(); }
  void SharedText(std::string& text) {
    const std::uint64_t number = version >= 2 ? in.Varint() : 0;
    if (number > shared_.size()) return in.Fail();
    text = number == 0 ? shared_.emplace_back(in.Sized()) : shared_[number - 1];
  }
  void List(auto& items, auto each) {
    for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count)
      each(items.emplace_back());
  }
  template <typename T>
  void Optional(std::optional<T>& item, auto each) {
    bool present = false;
    Number(present);
    if (present) each(item.emplace(T()));
  }

  const std::uint32_t version;
  ByteReader in;

 private:
  std::vector<std::string_view> shared_;
};

void LayOutSchema(auto& io, auto& schema) {
  io.Text(schema.type);
  io.Number(schema.version);
}

void LayOutRange(auto& io, auto& range) {
  io.Number(range.begin);
  io.Number(range.end);
}

void LayOutFile(auto& io, auto& file) {
  io.Fixed(file.hash.high);
  io.Fixed(file.hash.low);
  io.Number(file.size);
}

void LayOutDescriptor(auto& io, auto& state) {
  io.Text(state.owner);
  io.Text(state.name);
  io.Number(state.kind);
  LayOutSchema(io, state.value_schema);
  LayOutSchema(io, state.map_key_schema);
  LayOutSchema(io, state.namespace_schema);
  io.Optional(state.ttl, [&](auto& ttl) {
    io.Time(ttl.duration);
    io.Number(ttl.domain);
    io.Number(ttl.refresh_on_read);
  });
  io.List(state.indexed_fields, [&](auto& field) { io.Text(field); });
  io.Text(state.host_data);
}

void LayOutTable(auto& io, auto& table) {
  LayOutFile(io, table);
  io.Number(table.family);
  io.Text(table.smallest_key);
  io.Text(table.largest_key);
  io.List(table.groups, [&](auto& extent) {
    io.Number(extent.group);
    io.Number(extent.end);
  });
  io.List(table.states, [&](auto& stats) {
    io.Fixed(stats.state);
    io.Number(stats.rows);
    io.Number(stats.deletions);
    if (io.version >= 2) io.Number(stats.clears);
    io.Number(stats.bytes);
    io.List(stats.times, [&](auto& time) { io.Time(time); });
  });
  io.List(table.fields, [&](auto& summary) {
    io.Fixed(summary.state);
    io.Text(summary.field);
    io.Text(summary.filter);
  });
  if (io.version < 2) return;
  io.Number(table.tail_bytes);
  io.Number(table.filter_bytes);
  io.Number(table.highest_fragment);
  io.List(table.values, [&](auto& use) {
    LayOutFile(io, use.file);
    io.Number(use.bytes);
  });
}

struct FlatPlacement {
  std::uint64_t table = 0;
  KeyGroupRange visible;
  std::uint64_t sequence = 0;
  std::vector<std::string> floors;
  std::vector<std::pair<StateId, ExpiryFloor>> expiry;
  std::string from;
  std::string to;
  std::vector<StateId> hidden;
};

struct FlatClocks {
  static FlatClocks Of(const ClockTimes& clocks) {
    return {clocks[TimeDomain::kEventTime], clocks[TimeDomain::kProcessingTime]};
  }

  ClockTimes Times() const {
    ClockTimes clocks;
    clocks.Advance(TimeDomain::kEventTime, event);
    clocks.Advance(TimeDomain::kProcessingTime, processing);
    return clocks;
  }

  std::int64_t event = ClockTimes::kUnset;
  std::int64_t processing = ClockTimes::kUnset;
};

// What a Part keeps behind pointers and classes, or an outline steps over, in plain form.
struct Flat {
  FlatClocks clocks;
  FlatClocks latest_finite;
  bool holds_each_key_once = false;
  std::vector<TableInfo> tables;
  std::vector<FlatPlacement> placements;
};

void LayOutClocks(auto& io, auto& clocks) {
  io.Time(clocks.event);
  io.Time(clocks.processing);
}

void LayOutPlacement(auto& io, auto& placement) {
  io.Number(placement.table);
  LayOutRange(io, placement.visible);
  io.Number(placement.sequence);
  io.List(placement.floors, [&](auto& timer) { io.SharedText(timer); });
  if (io.version < 2) return;
  io.List(placement.expiry, [&](auto& entry) {
    io.Fixed(entry.first);
    io.Time(entry.second.cutoff.first_live);
    io.Time(entry.second.final_stamp);
  });
  io.SharedText(placement.from);
  io.SharedText(placement.to);
  io.List(placement.hidden, [&](auto& state) { io.Fixed(state); });
}

void LayOutOutline(auto& io, auto& part, auto& flat) {
  io.Text(part.operator_id);
  io.Number(part.instance);
  io.Number(part.parallelism);
  io.Number(part.key_groups);
  io.Number(part.key_hash);
  LayOutSchema(io, part.key_schema);
  LayOutRange(io, part.groups);
  LayOutClocks(io, flat.clocks);
  if (io.version >= 2) LayOutClocks(io, flat.latest_finite);
  io.Number(flat.holds_each_key_once);
  io.List(part.operator_states, [&](auto& state) {
    LayOutDescriptor(io, state.descriptor);
    io.Number(state.entries);
    LayOutFile(io, state.file);
  });
}

void LayOutPart(auto& io, auto& part, auto& flat) {
  LayOutOutline(io, part, flat);
  io.List(part.states, [&](auto& state) {
    LayOutDescriptor(io, state.descriptor);
    LayOutRange(io, state.groups);
    io.Number(state.has_filter_times);
  });
  io.List(flat.tables, [&](auto& table) { LayOutTable(io, table); });
  io.List(flat.placements, [&](auto& placement) { LayOutPlacement(io, placement); });
  io.Number(part.load.total.operations);
  io.Number(part.load.total.bytes);
  for (auto* keys : {&part.load.by_operations, &part.load.by_bytes}) {
    io.List(*keys, [&](auto& hot) {
      io.Text(hot.key);
      io.Number(hot.group);
      io.Number(hot.weight);
    });
  }
  if (io.version >= 2) io.Number(part.untidy_restores);
}

bool Encloses(KeyGroupRange outer, KeyGroupRange inner) {
  return !inner.empty() && outer.Intersect(inner) == inner;
}

bool StrictlyAscends(const auto& items, auto member) {
  return std::ranges::adjacent_find(items, std::ranges::greater_equal(), member) == items.end();
}

bool IsSound(const StateDescriptor& state) {
  return state.kind <= StateKind::kBroadcastMap &&
         (!state.ttl ||
          (state.ttl->duration > 0 && state.ttl->domain <= TimeDomain::kProcessingTime));
}

bool IsSoundSize(std::uint64_t of_file) { return of_file > 0 && of_file < std::uint64_t{1} << 40; }

bool IsSound(const TableInfo& table) {
  const auto is_sound_use = [](const ValueFileUse& use) { return IsSoundSize(use.file.size); };
  return table.family <= Family::kTimers && IsSoundSize(table.size) &&
         table.tail_bytes <= table.size && table.highest_fragment < std::uint64_t{1} << 62 &&
         std::ranges::all_of(table.values, is_sound_use) &&
         table.smallest_key.size() >= ShortestKey(table.family) &&
         table.largest_key.size() >= ShortestKey(table.family) &&
         table.smallest_key <= table.largest_key && !table.groups.empty() &&
         table.groups.front().end > 0 && table.groups.back().group < kMaxKeyGroups &&
         StrictlyAscends(table.groups, &GroupExtent::group) &&
         StrictlyAscends(table.groups, &GroupExtent::end) && !table.states.empty() &&
         StrictlyAscends(table.states, &StateStats::state) &&
         std::ranges::all_of(
             table.states,
             [](const StateStats& stats) {
               return stats.rows > 0 && std::ranges::is_sorted(stats.times);
             });
}

bool IsSound(const PartOutline& part) {
  const auto sound_operator_state = [](const StoredOperatorState& state) {
    return IsSound(state.descriptor) && IsOperatorKind(state.descriptor.kind) &&
           state.entries <= state.file.size && state.file.size < std::uint64_t{1} << 40;
  };
  return part.instance < part.parallelism && part.parallelism <= part.key_groups &&
         part.key_groups <= kMaxKeyGroups && part.key_hash <= KeyHash::kHost &&
         Encloses({0, part.key_groups}, part.groups) &&
         std::ranges::all_of(part.operator_states, sound_operator_state);
}

bool IsSound(const Part& part, const Flat& flat) {
  const auto sound_state = [&](const StoredState& state) {
    return IsSound(state.descriptor) && !IsOperatorKind(state.descriptor.kind) &&
           Encloses(part.groups, state.groups);
  };
  const auto sound_placement = [&](const FlatPlacement& placement) {
    const auto is_bound = [](const std::string& key) {
      return key.empty() || key.size() >= kStatePrefixBytes;
    };
    return placement.table < flat.tables.size() && is_bound(placement.from) &&
           is_bound(placement.to) && StrictlyAscends(placement.hidden, std::identity()) &&
           Encloses(part.groups, placement.visible) &&
           (placement.floors.empty() || flat.tables[placement.table].family == Family::kTimers) &&
           (placement.expiry.empty() || flat.tables[placement.table].family == Family::kRows) &&
           std::ranges::all_of(
               placement.floors,
               [](const std::string& timer) {
                 return timer.size() >= ShortestKey(Family::kTimers);
               });
  };
  return IsSound(part) && std::ranges::all_of(part.states, sound_state) &&
         std::ranges::all_of(flat.tables, [](const TableInfo& table) { return IsSound(table); }) &&
         std::ranges::all_of(flat.placements, sound_placement);
}

Status Malformed() {
  return Error(StatusCode::kCorruption, "the {} is malformed", kPartEnvelope.name);
}

}  // namespace

std::vector<StoredFile> FilesOf(std::span<const PlacedTable> tables,
                                std::span<const StoredOperatorState> operator_states) {
  std::set<StoredFile> files;
  for (const PlacedTable& table : tables) {
    files.insert({table.info->hash, table.info->size});
    for (const ValueFileUse& use : table.info->values) files.insert(use.file);
  }
  for (const StoredOperatorState& state : operator_states) {
    if (state.entries > 0) files.insert(state.file);
  }
  return {files.begin(), files.end()};
}

Result<std::string> EncodePart(const Part& part) {
  Flat flat{FlatClocks::Of(part.clocks), FlatClocks::Of(part.latest_finite),
            part.holds_each_key_once};
  std::map<ContentHash, std::uint64_t> numbers;
  for (const auto& [info, placement] : part.tables) {
    const auto [number, is_new] = numbers.emplace(info->hash, flat.tables.size());
    // Hundreds of parts may share a file with thousands of groups.
    if (is_new) flat.tables.emplace_back(*info).groups = info->ExtentsFor(part.groups);
    const auto& expiry = placement.expiry.by_state();
    flat.placements.push_back({number->second,
                               placement.visible,
                               placement.sequence,
                               placement.floors.timers(),
                               {expiry.begin(), expiry.end()},
                               placement.from,
                               placement.to,
                               placement.hidden});
  }
  Writer out;
  LayOutPart(out, part, flat);
  return Seal(kPartEnvelope, out.bytes);
}

Result<Part> DecodePart(std::string_view description) {
  WEIR_ASSIGN_OR_RETURN(const std::string content, Unseal(kPartEnvelope, description));
  Reader reader(content, VersionOf(description));
  Part part;
  Flat flat;
  LayOutPart(reader, part, flat);
  if (!reader.in.ok() || !reader.in.empty() || !IsSound(part, flat)) return Malformed();

  part.clocks = flat.clocks.Times();
  part.latest_finite = flat.latest_finite.Times();
  part.holds_each_key_once = flat.holds_each_key_once;
  std::vector<std::shared_ptr<const TableInfo>> tables;
  tables.reserve(flat.tables.size());
  for (TableInfo& table : flat.tables)
    tables.push_back(std::make_shared<TableInfo>(std::move(table)));
  for (const FlatPlacement& placement : flat.placements) {
    PlacedTable& placed = part.tables.emplace_back(PlacedTable{tables[placement.table],
                                                               {.visible = placement.visible,
                                                                .sequence = placement.sequence,
                                                                .from = placement.from,
                                                                .to = placement.to,
                                                                .hidden = placement.hidden}});
    for (const std::string& timer : placement.floors) placed.placement.floors.Raise(timer);
    for (const auto& [state, floor] : placement.expiry) placed.placement.expiry.Add(state, floor);
  }
  return part;
}

Result<PartOutline> DecodeOutline(std::string_view description) {
  // Its length is not stored, so this unpacks more and more until it is all there.
  for (std::size_t limit = 512;; limit *= 8) {
    WEIR_ASSIGN_OR_RETURN(const std::string start, Unseal(kPartEnvelope, description, limit));
    Reader reader(start, VersionOf(description));
    PartOutline outline;
    Flat flat;
    LayOutOutline(reader, outline, flat);
    if (reader.in.ok() && IsSound(outline)) return outline;
    if (start.size() < limit) return Malformed();
  }
}

Status JoinSharedTables(std::span<std::vector<Part>> operators) {
  std::map<ContentHash, std::vector<PlacedTable*>> uses_by_file;
  for (Part& part : operators | std::views::join) {
    for (PlacedTable& table : part.tables) uses_by_file[table.info->hash].push_back(&table);
  }
  for (const auto& [hash, uses] : uses_by_file) {
    if (uses.size() == 1) continue;
    const auto joined = std::make_shared<TableInfo>(*uses.front()->info);
    std::set<GroupExtent> extents;
    bool agree = true;
    for (PlacedTable* use : uses) {
      agree &= use->info->family == joined->family && use->info->size == joined->size;
      extents.insert(use->info->groups.begin(), use->info->groups.end());
      use->info = joined;
    }
    joined->groups.assign(extents.begin(), extents.end());
    if (!agree || !IsSound(*joined)) {
      return Error(StatusCode::kCorruption, "the snapshot's parts disagree about file {}",
                   hash.ToHex());
    }
  }
  return {};
}

}  // namespace weir
