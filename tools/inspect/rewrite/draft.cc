#include "tools/inspect/rewrite/draft.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace weir::rewrite {

Result<Draft> Draft::Create(std::string_view destination, Scratch scratch, Progress progress,
                            const RepositoryOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const Location location, Locate(destination, options));
  if (location.snapshot) {
    return Error(
        StatusCode::kInvalidArgument,
        "{} names one snapshot, and snapshots are never overwritten; name a root to add to",
        Quote(destination));
  }
  // This also finds a store that cannot be reached, before the work instead of after it.
  WEIR_RETURN_IF_ERROR(location.root->ListOutcomes().status());
  if (const Result<bool> taken = flink::IsSavepoint(location.root->store()); taken.ok() && *taken) {
    return Error(StatusCode::kAlreadyExists, "{} holds a Flink checkpoint; write somewhere else",
                 Quote(destination));
  }
  Draft draft(std::move(scratch), std::move(progress));
  draft.root_ = location.root;
  return draft;
}

void Draft::List(const StoredFile& file, std::string path) {
  files_.emplace(file.hash, CutFile{file.hash.ToHex(), file.size, std::move(path)});
}

void Draft::Keep(const Table& table) {
  table.ForEachFile([&](const StoredFile& file, const std::shared_ptr<const FileSource>& source) {
    List(file, temporary_files_.emplace_back(source)->path());
  });
}

Status Draft::Write(const StoredFile& file, FunctionRef<Status(File&)> fill) {
  if (files_.contains(file.hash)) return {};
  const std::string& path =
      temporary_files_.emplace_back(scratch_.directory->NewFile(".copy"))->path();
  WEIR_RETURN_IF_ERROR(FillNewFile(scratch_.directory->file_system(), path, fill));
  List(file, path);
  return {};
}

// Damage is found here, before the destination has given an id to a snapshot that cannot be.
Status Draft::Copy(Source& source, const StoredFile& file) {
  if (files_.contains(file.hash)) return {};
  if (std::optional<std::string> path = source.LocalPathOf(file)) {
    WEIR_RETURN_IF_ERROR(source.Verify(file));
    List(file, *std::move(path));
    return {};
  }
  const std::shared_ptr<const FileSource> original = source.FileOf(file);
  WEIR_RETURN_IF_ERROR(Write(file, [&](File& copy) -> Status {
    std::string buffer;
    for (std::uint64_t offset = 0; offset < file.size; offset += buffer.size()) {
      buffer.resize(std::min<std::uint64_t>(file.size - offset, 1 << 20));
      WEIR_RETURN_IF_ERROR(original->ReadAt(offset, buffer));
      WEIR_RETURN_IF_ERROR(copy.WriteAt(offset, buffer));
    }
    return {};
  }));
  return temporary_files_.back()->Verify(file.size, file.hash, original->path());
}

Status Draft::TakeRestFrom(Source& source, bool as_newest) {
  const Manifest& manifest = source.stored()->manifest;
  const auto there = root_->ReadOutcome(manifest.id, {});
  if (there.ok() && (*there)->attempt == manifest.attempt) {
    lender_ = {manifest.id, as_newest};
    return {};
  }
  for (const Part& part : parts_) {
    for (const StoredFile& file : part.Files()) WEIR_RETURN_IF_ERROR(Copy(source, file));
  }
  return {};
}

Result<StoredOperatorState> Draft::Store(const StateDescriptor& state,
                                         const OperatorEntries& entries) {
  StoredOperatorState stored{state, entries.size()};
  if (stored.entries == 0) return stored;
  const std::string bytes = entries.Encode();
  stored.file = {ContentHash::Of(bytes), bytes.size()};
  WEIR_RETURN_IF_ERROR(Write(stored.file, [&](File& file) { return file.WriteAt(0, bytes); }));
  return stored;
}

Result<std::unique_ptr<Source>> Draft::Preview() const {
  namespace fs = std::filesystem;
  std::vector<OperatorParts> operators;
  for (const Part& part : parts_) {
    if (operators.empty() || operators.back().front().operator_id != part.operator_id) {
      operators.emplace_back();
    }
    operators.back().push_back(part);
  }
  std::map<ContentHash, query::ObjectRange> files;
  for (const auto& [hash, file] : files_) {
    files[hash] = {.name = fs::path(file.path).filename(), .size = file.size};
  }
  const fs::path folder = fs::path(scratch_.directory->NewFile("")->path()).parent_path();
  return Source::OpenUnpublished(std::move(operators), folder, std::move(files));
}

Result<SnapshotInfo> Draft::Publish() {
  std::vector<CutFile> files;
  files.reserve(files_.size());
  for (const auto& [hash, file] : files_) files.push_back(file);
  if (progress_) progress_("storing", 0, 0);
  return WriteSnapshot(root_, parts_, files, lender_);
}

}  // namespace weir::rewrite
