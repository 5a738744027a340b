#include "tools/inspect/query/source.h"

#include <algorithm>

#include "backend/part_files.h"
#include "base/check.h"
#include "base/error.h"
#include "tools/inspect/flink/lookup.h"

namespace weir::query {
namespace {

constexpr std::size_t kCacheBytes = 8 << 20;

}  // namespace

Source::Source() : cache_(std::make_shared<BlockCache>(kCacheBytes)) {}
Source::~Source() = default;

Result<std::unique_ptr<Source>> Source::Open(std::string_view uri, Progress progress, Paths paths) {
  std::unique_ptr<Source> source(new Source());
  Status status = source->OpenSnapshot(flink::DirectoryUri(uri));
  if (status.code() == StatusCode::kNotFound) {
    const Result<std::string> checkpoint = flink::ResolveCheckpoint(uri);
    if (checkpoint.ok()) status = source->OpenSavepoint(*checkpoint, paths);
  }
  WEIR_RETURN_IF_ERROR(std::move(status));

  if (progress) {
    source->log_.on_read = [&self = *source, report = std::move(progress)] {
      report("reading", std::min(self.log_.bytes, self.totals_.bytes_total),
             self.totals_.bytes_total);
    };
  }
  return source;
}

Result<std::unique_ptr<Source>> Source::OpenUnpublished(std::vector<OperatorParts> operators,
                                                        const std::string& folder,
                                                        std::map<ContentHash, ObjectRange> files) {
  std::unique_ptr<Source> source(new Source());
  WEIR_ASSIGN_OR_RETURN(source->own_store_, OpenObjectStore(folder));
  source->operators_ = std::move(operators);
  source->objects_ = std::move(files);
  source->PrepareToRead(*source->own_store_);
  return source;
}

Status Source::OpenSnapshot(std::string_view uri) {
  WEIR_ASSIGN_OR_RETURN(const Location location, Locate(uri));
  WEIR_ASSIGN_OR_RETURN(stored_, StoredSnapshot::Read(location));
  uri_ = stored_->info.uri;
  for (const std::string& id : stored_->info.operators) {
    WEIR_ASSIGN_OR_RETURN(operators_.emplace_back(), stored_->Parts(id));
  }
  WEIR_RETURN_IF_ERROR(JoinSharedTables(operators_));
  for (const auto& [hash, file] : stored_->manifest.files) {
    objects_[hash] = {.name = stored_->ObjectOf(hash), .size = file.size};
  }
  PrepareToRead(stored_->root->store());
  return {};
}

Status Source::OpenSavepoint(std::string_view uri, Paths paths) {
  WEIR_ASSIGN_OR_RETURN(own_store_, OpenObjectStore(uri));
  uri_ = own_store_->uri();
  const auto on_read = [this](std::string_view file, std::uint64_t size) { log_.Add(file, size); };
  flink_files_.emplace(*own_store_, log_, cache_);
  if (paths == Paths::kAlsoAsRecorded) flink_files_->job().FollowRecordedUris();
  WEIR_ASSIGN_OR_RETURN(
      savepoint_,
      flink::Savepoint::Open({own_store_.get(), on_read, &flink_files_->job()}, &*flink_files_));
  log_ = {};
  totals_ = {.files_total = savepoint_->stored_files(), .bytes_total = savepoint_->stored_bytes()};
  return {};
}

void Source::PrepareToRead(ObjectStore& store) {
  store_ = &store;
  totals_.files_total = objects_.size();
  for (const auto& [hash, object] : objects_) totals_.bytes_total += object.size;
  reader_.emplace(store, log_, cache_);
  for (const OperatorParts& parts : operators_) {
    for (const Part& part : parts) reader_->PrepareToScan(part);
  }
}

ReadStats Source::stats() const {
  ReadStats stats = totals_;
  stats.files_read = log_.files.size();
  stats.bytes_read = log_.bytes;
  return stats;
}

Status Source::UseSerdes(const kafka::Serdes& serdes) {
  serdes_ = serdes;
  if (is_kafka_store() || (!serdes.key && !serdes.value)) return {};
  return Error(StatusCode::kInvalidArgument,
               "{} is not of a Kafka Streams store, so it takes no {}; it knows its own types",
               Quote(uri_), serdes.key ? "--key-serde" : "--value-serde");
}

Status Source::RequireRewritableParts() const {
  if (is_kafka_store()) {
    return Error(StatusCode::kIncompatible,
                 "{} is of the Kafka Streams store {}, which must hold just what its changelog "
                 "does, so it cannot be rescaled, patched, exported or imported. Change the "
                 "changelog instead, or copy the root as it is",
                 Quote(uri_), Quote(operators_[0][0].operator_id));
  }
  if (!savepoint_) return {};
  return Error(StatusCode::kIncompatible,
               "{} is a Flink savepoint, and this works only on a snapshot of Weir's own",
               Quote(uri_));
}

std::vector<StoredFile> Source::Files() const {
  std::vector<StoredFile> files;
  files.reserve(objects_.size());
  for (const auto& [hash, object] : objects_) files.push_back({hash, object.size});
  return files;
}

std::shared_ptr<const FileSource> Source::FileOf(const StoredFile& file) {
  WEIR_CHECK(reader_.has_value());
  return reader_->Open(objects_.at(file.hash));
}

Result<std::shared_ptr<const TableSet>> Source::TablesOf(const Part& part) {
  const auto find = [this](const StoredFile& file) { return FileOf(file); };
  WEIR_ASSIGN_OR_RETURN(tables_, OpenTables(part.tables, find, cache_, tables_.get()));
  return tables_;
}

Result<OperatorEntries> Source::Read(const StoredOperatorState& state) {
  return ReadOperatorEntries(state, [this](const StoredFile& file) { return FileOf(file); });
}

Status Source::Verify(const StoredFile& file) {
  WEIR_RETURN_IF_ERROR(FileOf(file)->Verify(file.size, file.hash));
  return CheckStoredSize(*store_, objects_.at(file.hash));
}

std::optional<std::string> Source::LocalPathOf(const StoredFile& file) const {
  const ObjectRange& object = objects_.at(file.hash);
  return object.offset == 0 ? store_->LocalPath(object.name) : std::nullopt;
}

}  // namespace weir::query
