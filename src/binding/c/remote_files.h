#pragma once

#include <memory>
#include <stop_token>

#include "weir/remote_files.h"
#include "weir/weir.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is that of weir.h.
struct weir_cancel {
  const std::stop_token& token;
};

namespace weir::c_api {

// Releases the host's files when the result goes, or at once if it fails after it has read `given`.
Result<std::shared_ptr<RemoteFiles>> AdoptRemoteFiles(const weir_remote_files* given);

// For a callback that runs in the background, where Weir goes by its code.
Status StatusOfCallback(weir_code code);

}  // namespace weir::c_api
