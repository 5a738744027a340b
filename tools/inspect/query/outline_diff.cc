#include "tools/inspect/query/outline_diff.h"

#include <fmt/ranges.h>

#include <set>
#include <tuple>

#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "tools/inspect/kafka/store.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {
namespace {

// Facts as JSON, by operator, state, kind and aspect. Instances may disagree on one.
using Subject = std::tuple<std::string, std::string, EntryKind, Aspect>;
using Outline = std::map<Subject, std::set<std::string>>;

class JsonObject {
 public:
  JsonObject& Raw(std::string_view name, std::string_view json) {
    members_.push_back(fmt::format(R"("{}":{})", name, json));
    return *this;
  }
  // Leaves out an empty text.
  JsonObject& Text(std::string_view name, std::string_view text) {
    std::string json;
    AppendJsonString(text, json);
    return text.empty() ? *this : Raw(name, json);
  }
  JsonObject& TypeOf(std::string_view name, const Schema& schema) {
    return schema == Schema() ? *this : Text(name, DescribeSchema(schema));
  }

  std::string ToString() const { return fmt::format("{{{}}}", fmt::join(members_, ",")); }

 private:
  std::vector<std::string> members_;
};

std::string_view NameOf(TimeDomain domain) {
  return domain == TimeDomain::kEventTime ? "event_time" : "processing_time";
}

// Indexed fields are left out, as they change no answer.
std::string DeclarationOf(const StateDescriptor& state) {
  JsonObject json;
  json.Text("owner", state.owner).TypeOf("namespace", state.namespace_schema);
  json.TypeOf("user_key", state.map_key_schema).TypeOf("value", state.value_schema);
  if (IsTimerKind(state.kind)) json.Text("timers", DescribeKind(state.kind));
  if (state.ttl) {
    json.Raw("ttl", JsonInteger(state.ttl->duration)).Text("ttl_clock", NameOf(state.ttl->domain));
    json.Raw("refresh_on_read", state.ttl->refresh_on_read ? "true" : "false");
  }
  return json.Text("host_data", kafka::WithoutItsAge(state.host_data)).ToString();
}

void AddParts(const OperatorParts& parts, Outline& outline) {
  static constexpr std::array<std::string_view, 3> kHashes = {"xxh3", "flink", "host"};
  const Part& first = parts.front();
  const std::string& name = first.operator_id;
  JsonObject keys;
  keys.Text("key", first.key_schema.type)
      .Text("key_hash", kHashes.at(static_cast<int>(first.key_hash)));
  outline[{name, "", {}, Aspect::kOperator}].insert(keys.ToString());
  const auto add = [&](const StateDescriptor& state) {
    outline[{name, FullName(state), EntryKindOf(state.kind), Aspect::kDeclaration}].insert(
        DeclarationOf(state));
  };
  for (const Part& part : parts) {
    for (const StoredState& state : part.states) add(state.descriptor);
    for (const StoredOperatorState& state : part.operator_states) add(state.descriptor);
  }
}

Result<std::string> DigestOfUnnamed(const flink::Directory& directory,
                                    const flink::OperatorMetadata& op) {
  constexpr std::uint64_t kStep = 1 << 20;
  std::vector<flink::StreamHandle> streams = {op.coordinator};
  for (const flink::SubtaskMetadata& subtask : op.subtasks) {
    for (const flink::StreamHandle& raw : subtask.RawStreams()) streams.push_back(raw);
  }
  ContentHasher hasher;
  std::uint64_t size = 0;
  std::string bytes;
  for (const flink::StreamHandle& stream : streams) {
    flink::Input in(directory, stream);
    while (!in.AtEnd()) {
      in.Read(std::min(in.remaining(), kStep), bytes);
      hasher.Add(bytes);
    }
    WEIR_RETURN_IF_ERROR(in.status());
    size += stream.size;
  }
  return JsonObject()
      .Raw("bytes", std::to_string(size))
      .Text("hash", hasher.Digest().ToHex())
      .ToString();
}

Status AddSavepoint(const flink::Savepoint& savepoint, Outline& outline) {
  WEIR_ASSIGN_OR_RETURN(const auto operators, savepoint.Describe(flink::Detail::kHeaders));
  for (const flink::OperatorSummary& op : operators) {
    const std::string& name = op.metadata->name();
    for (const flink::StateSummary& state : op.states) {
      JsonObject json;
      json.Text("key", state.key_type).Text("namespace", state.namespace_type);
      json.Text("user_key", state.user_key_type).Text("value", state.value_type);
      outline[{name, state.name, state.kind, Aspect::kDeclaration}].insert(json.ToString());
    }
    if (op.unnamed_bytes == 0) continue;
    WEIR_ASSIGN_OR_RETURN(std::string digest, DigestOfUnnamed(savepoint.directory(), *op.metadata));
    outline[{name, "", {}, Aspect::kUnnamed}].insert(std::move(digest));
  }
  return {};
}

Result<Outline> OutlineOf(const Source& source) {
  Outline outline;
  for (const OperatorParts& parts : source.operators()) AddParts(parts, outline);
  if (source.savepoint() != nullptr)
    WEIR_RETURN_IF_ERROR(AddSavepoint(*source.savepoint(), outline));
  return outline;
}

std::string AsOneValue(const std::set<std::string>& facts) {
  const std::string all = fmt::format("{}", fmt::join(facts, ","));
  return facts.size() > 1 ? '[' + all + ']' : all;
}

}  // namespace

Status DiffOutlines(const Source& before, const Source& after, DiffSink& sink) {
  if ((before.savepoint() == nullptr) != (after.savepoint() == nullptr)) return {};
  WEIR_ASSIGN_OR_RETURN(Outline old_facts, OutlineOf(before));
  WEIR_ASSIGN_OR_RETURN(Outline new_facts, OutlineOf(after));
  for (const auto& [subject, facts] : new_facts) old_facts.try_emplace(subject);
  for (const auto& [subject, facts] : old_facts) {
    if (facts == new_facts[subject]) continue;
    Difference difference;
    DumpEntry& entry = difference.entry;
    std::tie(entry.operator_name, entry.state, entry.kind, difference.aspect) = subject;
    WEIR_RETURN_IF_ERROR(
        sink.Add(std::move(difference), AsOneValue(facts), AsOneValue(new_facts[subject])));
  }
  return {};
}

}  // namespace weir::query
