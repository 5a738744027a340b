#pragma once

#include <deque>
#include <fstream>
#include <memory>
#include <string>

#include "base/coding.h"
#include "core/helpers.h"

namespace weir::test {

// A backend that keeps a padded counter for each key.
struct Counters {
  static constexpr std::size_t kValueBytes = 200;

  // Returns the count before.
  std::uint64_t Bump(std::uint64_t key) const {
    const std::uint64_t count = Read(key);
    std::string value = Encoded(count + 1);
    value.resize(kValueBytes);
    Must(state.Put(value));
    return count;
  }

  std::uint64_t Read(std::uint64_t key) const {
    Must(backend->SetKey(Encoded(key)));
    const std::optional<std::string_view> value = Must(state.Get());
    return value ? LoadBigEndian<std::uint64_t>(value->data()) : 0;
  }

  void BumpAll(std::uint64_t keys) const {
    for (std::uint64_t key = 0; key < keys; ++key) Bump(key);
  }

  std::uint64_t memory() const { return backend->metrics().memory_bytes; }

  std::unique_ptr<Backend> backend;
  RawValueState state;
};

// Backends with one budget and one directory.
class Crowd {
 public:
  explicit Crowd(std::size_t bytes, Seams seams = {}, std::size_t threads = 0)
      : budget(bytes, threads), seams_(seams) {}

  Counters& Open() {
    auto backend = Must(seams_.Open({.directory = directory_.path(),
                                     .operator_id = std::to_string(members.size()),
                                     .memory = budget}));
    const RawValueState state = Must(RawValueState::Declare(*backend, {.name = "counts"}));
    return members.emplace_back(std::move(backend), state);
  }

  // What the threads would do, for a crowd that has none.
  void CatchUp() const {
    for (const Counters& member : members) {
      while (Seams::StepDrain(*member.backend) || Seams::StepCompaction(*member.backend)) continue;
    }
  }

  const MemoryBudget budget;

 private:
  const Seams seams_;
  const TempDir directory_;

 public:
  std::deque<Counters> members;
};

// A figure from /proc/self/status.
inline std::size_t OfThisProcess(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::size_t figure = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> figure;
  }
  return figure;
}

}  // namespace weir::test
