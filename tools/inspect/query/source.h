#pragma once

// The one place that knows how a URI becomes something to read.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "snapshot/repository/stored_snapshot.h"
#include "state/operator_state.h"
#include "tools/inspect/flink/savepoint.h"
#include "tools/inspect/kafka/serde.h"
#include "tools/inspect/kafka/store.h"
#include "tools/inspect/query/flink_files.h"
#include "tools/inspect/query/object_reader.h"
#include "tools/inspect/query/progress.h"

namespace weir::query {

// The parts of one operator: all of them, in the order of their groups.
using OperatorParts = std::vector<Part>;

struct ReadStats {
  std::uint64_t files_total = 0;
  std::uint64_t files_read = 0;
  std::uint64_t bytes_total = 0;
  std::uint64_t bytes_read = 0;
};

// Where the files are looked for that Flink names by absolute URIs. See flink::JobFolders.
enum class Paths : bool { kNearby, kAlsoAsRecorded };

// A Weir snapshot or a Flink savepoint or checkpoint, open for reading. For one thread.
class Source {
 public:
  // Reads the manifest, and none of the files.
  static Result<std::unique_ptr<Source>> Open(std::string_view uri, Progress progress = {},
                                              Paths paths = Paths::kNearby);

  // Parts that are not published, and whose files are in a folder of this machine.
  static Result<std::unique_ptr<Source>> OpenUnpublished(std::vector<OperatorParts> operators,
                                                         const std::string& folder,
                                                         std::map<ContentHash, ObjectRange> files);

  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  // Names this snapshot alone.
  const std::string& uri() const { return uri_; }
  ReadStats stats() const;

  // Each is null if the source is something else.
  const flink::Savepoint* savepoint() const { return savepoint_ ? &*savepoint_ : nullptr; }
  FlinkFiles* flink_files() {
    return savepoint_ && !savepoint_->is_canonical() ? &*flink_files_ : nullptr;
  }
  const StoredSnapshot* stored() const { return stored_ ? &*stored_ : nullptr; }

  // The snapshot of a Kafka Streams store is read in Kafka's terms, and not as the maps that it
  // has.
  bool is_kafka_store() const { return kafka::IsStore(operators_); }
  // REQUIRES: is_kafka_store()
  Result<kafka::Store> ReadKafkaStore() const { return kafka::Store::Read(operators_[0][0]); }
  // Fails if one is named, and the source is something else.
  Status UseSerdes(const kafka::Serdes& serdes);
  const kafka::Serdes& serdes() const { return serdes_; }

  // What Flink calls an operator that has only an id for a name, or else nothing.
  std::string_view TitleOf(std::string_view operator_name) const {
    return savepoint_ ? savepoint_->TitleInPlaceOfUid(operator_name) : std::string_view();
  }
  // Flink stores uids only from 2.0 on. This lets an operator have one name in both sources.
  void AdoptUidsOf(const Source& other) {
    if (savepoint_ && other.savepoint_) savepoint_->AdoptUids(other.savepoint_->metadata());
  }

  // Fails with kIncompatible for a savepoint, which has none of what follows, and for a store of
  // Kafka's, whose parts only the store may write.
  Status RequireRewritableParts() const;

  const std::vector<OperatorParts>& operators() const { return operators_; }
  std::vector<StoredFile> Files() const;  // Each once.

  // These read nothing until their result is used, which must not outlive the source.
  // REQUIRES: the part, or the file, is one of operators().
  std::shared_ptr<const FileSource> FileOf(const StoredFile& file);
  Result<std::shared_ptr<const TableSet>> TablesOf(const Part& part);

  Result<OperatorEntries> Read(const StoredOperatorState& state);

  // Reads all of the file, and compares it with its size and hash.
  Status Verify(const StoredFile& file);

  // Where the file can be read in place, if it is a file of its own on this machine.
  std::optional<std::string> LocalPathOf(const StoredFile& file) const;

 private:
  Source();
  Status OpenSnapshot(std::string_view uri);
  Status OpenSavepoint(std::string_view uri, Paths paths);
  void PrepareToRead(ObjectStore& store);

  std::string uri_;
  std::optional<StoredSnapshot> stored_;
  std::unique_ptr<ObjectStore> own_store_;  // Unless the snapshot has a root.
  std::optional<flink::Savepoint> savepoint_;
  kafka::Serdes serdes_;

  // What any kind of snapshot with parts has to fill in, before it calls PrepareToRead().
  std::vector<OperatorParts> operators_;
  std::map<ContentHash, ObjectRange> objects_;

  ObjectStore* store_ = nullptr;
  ReadStats totals_;
  ReadLog log_;
  std::optional<ObjectReader> reader_;
  std::shared_ptr<BlockCache> cache_;
  std::optional<FlinkFiles> flink_files_;
  // Those of the latest part, as the next one may share them.
  std::shared_ptr<const TableSet> tables_;
};

}  // namespace weir::query
