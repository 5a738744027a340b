#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "snapshot/object_store/object_store.h"
#include "support/assertions.h"
#include "support/files.h"

namespace weir::test {

inline constexpr std::uint64_t kNoLimit = UINT64_MAX;

// The same for the same size.
inline std::string RandomBytes(std::size_t size) {
  std::mt19937_64 random(size);
  std::string bytes(size + 8, '\0');
  for (std::size_t at = 0; at < size; at += 8) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, 8);
  }
  bytes.resize(size);
  return bytes;
}

inline LocalFile AsItIs(const std::string& path) {
  const std::string bytes = ReadFile(path);
  return {path, bytes.size(), ContentHash::Of(bytes)};
}

inline std::vector<std::string> NamesIn(ObjectStore& store, std::string_view prefix) {
  std::vector<std::string> names;
  for (const ObjectInfo& object : Must(store.List(prefix))) names.push_back(object.name);
  return names;
}

inline void InParallel(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

}  // namespace weir::test
