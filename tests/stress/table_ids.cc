#include "stress/table_ids.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <random>
#include <string>

namespace {

std::atomic<std::uint64_t> next_id = 0;

}  // namespace

void weir::stress::RestartTableIds() { next_id = 1; }

// RocksDB has no option for it, so the dynamic linker puts this in the place of RocksDB's own.
namespace rocksdb {

class Env;

class DBImpl {
 public:
  [[gnu::weak]] static std::string GenerateDbSessionId(Env*);
};

std::string DBImpl::GenerateDbSessionId(Env*) {
  // Without a restart, as in the processes that are killed, ids must not repeat.
  const std::uint64_t id =
      next_id > 0 ? next_id++
                  : std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  return fmt::format("{:020X}", id);
}

}  // namespace rocksdb
