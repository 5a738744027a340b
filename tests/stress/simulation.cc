#include "stress/simulation.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <exception>
#include <future>
#include <list>

#include "snapshot/repository/collector.h"
#include "snapshot/repository/layout.h"
#include "stress/cluster.h"
#include "stress/flaky_store.h"
#include "stress/table_ids.h"
#include "stress/throttled_s3.h"

namespace weir::stress {
namespace {

// A snapshot that was begun, and not aborted for certain.
struct Record {
  World world;
  std::uint64_t job = 0;
  bool offered = false;  // Publish() was called, so it may be complete.
  bool confirmed = false;
};

struct Running {
  PendingSnapshot snapshot;
  std::optional<PendingSnapshot> joined;  // In another process, which has the last instance.
  bool may_be_abandoned = false;
  bool aborted = false;
};

// A process that stopped without dying, and whose job another has claimed.
struct Stalled {
  std::unique_ptr<Cluster> cluster;
  Repository repository;
  std::list<Running> running;
  std::uint64_t job = 0;
};

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : scenario_(scenario),
        random_(scenario.seed),
        disk_(random_.Next()),
        shape_(JobShape::Draw(random_)),
        options_{.retain = random_.Pick({1U, 1U, 2U, 4U})},
        least_retained_(random_.Pick({1U, options_.retain})),
        store_(
            random_.Next(), [this] { CollectDuringARead(); },
            [this] { return scenario_.threads && disk_.dead(); }) {
    seams_ = {.store = {.file_system = &disk_}, .threads = scenario.threads};
    seams_.new_token = [this] { return ContentHash{0, ++tokens_}; };
    seams_.now = [this] { return Disk::kNow + elapsed_; };
    seams_.always_remote = true;
    seams_.wrap_remote = std::bind_front(&FlakyStore::Wrap, &store_);
    if (!scenario.is_short && random_.OneIn(100)) {
      s3_ = ThrottledS3::Start(random_.Next());
      uri_ = s3_->uri;
      seams_.store.s3 = s3_->settings;
      seams_.now = [this] { return std::chrono::system_clock::now() + elapsed_; };
    }
  }

  Tally Run() {
    using Action = void (Simulation::*)();
    static constexpr std::array<Action, 9> kActions = {
        &Simulation::Work,    &Simulation::Background, &Simulation::Begin,
        &Simulation::Advance, &Simulation::Collect,    &Simulation::Restart,
        &Simulation::Arm,     &Simulation::Audit,      &Simulation::Wake};
    const bool is_short = scenario_.is_short;
    const std::array<std::uint32_t, 9> weights = {30,
                                                  random_.Pick({2U, 15U, 40U}),
                                                  random_.Pick({6U, 12U}),
                                                  random_.Pick({15U, 30U}),
                                                  random_.Pick({2U, 15U}),
                                                  random_.Pick({1U, 3U}),
                                                  is_short ? 0 : random_.Pick({0U, 2U, 8U}),
                                                  is_short ? 0U : 1U,
                                                  3};
    const int steps = is_short || s3_ ? 40 : 150;
    if (scenario_.chosen) disk_.Arm(scenario_.chosen->fault, scenario_.chosen->operation);
    for (int step = 0; step < steps; ++step) {
      const Action action = cluster_ ? kActions[random_.Weighted(weights)] : &Simulation::Restart;
      try {
        (this->*action)();
      } catch (const Failure& failure) {
        if (!IsExplained(failure.what())) throw;
        ++tally_.errors;
        Stop();
      }
      Try(std::exchange(unexplained_, {}));
      if (disk_.dead()) Stop();
      tally_.trace = tally_.trace * 1'000'003 + disk_.operations();
    }
    tally_.operations = disk_.operations();
    Finish();
    tally_.faults = disk_.faults() + store_.mishaps();
    tally_.remote_reads = store_.reads();
    return tally_;
  }

 private:
  bool IsExplained(std::string_view failure) const {
    return disk_.tainted() ||
           (shape_.limits_disk && failure.find("on the local disk") != std::string_view::npos);
  }

  // It runs within a call of the library, and so must not throw.
  void CollectDuringARead() {
    if (scenario_.threads || !collects_during_reads_ || std::exchange(overlapping_, true)) return;
    const Status status = CollectElsewhere(/*impatient=*/false, least_retained_);
    if (!status.ok() && !disk_.tainted()) unexplained_ = status;
    overlapping_ = false;
  }

