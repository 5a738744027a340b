#include "support/job.h"

#include <filesystem>

#include "support/assertions.h"

namespace weir::test {

namespace fs = std::filesystem;

SavedSnapshot SavedSnapshot::Of(const std::vector<PendingCut>& cuts) {
  SavedSnapshot saved;
  for (const PendingCut& pending : cuts) {
    const Cut cut = Must(pending.Wait());
    saved.descriptions.push_back(cut.description());
    for (const CutFile& file : cut.files()) {
      if (!fs::exists(*saved.files / file.id))
        fs::create_hard_link(file.path, *saved.files / file.id);
    }
  }
  return saved;
}

RestoreSource SavedSnapshot::source() const {
  return {descriptions, [folder = files](std::span<const CutFile> wanted) {
            for (const CutFile& file : wanted) fs::create_hard_link(*folder / file.id, file.path);
            return Status();
          }};
}

std::uint64_t SavedSnapshot::bytes() const {
  std::uint64_t total = 0;
  for (const auto& file : fs::directory_iterator(files->path())) total += file.file_size();
  return total;
}

TestJob::TestJob(std::uint32_t parallelism, BackendOptions options, Seams seams)
    : options_(std::move(options)), seams_(seams) {
  options_.directory = directory_.path();
  Start(parallelism, nullptr);
}

void TestJob::Start(std::uint32_t parallelism, const RestoreSource* source) {
  backends_.clear();
  options_.parallelism = parallelism;
  for (options_.instance = 0; options_.instance < parallelism; ++options_.instance) {
    backends_.push_back(Must(seams_.Open(options_, source)));
  }
}

std::uint32_t TestJob::InstanceOf(std::string_view key) const {
  return InstanceOfGroup(Xxh3KeyGroup(key, options_.key_groups), parallelism(),
                         options_.key_groups);
}

std::uint32_t TestJob::Enter(std::string_view key, std::string_view name_space) {
  const std::uint32_t instance = InstanceOf(key);
  Must(backends_[instance]->SetKey(key));
  Must(backends_[instance]->SetNamespace(name_space));
  return instance;
}

std::vector<PendingCut> TestJob::Freeze() {
  std::vector<PendingCut> cuts;
  cuts.reserve(backends_.size());
  for (const auto& backend : backends_) cuts.push_back(Must(backend->Snapshot()));
  return cuts;
}

void TestJob::Restore(const SavedSnapshot& snapshot, std::uint32_t parallelism) {
  const RestoreSource source = snapshot.source();
  Start(parallelism, &source);
}

std::uint64_t TestJob::Total(std::uint64_t Metrics::* counter) const {
  std::uint64_t total = 0;
  for (const auto& backend : backends_) total += backend->metrics().*counter;
  return total;
}

}  // namespace weir::test
