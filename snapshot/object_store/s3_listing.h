#pragma once

#include <stop_token>
#include <string_view>
#include <vector>

#include "snapshot/object_store/s3_address.h"
#include "snapshot/object_store/s3_client.h"

// Whole listings, over any number of pages. Names and prefixes are relative to the address.

namespace weir {

Result<std::vector<ObjectInfo>> ListObjects(S3Client& client, const S3Address& address,
                                            std::string_view prefix, const std::stop_token& cancel);

Result<std::vector<UnfinishedUpload>> ListUploads(S3Client& client, const S3Address& address,
                                                  std::string_view prefix,
                                                  const std::stop_token& cancel);

}  // namespace weir
