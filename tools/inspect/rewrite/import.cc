#include "tools/inspect/rewrite/import.h"

#include <deque>
#include <map>

#include "base/error.h"
#include "tools/inspect/rewrite/line_encoder.h"
#include "tools/inspect/rewrite/operator_writer.h"

namespace weir::rewrite {
namespace {

struct Operator {
  explicit Operator(const OperatorParts& like) : encoder(like) {}

  // By their place, the line and the value.
  using Entries = std::map<std::string, std::pair<std::uint64_t, std::string>>;

  LineEncoder encoder;
  // Operator state is small, so it gathers in memory, by part.
  std::map<std::pair<std::size_t, const LineEncoder::Variant*>, Entries> gathered;
};

Status AddUnkeyed(const DumpLine& line, Operator& op) {
  WEIR_ASSIGN_OR_RETURN(const std::size_t part, op.encoder.PartOfSubtask(line.subtask));
  WEIR_ASSIGN_OR_RETURN(LineEncoder::Unkeyed entry, op.encoder.EncodeUnkeyed(line, part));
  const auto [known, is_new] = op.gathered[{part, entry.variant}].try_emplace(
      std::move(entry.place), line.number, std::move(entry.value));
  if (is_new) return {};
  return Error(StatusCode::kInvalidArgument, "it gives the same entry as line {}",
               known->second.first);
}

Status StoreOperatorState(Operator& op, Draft& draft) {
  for (Part& part : op.encoder.parts()) {
    part.load = {};
    for (StoredOperatorState& state : part.operator_states) state = {state.descriptor};
  }
  for (const auto& [where, gathered] : op.gathered) {
    const auto& [part, variant] = where;
    OperatorEntries entries;
    for (const auto& [place, entry] : gathered) {
      if (variant->state->kind == StateKind::kBroadcastMap) {
        entries.map.emplace(place, entry.second);
      } else {
        entries.list.push_back(entry.second);
      }
    }
    WEIR_ASSIGN_OR_RETURN(op.encoder.PieceOf(part, *variant),
                          draft.Store(*variant->state, entries));
  }
  return {};
}

}  // namespace

// Rows are sorted as: operator u32 | family | stored key  ->  line u64 | row.
class Importer::Job {
 public:
  Job(const Source& like, Draft& draft) : draft_(draft), sorter_(draft.scratch()) {
    for (const OperatorParts& parts : like.operators()) {
      numbers_[parts.front().operator_id] = static_cast<std::uint32_t>(operators_.size());
      operators_.emplace_back(parts);
    }
  }

  Status Add(std::string_view text, std::uint64_t line_number) {
    WEIR_ASSIGN_OR_RETURN(DumpLine line, DumpLine::Parse(text, parser_));
    line.number = line_number;
    const auto number = numbers_.find(line.operator_name);
    if (number == numbers_.end()) {
      return Error(StatusCode::kNotFound, "the --like snapshot has no operator {}",
                   Quote(line.operator_name));
    }
    ++entries_;
    return IsKeyed(line.kind) ? AddKeyed(line, number->second)
                              : AddUnkeyed(line, operators_[number->second]);
  }

  Result<Imported> Finish() {
    Imported imported = {.entries = entries_};
    std::vector<std::unique_ptr<OperatorWriter>> writers;
    for (Operator& op : operators_) {
      imported.expired += op.encoder.expired();
      WEIR_RETURN_IF_ERROR(StoreOperatorState(op, draft_));
      writers.push_back(std::make_unique<OperatorWriter>(draft_, op.encoder.parts()));
    }
    query::Counter counter(draft_.progress(), "writing", sorter_.size());
    std::string previous;
    std::uint64_t line = 0;
    WEIR_RETURN_IF_ERROR(sorter_.Drain([&](std::string_view key, std::string_view record) {
      counter.Tick();
      ByteReader row(record);
      const std::uint64_t earlier = std::exchange(line, row.BigEndian<std::uint64_t>());
      if (key == previous) return Repeated(line, earlier);
      previous = key;
      ByteReader in(key);
      OperatorWriter& writer = *writers[in.BigEndian<std::uint32_t>()];
      const auto family = static_cast<Family>(in.BigEndian<std::uint8_t>());
      return writer.Add(family, in.rest(), row.rest());
    }));
    for (const auto& writer : writers) WEIR_RETURN_IF_ERROR(writer->Finish());
    return imported;
  }

 private:
  Status AddKeyed(const DumpLine& line, std::uint32_t number) {
    LineEncoder& encoder = operators_[number].encoder;
    WEIR_ASSIGN_OR_RETURN(const Edit edit, encoder.EncodeKeyed(line));
    const bool stamped = encoder.VariantOf(edit).state->ttl.has_value();
    return ForEachRow(edit, stamped, 0, [&](std::string_view key, std::string_view row) {
      sort_key_.clear();
      AppendBigEndian(number, sort_key_);
      sort_key_ += static_cast<char>(edit.family());
      record_.clear();
      AppendBigEndian(edit.line, record_);
      return sorter_.Add(sort_key_ += key, record_ += row);
    });
  }

  Draft& draft_;
  query::Sorter sorter_;
  std::deque<Operator> operators_;
  std::map<std::string, std::uint32_t> numbers_;
  std::uint64_t entries_ = 0;
  simdjson::dom::parser parser_;
  std::string sort_key_;
  std::string record_;
};

Importer::Importer(const Source& like, Draft& draft) : job_(std::make_unique<Job>(like, draft)) {}
Importer::~Importer() = default;

Status Importer::Add(std::string_view line, std::uint64_t line_number) {
  return job_->Add(line, line_number);
}

Result<Imported> Importer::Finish() { return job_->Finish(); }

}  // namespace weir::rewrite
