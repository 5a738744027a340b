#include "state/operator_state.h"

#include <utility>

#include "base/coding.h"
#include "base/error.h"
#include "state/descriptors.h"
#include "state/keyed_state.h"
#include "weir/operator_state.h"

namespace weir {
namespace {

constexpr std::uint8_t kEntriesFormat = 1;

}  // namespace

std::string OperatorEntries::Encode() const {
  std::string bytes(1, kEntriesFormat);
  for (const std::string& entry : list) AppendSized(entry, bytes);
  for (const auto& [key, value] : map) {
    AppendSized(key, bytes);
    AppendSized(value, bytes);
  }
  return bytes;
}

Result<OperatorEntries> OperatorEntries::Decode(std::string_view bytes, StateKind kind) {
  ByteReader in(bytes);
  if (const auto format = in.BigEndian<std::uint8_t>(); format > kEntriesFormat) {
    return Error(StatusCode::kIncompatible, "operator state has format {}, but this Weir reads {}",
                 format, kEntriesFormat);
  }
  OperatorEntries entries;
  while (!in.empty()) {
    const std::string_view first = in.Sized();
    if (kind == StateKind::kBroadcastMap) {
      entries.map.emplace(first, in.Sized());
    } else {
      entries.list.emplace_back(first);
    }
  }
  if (!in.ok()) return Status(StatusCode::kCorruption, "a file of operator state is malformed");
  return entries;
}

Result<std::unique_ptr<OperatorState>> OperatorState::Declare(
    Storage& storage, const StateDescriptor& descriptor, const std::vector<OperatorPiece>& restored,
    const Migration& migrate) {
  OperatorEntries joined;
  for (const OperatorPiece& piece : restored) {
    WEIR_ASSIGN_OR_RETURN(const Migration convert,
                          PlanMigration(piece.descriptor, descriptor, migrate));
    const auto carry = [&](const std::string& stored, std::string& out) {
      if (!convert) out = stored;
      const Status status = convert ? convert(piece.descriptor, stored, out) : Status();
      return status.ok() ? status : status.WithContext("migrating " + Quote(FullName(descriptor)));
    };
    for (const std::string& entry : piece.entries->list) {
      WEIR_RETURN_IF_ERROR(carry(entry, joined.list.emplace_back()));
    }
    for (const auto& [key, value] : piece.entries->map) {
      WEIR_RETURN_IF_ERROR(carry(value, joined.map[key]));
    }
  }
  return std::make_unique<OperatorState>(storage, AsStored(descriptor), std::move(joined));
}

OperatorState::OperatorState(Storage& storage, StateDescriptor descriptor, OperatorEntries entries)
    : storage_(storage),
      descriptor_(std::move(descriptor)),
      entries_(std::make_shared<OperatorEntries>(std::move(entries))) {}

OperatorPiece OperatorState::Share() {
  shared_ = true;
  return {descriptor_, entries_};
}

void OperatorState::MarkDropped() { entries_.reset(); }

Status OperatorState::Check(std::string_view key, std::string_view value) const {
  WEIR_RETURN_IF_ERROR(storage_.status());
  Status status;
  if (key.size() > kMaxKeyBytes) status = TooLarge("map key", key.size(), kMaxKeyBytes);
  if (value.size() > kMaxValueBytes) status = TooLarge("value", value.size(), kMaxValueBytes);
  if (!entries_) status = {StatusCode::kNotFound, "it has been dropped"};
  return status.ok() ? status : status.WithContext("state " + Quote(FullName(descriptor_)));
}

OperatorEntries& OperatorState::Mutable() {
  if (std::exchange(shared_, false)) entries_ = std::make_shared<OperatorEntries>(*entries_);
  return *entries_;
}

Status OperatorState::Clear() {
  return storage_.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(Check());
    entries_ = std::make_shared<OperatorEntries>();
    shared_ = false;
    return {};
  });
}

Result<std::vector<std::string>> OperatorListState::Get() const {
  return state_->storage_.Call([&]() -> Result<std::vector<std::string>> {
    WEIR_RETURN_IF_ERROR(state_->Check());
    return state_->entries_->list;
  });
}

Status OperatorListState::Append(std::string_view entry) const {
  return state_->storage_.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(state_->Check({}, entry));
    std::string copy(entry);  // The view may point into the entries that Mutable() lets go of.
    state_->Mutable().list.push_back(std::move(copy));
    return {};
  });
}

Status OperatorListState::Clear() const { return state_->Clear(); }

Result<std::optional<std::string_view>> BroadcastState::Get(std::string_view key) const {
  return state_->storage_.Call([&]() -> Result<std::optional<std::string_view>> {
    WEIR_RETURN_IF_ERROR(state_->Check());
    const auto& map = state_->entries_->map;
    const auto entry = map.find(key);
    if (entry == map.end()) return std::nullopt;
    return std::string_view(entry->second);
  });
}

Status BroadcastState::Put(std::string_view key, std::string_view value) const {
  return state_->storage_.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(state_->Check(key, value));
    std::pair<std::string, std::string> copy(key, value);
    state_->Mutable().map[std::move(copy.first)] = std::move(copy.second);
    return {};
  });
}

Status BroadcastState::Remove(std::string_view key) const {
  return state_->storage_.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(state_->Check());
    const std::string copy(key);
    state_->Mutable().map.erase(copy);
    return {};
  });
}

Status BroadcastState::Clear() const { return state_->Clear(); }

Status BroadcastState::ForEach(
    FunctionRef<bool(std::string_view key, std::string_view value)> visit) const {
  return state_->storage_.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(state_->Check());
    const std::shared_ptr<const OperatorEntries> entries = state_->entries_;
    const bool was_shared = std::exchange(state_->shared_, true);
    for (const auto& [key, value] : entries->map) {
      if (!visit(key, value)) break;
    }
    // If only this call has shared the entries, the next change need not copy them.
    if (!was_shared && state_->entries_ == entries && entries.use_count() == 2) {
      state_->shared_ = false;
    }
    return {};
  });
}

}  // namespace weir
