#include "timers/timer_heap.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace weir {
namespace {

constexpr auto kLater = [](const TimerHeap::Head& a, const TimerHeap::Head& b) { return b < a; };

}  // namespace

void AppendStoredTimer(StateId queue, std::string_view order_key, std::string& out) {
  char prefix[kTimerTimeOffset + kTimeBytes];
  std::memcpy(prefix, &order_key[kTimeBytes], kGroupBytes);
  StoreBigEndian(queue, prefix + kGroupBytes);
  prefix[kStatePrefixBytes] = static_cast<char>(Tag::kMember);
  std::memcpy(prefix + kTimerTimeOffset, order_key.data(), kTimeBytes);
  out.append(prefix, sizeof prefix).append(order_key.substr(kTimeBytes + kGroupBytes));
}

void AppendOrderKey(std::string_view stored_timer, std::string& out) {
  out.append(stored_timer.substr(kTimerTimeOffset, kTimeBytes))
      .append(stored_timer.substr(0, kGroupBytes))
      .append(stored_timer.substr(kTimerTimeOffset + kTimeBytes));
}

void TimerChange::Append(Kind kind, std::string_view order_key, BulkString& out) {
  char header[kHeaderBytes];
  StoreHeader(kind, order_key.size(), header);
  out.append(header, sizeof header).append(order_key);
}

bool TimerHeap::Head::Precedes(TimerChange a, TimerChange b, bool is_newer) {
  if (const int order = CompareBytes(a.key(), b.key()); order != 0) return order < 0;
  return a.is_reminder() != b.is_reminder() ? a.is_reminder() : is_newer;
}

TimerHeap::TimerHeap(std::vector<Head> heads) : heads_(std::move(heads)) {
  std::ranges::make_heap(heads_, kLater);
}

// The head is made twice, as a copy would wait for the stores that have just made it.
void TimerHeap::Push(std::string_view stretch, std::uint64_t age) {
  const char* const end = stretch.data() + stretch.size();
  const Head head(stretch.data(), end, age);
  std::size_t hole = heads_.size();
  heads_.emplace_back(stretch.data(), end, age);
  for (; hole > 0 && head < heads_[(hole - 1) / 2]; hole = (hole - 1) / 2) {
    heads_[hole] = heads_[(hole - 1) / 2];
  }
  heads_[hole] = head;
}

void TimerHeap::Next() {
  Head moved = top();
  if (const char* next = moved.change.end(); next != moved.end) {
    __builtin_prefetch(next + 96);
    moved = Head(next, moved.end, moved.age);
  } else {
    moved = heads_.back();
    heads_.pop_back();
    if (heads_.empty()) return;
  }
  std::size_t hole = 0;
  for (std::size_t child = 1; child < heads_.size(); child = 2 * hole + 1) {
    if (child + 1 < heads_.size()) child += heads_[child + 1] < heads_[child] ? 1 : 0;
    if (!(heads_[child] < moved)) break;
    heads_[hole] = heads_[child];
    hole = child;
  }
  heads_[hole] = moved;
}

// There may be thousands of heads, so it copies only those that it comes near.
void TimerHeap::Preview(FunctionRef<bool(TimerChange)> visit) const {
  using Placed = std::pair<Head, std::size_t>;  // A head's successors have no place in the heap.
  const auto later = [](const Placed& a, const Placed& b) { return b.first < a.first; };
  std::priority_queue<Placed, std::vector<Placed>, decltype(later)> near(later);
  if (!empty()) near.emplace(top(), 0);
  while (!near.empty() && visit(near.top().first.change)) {
    const auto [head, place] = near.top();
    near.pop();
    for (const std::size_t child : {2 * place + 1, 2 * place + 2}) {
      if (child < heads_.size()) near.emplace(heads_[child], child);
    }
    if (head.change.end() != head.end) {
      near.emplace(Head(head.change.end(), head.end, head.age), heads_.size());
    }
  }
}

std::vector<TimerHeap::Head> TimerHeap::Extract(std::uint64_t begin, std::uint64_t end) {
  const auto taken = std::ranges::partition(
      heads_, [&](const Head& head) { return head.age < begin || head.age >= end; });
  std::vector<Head> extracted(taken.begin(), taken.end());
  heads_.erase(taken.begin(), taken.end());
  std::ranges::make_heap(heads_, kLater);
  return extracted;
}

}  // namespace weir
