#include "stress/disk.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace weir::stress {
namespace {

thread_local bool unnoticed = false;

bool IsDurable(const std::string& path) { return path == "/" || path.starts_with(Disk::kDurable); }

bool IsFlip(std::optional<Fault> fault) {
  return fault == Fault::kFlippedRead || fault == Fault::kFlippedWrite;
}

void FlipBit(std::span<char> bytes, std::uint64_t bit) {
  if (bytes.empty()) return;
  char& byte = bytes[bit / 8 % bytes.size()];
  byte = static_cast<char>(byte ^ (1 << bit % 8));
}

Status Missing(const std::string& path) {
  return Error(StatusCode::kNotFound, "there is no '{}'", path);
}

}  // namespace

class Disk::OpenedFile final : public File {
 public:
  OpenedFile(Disk& disk, std::string path, std::shared_ptr<Node> node)
      : disk_(disk), path_(std::move(path)), node_(std::move(node)) {}

  Result<std::uint64_t> Size() override {
    const std::lock_guard lock(disk_.mutex_);
    return node_->bytes.size();
  }

  Status ReadAt(std::uint64_t offset, std::span<char> out) override {
    return disk_.Perform(path_, Access::kRead, [&](std::optional<Fault> fault) {
      if (offset + out.size() > node_->bytes.size()) {
        return Error(StatusCode::kIoError, "'{}' ends too soon", path_);
      }
      if (!fault || IsFlip(fault)) node_->bytes.copy(out.data(), out.size(), offset);
      if (IsFlip(fault)) FlipBit(out, disk_.random_.Next());
      return Status();
    });
  }

  Status WriteAt(std::uint64_t offset, std::string_view bytes) override {
    const bool is_data = !IsDurable(path_) || path_.find("/data/") != std::string::npos;
    const Access access = is_data ? Access::kWriteOfData : Access::kWrite;
    return disk_.Perform(path_, access, [&](std::optional<Fault> fault) {
      if (fault && !IsFlip(fault)) bytes = bytes.substr(0, disk_.random_.Below(bytes.size() + 1));
      node_->bytes.resize(std::max(node_->bytes.size(), offset + bytes.size()));
      node_->synced_bytes = std::min(node_->synced_bytes, offset);
      bytes.copy(&node_->bytes[offset], bytes.size());
      if (IsFlip(fault)) FlipBit({&node_->bytes[offset], bytes.size()}, disk_.random_.Next());
      return Status();
    });
  }

  Status Sync() override {
    return disk_.Atomically(path_, [&] {
      node_->synced_bytes = node_->bytes.size();
      return Status();
    });
  }

 private:
  Disk& disk_;
  std::string path_;
  std::shared_ptr<Node> node_;
};

Disk::Disk(std::uint64_t seed) : random_(seed), root_(NewNode(true)) {}

void Disk::Arm(Fault fault, std::uint64_t operations, std::string directory) {
  const std::lock_guard lock(mutex_);
  armed_ = fault;
  faulty_directory_ = std::move(directory);
  until_fault_ = operations;
}

void Disk::Heal() {
  const std::lock_guard lock(mutex_);
  armed_.reset();
}

void Disk::Kill() {
  const std::lock_guard lock(mutex_);
  dead_ = true;
}

void Disk::Restart(bool power_was_lost) {
  const std::lock_guard lock(mutex_);
  if (armed_ == Fault::kFullDisk && until_fault_ == 0) armed_.reset();
  dead_ = tainted_ = false;
  working_files_.clear();
  if (power_was_lost) LosePower(*root_);
}

void Disk::LosePower(Node& node) {
  if (node.synced_bytes < node.bytes.size()) {
    // The size may be right although the blocks are not.
    const std::size_t size = node.bytes.size();
    node.bytes.resize(node.synced_bytes + random_.Below(size - node.synced_bytes + 1));
    if (random_.OneIn(2)) node.bytes.resize(size);
  }
  node.synced_bytes = node.bytes.size();

  // Temporary names are random, so a name's fate follows from its file.
  const std::uint64_t salt = random_.Next();
  const auto keeps_change = [&](const Node& child) { return Random(salt + child.number).OneIn(2); };
  Entries after;
  for (const auto& [name, child] : node.synced_entries) {
    if (node.entries.contains(name) || !keeps_change(*child)) after[name] = child;
  }
  for (const auto& [name, child] : node.entries) {
    if (keeps_change(*child)) after[name] = child;
  }
  node.entries = node.synced_entries = after;
  std::map<std::uint64_t, Node*> in_order;
  for (const auto& [name, child] : after) in_order[child->number] = child.get();
  for (const auto& [number, child] : in_order) LosePower(*child);
}

void Disk::Interrupt(std::uint64_t operations, std::function<void()> intruder) {
  const std::lock_guard lock(mutex_);
  until_intruder_ = operations;
  intruder_ = std::move(intruder);
}

void Disk::Unnoticed(FunctionRef<void()> look) {
  const absl::Cleanup reset = [] { unnoticed = false; };
  unnoticed = true;
  look();
}

void Disk::FlipStoredBit(const std::string& path, std::uint64_t bit) {
  const std::lock_guard lock(mutex_);
  FlipBit(Find(path)->bytes, bit);
}

std::optional<Fault> Disk::NextFault(const std::string& path, Access access) {
  const bool counts =
      faulty_directory_.empty() || (access == Access::kDirectorySync && path == faulty_directory_);
  if (!armed_ || !counts) return std::nullopt;
  if (until_fault_ > 0) {
    --until_fault_;
    return std::nullopt;
  }
  const Fault fault = *armed_;
  if ((fault == Fault::kFullDisk && access < Access::kWrite) ||
      (fault == Fault::kFlippedWrite && access != Access::kWriteOfData) ||
      (fault == Fault::kFlippedRead && access != Access::kRead)) {
    return std::nullopt;
  }
  if (fault != Fault::kFullDisk) armed_.reset();
  dead_ = fault == Fault::kDeath;
  tainted_ = true;
  ++faults_;
  return fault;
}

