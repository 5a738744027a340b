#pragma once

#include <memory>
#include <string_view>

#include "snapshot/object_store/object_store.h"

namespace weir {

// `location` is what follows "s3:". Sends no request.
Result<std::unique_ptr<ObjectStore>> OpenS3Store(std::string_view location,
                                                 const ObjectStoreOptions& options,
                                                 FileSystem& file_system);

}  // namespace weir
