#include "tools/inspect/query/diff.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "tools/inspect/query/outline_diff.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/unkeyed_diff.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

// The keyed entries of both snapshots go through one sort. A value is cut into pieces, and its last
// piece is sorted first, with the hash of the whole, so that the verdict is known before the other
// pieces pass:
//
//   identity | 0 | side             ->  hash | sized filter times | last piece
//   identity | 1 | side             ->  an earlier piece; the sort keeps them in order
enum class Record : char { kLast = 0, kEarlier = 1 };
constexpr std::size_t kSuffixBytes = 2;
constexpr std::size_t kHashBytes = 16;
constexpr std::size_t kPieceBytes = 64 << 10;

constexpr std::uint32_t kAnyGroup = UINT32_MAX;

// Where the host assigns the groups, a key may be in several, and is found only in the right one.
std::set<std::string> OperatorsWithHostGroups(const Source& before, const Source& after) {
  std::set<std::string> operators;
  for (const OperatorParts& old_parts : before.operators()) {
    for (const OperatorParts& new_parts : after.operators()) {
      const Part& a = old_parts.front();
      const Part& b = new_parts.front();
      if (a.operator_id == b.operator_id && a.key_groups == b.key_groups &&
          a.key_hash == KeyHash::kHost && b.key_hash == KeyHash::kHost) {
        operators.insert(a.operator_id);
      }
    }
  }
  return operators;
}

void AppendIdentity(const DumpEntry& entry, bool placed, std::string& out) {
  AppendNestedString(entry.operator_name, out);
  AppendNestedString(entry.state, out);
  out += static_cast<char>(entry.kind);
  AppendNestedString(entry.key, out);
  AppendNestedString(entry.name_space, out);
  AppendNestedString(entry.kind == EntryKind::kMap ? entry.user_key : std::string_view(), out);
  AppendTime(entry.kind == EntryKind::kTimer ? entry.timestamp : 0, out);
  AppendBigEndian(placed ? entry.key_group : kAnyGroup, out);
}

Difference DifferenceAt(std::string_view identity) {
  std::string scratch;
  const auto text = [&] { return std::string(ReadNestedString(identity, scratch).value_or("")); };
  Difference difference;
  DumpEntry& entry = difference.entry;
  entry.operator_name = text();
  entry.state = text();
  entry.kind = static_cast<EntryKind>(identity.front());
  identity.remove_prefix(1);
  entry.key = text();
  entry.name_space = text();
  entry.user_key = text();
  ByteReader numbers(identity);
  entry.timestamp = numbers.Time();
  entry.key_group = numbers.BigEndian<std::uint32_t>();
  difference.placed = entry.key_group != kAnyGroup;
  return difference;
}

class Recorder final : public EntrySink {
 public:
  Recorder(Sorter& sorter, UnkeyedDiff& unkeyed, const std::set<std::string>& placed, Side side)
      : sorter_(sorter), unkeyed_(unkeyed), placed_(placed), side_(side) {}

  const EntryCounts& counts() const { return counts_; }

  Status Begin(const DumpEntry& entry) override {
    key_.clear();
    if (!IsKeyed(entry.kind)) {
      unkeyed_.Add(side_, entry);  // Its value is never in pieces.
      return {};
    }
    ++counts_[{entry.operator_name, entry.state}];
    AppendIdentity(entry, placed_.contains(entry.operator_name), key_);
    key_.append({static_cast<char>(Record::kEarlier), static_cast<char>(side_)});
    piece_ = entry.kind == EntryKind::kTimer ? std::string_view() : entry.value;
    if (IsKafkas(entry.kind)) {
      AppendRecord(entry, piece_ = "{");
      piece_ += '}';
    }
    filter_times_ = entry.filter_times;
    hasher_.reset();
    return {};
  }

  Status Continue(std::string_view more) override {
    piece_ += more;
    if (piece_.size() < kPieceBytes) return {};
    if (!hasher_) hasher_.emplace();
    hasher_->Add(piece_);
    return sorter_.Add(key_, std::exchange(piece_, {}));
  }

  Status End() override {
    if (key_.empty()) return {};
    if (hasher_) hasher_->Add(piece_);
    const ContentHash hash = hasher_ ? hasher_->Digest() : ContentHash::Of(piece_);
    record_.clear();
    AppendBigEndian(hash.high, record_);
    AppendBigEndian(hash.low, record_);
    AppendSized(filter_times_, record_);
    key_[key_.size() - kSuffixBytes] = static_cast<char>(Record::kLast);
    return sorter_.Add(key_, record_ += piece_);
  }

 private:
  Sorter& sorter_;
  UnkeyedDiff& unkeyed_;
  const std::set<std::string>& placed_;
  Side side_;
  EntryCounts counts_;
  std::string key_;  // Empty unless the current entry is keyed.
  std::string filter_times_;
  std::string piece_;
  std::string record_;
  std::optional<ContentHasher> hasher_;  // Of the earlier pieces, if there are any.
};

// Takes the sorted records.
class Comparer {
 public:
  explicit Comparer(DiffSink& sink) : sink_(sink) {}

  Status Add(std::string_view key, std::string_view record) {
    const std::string_view identity = key.substr(0, key.size() - kSuffixBytes);
    const auto side = static_cast<Side>(key.back());
    if (identity != identity_) {
      WEIR_RETURN_IF_ERROR(Finish());
      identity_ = identity;
    }
    if (static_cast<Record>(key[identity.size()]) == Record::kLast) {
      ValuesOf(side).emplace_back(record);
      return {};
    }
    if (!judged_) WEIR_RETURN_IF_ERROR(Judge());
    if (!open_) return {};
    WEIR_RETURN_IF_ERROR(MoveTo(side));
    return sink_.Continue(record);
  }

