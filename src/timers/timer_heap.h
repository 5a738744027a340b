#pragma once

// Timers in memory are a log of changes in sorted stretches, merged as they are read. No change
// looks anything up, and all reading is sequential, so neither waits for main memory.
//
//   change     = kind u8 | size u32 | order key
//   order key  = time | group u16 | sized key | namespace

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_chunk.h"
#include "base/short_bytes.h"
#include "runtime/pages.h"
#include "table/stored_key.h"
#include "weir/function_ref.h"

namespace weir {

inline std::int64_t TimeOfOrderKey(std::string_view key) { return LoadTime(key.data()); }
inline KeyGroup GroupOfOrderKey(std::string_view key) { return GroupOf(key.substr(kTimeBytes)); }

void AppendStoredTimer(StateId queue, std::string_view order_key, std::string& out);
void AppendOrderKey(std::string_view stored_timer, std::string& out);

// A timer that a caller names.
struct TimerRef {
  StateId queue = 0;
  std::int64_t time = 0;
  KeyGroup group = 0;
  std::string_view sized_key;  // The key after its length.
  std::string_view name_space;
  std::uint32_t hash = 0;  // Of all the above.
};

// Points to one change.
class TimerChange {
 public:
  enum class Kind : char {
    kDelete,
    kRegister,
    // No changes, but reminders that the files must be read from this key on.
    kReadGroup,
    kReadAllGroups,
  };
  static constexpr std::size_t kHeaderBytes = 5;

  static void StoreHeader(Kind kind, std::size_t key_size, char* out) {
    const auto size = static_cast<std::uint32_t>(key_size);
    out[0] = static_cast<char>(kind);
    std::memcpy(out + 1, &size, sizeof size);
  }
  static void Append(Kind kind, std::string_view order_key, BulkString& out);

  explicit TimerChange(const char* bytes) : bytes_(bytes) {}

  Kind kind() const { return static_cast<Kind>(bytes_[0]); }
  bool is_reminder() const { return kind() >= Kind::kReadGroup; }
  std::string_view key() const {
    return {bytes_ + kHeaderBytes, LoadWord<std::uint32_t>(bytes_ + 1)};
  }
  std::string_view bytes() const { return {bytes_, kHeaderBytes + key().size()}; }
  const char* end() const { return bytes_ + bytes().size(); }

  // Whether it deletes a timer that no older change can have registered.
  bool IsNeedless(std::int64_t latest_older) const {
    return kind() == Kind::kDelete && TimeOfOrderKey(key()) > latest_older;
  }

 private:
  const char* bytes_;
};

// Merges stretches of changes. Of several changes to one timer, the one with the highest age
// counts.
class TimerHeap {
 public:
  // What is left of a stretch. The bytes belong to someone else.
  struct Head {
    [[gnu::always_inline]] Head(const char* begin, const char* stretch_end,
                                std::uint64_t stretch_age)
        : change(begin),
          end(stretch_end),
          age(stretch_age),
          chunk(KeyChunk::At(change.key(), 0)),
          next_word(KeyChunk::PaddedWordAt(change.key(), KeyChunk::kBytes)) {}

    bool StartsLike(const Head& other) const {
      return ((chunk.high ^ other.chunk.high) | (chunk.low ^ other.chunk.low) |
              (next_word ^ other.next_word)) == 0;
    }
    bool HasKeyOf(const Head& other) const {
      return StartsLike(other) && SameBytes(change.key(), other.change.key());
    }

    // Which of two timers is lower cannot be predicted, so that takes no branch.
    [[gnu::always_inline]] friend bool operator<(const Head& a, const Head& b) {
      if (a.StartsLike(b)) [[unlikely]] {
        return Precedes(a.change, b.change, a.age > b.age);
      }
      // No group is 0xFFFF, so the sum does not wrap.
      return a.chunk.number() < b.chunk.number() + (a.next_word < b.next_word ? 1 : 0);
    }
    // A reference to a Head would force that out of the registers.
    static bool Precedes(TimerChange a, TimerChange b, bool is_newer);

    TimerChange change;
    const char* end;
    std::uint64_t age;
    // The start of the key. A window's timers have one time, so it must reach well into the host's.
    KeyChunk chunk;
    std::uint64_t next_word;
  };

  explicit TimerHeap(std::vector<Head> heads = {});

  bool empty() const { return heads_.empty(); }
  const Head& top() const { return heads_.front(); }
  const std::vector<Head>& heads() const { return heads_; }

  // A stretch with at least one change.
  void Push(std::string_view stretch, std::uint64_t age);

  // Steps over the top change.
  void Next();
  // Steps over all changes to the top timer. Their bytes must stay in place meanwhile.
  void NextTimer() {
    const Head first = top();
    do {
      Next();
    } while (!empty() && top().HasKeyOf(first));
  }

  // Visits the changes that Next() would come to, until `visit` returns false.
  void Preview(FunctionRef<bool(TimerChange)> visit) const;

  // Takes out the heads whose age is from `begin` up to, but not including, `end`.
  std::vector<Head> Extract(std::uint64_t begin, std::uint64_t end);
  void ShrinkToFit() { heads_.shrink_to_fit(); }

 private:
  std::vector<Head> heads_;
};

}  // namespace weir
