#pragma once

// What a root stores beside the files. docs/formats.md has the bytes. None of it holds a name or a
// path: an object's name follows from an id and a hash.

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "weir/repository.h"

namespace weir {

// 128 random bits that tell one job, or one attempt, from all others.
using Token = ContentHash;

// Who runs a job: its creator at epoch 0, and then each process that claims it, at the next.
struct Owner {
  Token job;
  std::uint64_t epoch = 0;
};

struct DataObject {
  std::uint64_t size = 0;
  SnapshotId uploader = 0;
};
using DataObjects = std::map<ContentHash, DataObject>;

struct Manifest {
  SnapshotId id = 0;
  Token job;
  Token attempt;
  std::chrono::system_clock::time_point published;
  DataObjects files;
  // By operator id, the descriptions of its parts in the order of their groups.
  std::map<std::string, std::vector<std::string>, std::less<>> operators;
};

struct Intent {
  Token attempt;
  DataObjects reusable;
  std::optional<Owner> owner;  // Format 1 has none.
};

// The outcome of a snapshot that will never be published.
enum class Abandonment : std::uint8_t {
  kWithdrawn,  // By its own process. The mark only keeps the id from being used again.
  kFenced,     // A manifest may yet be on its way, so the mark stays for ever.
};

Result<std::string> EncodeManifest(const Manifest& manifest);
Result<Manifest> DecodeManifest(std::string_view bytes);

// REQUIRES: it has an owner.
Result<std::string> EncodeIntent(const Intent& intent);
Result<Intent> DecodeIntent(std::string_view bytes);

Result<std::string> EncodeAbandonment(Abandonment how);
bool LooksLikeAbandonment(std::string_view bytes);
Result<Abandonment> DecodeAbandonment(std::string_view bytes);

}  // namespace weir
