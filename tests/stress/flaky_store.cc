#include "stress/flaky_store.h"

#include <algorithm>
#include <utility>

namespace weir::stress {
namespace {

constexpr int kMaxFailuresOfAFile = 4;  // One less than a backend tries.

}  // namespace

class FlakyStore::Files final : public RemoteFiles {
 public:
  Files(FlakyStore& store, std::shared_ptr<RemoteFiles> files)
      : store_(store), files_(std::move(files)) {}

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token& cancel) override {
    if (store_.has_died_()) return {StatusCode::kCancelled, "the simulated process has died"};
    std::uint64_t chance = 0;
    const Mishap mishap = store_.Draw(id, chance);
    if (mishap == Mishap::kFailure) {
      std::ranges::fill(out, '?');
      return {StatusCode::kIoError, "the simulated store failed"};
    }
    if (mishap == Mishap::kDelay) store_.meanwhile_();
    WEIR_RETURN_IF_ERROR(files_->Read(id, offset, out, cancel));
    if (mishap == Mishap::kDamage) {
      // The end of a file says where all else is.
      const std::size_t reach =
          chance % 2 == 0 ? out.size() : std::min<std::size_t>(out.size(), 64);
      char& byte = out[out.size() - 1 - (chance >> 8) % reach];
      byte = static_cast<char>(byte ^ 1 << (chance >> 1) % 8);
    }
    return {};
  }

  std::string PlaceOf(std::string_view id) const override { return files_->PlaceOf(id); }

 private:
  FlakyStore& store_;
  const std::shared_ptr<RemoteFiles> files_;
};

FlakyStore::FlakyStore(std::uint64_t seed, std::function<void()> meanwhile,
                       std::function<bool()> has_died)
    : meanwhile_(std::move(meanwhile)),
      has_died_(std::move(has_died)),
      random_(seed),
      reads_per_mishap_(random_.Pick({2U, 6U, 40U})) {}

std::shared_ptr<RemoteFiles> FlakyStore::Wrap(std::shared_ptr<RemoteFiles> files) {
  return std::make_shared<Files>(*this, std::move(files));
}

FlakyStore::Mishap FlakyStore::Draw(std::string_view id, std::uint64_t& chance) {
  const std::lock_guard lock(mutex_);
  ++reads_;
  chance = random_.Next();
  Mishap mishap = random_.OneIn(reads_per_mishap_)
                      ? random_.Pick({Mishap::kFailure, Mishap::kDamage, Mishap::kDelay})
                      : Mishap::kNone;
  if ((mishap == Mishap::kFailure && ++failures_[std::string(id)] > kMaxFailuresOfAFile) ||
      (mishap == Mishap::kDamage && !damaged_.emplace(id).second)) {
    mishap = Mishap::kNone;
  }
  mishaps_ += mishap != Mishap::kNone ? 1 : 0;
  return mishap;
}

}  // namespace weir::stress