  void Work() {
    OnTheBackends([&] {
      for (std::uint32_t i = random_.Below(40); i > 0; --i) cluster_->Step();
    });
  }

  void Background() {
    OnTheBackends([&] { cluster_->StepBackground(); });
  }

  // A call that failed may be half done, so no snapshot may follow it.
  void OnTheBackends(FunctionRef<void()> calls) {
    collects_during_reads_ = true;
    const absl::Cleanup reset = [&] { collects_during_reads_ = false; };
    try {
      calls();
    } catch (const Failure& failure) {
      if (!IsExplained(failure.what())) throw;
      cluster_->Freeze();
      throw Violation(fmt::format("a snapshot was allowed after {}", failure.what()));
    }
  }

  void Arm() {
    if (random_.OneIn(4)) {
      // These few operations decide what a crash leaves.
      return disk_.Arm(random_.Pick({Fault::kError, Fault::kDeath}), random_.Below(4),
                       uri_ + "/snapshots");
    }
    const auto fault = static_cast<Fault>(random_.Below(kFaultKinds));
    disk_.Arm(fault, random_.Below(random_.Pick({10, 60, 300})));
  }

  // Whether the call succeeded. A failure of the repository does not end the job.
  bool Succeeds(const Status& status, bool excused = false) {
    if (!excused && !IsExplained(status.message())) Try(status);
    tally_.errors += status.ok() ? 0 : 1;
    return status.ok();
  }

  // Runs `inner` somewhere in the middle of `outer`, as another process might.
  void Overlap(const std::function<void()>& outer, const std::function<void()>& inner) {
    if (overlapping_ || scenario_.threads) return outer();
    std::exception_ptr thrown;
    const auto guarded = [&](const std::function<void()>& work) {
      try {
        work();
      } catch (...) {
        if (!thrown) thrown = std::current_exception();
      }
    };
    overlapping_ = true;
    disk_.Interrupt(random_.Below(random_.Pick({12, 25, 60})), [&] { guarded(inner); });
    guarded(outer);
    disk_.Interrupt(0, nullptr);
    overlapping_ = false;
    if (thrown) std::rethrow_exception(thrown);
  }

  void Begin() {
    if (running_.size() >= 3) return Advance();
    const std::vector<PendingCut> cuts = cluster_->Freeze();
    Record record = {cluster_->world(), job_};
    Result<PendingSnapshot> begun = Status(StatusCode::kCancelled, "");
    Overlap([&] { begun = repository_->Begin({"default"}); }, [&] { AdvanceSeveral(); });
    const bool endangered = impatient_collectors_ > 0;
    if (!Succeeds(begun.status(), endangered)) return;
    const SnapshotId id = begun->id();
    Expect(id > last_id_, "snapshot {} was begun after snapshot {}", id, last_id_);
    last_id_ = id;
    records_[id] = std::move(record);

    Running& running = running_.emplace_back(Running{*begun, std::nullopt, endangered});
    if (!endangered && random_.OneIn(4)) running.joined = Try(joiner_->Join(id));
    for (const PendingCut& cut : cuts) {
      (running.joined && &cut == &cuts.back() ? *running.joined : running.snapshot).Add(cut);
    }
  }

  // Takes a running snapshot a step further. Notices may come in any order, twice or never.
  void Advance() {
    if (running_.empty()) return;
    const auto running = std::next(running_.begin(), random_.Below(running_.size()));
    const std::uint32_t roll = random_.Below(12);
    if (roll < 3) {
      for (std::uint32_t i = random_.Pick({1U, 3U, 100U}); i > 0; --i) {
        RepositorySeams::StepUpload(running->snapshot);
      }
      return;
    }
    if (roll == 3) Abort(*running);
    if (roll > 4) Overlap([&] { Publish(*running); }, [&] { Collect(); });
    if (!random_.OneIn(4)) running_.erase(running);
  }

  void AdvanceSeveral() {
    for (int i = 0; i < 3; ++i) Advance();
  }

