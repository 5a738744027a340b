#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/common/json_writer.h"
#include "tools/inspect/query/summary.h"

namespace weir::tool {

struct ListedSnapshot {
  SnapshotInfo info;  // Only its id and URI, if it cannot be read.
  Status damage;
};

// All that `weir inspect` prints.
struct Inspection {
  query::Source& source;
  std::vector<ListedSnapshot> snapshots;  // Of the source's root, oldest first.
  query::Summary summary;
  bool filters = false;
  bool keys = false;                  // The summary has counted them.
  std::optional<kafka::Store> store;  // If the source is one.
};

Status PrintAsTables(const Inspection& inspection);
Status PrintAsJson(const Inspection& inspection);

// REQUIRES: inspection.store
std::string DescribeKafkaStore(const Inspection& inspection);
void WriteKafkaStore(const Inspection& inspection, JsonWriter& json);

std::string_view NameOf(KeyHash hash);
std::string_view NameOf(TimeDomain domain);
std::string FormatUtc(std::chrono::system_clock::time_point time);  // 2013-01-31T13:05:09Z

}  // namespace weir::tool
