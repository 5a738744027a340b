#include "lsm/run_writer.h"

#include <algorithm>
#include <utility>

#include "lsm/key_bounds.h"
#include "runtime/disk/work_file.h"
#include "table/table_writer.h"

namespace weir {
namespace {

// A table is the unit in which the garbage among its values is collected.
constexpr std::uint64_t kValueBytesPerTableByte = 4;

}  // namespace

RunWriter::RunWriter(const TableHome& home, const RowRules& rules, Family family,
                     HidesSomething hides_something)
    : home_(home), rules_(rules), family_(family), hides_something_(std::move(hides_something)) {}

RunWriter::~RunWriter() = default;

Status RunWriter::Add(std::string_view key, std::string_view row) {
  if (IsStamped(row)) row = WithoutExpired(row, rules_.CutoffOf(StateOf(key)), live_row_);
  if (row.empty()) {
    WEIR_ASSIGN_OR_RETURN(const bool needed, hides_something_ ? hides_something_(key) : false);
    if (!needed) return {};
  }
  if (!table_) WEIR_RETURN_IF_ERROR(StartFile());
  if (indexer_ && !row.empty()) indexer_->Add(key, row);
  if (row.size() > home_.large_value_bytes) {
    if (const std::optional<Row> large = Row::Parse(row)) return AddLarge(key, *large);
  }
  return Put(key, row, nullptr);
}

Status RunWriter::AddLarge(std::string_view key, const Row& row) {
  if (!value_file_) {
    const std::shared_ptr<WorkFile> source = home_.directory->NewWorkFile(".values");
    files_.back().value_files.push_back(source);
    WEIR_ASSIGN_OR_RETURN(auto file, source->Create(home_.use));
    value_file_ = std::make_unique<ValueFileWriter>(std::move(file));
    place_of_value_file_ = values_.size();
    values_.emplace_back();
  }
  WEIR_ASSIGN_OR_RETURN(ValuePointer pointer, value_file_->Add(row));
  pointer.file = place_of_value_file_;
  if (value_file_->size() >= home_.max_file_bytes) WEIR_RETURN_IF_ERROR(FinishValueFile());
  pointer.Write(pointer_row_);
  return Put(key, pointer_row_, &pointer);
}

Status RunWriter::AddPointer(std::string_view key, ValuePointer pointer, const Table& from) {
  if (pointer.row.stamped() && rules_.CutoffOf(StateOf(key)).Expires(pointer.row))
    return Add(key, {});
  if (!table_) WEIR_RETURN_IF_ERROR(StartFile());
  if (indexer_ && indexer_->Indexes(StateOf(key))) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view row, from.ReadValue(pointer, value_reader_));
    indexer_->Add(key, row);
  }
  const StoredFile& file = from.info().values[pointer.file].file;
  const auto [place, is_new] = places_of_old_values_.try_emplace(file.hash, values_.size());
  if (is_new) {
    values_.push_back({file});
    files_.back().value_files.push_back(from.value_files()[pointer.file]);
  }
  pointer.file = place->second;
  pointer.Write(pointer_row_);
  return Put(key, pointer_row_, &pointer);
}

Status RunWriter::Put(std::string_view key, std::string_view row, const ValuePointer* pointer) {
  WEIR_RETURN_IF_ERROR(table_->Add(key, row, pointer));
  table_bytes_ += key.size() + row.size();
  if (pointer != nullptr) {
    values_[pointer->file].bytes += pointer->stored_size;
    value_bytes_ += pointer->stored_size;
  }
  const bool full =
      std::max(table_bytes_, value_bytes_ / kValueBytesPerTableByte) >= home_.max_file_bytes;
  return full ? Cut() : Status();
}

Status RunWriter::StartFile() {
  const std::shared_ptr<WorkFile> source = home_.directory->NewWorkFile(".sst");
  files_.push_back({source});
  WEIR_ASSIGN_OR_RETURN(auto file, source->Create(home_.use));
  const std::size_t block_bytes =
      family_ == Family::kRows ? home_.row_block_bytes : kUsualBlockBytes;
  WEIR_ASSIGN_OR_RETURN(table_,
                        TableWriter::Create(std::move(file), source->path(), family_, block_bytes));
  if (family_ == Family::kRows && rules_.new_indexer) indexer_ = rules_.new_indexer();
  table_bytes_ = value_bytes_ = 0;
  places_of_old_values_.clear();
  return {};
}

Status RunWriter::FinishValueFile() {
  WEIR_ASSIGN_OR_RETURN(const StoredFile file, std::exchange(value_file_, nullptr)->Finish());
  values_[place_of_value_file_].file = file;
  bytes_ += file.size;
  return {};
}

Status RunWriter::Cut() {
  if (!table_) return {};
  if (value_file_) WEIR_RETURN_IF_ERROR(FinishValueFile());
  WEIR_ASSIGN_OR_RETURN(TableInfo info,
                        std::exchange(table_, nullptr)->Finish(std::exchange(values_, {})));
  if (indexer_) info.fields = std::exchange(indexer_, nullptr)->Finish();
  bytes_ += info.size;
  infos_.push_back(std::move(info));
  return {};
}

Result<WrittenRun> RunWriter::Finish(const KeyRange& range) {
  WEIR_RETURN_IF_ERROR(Cut());
  ShortenKeyBounds(infos_, range);
  WrittenRun run = {.bytes = bytes_};
  for (std::size_t i = 0; i < infos_.size(); ++i) {
    run.tables.push_back(std::make_shared<Table>(std::make_shared<TableInfo>(std::move(infos_[i])),
                                                 std::move(files_[i].source), home_.cache,
                                                 std::move(files_[i].value_files)));
  }
  return run;
}

}  // namespace weir
