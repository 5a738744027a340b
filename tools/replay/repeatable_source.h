#pragma once

#include <memory>
#include <string>

#include "tools/input/byte_source.h"

namespace weir::tool {

// A source whose Reopen() succeeds. A pipe is first copied to the new file `spool_path`.
Result<std::unique_ptr<input::ByteSource>> MakeRepeatable(std::unique_ptr<input::ByteSource> source,
                                                          const std::string& spool_path);

}  // namespace weir::tool
