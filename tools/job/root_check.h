#pragma once

#include <string_view>

#include "weir/status.h"

namespace weir::tool {

// Finds out now, and not at the end of a long run, whether a root can take snapshots. It stores an
// empty object and deletes it again, so it uses no snapshot's id and disturbs no job.
Status CheckRootIsWritable(std::string_view uri);

// Whether SnapshotInfo::uri names a place in the root.
Result<bool> IsInRoot(std::string_view snapshot_uri, std::string_view root_uri);

}  // namespace weir::tool
