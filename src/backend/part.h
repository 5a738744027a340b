#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "state/clocks.h"
#include "state/descriptors.h"
#include "table/table_info.h"
#include "weir/metrics.h"

namespace weir {

struct PlacedTable {
  std::shared_ptr<const TableInfo> info;
  Placement placement;
};

// Its file holds OperatorEntries. There is none if there are no entries.
struct StoredOperatorState {
  StateDescriptor descriptor;
  std::uint64_t entries = 0;
  StoredFile file;
};

// Each once.
std::vector<StoredFile> FilesOf(std::span<const PlacedTable> tables,
                                std::span<const StoredOperatorState> operator_states = {});

// Which instance of which operator it is, and how its keys are grouped.
struct Identity {
  std::string operator_id;
  std::uint32_t instance = 0;
  std::uint32_t parallelism = 1;
  std::uint32_t key_groups = 0;
  KeyHash key_hash = KeyHash::kXxh3;
  Schema key_schema;
  KeyGroupRange groups;
};

// All that an instance needs to know of a part whose groups it does not take.
struct PartOutline : Identity {
  std::vector<StoredOperatorState> operator_states;
};

// One instance's part of a snapshot: what Cut::description() encodes. docs/formats.md has the
// bytes.
struct Part : PartOutline {
  std::vector<StoredFile> Files() const { return FilesOf(tables, operator_states); }

  ClockTimes clocks;         // What these have expired is no part of the snapshot.
  ClockTimes latest_finite;  // See Clocks.
  // No key is in two files and none is deleted, so each file can be read on its own.
  bool holds_each_key_once = false;

  std::vector<StoredState> states;
  std::vector<PlacedTable> tables;
  Load load;                          // Without its groups.
  std::uint32_t untidy_restores = 0;  // See LsmOptions.
};

Result<std::string> EncodePart(const Part& part);

// What it returns is consistent in itself: ranges and statistics can be relied on.
Result<Part> DecodePart(std::string_view description);

// Checks the checksum of all of the description, but unpacks only its start.
Result<PartOutline> DecodeOutline(std::string_view description);

// A part knows a file only in its own groups. Before parts are used together, this gives all that
// share a file one TableInfo, which knows the groups of them all.
Status JoinSharedTables(std::span<std::vector<Part>> operators);

}  // namespace weir
