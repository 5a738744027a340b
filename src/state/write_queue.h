#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "hot/storage.h"
#include "state/locator.h"

namespace weir {

// Writes that return nothing wait here until something needs their result. Each would stall twice
// for main memory, on an index and then on what it points to. As a batch they all wait at once.
class WriteQueue {
 public:
  // Longer keys and values are not worth the copy.
  static constexpr std::size_t kMaxBytes = 256;

  class Target;

  // Each kind of state uses the fields that it needs.
  struct Write {
    std::string_view value() const { return {value_bytes.data(), value_size}; }
    void set_value(std::string_view bytes) {
      MoveBytes(bytes, value_bytes.data());
      value_size = bytes.size();
    }

    Target* target = nullptr;
    Locator locator;
    RowKey key;      // It points into the locator.
    TimerRef timer;  // So does this.
    TimerChange::Kind change = TimerChange::Kind::kRegister;
    std::size_t value_size = 0;
    std::array<char, kMaxBytes> value_bytes;
  };

  class Target {
   public:
    // Asks for the memory that the index points to.
    virtual void Prefetch(const Write& write) const = 0;
    // It may fail only in a way that stops the storage.
    virtual Status Apply(Write& write) = 0;

   protected:
    ~Target() = default;
  };

  explicit WriteQueue(const Storage& storage) : storage_(storage) {}

  // The caller fills in the rest, and then calls ApplyIfFull().
  Write& Add(Target& target, const Locator& locator) {
    Write& write = writes_[size_++];
    write.target = &target;
    write.locator.CopyFrom(locator);
    return write;
  }

  Status ApplyIfFull() { return size_ < writes_.size() ? Status() : ApplyAll(); }
  Status Apply() { return size_ == 0 ? Status() : ApplyAll(); }

 private:
  Status ApplyAll();

  const Storage& storage_;
  std::size_t size_ = 0;
  std::array<Write, 16> writes_;
};

}  // namespace weir
