#include "tools/inspect/rewrite/operator_writer.h"

#include <algorithm>

#include "backend/state_rules.h"
#include "tools/inspect/query/fields.h"

namespace weir::rewrite {
namespace {

constexpr std::uint64_t kFileBytes = std::uint64_t{64} << 20;  // Before compression.
constexpr std::uint64_t kSequenceOfStreams = 1;

std::shared_ptr<const RowRules> RulesFor(const OperatorParts& parts,
                                         const std::vector<std::string>& more_fields) {
  std::vector<StoredState> states;
  for (const Part& part : parts) {
    for (const StoredState& state : part.states) {
      const query::FieldNames names(part, state.descriptor);
      std::vector<std::string>& indexed = states.emplace_back(state).descriptor.indexed_fields;
      for (const std::string& name : more_fields) {
        const Result<query::Field> field = names.Resolve(name);
        const auto is_same = [&](const std::string& path) {
          const Result<query::Field> other = names.Resolve(path);
          return other.ok() && other->place.IsSameAs(field->place);
        };
        if (field.ok() && std::ranges::none_of(indexed, is_same)) indexed.push_back(field->path);
      }
    }
  }
  // Parts have clocks of their own, so expiry is left to whoever reads the rows.
  return StateRules(states, parts.front().key_schema).At(ClockTimes());
}

}  // namespace

bool FileCutter::CutsBefore(Family family, std::string_view key, std::string_view row) {
  const bool in_list = !list_.empty() && key.starts_with(list_);
  const bool is_entry = !in_list && (family == Family::kTimers ||
                                     key[ScopeSize(key)] != static_cast<char>(Tag::kSide));
  const bool cut = !in_list && (bytes_ >= kFileBytes || (is_entry && entries_ >= max_entries_));
  if (cut) entries_ = bytes_ = 0;
  if (!in_list) list_ = key.substr(0, (row[0] & Row::kList) != 0 ? ScopeSize(key) : 0);
  entries_ += is_entry ? 1 : 0;
  bytes_ += key.size() + row.size();
  return cut;
}

OperatorWriter::OperatorWriter(Draft& draft, OperatorParts parts, std::uint64_t file_entries,
                               const std::vector<std::string>& more_fields)
    : draft_(draft),
      parts_(std::move(parts)),
      home_{draft.scratch().directory, std::make_shared<BlockCache>(0), UINT64_MAX},
      rules_(RulesFor(parts_, more_fields)),
      streams_{Stream{FileCutter(file_entries)}, Stream{FileCutter(file_entries)}},
      last_sequence_(kSequenceOfStreams) {
  for (Part& part : parts_) {
    part.tables.clear();
    part.holds_each_key_once = true;
  }
}

std::unique_ptr<RunWriter> OperatorWriter::NewRun(Family family) const {
  return std::make_unique<RunWriter>(home_, *rules_, family);
}

Status OperatorWriter::Add(Family family, std::string_view key, std::string_view row) {
  Stream& stream = streams_[static_cast<int>(family)];
  if (!stream.run) stream.run = NewRun(family);
  if (stream.cutter.CutsBefore(family, key, row)) WEIR_RETURN_IF_ERROR(stream.run->Cut());
  return stream.run->Add(key, row);
}

Status OperatorWriter::AddFile(query::Sorter& rows) {
  const std::unique_ptr<RunWriter> file = NewRun(Family::kRows);
  WEIR_RETURN_IF_ERROR(
      rows.Drain([&](std::string_view key, std::string_view row) { return file->Add(key, row); }));
  return Place(*file, ++last_sequence_);
}

Status OperatorWriter::Place(RunWriter& run, std::uint64_t sequence) {
  WEIR_ASSIGN_OR_RETURN(const WrittenRun written, run.Finish());
  for (const std::shared_ptr<const Table>& table : written.tables) {
    draft_.Keep(*table);
    for (Part& part : parts_) {
      const KeyGroupRange visible = table->info().Occupied(part.groups);
      if (!visible.empty()) part.tables.push_back({table->shared_info(), {visible, sequence}});
    }
  }
  return {};
}

Status OperatorWriter::Finish() {
  for (Stream& stream : streams_) {
    if (stream.run) WEIR_RETURN_IF_ERROR(Place(*stream.run, kSequenceOfStreams));
  }
  draft_.Add(parts_);
  return {};
}

}  // namespace weir::rewrite
