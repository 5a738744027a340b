// KeyedPatch::OfCanonical(). A stream with an edit is written anew, and the others are copied.

#include <algorithm>
#include <map>

#include "base/check.h"
#include "tools/inspect/flink/entry_decoder.h"
#include "tools/inspect/rewrite/flink/canonical_writer.h"
#include "tools/inspect/rewrite/patch/keyed_patch.h"

namespace weir::rewrite {
namespace {

using flink::KeyGroupsHandle;
using flink::OperatorMetadata;
using flink::StateHeader;
using flink::StateInfo;

// Copies one subtask's stream, with edits. The heap backend's entries are in no order, so those of
// a key group that has edits are sorted along with them:
//
//   state u16 | joined key  ->  kEdit | packed edit,  and then  kStored | value
class StreamPatch {
 public:
  // The header has the stream's states, and may go on with others.
  static Result<std::unique_ptr<StreamPatch>> Open(const OperatorMetadata& op,
                                                   std::uint32_t subtask, const StateHeader& header,
                                                   const StateNames& dropped,
                                                   SavepointDraft& draft) {
    std::vector<std::string> forms;
    std::vector<std::optional<std::size_t>> positions;
    for (const StateInfo& state : header.states) {
      positions.push_back(dropped.contains(state.name) ? std::nullopt
                                                       : std::optional(forms.size()));
      if (positions.back()) forms.push_back(state.stored);
    }
    WEIR_ASSIGN_OR_RETURN(CanonicalWriter writer,
                          CanonicalWriter::Start(draft.folder(), header.stored_key, forms,
                                                 GroupsOf(subtask, op), op.max_parallelism));
    return std::unique_ptr<StreamPatch>(
        new StreamPatch(op, subtask, header, std::move(positions), std::move(writer), draft));
  }

  std::uint32_t subtask() const { return subtask_; }

  Status Add(std::size_t position, const Edit& edit, PatchReport& report) {
    WEIR_RETURN_IF_ERROR(WriteBelow(edit.group, report));
    std::string value;
    std::string scratch;
    const flink::KeyedEntry entry = AsStored({&header_, position}, edit, {}, value);
    std::string record = {kEdit};
    edit.Pack(record);
    return Sort(position, flink::JoinedKey(header_, entry, scratch), record);
  }

  Status Finish(PatchReport& report) {
    WEIR_RETURN_IF_ERROR(WriteBelow(GroupsOf(subtask_, op_).end, report));
    WEIR_ASSIGN_OR_RETURN(KeyGroupsHandle handle, std::move(writer_).Finish());
    draft_.SetKeyedState(op_, subtask_, std::move(handle));
    return {};
  }

 private:
  static constexpr char kEdit = 'e';
  static constexpr char kStored = 's';

  StreamPatch(const OperatorMetadata& op, std::uint32_t subtask, const StateHeader& header,
              std::vector<std::optional<std::size_t>> positions, CanonicalWriter writer,
              SavepointDraft& draft)
      : op_(op),
        subtask_(subtask),
        header_(header),
        positions_(std::move(positions)),
        writer_(std::move(writer)),
        draft_(draft),
        group_(GroupsOf(subtask, op).begin),
        sorter_(draft.scratch()) {
    const flink::SubtaskMetadata* stored = FindSubtask(op, subtask);
    former_ = stored != nullptr ? std::get_if<KeyGroupsHandle>(&stored->keyed) : nullptr;
    if (former_ != nullptr)
      in_ = std::make_unique<flink::Input>(draft.source().directory(), former_->stream);
  }

  Status Sort(std::size_t state, std::string_view joined_key, std::string_view record) {
    std::string key;
    AppendBigEndian(static_cast<std::uint16_t>(state), key);
    return sorter_.Add(key += joined_key, record);
  }

  Status WriteBelow(KeyGroup end, PatchReport& report) {
    const auto take = [&](const flink::KeyedEntry& entry) {
      const auto key = std::get<std::string_view>(entry.key);
      if (sorter_.size() == 0) return Write(entry.state, key, entry.value);
      return Sort(entry.state, key, std::string(1, kStored).append(entry.value));
    };
    for (; group_ < end; ++group_) {
      if (former_ != nullptr) {
        WEIR_RETURN_IF_ERROR(
            flink::ReadKeyGroup(*in_, *former_, header_, op_.max_parallelism, group_, take));
      }
      if (sorter_.size() > 0) WEIR_RETURN_IF_ERROR(WriteSorted(report));
    }
    return {};
  }

  Status WriteSorted(PatchReport& report) {
    std::string waiting;  // The key of an edit that has yet to meet its entry.
    Edit edit;
    const auto apply = [&](const Content& before) -> Status {
      const std::string key = std::exchange(waiting, {});
      if (key.empty()) return {};
      const FlinkState state = {&header_, StateOf(key)};
      WEIR_RETURN_IF_ERROR(ReportEdit(op_, state, edit, before, report));
      if (edit.content.empty()) return {};
      std::string scratch;
      return Write(state.position, JoinedKeyOf(key),
                   AsStored(state, edit, edit.content, scratch).value);
    };
    WEIR_RETURN_IF_ERROR(
        sorter_.Drain([&](std::string_view key, std::string_view record) -> Status {
          const std::string_view rest = record.substr(1);
          Content before;
          if (key == waiting) before.Add({rest});
          WEIR_RETURN_IF_ERROR(apply(before));
          if (!before.empty()) return {};
          if (record.front() == kStored) return Write(StateOf(key), JoinedKeyOf(key), rest);
          waiting = key;
          edit = Edit::Unpack(rest);
          return {};
        }));
    return apply({});
  }

