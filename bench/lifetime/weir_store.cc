#include <utility>
#include <vector>

#include "bench/harness.h"
#include "bench/lifetime/store.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/state.h"
#include "weir/timers.h"

namespace weir::bench::lifetime {
namespace {

struct Subtask {
  Subtask(std::unique_ptr<Backend> opened, std::int64_t ttl)
      : backend(std::move(opened)),
        join(Check(RawMapState::Declare(*backend, {.name = "join"}))),
        window(Check(RawListState::Declare(*backend, {.name = "window"}))),
        seen(Check(
            RawValueState::Declare(*backend, {.name = "seen", .ttl = Ttl{.duration = ttl}}))) {
    for (const char* name : {"profile", "feed", "session"}) {
      values.push_back(Check(RawValueState::Declare(*backend, {.name = name})));
    }
    for (const char* name : {"session ends", "join ends", "window ends"}) {
      queues.push_back(
          Check(TimerQueue::Declare(*backend, {.name = name}, TimeDomain::kEventTime)));
    }
  }

  std::unique_ptr<Backend> backend;
  RawMapState join;
  RawListState window;
  RawValueState seen;
  std::vector<RawValueState> values;
  std::vector<TimerQueue> queues;
};

class WeirStore final : public Store {
 public:
  explicit WeirStore(const Setup& setup)
      : setup_(setup), repository_(Check(Repository::Open(root_.path()))) {
    Start(nullptr);
  }

  void SetKey(std::uint64_t key) override {
    const std::string bytes = Encoded(key);
    current_ = &subtasks_[InstanceOfGroup(Xxh3KeyGroup(bytes, kKeyGroups), setup_.parallelism,
                                          kKeyGroups)];
    Check(current_->backend->SetKey(bytes));
  }

  std::optional<std::string_view> Get(Value state) override {
    return Check(current_->values[state].Get());
  }
  void Put(Value state, std::string_view value) override {
    Check(current_->values[state].Put(value));
  }
  void PutIfChanged(Value state, std::string_view value) override {
    Check(current_->values[state].Put(value, {.skip_equal_bytes = true}));
  }
  void Clear(Value state) override { Check(current_->values[state].Clear()); }

  void AddToJoin(std::int64_t time, std::string_view record) override {
    Check(current_->join.Put(Encoded(time), record));
  }
  void ReadJoin(Visit visit) override {
    Check(current_->join.ForEach([&](std::string_view, std::string_view record) {
      visit(record);
      return true;
    }));
  }
  void RemoveFromJoin(std::int64_t time) override { Check(current_->join.Remove(Encoded(time))); }

  void AddToWindow(std::string_view record) override { Check(current_->window.Append(record)); }
  void EmptyWindow(std::size_t, Visit visit) override {
    Check(current_->window.ForEach([&](std::string_view record) {
      visit(record);
      return true;
    }));
    Check(current_->window.Clear());
  }

  bool MarkSeen() override {
    if (Check(current_->seen.Get())) return true;
    Check(current_->seen.Put({}));
    return false;
  }

  void Register(Queue queue, std::int64_t time) override {
    Check(current_->queues[queue].Register(time));
  }
  void Delete(Queue queue, std::int64_t time) override {
    Check(current_->queues[queue].Delete(time));
  }

  void Advance(std::int64_t now, FunctionRef<void(Queue, std::int64_t)> on_timer) override {
    for (Subtask& subtask : subtasks_) {
      current_ = &subtask;
      subtask.backend->AdvanceClock(TimeDomain::kEventTime, now);
      subtask.backend->AdvanceClock(TimeDomain::kProcessingTime, now);
      for (const Queue queue : {kSessionEnds, kJoinEnds, kWindowEnds}) {
        Check(subtask.queues[queue].Fire([&](std::int64_t time) {
          on_timer(queue, time);
          return Status();
        }));
      }
    }
  }

  Bytes TakeSnapshot() override {
    const PendingSnapshot snapshot = Check(repository_.Begin({"default"}));
    for (const Subtask& subtask : subtasks_) snapshot.Add(Check(subtask.backend->Snapshot()));
    Bytes bytes = {.uploaded = Check(snapshot.Publish()).uploaded_bytes};
    for (const Subtask& subtask : subtasks_) {
      Check(subtask.backend->Flush());
      const Metrics metrics = subtask.backend->metrics();
      bytes.written += metrics.bytes_drained + metrics.bytes_compacted;
      bytes.on_disk += metrics.disk_bytes;
    }
    bytes.written -= std::exchange(reported_written_, bytes.written);
    return bytes;
  }

  void Rescale(std::uint32_t parallelism) override {
    subtasks_.clear();
    const Snapshot snapshot = Check(Snapshot::Load(root_.path()));
    repository_ = Check(Repository::Open(root_.path()));
    Check(repository_.Claim(snapshot));
    const RestoreSource source = Check(snapshot.Source("default"));
    setup_.parallelism = parallelism;
    Start(&source);
  }

  std::uint64_t CompactedBytes() override {
    std::uint64_t bytes = 0;
    for (const Subtask& subtask : subtasks_) {
      Check(subtask.backend->Compact());
      bytes += subtask.backend->metrics().disk_bytes;
    }
    return bytes;
  }

 private:
  void Start(const RestoreSource* source) {
    BackendOptions options = {.directory = work_.path(),
                              .parallelism = setup_.parallelism,
                              .key_groups = kKeyGroups,
                              .memory = MemoryBudget(setup_.memory)};
    for (; options.instance < options.parallelism; ++options.instance) {
      subtasks_.emplace_back(
          Check(source != nullptr ? Backend::Restore(options, *source) : Backend::Open(options)),
          setup_.ttl);
    }
    reported_written_ = 0;
  }

  Setup setup_;
  Scratch root_;
  Scratch work_;
  Repository repository_;
  std::vector<Subtask> subtasks_;
  Subtask* current_ = nullptr;
  std::uint64_t reported_written_ = 0;
};

}  // namespace

std::unique_ptr<Store> OpenWeir(const Setup& setup) { return std::make_unique<WeirStore>(setup); }

}  // namespace weir::bench::lifetime