  void Publish(Running& running) {
    const SnapshotId id = running.snapshot.id();
    if (records_.contains(id)) records_[id].offered = true;
    Status status = running.joined ? running.joined->Wait() : Status();
    if (status.ok()) status = running.snapshot.Publish().status();
    if (!Succeeds(status, running.may_be_abandoned || running.aborted)) return;
    Expect(records_.contains(id), "snapshot {} was published after its abort", id);
    tally_.snapshots += std::exchange(records_[id].confirmed, true) ? 0 : 1;
    newest_confirmed_ = std::max(newest_confirmed_, id);
  }

  void Abort(Running& running) {
    const SnapshotId id = running.snapshot.id();
    running.aborted = true;
    const Status status = running.snapshot.Abort();
    if (!records_.contains(id)) return;
    if (!Succeeds(status, records_[id].offered || running.may_be_abandoned)) return;
    Expect(!records_[id].confirmed, "snapshot {} was aborted after its publication", id);
    records_.erase(id);
  }

  // As another process does it. An impatient one takes every running snapshot for dead.
  Status CollectElsewhere(bool impatient, std::uint32_t retain = 0) {
    RepositoryOptions options = options_;
    if (impatient) options.grace_period = {};
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<Root> root, Root::Open(uri_, options, seams_));
    WEIR_ASSIGN_OR_RETURN(const CollectionPlan done, CollectGarbage(*root, {.retain = retain}));
    return done.failures.empty() ? Status() : done.failures.front();
  }

  void Collect() { CollectKeeping(random_.OneIn(5) ? least_retained_ : options_.retain); }

  void CollectKeeping(std::uint32_t retain) {
    const bool impatient = random_.OneIn(4);
    for (Running& running : running_) running.may_be_abandoned |= impatient;
    const auto go_on = [&] {
      if (random_.OneIn(2)) AdvanceSeveral();
      Begin();
    };
    impatient_collectors_ += impatient ? 1 : 0;
    Status status;
    if (scenario_.threads) {
      auto collector =
          std::async(std::launch::async, [&] { return CollectElsewhere(impatient, retain); });
      go_on();
      status = collector.get();
    } else {
      Overlap([&] { status = CollectElsewhere(impatient, retain); }, go_on);
    }
    impatient_collectors_ -= impatient ? 1 : 0;
    Succeeds(status);
    Glance();
  }

  // The process dies: nothing that its destructors do reaches the disk.
  void Stop() {
    disk_.Kill();
    stalled_.reset();
    running_.clear();
    repository_.reset();
    joiner_.reset();
    tally_.evictions += cluster_ ? cluster_->evictions() : 0;
    cluster_.reset();
    impatient_collectors_ = 0;
    disk_.Restart(/*power_was_lost=*/random_.OneIn(2));
    if (random_.OneIn(2)) {
      // A collector acts on what the dead process did not sync, and only then the power goes.
      Succeeds(CollectElsewhere(/*impatient=*/random_.OneIn(4)));
      disk_.Restart(/*power_was_lost=*/true);
    }
    Glance();
  }

  // Every listed snapshot has its files at every moment, not only when one is restored.
  void Glance() {
    if (s3_) return;
    Disk::Unnoticed([&] { CheckRoot(*Try(Root::Open(uri_, options_, seams_))); });
  }

  void Restart() {
    if (cluster_ && !stalled_ && random_.OneIn(3)) {
      stalled_ = {std::move(cluster_), *repository_, std::exchange(running_, {}), job_};
    } else {
      Stop();
    }
    const std::string folder = stalled_ ? fmt::format("successor-{}", tally_.restores) : "job";
    repository_ = Try(seams_.Open(uri_, options_));
    joiner_ = Try(seams_.Open(uri_, options_));
    job_ = ++tokens_;
    Result<Snapshot> snapshot = seams_.Load(uri_);
    if (snapshot.status().code() == StatusCode::kNotFound) {
      Expect(newest_confirmed_ == 0, "snapshot {} is lost", newest_confirmed_);
      stalled_.reset();
      cluster_ = Start(nullptr, "job");
      return;
    }
    Expect(Try(snapshot).info().id >= newest_confirmed_, "snapshot {} is lost", newest_confirmed_);
    const bool rolls_back = random_.OneIn(4);
    if (rolls_back) snapshot = seams_.Load(Try(repository_->List()).front().uri);
    Try(snapshot.status());
    cluster_ = Start(&*snapshot, folder);
    if (stalled_ || !random_.OneIn(5)) Claim(*snapshot);
    if (stalled_ && stalled_->job != job_) stalled_.reset();
    if (random_.OneIn(3)) cluster_->CheckEntries();
    // This may expire the snapshot just as the next one begins to reuse it.
    if (rolls_back) CollectKeeping(least_retained_);
  }

