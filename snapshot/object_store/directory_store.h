#pragma once

#include <memory>
#include <string_view>

#include "snapshot/object_store/object_store.h"

namespace weir {

// Keeps each object as a file below `path`, which need not exist yet.
Result<std::unique_ptr<ObjectStore>> OpenDirectoryStore(std::string_view path,
                                                        FileSystem& file_system, bool links_files);

}  // namespace weir
