#pragma once

#include <utility>

#include "binding/catch.h"
#include "weir/cut.h"

namespace weir::binding {

// An EntryCursor or the like, as a host in another language has it. For one thread at a time.
template <typename Entries>
class Cursor {
 public:
  explicit Cursor(Entries entries) : entries_(std::move(entries)) {}

  // Runs one call of the host, which takes the entries and returns a Status or a Result. A call
  // that fails may have taken entries that the host never got, so all later ones fail in the same
  // way.
  template <typename Body>
  auto Run(const Body& body) noexcept -> decltype(body(std::declval<Entries&>())) {
    if (!failure_.ok()) return failure_;
    auto result = Catch([&] { return body(entries_); });
    failure_ = StatusOf(result);
    return result;
  }

 private:
  Entries entries_;
  Status failure_;
};

}  // namespace weir::binding
