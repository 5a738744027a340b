#pragma once

namespace weir::stress {

// RocksDB writes a random id into each table file. It decides the file's hash, and so the order of
// files, and their places in the block cache. In this program the ids count up instead, from this
// call on, so that a seed replays exactly.
void RestartTableIds();

}  // namespace weir::stress
