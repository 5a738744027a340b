// One database for each instance, used, checkpointed and rescaled as Flink's backend does it.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/coding.h"
#include "bench/harness.h"
#include "bench/lifetime/store.h"
#include "tools/baseline/cached_timers.h"
#include "tools/baseline/database.h"
#include "weir/state.h"

namespace weir::bench::lifetime {
namespace {

// The column families that follow those of the values.
constexpr int kJoin = kValues;
constexpr int kWindow = kJoin + 1;
constexpr int kFirstQueue = kWindow + 1;
constexpr int kSeen = kFirstQueue + kQueues;
constexpr int kFamilies = kSeen + 1;

struct Subtask {
  KeyGroupRange groups;
  Scratch directory;
  baseline::Database db;
  std::vector<baseline::CachedTimers> queues;
};
using Subtasks = std::vector<std::unique_ptr<Subtask>>;

KeyGroupRange Overlap(KeyGroupRange a, KeyGroupRange b) {
  const auto begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

void CopyRows(Subtask& from, Subtask& to) {
  const KeyGroupRange groups = Overlap(from.groups, to.groups);
  for (int family = 0; family < kFamilies; ++family) {
    for (auto group = groups.begin; group < groups.end; ++group) {
      const std::string prefix = from.db.KeyOf(static_cast<KeyGroup>(group), {});
      from.db.Scan(family, prefix, prefix, [&](std::string_view key, std::string_view value) {
        to.db.PutLater(family, key, value);
        return true;
      });
    }
  }
}

class RocksDbStore final : public Store {
 public:
  explicit RocksDbStore(const Setup& setup) : setup_(setup) { Start({}); }

  void SetKey(std::uint64_t key) override {
    const std::string bytes = Encoded(key);
    const KeyGroup group = Xxh3KeyGroup(bytes, kKeyGroups);
    current_ = subtasks_[InstanceOfGroup(group, setup_.parallelism, kKeyGroups)].get();
    key_ = db().KeyOf(group, bytes);
  }

  std::optional<std::string_view> Get(Value state) override { return db().Get(state, key_); }
  void Put(Value state, std::string_view value) override { db().Put(state, key_, value); }
  void PutIfChanged(Value state, std::string_view value) override {
    if (Get(state) != value) Put(state, value);
  }
  void Clear(Value state) override { db().Delete(state, key_); }

  void AddToJoin(std::int64_t time, std::string_view record) override {
    db().Put(kJoin, key_ + Encoded(time), record);
  }
  void ReadJoin(Visit visit) override {
    db().Scan(kJoin, key_, key_, [&](std::string_view, std::string_view record) {
      visit(record);
      return true;
    });
  }
  void RemoveFromJoin(std::int64_t time) override { db().Delete(kJoin, key_ + Encoded(time)); }

  void AddToWindow(std::string_view record) override { db().Append(kWindow, key_, record); }
  void EmptyWindow(std::size_t record_bytes, Visit visit) override {
    const std::string_view records = db().Get(kWindow, key_).value_or("");
    for (std::size_t at = 0; at < records.size(); at += record_bytes + 1) {
      visit(records.substr(at, record_bytes));
    }
    db().Delete(kWindow, key_);
  }

  bool MarkSeen() override {
    const auto stored = db().Get(kSeen, key_);
    if (stored && LoadTime(stored->data()) > now_ - setup_.ttl) return true;
    std::string stamp;
    AppendTime(now_, stamp);
    db().Put(kSeen, key_, stamp);
    return false;
  }

  void Register(Queue queue, std::int64_t time) override {
    current_->queues[queue].Register(key_, time);
  }
  void Delete(Queue queue, std::int64_t time) override {
    current_->queues[queue].Delete(key_, time);
  }

  void Advance(std::int64_t now, FunctionRef<void(Queue, std::int64_t)> on_timer) override {
    now_ = now;
    for (const auto& subtask : subtasks_) {
      current_ = subtask.get();
      db().ExpireUpTo(now - setup_.ttl);
      for (const Queue queue : {kSessionEnds, kJoinEnds, kWindowEnds}) {
        subtask->queues[queue].FireUpTo(now, [&](const std::string& key, std::int64_t time) {
          key_ = key;
          on_timer(queue, time);
        });
      }
    }
  }

  Bytes TakeSnapshot() override {
    Bytes bytes;
    for (const auto& subtask : subtasks_) {
      bytes.uploaded += subtask->db.Checkpoint();
      subtask->db.Settle();
      const Metrics metrics = subtask->db.TakeMetrics();
      bytes.written += metrics.bytes_drained + metrics.bytes_compacted;
      bytes.on_disk += subtask->db.DiskBytes();
    }
    return bytes;
  }

  void Rescale(std::uint32_t parallelism) override {
    setup_.parallelism = parallelism;
    Start(std::exchange(subtasks_, {}));
  }

  std::uint64_t CompactedBytes() override {
    std::uint64_t bytes = 0;
    for (const auto& subtask : subtasks_) {
      subtask->db.CompactAll();
      bytes += subtask->db.DiskBytes();
    }
    return bytes;
  }

 private:
  baseline::Database& db() { return current_->db; }

  // An instance links the files of the former one that has most of its groups, and copies its
  // other rows. Its first checkpoint is a full one.
  void Start(const Subtasks& former) {
    for (std::uint32_t instance = 0; instance < setup_.parallelism; ++instance) {
      Subtask& subtask = *subtasks_.emplace_back(std::make_unique<Subtask>());
      subtask.groups = RangeOfInstance(instance, setup_.parallelism, kKeyGroups);
      const baseline::DatabaseOptions options = {.directory = subtask.directory.path() + "/db",
                                                 .memory = setup_.memory / setup_.parallelism,
                                                 .states = kFamilies,
                                                 .key_groups = kKeyGroups,
                                                 .expires = true,
                                                 .first_expiring_state = kSeen,
                                                 .on_failure = [](const Status& s) { Check(s); }};
      const auto base = std::ranges::max_element(former, {}, [&](const auto& each) {
        return Overlap(each->groups, subtask.groups).size();
      });
      Check(former.empty() ? subtask.db.Open(options)
                           : subtask.db.OpenPartOf((*base)->db, subtask.groups, options));
      for (const auto& other : former) {
        if (other != *base) CopyRows(*other, subtask);
      }
      for (int queue = 0; queue < kQueues; ++queue) {
        subtask.queues.emplace_back(subtask.db, kFirstQueue + queue, subtask.groups).LoadStored();
      }
    }
  }

  Setup setup_;
  Subtasks subtasks_;
  Subtask* current_ = nullptr;
  std::string key_;
  std::int64_t now_ = 0;
};

}  // namespace

std::unique_ptr<Store> OpenRocksDb(const Setup& setup) {
  return std::make_unique<RocksDbStore>(setup);
}

}  // namespace weir::bench::lifetime
