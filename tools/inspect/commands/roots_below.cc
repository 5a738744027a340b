#include "tools/inspect/commands/roots_below.h"

#include <chrono>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/sleep.h"
#include "snapshot/object_store/object_store.h"
#include "snapshot/repository/layout.h"

namespace weir::tool {
namespace {

// A slip may name a whole disk or bucket.
Result<std::vector<ObjectInfo>> ListBriefly(ObjectStore& store) {
  constexpr std::chrono::seconds kPatience(3);
  std::stop_source cancel;
  const std::jthread timer([&](const std::stop_token& done) {
    SleepUntil(std::chrono::steady_clock::now() + kPatience, done);
    cancel.request_stop();
  });
  return store.List("", cancel.get_token());
}

}  // namespace

std::vector<std::string> RootsBelow(std::string_view uri) {
  const auto store = OpenObjectStore(uri);
  const auto objects = store.ok() ? ListBriefly(**store) : store.status();
  if (!objects.ok()) return {};
  std::set<std::string> roots;
  for (const ObjectInfo& object : *objects) {
    const std::size_t start = object.name.rfind(kOutcomeFolder);
    if (start == std::string::npos || !IdInName(object.name.substr(start))) continue;
    if (start == 0) return {};
    if (object.name[start - 1] != '/') continue;
    roots.insert((*store)->uri() + '/' + object.name.substr(0, start - 1));
  }
  return {roots.begin(), roots.end()};
}

Status ListingRoots(const Status& status, const std::vector<std::string>& roots) {
  if (roots.empty()) return status;
  std::string text = std::string(status.message()) + ". Name one of the roots below it:";
  for (const std::string& root : roots) text += "\n  " + Printable(root);
  return {status.code(), std::move(text)};
}

Status ListingRootsBelow(std::string_view uri, const Status& status) {
  return status.code() == StatusCode::kNotFound ? ListingRoots(status, RootsBelow(uri)) : status;
}

}  // namespace weir::tool
