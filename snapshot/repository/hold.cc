#include "snapshot/repository/hold.h"

#include <system_error>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

// So a lease outlasts a long outage of the store, and a collector's clock that is well ahead.
constexpr int kRenewalsPerLease = 4;
constexpr int kTriesPerRenewal = 16;
// A lease that cannot be removed in this time runs out instead.
constexpr std::chrono::seconds kTimeToRemove(5);

}  // namespace

Hold::Hold(std::shared_ptr<Root> root, SnapshotId id, std::string record)
    : root_(std::move(root)), id_(id), token_(root_->NewToken()), record_(std::move(record)) {}

Result<std::shared_ptr<Hold>> Hold::Take(std::shared_ptr<Root> root, const Manifest& manifest,
                                         const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(std::string record,
                        EncodeIntent({manifest.attempt, manifest.files, Owner{manifest.job}}));
  std::shared_ptr<Hold> hold(new Hold(std::move(root), manifest.id, std::move(record)));
  if (const Status taken = hold->Renew(cancel); !taken.ok()) {
    hold->names_.clear();
    return taken.WithContext("cannot hold the snapshot's files");
  }

  // It holds only if the manifest has outlasted its writing.
  ObjectStore& store = hold->root_->store();
  const Status found = store.ReadRange(OutcomeName(manifest.id), 0, 1, cancel).status();
  if (found.code() == StatusCode::kNotFound) {
    return Error(StatusCode::kNotFound, "snapshot {} in '{}' has expired since it was loaded",
                 manifest.id, Printable(store.uri()));
  }
  WEIR_RETURN_IF_ERROR(found);
  if (hold->root_->threads() == 0) return hold;
  try {
    hold->thread_ = std::jthread(std::bind_front(&Hold::KeepUntil, hold.get()));
  } catch (const std::system_error& error) {
    return Error(StatusCode::kOutOfMemory, "cannot start a thread: {}", error.code().message());
  }
  return hold;
}

Hold::~Hold() {
  if (!thread_.joinable()) {
    Remove();
    return;
  }
  thread_.request_stop();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kTimeToRemove, [&] { return removed_; });
  lock.unlock();
  giving_up_.request_stop();
}

// The lease before is left to run out, since a listing that is under way could miss both.
Status Hold::Renew(const std::stop_token& cancel) {
  const auto end = std::chrono::ceil<std::chrono::seconds>(root_->Now() + root_->hold_lease());
  const std::string& name = names_.emplace_back(HoldName({id_, token_, end}));
  const Status created = root_->store().CreateOwn(name, record_, cancel);
  return created.code() == StatusCode::kAlreadyExists ? Status() : created;
}

void Hold::KeepUntil(const std::stop_token& released) {
  const auto period = std::chrono::milliseconds(root_->hold_lease()) / kRenewalsPerLease;
  std::unique_lock lock(mutex_);
  for (bool renewed = true; !released.stop_requested();) {
    changed_.wait_for(lock, released, renewed ? period : period / kTriesPerRenewal,
                      [] { return false; });
    if (released.stop_requested()) break;
    lock.unlock();
    renewed = CatchOutOfMemory([&] {
                std::erase_if(names_, [&](const std::string& name) {
                  return LeaseInName(name)->end < root_->Now();
                });
                return Renew(released);
              }).ok();
    lock.lock();
  }
  lock.unlock();
  Remove();
  lock.lock();
  removed_ = true;
  changed_.notify_all();
}

void Hold::Remove() {
  for (const std::string& name : names_) {
    std::ignore =
        CatchOutOfMemory([&] { return root_->store().Delete(name, giving_up_.get_token()); });
  }
}

}  // namespace weir
