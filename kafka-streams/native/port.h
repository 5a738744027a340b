#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "binding/session.h"
#include "key_value_store.h"
#include "timed_store.h"

namespace weir::kafka {

// A store as NativeStore.java has it, with the memory through which requests and replies cross.
// One thread at a time uses it.
struct Port {
  static constexpr std::size_t kUsualBytes = 16 << 10;  // NativeStore.USUAL_BYTES

  std::unique_ptr<binding::Session> session;
  std::variant<KeyValueStore, TimedStore> store;
  std::string memory = std::string(kUsualBytes, '\0');
};

// The parts of a request, back to back. Java passes their sizes, and -1 for one that is absent.
class Request {
 public:
  explicit Request(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(int size) {
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(part.size());
    return part;
  }

  std::optional<std::string_view> TakeIfAny(int size) {
    return size < 0 ? std::nullopt : std::optional(Take(size));
  }

 private:
  std::string_view rest_;
};

}  // namespace weir::kafka
