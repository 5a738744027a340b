#include "snapshot/query/diff.h"

#include <algorithm>
#include <array>
#include <optional>

#include "snapshot/query/scan.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

// Both snapshots go through one sort. A value is cut into pieces, and its last piece is sorted
// first, with the hash of the whole, so that the verdict is known before the other pieces pass:
//
//   identity | 0 | side             ->  hash | last piece
//   identity | 1 | side             ->  an earlier piece; the sort keeps them in order
enum class Record : char { kLast = 0, kEarlier = 1 };
constexpr std::size_t kSuffixBytes = 2;
constexpr std::size_t kHashBytes = 16;
constexpr std::size_t kPieceBytes = 64 << 10;

bool IsBag(EntryKind kind) { return kind == EntryKind::kSplit || kind == EntryKind::kUnion; }
bool IsMap(EntryKind kind) { return kind == EntryKind::kMap || kind == EntryKind::kBroadcast; }

void AppendIdentity(const DumpEntry& entry, std::string& out) {
  const bool keyed = IsKeyed(entry.kind);
  AppendNestedString(entry.operator_name, out);
  AppendNestedString(entry.state, out);
  out += static_cast<char>(entry.kind);
  AppendNestedString(keyed ? entry.key : std::string_view(), out);
  AppendNestedString(keyed ? entry.name_space : std::string_view(), out);
  AppendNestedString(IsMap(entry.kind) ? entry.user_key : std::string_view(), out);
  AppendTime(entry.kind == EntryKind::kTimer ? entry.timestamp : 0, out);
  AppendNestedString(IsBag(entry.kind) ? entry.value : std::string_view(), out);
}

DumpEntry EntryOf(std::string_view identity) {
  std::string scratch;
  const auto text = [&] { return std::string(ReadNestedString(identity, scratch).value_or("")); };
  DumpEntry entry;
  entry.operator_name = text();
  entry.state = text();
  entry.kind = static_cast<EntryKind>(identity.front());
  identity.remove_prefix(1);
  entry.key = text();
  entry.name_space = text();
  entry.user_key = text();
  entry.timestamp = ByteReader(identity).Time();
  return entry;
}

class Recorder final : public EntrySink {
 public:
  Recorder(Sorter& sorter, Side side) : sorter_(sorter), side_(side) {}

  Status Begin(const DumpEntry& entry) override {
    key_.clear();
    AppendIdentity(entry, key_);
    key_.append({static_cast<char>(Record::kEarlier), static_cast<char>(side_)});
    piece_ = entry.kind == EntryKind::kTimer ? std::string_view() : entry.value;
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
    if (hasher_) hasher_->Add(piece_);
    const ContentHash hash = hasher_ ? hasher_->Digest() : ContentHash::Of(piece_);
    record_.clear();
    AppendBigEndian(hash.high, record_);
    AppendBigEndian(hash.low, record_);
    key_[key_.size() - kSuffixBytes] = static_cast<char>(Record::kLast);
    return sorter_.Add(key_, record_ += piece_);
  }

 private:
  Sorter& sorter_;
  Side side_;
  std::string key_;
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

  // Only operator state has several values for one identity, and those are never in pieces. The
  // last difference stays open for the pieces that may follow.
  Status Judge() {
    judged_ = true;
    if (values_[0] == values_[1]) return {};
    const DumpEntry entry = EntryOf(identity_);
    const auto by_hash = [](const std::string& value) {
      return std::string_view(value).substr(0, kHashBytes);
    };
    for (std::vector<std::string>& values : values_) {
      std::ranges::sort(values);
      if (!IsBag(entry.kind)) values.erase(std::unique(values.begin(), values.end()), values.end());
    }
    std::array<std::vector<std::string>, 2> only;
    for (const int side : {0, 1}) {
      std::ranges::set_difference(values_[side], values_[1 - side], std::back_inserter(only[side]),
                                  {}, by_hash, by_hash);
    }
    for (std::size_t i = 0; i < std::max(only[0].size(), only[1].size()); ++i) {
      if (open_) WEIR_RETURN_IF_ERROR(Close());
      for (const int side : {0, 1}) {
        if (i < only[side].size()) last_pieces_[side] = only[side][i].substr(kHashBytes);
      }
      Change change = Change::kChanged;
      if (!last_pieces_[0]) change = Change::kAdded;
      if (!last_pieces_[1]) change = Change::kRemoved;
      if (entry.kind == EntryKind::kTimer) last_pieces_ = {};
      open_ = true;
      WEIR_RETURN_IF_ERROR(sink_.Begin(change, entry));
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
  std::array<std::vector<std::string>, 2> values_;  // By side: a hash and a last piece each.
  bool judged_ = false;
  // Of the difference that the sink has begun.
  bool open_ = false;
  std::optional<Side> current_;
  std::array<std::optional<std::string>, 2> last_pieces_;
};

}  // namespace

Status Diff(Source& before, Source& after, const Scratch& scratch, DiffSink& sink,
            const Progress& progress) {
  Sorter sorter(scratch);
  for (const auto& [source, side] : {std::pair(&before, Side::kBefore), {&after, Side::kAfter}}) {
    Recorder recorder(sorter, side);
    WEIR_RETURN_IF_ERROR(Scan(*source, {}, recorder));
  }
  Comparer comparer(sink);
  Counter counter(progress, "comparing", sorter.size());
  WEIR_RETURN_IF_ERROR(sorter.Drain([&](std::string_view key, std::string_view record) {
    counter.Tick();
    return comparer.Add(key, record);
  }));
  return comparer.Finish();
}

}  // namespace weir::query
