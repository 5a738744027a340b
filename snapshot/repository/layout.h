#pragma once

// The names of the objects in a root. Each holds the id of its snapshot:
//
//   snapshots/<id>              the outcome: a manifest, or a mark that there will never be one
//   pending/<id>/intent         takes the id, and pins the files that the snapshot may reuse
//   pending/<id>/part-<hash>    the description of a part from another process
//   data/<id>-<hash>            a file. One that is uploaded again gets a new name, so a slow
//                               collector cannot delete the new copy in place of the old.
//   holds/<id>-<token>-<end>    lists the files of a snapshot that backends read in place, and
//                               keeps them until that second of Unix time
//
// Beside them, and empty:
//
//   owners/<job>-<epoch>        a claim of the job. The highest epoch is its owner's.
//
// Ids have at least 10 digits, so that listings show them in order.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "snapshot/repository/manifest.h"
#include "weir/repository.h"

namespace weir {

inline constexpr std::string_view kOutcomeFolder = "snapshots/";
inline constexpr std::string_view kPendingFolder = "pending/";
inline constexpr std::string_view kDataFolder = "data/";
inline constexpr std::string_view kOwnerFolder = "owners/";
inline constexpr std::string_view kHoldFolder = "holds/";

struct Lease {
  SnapshotId id = 0;
  Token holder;
  std::chrono::sys_seconds end;
};

std::string OutcomeName(SnapshotId id);
std::string IntentName(SnapshotId id);
std::string PartPrefix(SnapshotId id);
std::string DataName(SnapshotId uploader, const ContentHash& hash);

std::string OwnerPrefix(const Token& job);
std::string OwnerName(const Owner& owner);

std::string HoldName(const Lease& lease);

// Weir leaves alone any name for which all of these give nullopt.
std::optional<Lease> LeaseInName(std::string_view name);
std::optional<Owner> OwnerInName(std::string_view name);
std::optional<SnapshotId> IdInName(std::string_view name);

// Decimal digits, with or without leading zeros.
std::optional<SnapshotId> ParseSnapshotId(std::string_view text);

}  // namespace weir
