#pragma once

#include <array>
#include <utility>

namespace weir::test {

// What keeps a process from every metadata service and from the user's own profiles. Each test
// program starts with these as its only AWS_* variables.
inline constexpr std::array<std::pair<const char*, const char*>, 3> kNoCloud = {
    {{"AWS_EC2_METADATA_DISABLED", "true"},
     {"AWS_CONFIG_FILE", "/dev/null"},
     {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}}};

}  // namespace weir::test
