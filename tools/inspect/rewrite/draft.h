#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/repository/write_snapshot.h"
#include "tools/inspect/query/sorter.h"
#include "tools/inspect/query/source.h"

namespace weir::rewrite {

using query::OperatorParts;
using query::Progress;
using query::Scratch;
using query::Source;

// A snapshot in the making. Its files gather in the scratch folder, and nothing reaches the
// destination before Publish().
class Draft {
 public:
  // The destination is a root, which need not exist. Nothing in it is ever overwritten.
  static Result<Draft> Create(std::string_view destination, Scratch scratch, Progress progress = {},
                              const RepositoryOptions& options = {});

  // For parts that are stored in another way than by Publish().
  Draft(Scratch scratch, Progress progress)
      : scratch_(std::move(scratch)), progress_(std::move(progress)) {}

  const Scratch& scratch() const { return scratch_; }
  const Progress& progress() const { return progress_; }

  // Each file of the parts must come from one of these.
  void Keep(const Table& table);
  Status Copy(Source& source, const StoredFile& file);
  Result<StoredOperatorState> Store(const StateDescriptor& state, const OperatorEntries& entries);
  // All files of the parts that came from none of the above. They are not copied if the source is
  // in the destination. If it was taken `as_newest` there, it must still be that at Publish().
  Status TakeRestFrom(Source& source, bool as_newest = false);

  void Add(const OperatorParts& parts) { parts_.insert(parts_.end(), parts.begin(), parts.end()); }
  const std::vector<Part>& parts() const { return parts_; }
  const std::string& PathOf(const StoredFile& file) const { return files_.at(file.hash).path; }

  // What Publish() would store, to read while the draft lives. REQUIRES: no file came from Copy().
  Result<std::unique_ptr<Source>> Preview() const;

  // Makes it the newest snapshot of the destination, and the first of a job of its own.
  Result<SnapshotInfo> Publish();

 private:
  Status Write(const StoredFile& file, FunctionRef<Status(File&)> fill);
  void List(const StoredFile& file, std::string path);

  std::shared_ptr<Root> root_;
  std::optional<Lender> lender_;
  Scratch scratch_;
  Progress progress_;
  std::vector<Part> parts_;
  std::map<ContentHash, CutFile> files_;
  std::vector<std::shared_ptr<const FileSource>> temporary_files_;
};

}  // namespace weir::rewrite
