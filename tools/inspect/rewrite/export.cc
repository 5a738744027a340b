#include "tools/inspect/rewrite/export.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "serializers/decimal.h"
#include "table/list_elements.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/rewrite/operator_writer.h"
#include "tools/inspect/rewrite/settled_rows.h"
#include "weir/serializer.h"

namespace weir::rewrite {
namespace {

// A restored instance searches each clustered file until compaction has merged them, so their
// number should not grow with the state.
constexpr std::uint64_t kDefaultFiles = 64;
constexpr std::uint64_t kFewestDefaultEntries = 1024;

Status CheckSomeStateHas(const Source& source, const std::string& field) {
  Status failure = Error(StatusCode::kNotFound, "no keyed state has a field {}", Quote(field));
  for (const OperatorParts& parts : source.operators()) {
    for (const Part& part : parts) {
      for (const StoredState& state : part.states) {
        if (IsTimerKind(state.descriptor.kind)) continue;
        failure = query::FieldNames(part, state.descriptor).Resolve(field).status();
        if (failure.ok()) return {};
      }
    }
  }
  return failure;
}

// Sorts rows by their fields, cuts that order into files, and sorts each file by key.
class Clusterer {
 public:
  Clusterer(const std::vector<std::string>& fields, const Draft& draft)
      : names_(fields), draft_(draft), sorter_(draft.scratch()) {}

  // False if the row has none of the fields.
  Result<bool> Add(const Part& part, const SettledRow& row) {
    if (IsTimerKind(row.state.kind) || row.key.tag == Tag::kSide) return false;
    const std::vector<IndexedField>& fields = FieldsOf(part, row.state);
    if (fields.empty()) return false;

    // The later rows of a list go where its first went. Equal keys stay in order, so together.
    if (list_.empty() || !row.stored_key.starts_with(list_)) {
      const bool is_list = row.state.kind == StateKind::kList;
      list_ = row.stored_key.substr(0, is_list ? ScopeSize(row.stored_key) : 0);
      SetSortKey(row, fields);
      ++entries_;
    }
    record_.clear();
    AppendSized(row.stored_key, record_);
    WEIR_RETURN_IF_ERROR(sorter_.Add(sort_key_, record_ += row.bytes));
    return true;
  }

  Status WriteTo(OperatorWriter& writer, std::optional<std::uint64_t> file_entries) {
    FileCutter cutter(file_entries.value_or(
        std::max(kFewestDefaultEntries, (entries_ + kDefaultFiles - 1) / kDefaultFiles)));
    query::Sorter file(draft_.scratch());
    query::Counter counter(draft_.progress(), "writing", sorter_.size());
    WEIR_RETURN_IF_ERROR(sorter_.Drain([&](std::string_view, std::string_view record) -> Status {
      counter.Tick();
      ByteReader in(record);
      const std::string_view key = in.Sized();
      if (cutter.CutsBefore(Family::kRows, key, in.rest())) {
        WEIR_RETURN_IF_ERROR(writer.AddFile(file));
      }
      return file.Add(key, in.rest());
    }));
    return writer.AddFile(file);
  }

 private:
  const std::vector<IndexedField>& FieldsOf(const Part& part, const StateDescriptor& state) {
    const auto [known, is_new] = fields_.try_emplace(&state);
    if (is_new) {
      for (const std::string& name : names_) {
        Result<query::Field> field = query::FieldNames(part, state).Resolve(name);
        if (field.ok()) known->second.push_back(std::move(field->place));
      }
    }
    return known->second;
  }

  void SetSortKey(const SettledRow& row, const std::vector<IndexedField>& fields) {
    const Row parsed = Row::Parse(row.bytes).value_or(Row());
    ListElement first;
    if (parsed.is_list()) ListElements(parsed).Next(first);
    const std::string_view value = parsed.is_list() ? first.bytes : parsed.payload;
    sort_key_.clear();
    AppendBigEndian(row.key.state, sort_key_);
    for (const IndexedField& field : fields) {
      const auto bytes = field.reader.Extract(field.in_key ? row.key.key : value, scratch_);
      const bool present = bytes.ok() && bytes->has_value();
      sort_key_ += static_cast<char>(present);
      if (!present) continue;
      if (field.reader.kind() == TypeKind::kString) {
        // Queries compare numbers as numbers, so those that are close should share a file.
        const std::optional<Decimal> number = Decimal::Parse(**bytes);
        Encode(number ? std::optional(number->ToDouble()) : std::nullopt, sort_key_);
      }
      AppendNestedString(**bytes, sort_key_);
    }
  }

  const std::vector<std::string>& names_;
  const Draft& draft_;
  query::Sorter sorter_;
  std::map<const StateDescriptor*, std::vector<IndexedField>> fields_;
  std::uint64_t entries_ = 0;
  std::string list_;  // The scope of the latest row, if that was a list's.
  std::string sort_key_;
  std::string record_;
  std::string scratch_;
};

Status ExportOperator(Source& source, const OperatorParts& parts, const ExportOptions& options,
                      Draft& draft) {
  OperatorWriter writer(draft, parts, options.file_entries.value_or(UINT64_MAX),
                        options.cluster_by);
  Clusterer clusterer(options.cluster_by, draft);
  for (const Part& part : parts) {
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(part));
    WEIR_RETURN_IF_ERROR(ForEachSettledRow(*tables, part, [&](const SettledRow& row) -> Status {
      WEIR_ASSIGN_OR_RETURN(const bool clustered, clusterer.Add(part, row));
      return clustered ? Status() : writer.Add(FamilyOf(row.state.kind), row.stored_key, row.bytes);
    }));
    for (const StoredOperatorState& state : part.operator_states) {
      if (state.entries > 0) WEIR_RETURN_IF_ERROR(draft.Copy(source, state.file));
    }
  }
  WEIR_RETURN_IF_ERROR(clusterer.WriteTo(writer, options.file_entries));
  return writer.Finish();
}

}  // namespace

Status Export(Source& source, const ExportOptions& options, Draft& draft) {
  if (source.flink_files() != nullptr) {
    return Error(StatusCode::kIncompatible,
                 "{} is Flink's; to make a savepoint of it, add --format flink-canonical",
                 Quote(source.uri()));
  }
  WEIR_RETURN_IF_ERROR(source.RequireRewritableParts());
  for (const std::string& field : options.cluster_by) {
    WEIR_RETURN_IF_ERROR(CheckSomeStateHas(source, field));
  }
  for (const OperatorParts& parts : source.operators()) {
    WEIR_RETURN_IF_ERROR(ExportOperator(source, parts, options, draft));
  }
  return {};
}

}  // namespace weir::rewrite