  // The former owner may publish until the claim has returned, and so expire what is claimed.
  void Claim(const Snapshot& snapshot) {
    bool raced = false;
    const auto publish_one = [&] {
      if (!stalled_ || stalled_->running.empty()) return;
      raced = stalled_->running.front().may_be_abandoned = true;
      Publish(stalled_->running.front());
    };
    Status claimed;
    Overlap([&] { claimed = repository_->Claim(snapshot); }, publish_one);
    if (raced && claimed.code() == StatusCode::kNotFound) return;
    Try(claimed);
    job_ = RecordOf(snapshot.info().id).job;
  }

  // The former owner goes on as if nothing had happened.
  void Wake() {
    if (!stalled_) return;
    const auto listed = [&] {
      std::vector<SnapshotId> ids;
      Disk::Unnoticed([&] { ids = Try(Try(Root::Open(uri_, options_, seams_))->ListSnapshots()); });
      return ids;
    };
    const std::vector<SnapshotId> before = listed();
    for (const Running& running : stalled_->running) {
      if (running.joined) std::ignore = running.joined->Wait();
      std::ignore = running.snapshot.Publish();
    }
    const Repository& repository = stalled_->repository;
    for (const Status& status :
         {repository.Begin({"default"}).status(), repository.Collect().status()}) {
      Expect(status.code() == StatusCode::kFenced || (!status.ok() && disk_.tainted()),
             "a former owner was not fenced: {}", status.ToString());
    }
    Expect(listed() == before, "a former owner published or expired a snapshot");
    if (random_.OneIn(3)) stalled_.reset();
  }

  const Record& RecordOf(SnapshotId id) const {
    Expect(records_.contains(id) && records_.at(id).offered, "snapshot {} was never published", id);
    return records_.at(id);
  }

  std::unique_ptr<Cluster> Start(const Snapshot* from, const std::string& folder,
                                 bool is_audit = false) {
    JobShape shape = shape_;
    shape.limits_disk &= !is_audit;
    RestoreSource source = from ? Try(from->Source("default")) : RestoreSource();
    if (!shape.serves_first) source.remote = nullptr;
    tally_.restores += from ? 1 : 0;
    return std::make_unique<Cluster>(shape, from ? RecordOf(from->info().id).world : World(),
                                     from ? &source : nullptr, scenario_.directory + "/" + folder,
                                     Seams{.file_system = &disk_, .threads = scenario_.threads},
                                     random_.Next());
  }

  void CheckRestore(const std::string& uri) {
    const Snapshot snapshot = Try(seams_.Load(uri));
    Start(&snapshot, "audit", /*is_audit=*/true)->CheckToTheEnd();
  }

  // Returns the files that the complete snapshots list, all of which must be there.
  std::set<std::string> CheckRoot(Root& root) {
    const std::vector<SnapshotId> listed = Try(root.ListSnapshots());
    std::set<std::string> stored;
    std::set<std::string> needed;
    for (const ObjectInfo& object : Try(root.store().List(kDataFolder))) stored.insert(object.name);
    std::map<std::uint64_t, std::uint32_t> newer;
    for (const SnapshotId id : listed) {
      ++newer[RecordOf(id).job];
      const auto outcome = Try(root.RecallOutcome(id, {}));
      for (const auto& [hash, file] : outcome->files) {
        const std::string& name = *needed.insert(DataName(file.uploader, hash)).first;
        Expect(stored.contains(name), "snapshot {} has lost '{}'", id, name);
      }
    }
    for (const auto& [id, record] : records_) {
      if (std::ranges::binary_search(listed, id)) {
        --newer[record.job];
      } else if (record.confirmed) {
        Expect(newer[record.job] >= least_retained_, "snapshot {} expired too early", id);
      }
    }
    return needed;
  }

