#include "snapshot/repository/layout.h"

#include <fmt/format.h>

#include <charconv>

namespace weir {

std::string OutcomeName(SnapshotId id) { return fmt::format("{}{:010}", kOutcomeFolder, id); }

std::string IntentName(SnapshotId id) { return fmt::format("{}{:010}/intent", kPendingFolder, id); }

std::string PartPrefix(SnapshotId id) { return fmt::format("{}{:010}/part-", kPendingFolder, id); }

std::string DataName(SnapshotId uploader, const ContentHash& hash) {
  return fmt::format("{}{:010}-{}", kDataFolder, uploader, hash.ToHex());
}

std::string OwnerPrefix(const Token& job) {
  return fmt::format("{}{}-", kOwnerFolder, job.ToHex());
}

std::string OwnerName(const Owner& owner) {
  return fmt::format("{}{:010}", OwnerPrefix(owner.job), owner.epoch);
}

std::string HoldName(const Lease& lease) {
  return fmt::format("{}{:010}-{}-{:010}", kHoldFolder, lease.id, lease.holder.ToHex(),
                     lease.end.time_since_epoch().count());
}

std::optional<Lease> LeaseInName(std::string_view name) {
  const std::string_view rest = name.substr(name.find('/') + 1);
  const std::optional<SnapshotId> id = ParseSnapshotId(rest.substr(0, rest.find('-')));
  const std::optional<Token> holder = Token::FromHex(rest.substr(rest.find('-') + 1, 32));
  const std::optional<std::uint64_t> end = ParseSnapshotId(rest.substr(rest.rfind('-') + 1));
  if (!id || !holder || !end) return std::nullopt;
  const Lease lease = {*id, *holder, std::chrono::sys_seconds(std::chrono::seconds(*end))};
  return name == HoldName(lease) ? std::optional(lease) : std::nullopt;
}

std::optional<Owner> OwnerInName(std::string_view name) {
  const std::string_view rest = name.substr(name.find('/') + 1);
  const std::optional<Token> job = Token::FromHex(rest.substr(0, rest.find('-')));
  const std::optional<std::uint64_t> epoch = ParseSnapshotId(rest.substr(rest.find('-') + 1));
  if (!job || !epoch || name != OwnerName({*job, *epoch})) return std::nullopt;
  return Owner{*job, *epoch};
}

std::optional<SnapshotId> IdInName(std::string_view name) {
  const std::string_view rest = name.substr(name.find('/') + 1);
  const std::optional<SnapshotId> id = ParseSnapshotId(rest.substr(0, rest.find_first_of("/-")));
  if (!id || name == OutcomeName(*id) || name == IntentName(*id)) return id;
  const std::optional<ContentHash> hash = ContentHash::FromHex(name.substr(name.rfind('-') + 1));
  if (hash && (name == DataName(*id, *hash) || name == PartPrefix(*id) + hash->ToHex())) return id;
  return std::nullopt;
}

std::optional<SnapshotId> ParseSnapshotId(std::string_view text) {
  SnapshotId id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  // The upper bound leaves room to count on.
  const bool valid = error == std::errc() && end == text.data() + text.size() && id <= INT64_MAX;
  return valid && id > 0 ? std::optional(id) : std::nullopt;
}

}  // namespace weir