  static std::size_t StateOf(std::string_view key) {
    return LoadBigEndian<std::uint16_t>(key.data());
  }
  static std::string_view JoinedKeyOf(std::string_view key) { return key.substr(2); }

  Status Write(std::size_t state, std::string_view key, std::string_view value) {
    const std::optional<std::size_t> position = positions_[state];
    return position ? writer_.Add(group_, *position, key, value) : Status();
  }

  const OperatorMetadata& op_;
  const std::uint32_t subtask_;
  const StateHeader& header_;
  const std::vector<std::optional<std::size_t>> positions_;  // In the new stream, unless dropped.
  CanonicalWriter writer_;
  SavepointDraft& draft_;
  const KeyGroupsHandle* former_ = nullptr;
  std::unique_ptr<flink::Input> in_;
  KeyGroup group_;  // Those below it are written.
  query::Sorter sorter_;
};

class CanonicalPatch final : public KeyedPatch {
 public:
  CanonicalPatch(const OperatorMetadata& op, SavepointDraft& draft) : op_(op), draft_(draft) {}

  Status ReadHeaders() {
    return ForEachKeyedSubtask(op_, [&](const flink::SubtaskMetadata& subtask) -> Status {
      WEIR_ASSIGN_OR_RETURN(headers_[subtask.index], draft_.source().ReadHeader(subtask));
      WEIR_RETURN_IF_ERROR(
          CheckGroups(std::get<KeyGroupsHandle>(subtask.keyed).groups, subtask.index, op_));
      // With no group, this only checks that the first one follows the header.
      return draft_.source().ReadEntries(op_, subtask, {},
                                         [](const auto&, const auto&) { return Status(); });
    });
  }

  std::vector<const StateHeader*> headers() const override {
    std::vector<const StateHeader*> all;
    all.reserve(headers_.size());
    for (const auto& [subtask, header] : headers_) all.push_back(&header);
    return all;
  }

  FlinkState Declare(StateId state, KeyGroup group) override {
    StateHeader& own = headers_[OwnerOf(group, op_)];
    auto found = std::ranges::find(own.states, state, IdOf);
    for (auto lender = headers_.begin(); found == own.states.end(); ++lender) {
      WEIR_CHECK(lender != headers_.end());
      const StateHeader& other = lender->second;
      const auto lent = std::ranges::find(other.states, state, IdOf);
      if (lent == other.states.end()) continue;
      if (own.stored_key.empty()) own = {.key = other.key, .stored_key = other.stored_key};
      found = own.states.insert(own.states.end(), *lent);
    }
    return {&own, static_cast<std::size_t>(found - own.states.begin())};
  }

  void Begin(const StateNames& dropped) override { dropped_ = dropped; }

  Status Apply(Edit edit, PatchReport& report) override {
    WEIR_RETURN_IF_ERROR(Open(OwnerOf(edit.group, op_), report));
    const std::size_t position = Declare(edit.state, edit.group).position;
    return Placed(open_->Add(position, edit, report));
  }

  Status Finish(PatchReport& report) override {
    const auto is_dropped = [&](const StateInfo& state) { return dropped_.contains(state.name); };
    for (const auto& [subtask, header] : headers_) {
      if (written_.contains(subtask) || std::ranges::none_of(header.states, is_dropped)) continue;
      if (std::ranges::all_of(header.states, is_dropped)) {
        draft_.SetKeyedState(op_, subtask, {});
      } else {
        WEIR_RETURN_IF_ERROR(Open(subtask, report));
      }
    }
    return open_ ? Placed(open_->Finish(report)) : Status();
  }

 private:
  Status Placed(const Status& status) const {
    return status.ok() ? status : status.WithContext(PlaceOf(op_, open_->subtask()));
  }

  Status Open(std::uint32_t subtask, PatchReport& report) {
    if (!written_.insert(subtask).second) return {};
    if (open_) WEIR_RETURN_IF_ERROR(Placed(open_->Finish(report)));
    WEIR_ASSIGN_OR_RETURN(open_,
                          StreamPatch::Open(op_, subtask, headers_[subtask], dropped_, draft_));
    return {};
  }

  const OperatorMetadata& op_;
  SavepointDraft& draft_;
  std::map<std::uint32_t, StateHeader> headers_;  // By subtask.
  StateNames dropped_;
  std::set<std::uint32_t> written_;  // The open one included.
  std::unique_ptr<StreamPatch> open_;
};

}  // namespace

Result<std::unique_ptr<KeyedPatch>> KeyedPatch::OfCanonical(const OperatorMetadata& op,
                                                            SavepointDraft& draft) {
  auto patch = std::make_unique<CanonicalPatch>(op, draft);
  WEIR_RETURN_IF_ERROR(patch->ReadHeaders());
  return std::unique_ptr<KeyedPatch>(std::move(patch));
}

}  // namespace weir::rewrite