Status Disk::Perform(const std::string& path, Access access,
                     FunctionRef<Status(std::optional<Fault>)> effect) {
  std::unique_lock lock(mutex_);
  if (unnoticed) return effect(std::nullopt);
  if (intruder_ && IsDurable(path) && until_intruder_-- == 0) {
    const std::function<void()> intruder = std::exchange(intruder_, nullptr);
    lock.unlock();
    intruder();
    lock.lock();
  }
  if (dead_) return Error(StatusCode::kIoError, "the process died before it reached '{}'", path);
  ++operations_;
  const std::optional<Fault> fault = NextFault(path, access);
  Status status = effect(fault);
  if (!fault || IsFlip(fault)) return status;
  return Error(StatusCode::kIoError, "simulated fault at '{}'", path);
}

Status Disk::Atomically(const std::string& path, FunctionRef<Status()> effect, Access access) {
  return Perform(path, access, [&](std::optional<Fault> fault) {
    return !fault || random_.OneIn(2) ? effect() : Status();
  });
}

Disk::Slot Disk::SlotOf(const std::string& path) {
  if (!IsDurable(path)) return {&working_files_, path};
  const std::size_t slash = path.rfind('/');
  const std::shared_ptr<Node> parent = slash == 0 ? root_ : Find(path.substr(0, slash));
  return {parent && parent->is_directory ? &parent->entries : nullptr, path.substr(slash + 1)};
}

std::shared_ptr<Disk::Node> Disk::Find(const std::string& path) {
  if (path == "/") return root_;
  if (path.ends_with('/')) return Find(path.substr(0, path.size() - 1));
  const auto [entries, name] = SlotOf(path);
  return entries != nullptr && entries->contains(name) ? entries->at(name) : nullptr;
}

Status Disk::Insert(const std::string& path, std::shared_ptr<Node> node) {
  const auto [entries, name] = SlotOf(path);
  if (entries == nullptr || !node) return Missing(path);
  if (entries->emplace(name, std::move(node)).second) return {};
  return Error(StatusCode::kAlreadyExists, "'{}' exists", path);
}

Status Disk::Move(const std::string& from, const std::string& to, bool replace) {
  const std::shared_ptr<Node> node = Find(from);
  if (node && replace && Find(to)) SlotOf(to).entries->erase(SlotOf(to).name);
  WEIR_RETURN_IF_ERROR(Insert(to, node));
  SlotOf(from).entries->erase(SlotOf(from).name);
  return {};
}

std::shared_ptr<Disk::Node> Disk::NewNode(bool is_directory) {
  return std::make_shared<Node>(Node{++nodes_, is_directory});
}

Result<std::unique_ptr<File>> Disk::OpenFile(const std::string& path) {
  std::shared_ptr<Node> node;
  WEIR_RETURN_IF_ERROR(Atomically(path, [&] {
    node = Find(path);
    return node && !node->is_directory ? Status() : Missing(path);
  }));
  return std::make_unique<OpenedFile>(*this, path, node);
}

Result<std::unique_ptr<File>> Disk::CreateFile(const std::string& path) {
  std::shared_ptr<Node> node;
  WEIR_RETURN_IF_ERROR(Atomically(path, [&] { return Insert(path, node = NewNode(false)); }));
  return std::make_unique<OpenedFile>(*this, path, node);
}

Status Disk::RemoveFile(const std::string& path) {
  return Atomically(path, [&] {
    const auto [entries, name] = SlotOf(path);
    return entries != nullptr && entries->erase(name) > 0 ? Status() : Missing(path);
  });
}

Status Disk::Link(const std::string& from, const std::string& to) {
  return Atomically(from, [&] { return Insert(to, Find(from)); });
}

Status Disk::Rename(const std::string& from, const std::string& to) {
  return Atomically(to, [&] { return Move(from, to, /*replace=*/true); });
}

Status Disk::RenameIfAbsent(const std::string& from, const std::string& to) {
  return Atomically(to, [&] { return Move(from, to, /*replace=*/false); });
}

Status Disk::CreateDirectory(const std::string& path) {
  return Atomically(path, [&] { return Insert(path, NewNode(true)); });
}

Status Disk::RemoveEmptyDirectory(const std::string& path) {
  return Atomically(path, [&] {
    const std::shared_ptr<Node> node = Find(path);
    if (!node) return Missing(path);
    if (!node->entries.empty()) return Error(StatusCode::kIoError, "'{}' is not empty", path);
    SlotOf(path).entries->erase(SlotOf(path).name);
    return Status();
  });
}

Status Disk::SyncDirectory(const std::string& path) {
  const auto sync = [&] {
    const std::shared_ptr<Node> node = Find(path);
    if (node) node->synced_entries = node->entries;
    return node ? Status() : Missing(path);
  };
  return Atomically(path, sync, Access::kDirectorySync);
}

Result<std::vector<DirectoryEntry>> Disk::ListDirectory(const std::string& path) {
  std::vector<DirectoryEntry> listing;
  WEIR_RETURN_IF_ERROR(Atomically(path, [&] {
    const std::shared_ptr<Node> node = Find(path);
    if (!node) return Missing(path);
    for (const auto& [name, child] : node->entries) {
      listing.push_back({name, child->is_directory, child->bytes.size(), kNow});
    }
    return Status();
  }));
  return listing;
}

}  // namespace weir::stress