  // No fault excuses a failure here: whatever has happened, the stored snapshots are whole.
  void Audit() {
    disk_.Heal();
    if (disk_.dead()) return;
    try {
      const std::shared_ptr<Root> root = Try(Root::Open(uri_, options_, seams_));
      const std::set<std::string> files = CheckRoot(*root);
      const std::vector<SnapshotId> listed = Try(root->ListSnapshots());
      if (listed.empty()) return;
      const SnapshotId id = listed[random_.Below(listed.size())];
      CheckRestore(root->UriOf(id));
      if (s3_ || scenario_.threads || !random_.OneIn(3)) return;
      const std::size_t file = random_.Below(files.size() + 1);
      CheckDamage(file < files.size() ? *std::next(files.begin(), static_cast<long>(file))
                                      : OutcomeName(id),
                  root->UriOf(id));
    } catch (const Failure& failure) {
      throw Violation(fmt::format("a stored snapshot does not restore: {}", failure.what()));
    }
  }

  // Damage is reported, or else it does not matter. A restore that fetches first reports it itself.
  void CheckDamage(const std::string& object, const std::string& uri) {
    const std::uint64_t bit = random_.Next();
    disk_.FlipStoredBit(uri_ + "/" + object, bit);
    std::unique_ptr<Cluster> restored;
    try {
      const Snapshot snapshot = Try(seams_.Load(uri));
      restored = Start(&snapshot, "audit", /*is_audit=*/true);
      if (shape_.serves_first) std::exchange(restored, nullptr)->CheckToTheEnd();
    } catch (const Failure& failure) {
      Expect(std::string_view(failure.what()).find("damaged") != std::string_view::npos,
             "a flipped bit gave an unclear error: {}", failure.what());
    }
    if (restored) restored->CheckToTheEnd();
    disk_.FlipStoredBit(uri_ + "/" + object, bit);
  }

  // After a last crash the newest snapshot restores, and a collector leaves nothing unneeded.
  void Finish() {
    disk_.Heal();
    try {
      if (cluster_ && !disk_.tainted()) cluster_->CheckToTheEnd();
    } catch (const Failure& failure) {
      if (!IsExplained(failure.what())) throw;
    }
    Stop();
    elapsed_ = 2 * seams_.hold_lease;
    Try(CollectElsewhere(/*impatient=*/true));
    const std::shared_ptr<Root> root = Try(Root::Open(uri_, options_, seams_));
    const std::set<std::string> needed = CheckRoot(*root);
    std::set<Token> owned_jobs;
    for (const ObjectInfo& object : Try(root->store().List(""))) {
      const std::optional<Owner> owner = OwnerInName(object.name);
      Expect(needed.contains(object.name) || object.name.starts_with(kOutcomeFolder) ||
                 (owner && owned_jobs.insert(owner->job).second),
             "the collector left '{}'", object.name);
    }
    Expect(Try(root->store().ListUnfinished("")).empty(), "the collector left an upload");
    if (newest_confirmed_ > 0) CheckRestore(uri_);
  }

  const Scenario scenario_;
  Random random_;
  Disk disk_;
  const JobShape shape_;
  const RepositoryOptions options_;
  const std::uint32_t least_retained_;  // By the collectors of other processes.
  FlakyStore store_;
  std::chrono::seconds elapsed_{0};
  std::optional<ThrottledS3> s3_;
  std::string uri_ = std::string(Disk::kDurable) + "/root";
  std::atomic<std::uint64_t> tokens_ = 0;
  RepositorySeams seams_;
  Tally tally_;

  std::map<SnapshotId, Record> records_;
  SnapshotId last_id_ = 0;
  SnapshotId newest_confirmed_ = 0;
  bool overlapping_ = false;
  bool collects_during_reads_ = false;
  Status unexplained_;
  int impatient_collectors_ = 0;

  // What a crash takes.
  std::uint64_t job_ = 0;
  std::unique_ptr<Cluster> cluster_;
  std::optional<Repository> repository_;
  std::optional<Repository> joiner_;  // As in another process.
  std::list<Running> running_;
  std::optional<Stalled> stalled_;
};

}  // namespace

Tally Simulate(const Scenario& scenario) {
  RestartTableIds();
  return Simulation(scenario).Run();
}

}  // namespace weir::stress
