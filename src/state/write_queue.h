#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "hot/storage.h"
#include "state/locator.h"

namespace weir {

// Longer keys and values are not worth the copy.
inline constexpr std::size_t kMaxQueuedBytes = 256;

// Writes that return nothing wait here until something needs their result. Each would stall twice
// for main memory, on an index and then on what it points to. As a batch they all wait at once.
template <typename Change>
class WriteQueue {
 public:
  class Target;

  struct Write : Change {
    Target* target = nullptr;
    Locator locator;  // The change may point into it.
  };

  class Target {
   public:
    // Asks for the memory that the index points to.
    virtual void Prefetch(const Write& write) const = 0;
    // And then for what that points to.
    virtual void PrefetchFurther(const Write&) const {}
    // It may fail only in a way that stops the storage.
    virtual Status Apply(Write& write) = 0;

   protected:
    ~Target() = default;
  };

  explicit WriteQueue(const Storage& storage) : storage_(storage) {}

  // The caller fills in the change, and then calls ApplyIfFull().
  Write& Add(Target& target, const Locator& locator) {
    Write& write = writes_[size_++];
    write.target = &target;
    write.locator.CopyFrom(locator);
    return write;
  }

  Status ApplyIfFull() { return size_ < writes_.size() ? Status() : ApplyAll(); }
  Status Apply() { return size_ == 0 ? Status() : ApplyAll(); }

 private:
  [[gnu::noinline]] Status ApplyAll() {
    const std::span waiting(writes_.data(), std::exchange(size_, 0));
    WEIR_RETURN_IF_ERROR(storage_.status());
    for (const Write& write : waiting) write.target->Prefetch(write);
    if (waiting.size() > 1) {
      for (const Write& write : waiting) write.target->PrefetchFurther(write);
    }
    for (Write& write : waiting) WEIR_RETURN_IF_ERROR(write.target->Apply(write));
    return {};
  }

  const Storage& storage_;
  std::size_t size_ = 0;
  std::array<Write, 16> writes_;
};

// A map's entry, or a list's element.
struct RowChange {
  enum class Kind : std::uint8_t { kPut, kPutIfChanged, kErase };

  std::string_view value() const { return {value_bytes.data(), value_size}; }
  void set_value(std::string_view bytes) {
    MoveBytes(bytes, value_bytes.data());
    value_size = bytes.size();
  }

  RowKey key;
  Kind kind = Kind::kPut;  // These two are only for a map.
  std::int64_t stamp = 0;  // Under a TTL.
  std::size_t value_size = 0;
  std::array<char, kMaxQueuedBytes> value_bytes;
};

using RowWrites = WriteQueue<RowChange>;

}  // namespace weir
