#include "tools/job/root_check.h"

#include <filesystem>
#include <system_error>
#include <tuple>

#include "snapshot/object_store/object_store.h"
#include "snapshot/repository/layout.h"

namespace weir::tool {

Status CheckRootIsWritable(std::string_view uri) {
  WEIR_ASSIGN_OR_RETURN(const auto store, OpenObjectStore(uri));
  WEIR_RETURN_IF_ERROR(store->List(kOutcomeFolder).status());
  std::error_code ignored;
  const bool is_new_directory =
      store->uri().starts_with('/') && !std::filesystem::exists(store->uri(), ignored);

  // Always the same name, so that the next run removes what a killed one left.
  constexpr std::string_view kName = "weir-write-check";
  const Status created = store->Create(kName, "");
  if (created.code() != StatusCode::kAlreadyExists) WEIR_RETURN_IF_ERROR(created);
  // Snapshots can be stored where deleting is denied, and the collector will tell of that.
  std::ignore = store->Delete(kName);
  if (is_new_directory) std::filesystem::remove(store->uri(), ignored);
  return {};
}

Result<bool> IsInRoot(std::string_view snapshot_uri, std::string_view root_uri) {
  WEIR_ASSIGN_OR_RETURN(const auto store, OpenObjectStore(root_uri));
  return snapshot_uri.substr(0, snapshot_uri.rfind('/') + 1) ==
         store->uri() + "/" + std::string(kOutcomeFolder);
}

}  // namespace weir::tool
