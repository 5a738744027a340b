#include "bench/restore/job.h"

#include <array>
#include <cmath>
#include <string_view>
#include <thread>

#include "base/error.h"
#include "bench/harness.h"

namespace weir::bench {
namespace {

using Value = std::array<std::uint64_t, kValueBytes / 8>;

std::string_view BytesOf(const auto& object) {
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

// It does not compress.
Value ValueOf(std::uint64_t key, std::uint32_t version) {
  Value value;
  std::uint64_t word = key << 24 ^ version;
  for (std::uint64_t& place : value) {
    word = (word + 1) * 0x9E3779B97F4A7C15;
    place = word ^= word >> 29;
  }
  return value;
}

}  // namespace

Instance::Instance(const BackendOptions& options, const RestoreSource* source, Versions& versions)
    : versions_(versions),
      random_(options.parallelism * 100 + options.instance),
      backend_(
          Check(source != nullptr ? Backend::Restore(options, *source) : Backend::Open(options))),
      state_(Check(RawValueState::Declare(*backend_, {.name = "value"}))) {}

bool Instance::Owns(std::uint64_t key) const {
  return backend_->groups().Contains(Xxh3KeyGroup(BytesOf(key), BackendOptions().key_groups));
}

std::uint64_t Instance::AnyKey() {
  while (true) {
    if (const std::uint64_t key = random_() % versions_.size(); Owns(key)) return key;
  }
}

std::uint64_t Instance::SkewedKey() {
  while (true) {
    const double rank =
        std::pow(static_cast<double>(versions_.size()), std::uniform_real_distribution()(random_));
    if (const auto key = static_cast<std::uint64_t>(rank) - 1; Owns(key)) return key;
  }
}

void Instance::Prefetch(std::span<const std::uint64_t> keys) const {
  std::vector<std::string_view> views;
  for (const std::uint64_t& key : keys) views.push_back(BytesOf(key));
  state_.Prefetch(views);
}

void Instance::Read(std::uint64_t key) {
  Check(backend_->SetKey(BytesOf(key)));
  const Value expected = ValueOf(key, versions_[key]);
  if (Check(state_.Get()) == BytesOf(expected)) return;
  Check(Error(StatusCode::kCorruption, "key {} has a wrong value", key));
}

void Instance::Write(std::uint64_t key) {
  Check(backend_->SetKey(BytesOf(key)));
  const Value value = ValueOf(key, ++versions_[key]);
  Check(state_.Put(BytesOf(value)));
}

Job::Job(BackendOptions options, const RestoreSource* source, Versions& versions, const Work& work)
    : instances_(options.parallelism) {
  std::vector<std::jthread> threads;
  for (options.instance = 0; options.instance < options.parallelism; ++options.instance) {
    threads.emplace_back(
        [&, options] { work(instances_[options.instance].emplace(options, source, versions)); });
  }
}

void Job::OnEachInstance(const Work& work) {
  std::vector<std::jthread> threads;
  threads.reserve(instances_.size());
  for (std::optional<Instance>& instance : instances_) {
    threads.emplace_back([&] { work(*instance); });
  }
}

SnapshotInfo Job::Save(const Repository& repository) {
  const PendingSnapshot snapshot = Check(repository.Begin({BackendOptions().operator_id}));
  for (const auto& instance : instances_) snapshot.Add(Check(instance->backend().Snapshot()));
  return Check(snapshot.Publish());
}

std::uint64_t Job::Sum(std::uint64_t Metrics::* metric) const {
  std::uint64_t sum = 0;
  for (const auto& instance : instances_) sum += instance->backend().metrics().*metric;
  return sum;
}

}  // namespace weir::bench