  // Ends the current identity.
  Status Finish() {
    if (!judged_) WEIR_RETURN_IF_ERROR(Judge());
    if (open_) WEIR_RETURN_IF_ERROR(Close());
    values_ = {};
    judged_ = false;
    return {};
  }

 private:
  std::vector<std::string>& ValuesOf(Side side) { return values_[static_cast<int>(side)]; }

  // Only entries that a dump shows alike give one identity several values. The last difference
  // stays open for the pieces that may follow.
  Status Judge() {
    judged_ = true;
    if (values_[0] == values_[1]) return {};
    const auto without_piece = [](const std::string& record) {
      ByteReader in(std::string_view(record).substr(kHashBytes));
      in.Sized();
      return std::string_view(record).substr(0, record.size() - in.rest().size());
    };
    for (std::vector<std::string>& values : values_) std::ranges::sort(values);
    std::array<std::vector<std::string>, 2> only;
    for (const int side : {0, 1}) {
      std::ranges::set_difference(values_[side], values_[1 - side], std::back_inserter(only[side]),
                                  {}, without_piece, without_piece);
    }
    for (std::size_t i = 0; i < std::max(only[0].size(), only[1].size()); ++i) {
      if (open_) WEIR_RETURN_IF_ERROR(Close());
      Difference difference = DifferenceAt(identity_);
      for (const int side : {0, 1}) {
        if (i >= only[side].size()) continue;
        ByteReader record(std::string_view(only[side][i]).substr(kHashBytes));
        difference.filter_times[side] = record.Sized();
        last_pieces_[side] = record.rest();
      }
      if (difference.filter_times[0] == difference.filter_times[1]) difference.filter_times = {};
      if (!last_pieces_[0]) difference.change = Change::kAdded;
      if (!last_pieces_[1]) difference.change = Change::kRemoved;
      if (difference.entry.kind == EntryKind::kTimer) last_pieces_ = {};
      open_ = true;
      WEIR_RETURN_IF_ERROR(sink_.Begin(difference));
    }
    return {};
  }

  // Makes `side` the value whose text comes next.
  Status MoveTo(Side side) {
    if (current_ == side) return {};
    if (side == Side::kAfter) WEIR_RETURN_IF_ERROR(Complete(Side::kBefore));
    current_ = side;
    return sink_.BeginValue(side);
  }

  Status Complete(Side side) {
    const std::optional<std::string> last = std::exchange(last_pieces_[static_cast<int>(side)], {});
    if (!last) return {};
    if (std::exchange(current_, side) != side) WEIR_RETURN_IF_ERROR(sink_.BeginValue(side));
    return sink_.Continue(*last);
  }

  Status Close() {
    WEIR_RETURN_IF_ERROR(Complete(Side::kBefore));
    WEIR_RETURN_IF_ERROR(Complete(Side::kAfter));
    current_.reset();
    open_ = false;
    return sink_.End();
  }

  DiffSink& sink_;
  std::string identity_;
  std::array<std::vector<std::string>, 2> values_;  // By side: the last record of each.
  bool judged_ = false;
  // Of the difference that the sink has begun.
  bool open_ = false;
  std::optional<Side> current_;
  std::array<std::optional<std::string>, 2> last_pieces_;
};

}  // namespace

Status DiffSink::Add(Difference difference, std::string_view before, std::string_view after) {
  if (before.empty()) difference.change = Change::kAdded;
  if (after.empty()) difference.change = Change::kRemoved;
  WEIR_RETURN_IF_ERROR(Begin(difference));
  for (const auto& [side, text] : {std::pair(Side::kBefore, before), {Side::kAfter, after}}) {
    if (text.empty()) continue;
    WEIR_RETURN_IF_ERROR(BeginValue(side));
    WEIR_RETURN_IF_ERROR(Continue(text));
  }
  return End();
}

Result<EntryCounts> Diff(Source& before, Source& after, const Scratch& scratch, DiffSink& sink,
                         const Progress& progress) {
  before.AdoptUidsOf(after);
  after.AdoptUidsOf(before);
  Sorter sorter(scratch);
  UnkeyedDiff unkeyed(before, after);
  const std::set<std::string> placed = OperatorsWithHostGroups(before, after);
  Recorder old_entries(sorter, unkeyed, placed, Side::kBefore);
  Recorder new_entries(sorter, unkeyed, placed, Side::kAfter);
  WEIR_RETURN_IF_ERROR(Scan(before, {}, old_entries));
  WEIR_RETURN_IF_ERROR(Scan(after, {}, new_entries));

  EntryCounts counts = old_entries.counts();
  WEIR_RETURN_IF_ERROR(DiffOutlines(before, after, sink));
  WEIR_RETURN_IF_ERROR(unkeyed.Compare(sink, counts));
  Comparer comparer(sink);
  Counter counter(progress, "comparing", sorter.size());
  WEIR_RETURN_IF_ERROR(sorter.Drain([&](std::string_view key, std::string_view record) {
    counter.Tick();
    return comparer.Add(key, record);
  }));
  WEIR_RETURN_IF_ERROR(comparer.Finish());
  return counts;
}

}  // namespace weir::query
