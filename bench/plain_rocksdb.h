#pragma once

#include <cstdint>
#include <string>

#include "base/coding.h"
#include "bench/harness.h"
#include "tools/baseline/database.h"

namespace weir::bench {

// The peer, with keys of type u64, in a directory of its own. A failure ends the process.
class PlainRocksDb : private Scratch, public baseline::Database {
 public:
  static constexpr std::uint32_t kKeyGroups = 128;

  PlainRocksDb(std::size_t memory, int states) { Check(Open(Options(memory, states))); }
  // Starts from the other's files.
  PlainRocksDb(PlainRocksDb& source, std::size_t memory, int states) {
    Check(OpenPartOf(source, {0, kKeyGroups}, Options(memory, states)));
  }

  using Scratch::path;

  // The key group in one byte, then the key.
  static std::string KeyOf(std::uint64_t key) {
    const KeyGroup group = FlinkKeyGroup(static_cast<std::int64_t>(key), kKeyGroups);
    std::string bytes(1, static_cast<char>(group));
    AppendBigEndian(key, bytes);
    return bytes;
  }

 private:
  baseline::DatabaseOptions Options(std::size_t memory, int states) const {
    return {.directory = path() + "/db",
            .memory = memory,
            .states = states,
            .key_groups = kKeyGroups,
            .on_failure = [](const Status& failure) { Check(failure); }};
  }
};

}  // namespace weir::bench
