#pragma once

// RocksDB's table code on top of Weir's files.

#include <rocksdb/env.h>
#include <rocksdb/options.h>

#include <memory>
#include <string_view>

#include "base/file_system.h"
#include "base/hash.h"
#include "runtime/block_cache.h"
#include "weir/status.h"

namespace weir {

inline rocksdb::Slice ToSlice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }
inline std::string_view ToView(rocksdb::Slice bytes) { return {bytes.data(), bytes.size()}; }

Status FromRocksDb(const rocksdb::Status& status, std::string_view file_name);

// An environment in which every path is this one file, so that a table can come from anywhere.
// Writes go through `hasher` before they can be damaged, and are not synced: only snapshots are
// durable. Both arguments must outlive the environment.
std::unique_ptr<rocksdb::Env> NewSingleFileEnv(File& file, std::uint64_t size,
                                               ContentHasher* hasher);

// Writers need no cache.
rocksdb::Options TableOptions(rocksdb::Env& env, const BlockCache* cache);

}  // namespace weir
