#pragma once

#include <string_view>

namespace weir::flink {

// Whether the bytes start with a CheckpointProperties as Flink serializes it at the end of
// `_metadata`. Java refuses the whole file over one wrong letter in it.
bool IsCheckpointProperties(std::string_view bytes);

}  // namespace weir::flink
